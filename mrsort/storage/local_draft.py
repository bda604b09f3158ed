"""A local output is built in a private folder beside its place, and appears there by a rename."""

import fcntl
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from mrsort.errors import DataWarning, Error, printable
from mrsort.signals import signals_held
from mrsort.storage.base import Draft, SharedFile, Stamp, Store
from mrsort.storage.descriptors import sync_descriptor
from mrsort.storage.errors import write_conflict
from mrsort.storage.input_file import stamp_of
from mrsort.storage.workspace import SET_ASIDE, Workspace, sweep

DRAFT = "new"


class _LocalDraft(Draft):
    """`target` is the output's real path, and `staging` is the workspace as a store."""

    def __init__(
        self, target: str, workspace: Workspace, staging: Store, shared: SharedFile | None = None
    ) -> None:
        self.staging, self.shared_file = staging, shared
        self._target, self._parent, self._workspace = target, os.path.dirname(target), workspace
        self._path = os.path.join(workspace.path, DRAFT)
        sweep(self._parent)  # which may put back an old output that was set aside
        self.replaces = stamp_of(target)

    def _locate(self, name: str) -> str:
        return os.path.join(self._path, name) if name else self._path

    def _make_parents(self, name: str) -> str:
        if "/" in name:
            os.makedirs(os.path.dirname(self._locate(name)), exist_ok=True)
        return self._locate(name)

    def adopt(self, staged: str, name: str) -> None:
        os.rename(os.path.join(self._workspace.path, staged), self._make_parents(name))

    def append(self, name: str, chunks: Iterable[bytes]) -> None:
        with open(self._make_parents(name), "ab") as file:
            file.writelines(chunks)

    def stamp(self, name: str) -> Stamp | None:
        return stamp_of(self._locate(name))

    def _sync_parent(self) -> None:
        try:
            sync(self._parent)
        except OSError as cause:  # an error would imply that the old output is still there
            name = printable(self.staging.name)
            problem = f"{name}: is in place, but its folder cannot be synced ({cause.strerror})"
            warnings.warn(f"{problem}; run `sync`", DataWarning, stacklevel=2)

    def close(self) -> None:
        self._workspace.remove()


class FileDraft(_LocalDraft):
    def begin(self) -> None:
        if self.replaces and not os.access(self._target, os.W_OK):
            problem = f"{self.staging.name}: is read-only"
            raise Error(problem, remedy="change its mode, or write somewhere else")
        self._workspace.create()

    def prepare(self, *, fsync: bool) -> None:
        is_replacing = os.path.exists(self._target)
        if fsync or is_replacing:
            sync(self._path)
        if is_replacing:
            _inherit_permissions(os.stat(self._target), self._path)

    def commit(self, *, fsync: bool) -> None:
        os.rename(self._path, self._target)
        if fsync:
            self._sync_parent()


class FolderDraft(_LocalDraft):
    def begin(self) -> None:
        os.makedirs(self._parent, exist_ok=True)
        self._workspace.create()
        os.mkdir(self._path)

    def prepare(self, *, fsync: bool) -> None:
        if fsync or self.replaces:
            for folder, _, names in os.walk(self._path, topdown=False):
                for name in (*names, "."):
                    sync(os.path.join(folder, name))

    def commit(self, *, fsync: bool) -> None:
        with _commit_lock(self._parent), signals_held():
            self._move_into_place()
        if fsync or self.replaces:
            self._sync_parent()

    def _move_into_place(self) -> None:
        found = stamp_of(self._target)
        if not (found.matches(self.replaces) if found else self.replaces is None):
            raise write_conflict(self.staging.name)
        if not found:
            os.rename(self._path, self._target)
            return
        _inherit_permissions(os.stat(self._target), self._path)
        if not _exchange(self._path, self._target):
            aside = os.path.join(self._workspace.path, SET_ASIDE)
            os.mkdir(aside)
            os.rename(self._target, os.path.join(aside, os.path.basename(self._target)))
            os.rename(self._path, self._target)


@contextmanager
def _commit_lock(folder: str) -> Iterator[None]:
    """Locks out other runs that commit in this folder, if the file system has locks."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            # Closing would not unlock it if another thread had forked in the meantime.
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


def _exchange(first: str, second: str) -> bool:
    """Swaps two directories in one step, where the system can."""
    import ctypes

    at_working_directory, rename_exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (at_working_directory, os.fsencode(first), at_working_directory, os.fsencode(second))
    return rename is not None and rename(*paths, rename_exchange) == 0


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def _inherit_permissions(old: os.stat_result, path: str) -> None:
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        try:
            os.chown(path, owner, group)
        except OSError:  # only root may give a file away
            break
    os.chmod(path, old.st_mode & 0o7777)
