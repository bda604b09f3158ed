"""The few things that tasks ask of storage: write a whole file once, and read ranges of one.

Spills, pieces of a pipe and tasks' output all go through a `Store`, and inputs through `Reader`.
"""

import errno
import os
from contextlib import suppress
from typing import IO, Protocol, Self

from mrsort.errors import Error

SCRATCH_REMEDY = "free some space, or choose another place with --temp-dir"
OUTPUT_REMEDY = "free some space, or write the output somewhere else"


def write_error(place: str, cause: OSError, remedy: str) -> Error:
    if cause.errno == errno.EFBIG:
        remedy = "raise the file size limit (ulimit -f)"
    elif cause.errno not in (errno.ENOSPC, errno.EDQUOT):
        remedy = "check that the place exists and that you may write there"
    return Error(f"{place}: cannot write: {cause.strerror}; {remedy}")


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


class Reader:
    """An open file, read by ranges."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_RDONLY)

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.descriptor, size, offset)

    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


class Writer(Protocol):
    """A file that appears under its name when it is finished, or never."""

    size: int

    def write(self, data: bytes) -> None: ...
    def finish(self) -> None: ...
    def abandon(self) -> None:
        """Does nothing to a finished file."""


class Store(Protocol):
    def create(self, name: str) -> Writer: ...
    def open(self, name: str) -> Reader: ...
    def remove(self, name: str) -> None: ...


class Folder:
    """A directory that every worker can reach. `place` is what messages call it."""

    def __init__(self, path: str, place: str, remedy: str) -> None:
        self.path, self.place, self.remedy = path, place, remedy

    def locate(self, name: str) -> str:
        return os.path.join(self.path, name)

    def create(self, name: str) -> Writer:
        return _FolderWriter(self, name)

    def open(self, name: str) -> Reader:
        return Reader(self.locate(name))

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.locate(name))

    def refusal(self, cause: OSError) -> Error:
        return write_error(self.place, cause, self.remedy)


class _FolderWriter:
    def __init__(self, folder: Folder, name: str) -> None:
        self.size = 0
        self._folder, self._name = folder, name
        # Two attempts at one task may write the same name at once.
        self._draft = f"{name}.{os.urandom(4).hex()}.draft"
        try:
            self._descriptor = os.open(folder.locate(self._draft), os.O_WRONLY | os.O_CREAT, 0o666)
        except OSError as cause:
            raise folder.refusal(cause) from None

    def write(self, data: bytes) -> None:
        try:
            write_all(self._descriptor, data)
        except OSError as cause:
            raise self._folder.refusal(cause) from None
        self.size += len(data)

    def finish(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        try:
            os.close(descriptor)
            os.rename(self._folder.locate(self._draft), self._folder.locate(self._name))
        except OSError as cause:
            raise self._folder.refusal(cause) from None

    def abandon(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:
            with suppress(OSError):
                os.close(descriptor)
            self._folder.remove(self._draft)


class MemoryStore:
    """Files for a small run in one process. One that outgrows `limit` moves to `overflow`."""

    def __init__(self, overflow: str, limit: int) -> None:
        self.overflow, self.limit = overflow, limit
        self.files: dict[str, IO[bytes]] = {}

    def create(self, name: str) -> Writer:
        return _MemoryWriter(self, name)

    def open(self, name: str) -> Reader:
        return _MemoryReader(self.files[name])

    def remove(self, name: str) -> None:
        if file := self.files.pop(name, None):
            with suppress(OSError):
                file.close()

    def close(self) -> None:
        for name in list(self.files):
            self.remove(name)


class _MemoryWriter:
    def __init__(self, store: MemoryStore, name: str) -> None:
        from tempfile import SpooledTemporaryFile

        self.size = 0
        self._store = store
        self._file = SpooledTemporaryFile(store.limit, dir=store.overflow)  # noqa: SIM115
        store.files[name] = self._file

    def write(self, data: bytes) -> None:
        try:
            self.size += self._file.write(data)
            self._file.flush()
        except OSError as cause:
            raise write_error(self._store.overflow, cause, SCRATCH_REMEDY) from None

    def finish(self) -> None:
        pass

    def abandon(self) -> None:
        pass


class _MemoryReader(Reader):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def size(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def __exit__(self, *_: object) -> None:
        pass
