"""What all outputs have in common. An output is whole, or what was there before is untouched."""

import errno
import fcntl
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from mrsort.errors import DataWarning, printable
from mrsort.job_record import JobRecord
from mrsort.outputs.fragments import Fragment
from mrsort.storage.base import OUTPUT_REMEDY, Folder, write_error
from mrsort.storage.workspace import Workspace, sweep

DRAFT = "new"


class Output:
    """Takes fragments in order, and is then prepared and committed. This one discards them."""

    name = ""
    compression = ""
    encoding = "utf-8"
    is_directory = False
    is_stream = False  # what it has taken cannot be taken back
    is_terminal = False
    staging: Folder | None = None  # a fragment that is written here can be taken by a rename

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        pass

    def adopt(self, fragment: Fragment) -> None:
        """Takes a fragment from `staging`, as the start of its file."""

    def shared_file(self) -> tuple[Folder, str] | None:
        """The one file of the output, if tasks may write it themselves."""
        return None

    def spare(self, inputs: Iterable[str]) -> None:
        """Refuses if committing would delete one of these."""

    def check_open(self) -> None:
        """Raises BrokenPipeError if nobody is left to read."""

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        """Does all that takes space or time, while what was there is still untouched."""

    def commit(self, *, fsync: bool) -> None:
        """Puts the output in its place. If this raises, it has not."""

    def close(self) -> None:
        """Drops whatever was not committed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as cause:
            raise write_error(self.name, cause, OUTPUT_REMEDY) from None


class StagedOutput(Output):
    """Is built in a private folder beside its place, and appears there by a rename."""

    staging: Folder

    def __init__(self, path: str) -> None:
        self.name = path
        self.target = os.path.realpath(path)
        self.parent = os.path.dirname(self.target)
        self.workspace = Workspace(self.parent, hidden=True)
        self.staging = Folder(self.workspace.path, path, OUTPUT_REMEDY)
        self.draft = self.staging.locate(DRAFT)
        sweep(self.parent)

    def sync_parent(self) -> None:
        try:
            sync(self.parent)
        except OSError as cause:  # too late for an error, which says that nothing has changed
            problem = f"{printable(self.name)}: is in place, but its folder cannot be synced"
            warnings.warn(f"{problem} ({cause.strerror}); run `sync`", DataWarning, stacklevel=2)

    def close(self) -> None:
        self.workspace.remove()


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def sync_descriptor(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Not every file system has better."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as cause:
            if cause.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)


def inherit_permissions(old: os.stat_result, path: str) -> None:
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        try:
            os.chown(path, owner, group)
        except OSError:  # only root may give a file away
            break
    os.chmod(path, old.st_mode & 0o7777)
