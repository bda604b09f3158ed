"""Private temporary folders that don't outlive their run, even one that is killed.

A run holds a lock on a file in each of its folders. The system drops the lock when the run dies, so
a folder whose lock can be taken belongs to nobody, and the next run sweeps it away. On a network
file system a lock may hold on one machine only, so the file is named for its machine, and no other
looks for it.
"""

import fcntl
import io
import os
import re
import stat
from collections.abc import Container
from contextlib import suppress
from functools import partial

from xxhash import xxh3_64_hexdigest

from mrsort.signals import signals_held
from mrsort.storage.descriptors import open_lock_file

SET_ASIDE = "old"
WORKSPACE_NAME = "mrsort-[0-9a-f]{12}"  # after a dot, if it is hidden
KEPT_PREFIX = "mrsort-kept-"


def _lock_name() -> str:
    """A name for this machine's lock files. It hashes the host name and the machine id, since many
    hosts are called localhost, and copies of one image share an id."""
    machine = os.fsencode(os.uname().nodename)
    with suppress(OSError), open("/etc/machine-id", "rb") as file:
        machine += file.read()
    return f"{xxh3_64_hexdigest(machine)}.lock"


def local_temp_dir(temp_dir: str = "") -> str:
    """A temporary folder on this machine: `temp_dir`, unless that is in an object store."""
    is_local = temp_dir and "://" not in temp_dir
    return temp_dir if is_local else os.environ.get("TMPDIR") or "/tmp"


def new_workspace_path(parent: str, *, hidden: bool = False) -> str:
    return os.path.join(parent, (".mrsort-" if hidden else "mrsort-") + os.urandom(6).hex())


class Workspace:
    def __init__(self, parent: str, *, hidden: bool = False) -> None:
        self._new_path = partial(new_workspace_path, os.path.abspath(parent), hidden=hidden)
        self.path = self._new_path()
        self._lock_path = os.path.join(self.path, _lock_name())
        self._lock: io.FileIO | None = None

    def create(self) -> None:
        with signals_held():
            os.mkdir(self.path, 0o700)
            # It takes its name only once it is locked, or a sweep could come in between.
            draft = self._lock_path + ".draft"
            self._lock = open_lock_file(draft)
            with suppress(OSError):  # where there are no locks, nothing is ever swept
                fcntl.flock(self._lock, fcntl.LOCK_EX)
                os.rename(draft, self._lock_path)

    def keep(self) -> None:
        """Leaves the folder for the user, and out of later sweeps."""
        with suppress(FileNotFoundError):
            os.unlink(self._lock_path)
        self._unlock()

    def remove(self) -> None:
        """Removes the folder, after renaming it so that a cluster's tasks stop adding files."""
        with signals_held():
            try:
                _restore_old_output(self.path)
            finally:
                self._unlock()
            path = self._new_path()
            try:
                os.rename(self.path, path)
            except OSError:  # a full disk may have no room for a new name
                path = self.path
            _remove(path)

    def _unlock(self) -> None:
        if self._lock is not None:
            self._lock.close()
            self._lock = None


def sweep(parent: str) -> None:
    """Removes the folders in `parent` that this user's dead runs on this machine left, and any kept
    work that has expired."""
    with suppress(OSError):
        for name in os.listdir(parent):
            if "mrsort-" in name and re.fullmatch(rf"\.?{WORKSPACE_NAME}", name):
                with suppress(OSError):
                    _remove_if_dead(os.path.join(parent, name))
            elif KEPT_PREFIX in name and re.fullmatch(KEPT_PREFIX + "[0-9a-f]{16}", name):
                from mrsort.storage.kept import remove_if_stale

                with suppress(OSError):
                    remove_if_stale(os.path.join(parent, name))


def is_own_folder(path: str) -> bool:
    status = os.lstat(path)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()


def _remove_if_dead(path: str) -> None:
    if is_own_folder(path):
        with open(os.path.join(path, _lock_name()), "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _restore_old_output(path)
        _remove(path)


def _restore_old_output(path: str) -> None:
    """Puts back an output that was set aside by a commit that did not finish."""
    aside = os.path.join(path, SET_ASIDE)
    for name in os.listdir(aside) if os.path.isdir(aside) else ():
        home = os.path.join(os.path.dirname(path), name)
        if not os.path.lexists(home):
            os.rename(os.path.join(aside, name), home)


def _remove(path: str) -> None:
    """Removes a workspace. Close its lock first, since NFS renames a deleted file that is open."""
    empty_folder(path)
    with suppress(OSError):
        os.rmdir(path)


def empty_folder(path: str, but: Container[str] = ()) -> None:
    """Removes what it can. Locks go last, so that a sweep can finish an interrupted removal."""
    with suppress(OSError):
        names = (name for name in os.listdir(path) if name not in but)
        for name in sorted(names, key=lambda name: name.endswith(".lock")):
            with suppress(OSError):
                entry = os.path.join(path, name)
                if stat.S_ISDIR(os.lstat(entry).st_mode):
                    import shutil  # which loads bz2 and lzma

                    shutil.rmtree(entry, ignore_errors=True)
                else:
                    os.unlink(entry)
