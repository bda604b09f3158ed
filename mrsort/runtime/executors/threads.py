"""What the calling program's other threads mean for a fork."""

import os
import sys
import threading
import time
import traceback

MAX_IMPORT_SECONDS = 3


def has_python_threads() -> bool:
    return len(sys._current_frames()) > 1


def may_have_threads() -> bool:
    """Those of C libraries too, which only Linux lists."""
    try:
        return len(os.listdir("/proc/self/task")) > 1
    except OSError:
        return True


def await_imports() -> bool:
    """A module that is half imported at a fork stays locked in the child. False if the wait was in
    vain, as it is for a program that runs within an import."""
    deadline = time.monotonic() + MAX_IMPORT_SECONDS
    while _is_another_thread_importing():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def _is_another_thread_importing() -> bool:
    return any(
        frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        for thread, top in sys._current_frames().items()
        if thread != threading.get_ident()
        for frame, _ in traceback.walk_stack(top)
    )
