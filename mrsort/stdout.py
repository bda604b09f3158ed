"""Sends what a job prints to standard error, and leaves the program's other threads alone."""

import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

_lock = threading.Lock()
_in_jobs: list[int] = []  # the threads that are running one, as often as they have begun to
_bystanders: list[Container[threading.Thread]] = []  # of each job that writes to standard output
_last_switch: "_Switch | None" = None  # kept, since `print` in another thread may only borrow it


class _Switch:
    """Stands in for `sys.stdout`, which all threads share."""

    def __init__(self, stdout: TextIO) -> None:
        self.original = stdout

    def __getattr__(self, name: str) -> Any:
        thread = threading.current_thread()
        is_for_job = thread.ident in _in_jobs or any(thread not in each for each in _bystanders[:])
        return getattr(sys.stderr if is_for_job else self.original, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (sys, "stderr")


def current_stdout() -> TextIO | None:
    """That of this thread."""
    stdout: object = sys.stdout
    if not isinstance(stdout, _Switch):
        return sys.stdout
    return sys.stderr if threading.get_ident() in _in_jobs else stdout.original


@contextmanager
def printing_to_stderr(bystanders: Container[threading.Thread] | None = None) -> Iterator[None]:
    """With `bystanders`, every other thread is taken for the job's, to keep it out of the data."""
    global _last_switch
    if threading.active_count() == 1:  # so any thread to come is the job's
        with redirect_stdout(sys.stderr):
            yield
        return
    with _lock:
        _in_jobs.append(threading.get_ident())
        if bystanders:
            _bystanders.append(bystanders)
        if sys.stdout and not isinstance(sys.stdout, _Switch):
            sys.stdout = _last_switch = _Switch(sys.stdout)
    try:
        yield
    finally:
        with _lock:
            _in_jobs.remove(threading.get_ident())
            if bystanders:
                _bystanders.remove(bystanders)
            if not _in_jobs and isinstance(sys.stdout, _Switch):
                sys.stdout = sys.stdout.original
