"""The private folder in which `--resume` keeps finished work until the run succeeds.

Its name is a hash of the run's identity, so the next attempt finds it, and a lock admits one run at
a time. The work is in a subfolder that each run renames when it starts and ends. Tasks left over
from an earlier run, on any machine, then have nowhere to write.
"""

import errno
import fcntl
import io
import os
import stat
import time
from contextlib import suppress

from xxhash import xxh3_64_hexdigest

from mrsort.errors import Error
from mrsort.signals import signals_held
from mrsort.storage.base import Store
from mrsort.storage.descriptors import open_lock_file
from mrsort.storage.errors import SCRATCH_REMEDY
from mrsort.storage.local import Folder
from mrsort.storage.workspace import KEPT_PREFIX, empty_folder, is_own_folder, new_workspace_path

KEPT_SECONDS = 7 * 24 * 3600
LOCK, WORK = "lock", "work-"
LOCK_TIMEOUT = 2  # seconds, for a run that has just been killed to release it


class KeptFolder:
    def __init__(self, parent: str, run: bytes, *, is_scarce: bool) -> None:
        name = KEPT_PREFIX + xxh3_64_hexdigest(run, os.geteuid())
        self.path = os.path.join(os.path.abspath(parent), name)
        self._parent, self._is_scarce, self._work = parent, is_scarce, ""
        self._lock: io.FileIO | None = None

    def take(self) -> None:
        """Creates the folder if need be, and locks it for this run."""
        deadline = time.monotonic() + LOCK_TIMEOUT
        while not (lock := _try_lock(self._ensure_folder())):
            if time.monotonic() > deadline:
                problem = f"{self.path}: another run is using this kept work"
                raise Error(problem, remedy="wait for it to end, or give another --temp-dir")
            time.sleep(0.02)
        self._lock = lock
        if not (found := [name for name in os.listdir(self.path) if name.startswith(WORK)]):
            os.mkdir(os.path.join(self.path, WORK))
        self._work = os.path.join(self.path, min(found, default=WORK))
        self._rename_work()

    def _ensure_folder(self) -> str:
        with suppress(FileExistsError):
            os.mkdir(self.path, 0o700)
        with suppress(FileNotFoundError):  # a run that has succeeded may be removing it
            if not is_own_folder(self.path) or os.lstat(self.path).st_mode & stat.S_IWOTH:
                problem = f"{self.path}: is not a private folder of yours"
                raise Error(problem, remedy="remove it, or give another --temp-dir")
        return self.path

    def _rename_work(self) -> None:
        os.rename(self._work, fresh := os.path.join(self.path, WORK + os.urandom(4).hex()))
        self._work = fresh

    def locate(self, *names: str) -> str:
        return os.path.join(self._work, *names)

    def store(self, name: str) -> Store:
        os.makedirs(path := self.locate(name), exist_ok=True)
        store = Folder(path, self._parent, SCRATCH_REMEDY)
        store.is_scarce, store.is_kept = self._is_scarce, True
        return store

    def touch(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def leave(self) -> None:
        """Unlocks the folder, and leaves its work for a later run."""
        with signals_held():
            with suppress(OSError):
                self._rename_work()
            self._unlock()

    def remove(self, *, keeps_files: bool = False) -> None:
        """Removes the folder. With `keeps_files`, the work is first moved to a folder that no run
        resumes or sweeps."""
        with signals_held():
            with suppress(OSError):
                if keeps_files:
                    os.rename(self._work, new_workspace_path(self._parent))
                else:
                    self._rename_work()
            _remove(self.path, self._lock)
            self._lock = None

    def _unlock(self) -> None:
        if self._lock is not None:
            self._lock.close()
            self._lock = None


def _try_lock(folder: str) -> io.FileIO | None:
    """Returns the held lock, or None if another run has it or has just removed the folder."""
    path = os.path.join(folder, LOCK)
    try:
        lock = open_lock_file(path)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(lock.fileno()), os.stat(path)):
            return lock
    except OSError as cause:
        if cause.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            return lock  # with no locks, renaming the work stops the earlier of two runs
    lock.close()
    return None


def _remove(folder: str, lock: io.FileIO | None) -> None:
    """Closes the lock before removing the folder, since NFS renames a deleted file that is open."""
    empty_folder(folder, but=(LOCK,))
    with suppress(OSError):
        os.unlink(os.path.join(folder, LOCK))
    if lock is not None:
        lock.close()
    with suppress(OSError):
        os.rmdir(folder)


def remove_if_stale(folder: str) -> None:
    is_stale = is_own_folder(folder) and time.time() - os.stat(folder).st_mtime > KEPT_SECONDS
    if is_stale and (lock := _try_lock(folder)):
        _remove(folder, lock)
