"""The store of this machine's files, and of any that are mounted on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from mrsort.errors import Error
from mrsort.sizes import MB
from mrsort.storage.aligned import AlignedWriter
from mrsort.storage.base import Divert, Draft, OpenedInput, SharedFile, Stamp, Store, Writer
from mrsort.storage.errors import OUTPUT_REMEDY, SCRATCH_REMEDY, write_error
from mrsort.storage.input_file import open_input_file, stamp_of
from mrsort.storage.local_draft import DRAFT, FileDraft, FolderDraft, sync
from mrsort.storage.reader import Reader
from mrsort.storage.workspace import Workspace

CLOSED = -1
WRITE_BACK = 8 * MB


class Folder(Store):
    """A local folder. Names are relative to `path`, and `remedy` is the advice for a full disk."""

    def __init__(self, path: str, name: str, remedy: str) -> None:
        self.path, self.name, self.remedy = path, name, remedy

    def locate(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name

    def open(self, name: str) -> Reader:
        return _FolderReader(self.locate(name))

    def create(self, name: str) -> Writer:
        return _FolderWriter(self, name)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.locate(name))

    def list(self, name: str) -> list[str] | None:
        return os.listdir(path) if os.path.isdir(path := self.locate(name)) else None

    def stamp(self, name: str) -> Stamp | None:
        return stamp_of(self.locate(name))

    def draft(self, name: str, *, is_folder: bool, temp_dir: str = "") -> Draft:
        target = os.path.realpath(self.locate(name))
        workspace = Workspace(os.path.dirname(target), hidden=True)
        staging = Folder(workspace.path, name, OUTPUT_REMEDY)
        staging.will_be_synced = os.path.exists(target)
        if is_folder:
            return FolderDraft(target, workspace, staging)
        return FileDraft(target, workspace, staging, staging.shared(DRAFT))

    def local_path(self, name: str) -> str:
        return os.path.abspath(self.locate(name))

    def move(self, name: str, other: Store) -> bool:
        with suppress(OSError):
            if path := other.local_path(name):
                os.rename(self.locate(name), path)
                return True
        return False

    def shared(self, name: str) -> SharedFile:
        return partial(SharedFileRegion, self, name)

    def finish_shared(self, name: str, size: int) -> None:
        if os.path.getsize(path := self.locate(name)) > size:
            os.truncate(path, size)
        if self.will_be_synced:
            sync(path)

    def discard(self, name: str, start: int, stop: int) -> bool:
        import mmap

        with (
            suppress(OSError, ValueError, AttributeError),
            open(self.locate(name), "r+b", 0) as file,
            mmap.mmap(file.fileno(), stop - start, offset=start) as view,
        ):
            view.madvise(mmap.MADV_REMOVE)
        return True

    def open_input(self, name: str, shown_name: str) -> OpenedInput:
        return open_input_file(self.locate(name), shown_name)

    def write_error(self, cause: OSError) -> Error:
        return write_error(self.name, cause, self.remedy)


@contextmanager
def scratch_folder(parent: str, *, keep: bool, is_scarce: bool = False) -> Iterator[Store]:
    workspace = Workspace(parent)
    folder = Folder(workspace.path, parent, SCRATCH_REMEDY)
    folder.is_scarce = is_scarce
    try:
        try:
            workspace.create()
        except OSError as cause:
            raise folder.write_error(cause) from None
        yield folder
    finally:
        (workspace.keep if keep else workspace.remove)()


class _FolderReader(Reader):
    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)

    def read(self, offset: int, size: int) -> bytes:
        """Loops, since pread may return less than is there."""
        data = more = os.pread(self._descriptor, size, offset)
        while more and len(data) < size:
            more = os.pread(self._descriptor, size - len(data), offset + len(data))
            data += more
        return data

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def close(self) -> None:
        os.close(self._descriptor)


class _FolderWriter:
    """Writes a new file under a temporary name or, given an `offset`, part of a shared file."""

    def __init__(
        self, folder: Folder, name: str, offset: int | None = None, divert: Divert | None = None
    ) -> None:
        self.size = self._written_back = 0
        self._folder, self._name, self._offset = folder, name, offset or 0
        # Two attempts at one task may write the same name at once.
        self._draft = f"{name}.{os.urandom(4).hex()}.draft" if offset is None else ""
        self._path = folder.locate(self._draft or name)
        self._file, self._is_finished = AlignedWriter(CLOSED, self._offset, divert), False
        with self._opened():
            pass

    @contextmanager
    def _opened(self) -> Iterator[AlignedWriter]:
        try:
            yield self._open()
        except OSError as cause:
            raise self._folder.write_error(cause) from None

    def _open(self) -> AlignedWriter:
        if self._file.descriptor == CLOSED:
            creating = 0 if self.size else os.O_CREAT
            self._file.descriptor = os.open(self._path, os.O_WRONLY | creating, 0o666)
        return self._file

    def write(self, data: bytes) -> None:
        try:  # a context manager costs too much for each block
            self._open().write(data)
        except OSError as cause:
            raise self._folder.write_error(cause) from None
        self.size += len(data)
        if self._folder.will_be_synced and self.size - self._written_back >= WRITE_BACK:
            self._write_back()

    def _write_back(self) -> None:
        """Starts write-back now, so that the final sync has little to wait for."""
        start, size = self._offset + self._written_back, self.size - self._written_back
        with suppress(OSError, AttributeError):
            os.posix_fadvise(self._file.descriptor, start, size, os.POSIX_FADV_DONTNEED)
        self._written_back = self.size

    def release_descriptor(self) -> None:
        with self._opened() as file:
            file.flush()
            self._close()

    def _close(self) -> None:
        descriptor, self._file.descriptor = self._file.descriptor, CLOSED
        os.close(descriptor)

    def finish(self) -> None:
        self.release_descriptor()
        try:
            if self._draft:
                os.rename(self._path, self._folder.locate(self._name))
        except OSError as cause:
            raise self._folder.write_error(cause) from None
        self._is_finished = True

    def abandon(self) -> None:
        if self._file.descriptor != CLOSED:
            with suppress(OSError):
                self._close()
        if self._draft and not self._is_finished:
            self._folder.remove(self._draft)


class SharedFileRegion(NamedTuple):
    """The part of a shared file that one task writes."""

    folder: Folder
    file: str
    offset: int
    divert: Divert | None = None

    def create(self, name: str) -> Writer:
        return _FolderWriter(self.folder, self.file, self.offset, self.divert)
