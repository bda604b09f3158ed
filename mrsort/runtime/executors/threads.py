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
    """The names of all threads, C libraries' too, the main one first. Only Linux lists them."""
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
    """Whether a query has made Polars start the threads that all later queries wait for."""
    if "polars" not in sys.modules:
        return False
    names = _thread_names()
    return not names or any(
        name != names[0] and not name.startswith(POLARS_HOUSEKEEPERS) for name in names
    )


def pause_openmp() -> None:
    """Stops GNU OpenMP's threads, which scikit-learn and PyTorch use, and for which a child would
    wait for ever. Each process then starts its own when it next needs them."""
    if len(_thread_names() or ()) > 1:
        import ctypes

        with open("/proc/self/maps", errors="surrogateescape") as maps:
            libraries = set(re.findall(r"(?m) (/.*/libgomp[^/]*)$", maps.read()))
        for path in libraries:
            with suppress(OSError, AttributeError):
                ctypes.CDLL(path).omp_pause_resource_all(OPENMP_PAUSE_HARD)


def await_imports() -> bool:
    """Waits for other threads' imports, since a module that is half imported at a fork stays so.
    Returns False if they do not end, as when the whole program runs within an import."""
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
