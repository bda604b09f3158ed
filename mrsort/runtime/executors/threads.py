"""What the calling program's other threads mean for a fork."""

import os
import re
import sys
import threading
import time
import traceback
from contextlib import suppress

MAX_IMPORT_SECONDS = 3
POLARS_HOUSEKEEPERS = ("jemalloc", "polars-ooc")  # which its import starts, and no query waits for
OPENMP_PAUSE_HARD = 2


def has_python_threads() -> bool:
    return len(sys._current_frames()) > 1


def _thread_names() -> list[str] | None:
    """Of the threads of C libraries too, which only Linux lists. The main thread's is first."""
    try:
        numbers = sorted(map(int, os.listdir("/proc/self/task")), key=os.getpid().__ne__)
    except OSError:
        return None
    names = []
    for number in numbers:
        with suppress(OSError), open(f"/proc/self/task/{number}/comm", errors="replace") as file:
            names.append(file.read())
    return names


def has_polars_pool() -> bool:
    """Whether its first query has started the threads that all later ones wait for."""
    if "polars" not in sys.modules:
        return False
    names = _thread_names()
    return not names or any(
        name != names[0] and not name.startswith(POLARS_HOUSEKEEPERS) for name in names
    )


def pause_openmp() -> None:
    """GNU's pool, which scikit-learn and PyTorch use, would be waited for in the child. Once it has
    been paused, each process starts its own when it next needs one."""
    if len(_thread_names() or ()) > 1:
        import ctypes

        with open("/proc/self/maps", errors="surrogateescape") as maps:
            libraries = set(re.findall(r"(?m) (/.*/libgomp[^/]*)$", maps.read()))
        for path in libraries:
            with suppress(OSError, AttributeError):
                ctypes.CDLL(path).omp_pause_resource_all(OPENMP_PAUSE_HARD)


def await_imports() -> bool:
    """A module that is half imported at a fork stays so in the child. False if the wait was in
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
