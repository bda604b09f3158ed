"""Sends what a job prints to standard error, and leaves the program's other threads alone."""

import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

_lock = threading.Lock()
_job_threads: list[int] = []  # a thread is here once for each job that it is running
# For each job whose output is standard output, the threads that were there before it.
_earlier_threads: list[Container[threading.Thread]] = []
_last_proxy: "_StdoutProxy | None" = None  # kept alive, since `print` only borrows a reference


class _StdoutProxy:
    """Stands in for `sys.stdout`, which all threads share, and picks a stream for each."""

    def __init__(self, stdout: TextIO) -> None:
        self.original = stdout

    def __getattr__(self, name: str) -> Any:
        thread = threading.current_thread()
        is_new = any(thread not in earlier for earlier in _earlier_threads.copy())
        is_for_job = is_new or thread.ident in _job_threads
        return getattr(sys.stderr if is_for_job else self.original, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (sys, "stderr")


def current_stdout() -> TextIO | None:
    """The stream that standard output is for this thread."""
    stdout: object = sys.stdout
    if not isinstance(stdout, _StdoutProxy):
        return sys.stdout
    return sys.stderr if threading.get_ident() in _job_threads else stdout.original


@contextmanager
def printing_to_stderr(
    earlier_threads: Container[threading.Thread] | None = None,
) -> Iterator[None]:
    """Sends what this thread prints to standard error. With `earlier_threads`, any thread that is
    not among them is taken for the job's too, so that it cannot print into the data."""
    global _last_proxy
    if threading.active_count() == 1:  # so any thread to come is the job's
        with redirect_stdout(sys.stderr):
            yield
        return
    with _lock:
        _job_threads.append(threading.get_ident())
        if earlier_threads:
            _earlier_threads.append(earlier_threads)
        if sys.stdout and not isinstance(sys.stdout, _StdoutProxy):
            sys.stdout = _last_proxy = _StdoutProxy(sys.stdout)
    try:
        yield
    finally:
        with _lock:
            _job_threads.remove(threading.get_ident())
            if earlier_threads:
                _earlier_threads.remove(earlier_threads)
            if not _job_threads and isinstance(sys.stdout, _StdoutProxy):
                sys.stdout = sys.stdout.original
