"""Private temporary folders that don't outlive their run, even one that is killed.

A run holds a lock on a file in each of its folders. The system drops the lock when the run dies, so
a folder whose lock can be taken belongs to nobody, and the next run sweeps it away.
"""

import fcntl
import os
import re
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

LOCK = "mrsort.lock"
SET_ASIDE = "old"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def signals_held() -> Iterator[None]:
    """Puts off Ctrl-C and its kin until a step that must not be left half done is over."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class Workspace:
    def __init__(self, parent: str, *, hidden: bool = False) -> None:
        name = f"{'.' if hidden else ''}mrsort-{os.urandom(6).hex()}"
        self.path = os.path.join(os.path.abspath(parent), name)
        self._lock: int | None = None

    def create(self) -> None:
        with signals_held():
            os.mkdir(self.path, 0o700)
            # It takes its name only once it is locked, or a sweep could come in between.
            draft = os.path.join(self.path, LOCK + ".draft")
            self._lock = os.open(draft, os.O_RDWR | os.O_CREAT, 0o600)
            with suppress(OSError):  # where there are no locks, nothing is ever swept
                fcntl.flock(self._lock, fcntl.LOCK_EX)
                os.rename(draft, os.path.join(self.path, LOCK))

    def keep(self) -> None:
        """Leaves the folder for the user, and out of later sweeps."""
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.path, LOCK))
        self._unlock()

    def remove(self) -> None:
        with signals_held():
            _remove(self.path)
            self._unlock()

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def sweep(parent: str) -> None:
    """Removes the folders in `parent` that this user's dead runs left."""
    with suppress(OSError):
        for name in os.listdir(parent):
            if "mrsort-" in name and re.fullmatch(r"\.?mrsort-[0-9a-f]{12}", name):
                with suppress(OSError):
                    _remove_if_dead(os.path.join(parent, name))


def _remove_if_dead(path: str) -> None:
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid():
        with open(os.path.join(path, LOCK), "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(path)


def _remove(path: str) -> None:
    """An output that was set aside for a new one, which never came, goes back first."""
    import shutil

    aside = os.path.join(path, SET_ASIDE)
    for name in os.listdir(aside) if os.path.isdir(aside) else ():
        home = os.path.join(os.path.dirname(path), name)
        if not os.path.lexists(home):
            os.rename(os.path.join(aside, name), home)
    shutil.rmtree(path, ignore_errors=True)
