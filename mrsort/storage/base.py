"""The few things that tasks ask of storage: write a whole file once, and read ranges of one.

Spills, pieces of a pipe and tasks' output all go through a `Store`, and inputs through `Reader`.
"""

import errno
import fcntl
import os
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol, Self

from mrsort.errors import Error

CLOSED = -1
SCRATCH_REMEDY = "free some space, or choose another place with --temp-dir"
OUTPUT_REMEDY = "free some space, or write the output somewhere else"

Divert = Callable[[int, bytes], None]  # takes an offset, and the bytes that belong there


def write_error(place: str, cause: OSError, remedy: str) -> Error:
    if cause.errno == errno.EFBIG:
        remedy = "raise the file size limit (ulimit -f)"
    elif cause.errno not in (errno.ENOSPC, errno.EDQUOT):
        remedy = "check that the place exists and that you may write there"
    return Error(f"{place}: cannot write: {cause.strerror}", remedy=remedy)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            await_descriptor(descriptor, select.POLLOUT)


def await_descriptor(descriptor: int, event: int) -> None:
    """A pipe may be set not to block. That is shared with other processes, so it stays so."""
    poll = select.poll()
    poll.register(descriptor, event)
    poll.poll()


def widen_pipe(descriptor: int) -> None:
    """At the usual 64 KB, the two ends wake each other often enough to cost a tenth of a sort."""
    with suppress(OSError, AttributeError):  # it is no pipe, or this is not Linux
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


class AlignedWriter:
    """Writes from `offset` on, in pieces that end at multiples of 256 KB. Those fill large pages
    of the page cache, which are half the cost to write, to read and to delete.

    With `divert`, a piece that has an end elsewhere is passed to that, and is not written."""

    PIECE = 256 << 10

    def __init__(self, descriptor: int, offset: int = 0, divert: Divert | None = None) -> None:
        self.descriptor, self._divert = descriptor, divert
        self._held: list[bytes | memoryview] = []
        self._start = self._end = offset

    def write(self, data: bytes) -> None:
        self._held.append(data)
        self._end += len(data)
        over = self._end % self.PIECE
        if self._end - over > self._start:
            view = memoryview(data)
            self._held[-1], rest = view[: len(data) - over], view[len(data) - over :]
            self._send(self._end - over)
            self._held.append(rest)
        elif len(self._held) > 100:
            self._held = [b"".join(self._held)]

    def flush(self) -> None:
        self._send(self._end)

    def _send(self, stop: int) -> None:
        if self._divert and self._start < stop and (self._start % self.PIECE or stop % self.PIECE):
            self._divert(self._start, b"".join(self._held))
            self._start, self._held = stop, []
        while self._start < stop:
            sent = os.pwritev(self.descriptor, self._held, self._start)
            self._start += sent
            self._held = [b"".join(self._held)[sent:]] if self._start < stop else []


class Reader:
    """An open file, read by ranges."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_RDONLY)

    def read(self, offset: int, size: int) -> bytes:
        """Less only at the end of the file, though one call to the system may give less."""
        data = more = os.pread(self.descriptor, size, offset)
        while more and len(data) < size:
            data += (more := os.pread(self.descriptor, size - len(data), offset + len(data)))
        return data

    def chunks(self, start: int, stop: int, size: int) -> Iterator[bytes]:
        """Raises EOFError if the file ends before `stop`."""
        for offset in range(start, stop, size):
            wanted = min(size, stop - offset)
            if len(chunk := self.read(offset, wanted)) < wanted:
                raise EOFError(f"it ends after {offset + len(chunk):,} bytes, short of its size")
            yield chunk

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
    def release_descriptor(self) -> None:
        """Holds no file descriptor, and no data, until it is next used."""

    def finish(self) -> None: ...
    def abandon(self) -> None:
        """Does nothing to a finished file."""


class Destination(Protocol):
    def create(self, name: str) -> Writer: ...


class Store(Destination, Protocol):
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

    def discard(self, name: str, start: int, stop: int) -> None:
        """Frees these bytes of a file, where the system can. They then read as zeros."""
        import mmap

        with (
            suppress(OSError, ValueError, AttributeError),
            open(self.locate(name), "r+b", 0) as file,
            mmap.mmap(file.fileno(), stop - start, offset=start) as view,
        ):
            view.madvise(mmap.MADV_REMOVE)

    def refusal(self, cause: OSError) -> Error:
        return write_error(self.place, cause, self.remedy)


class _FolderWriter:
    def __init__(
        self, folder: Folder, name: str, offset: int | None = None, divert: Divert | None = None
    ) -> None:
        self.size = 0
        self._folder, self._name = folder, name
        # Two attempts at one task may write the same name at once.
        self._draft = f"{name}.{os.urandom(4).hex()}.draft" if offset is None else ""
        self._path = folder.locate(self._draft or name)
        self._file, self._is_finished = AlignedWriter(CLOSED, offset or 0, divert), False
        with self._opened():
            pass

    @contextmanager
    def _opened(self) -> Iterator[AlignedWriter]:
        try:
            yield self._open()
        except OSError as cause:
            raise self._folder.refusal(cause) from None

    def _open(self) -> AlignedWriter:
        if self._file.descriptor == CLOSED:
            creating = 0 if self.size else os.O_CREAT
            self._file.descriptor = os.open(self._path, os.O_WRONLY | creating, 0o666)
        return self._file

    def write(self, data: bytes) -> None:
        try:  # a context manager costs too much for each block
            self._open().write(data)
        except OSError as cause:
            raise self._folder.refusal(cause) from None
        self.size += len(data)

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
            raise self._folder.refusal(cause) from None
        self._is_finished = True

    def abandon(self) -> None:
        if self._file.descriptor != CLOSED:
            with suppress(OSError):
                self._close()
        if self._draft and not self._is_finished:
            self._folder.remove(self._draft)


class Slot(NamedTuple):
    """A place in a file that tasks write side by side. It stands in for a folder of one file."""

    folder: Folder
    file: str
    offset: int
    divert: Divert | None = None

    def create(self, name: str) -> Writer:
        return _FolderWriter(self.folder, self.file, self.offset, self.divert)


class MemoryStore:
    """Files for a small run in one process."""

    def __init__(self) -> None:
        self._files: dict[str, bytearray] = {}

    def create(self, name: str) -> Writer:
        self._files[name] = bytearray()
        return _MemoryFile(self._files[name])

    def open(self, name: str) -> Reader:
        return _MemoryReader(self._files[name])

    def remove(self, name: str) -> None:
        self._files.pop(name, None)


class _MemoryFile:
    def __init__(self, content: bytearray) -> None:
        self.size, self._content = 0, content

    def write(self, data: bytes) -> None:
        self._content += data
        self.size += len(data)

    def release_descriptor(self) -> None:
        pass

    def finish(self) -> None:
        pass

    def abandon(self) -> None:
        pass


class _MemoryReader(Reader):
    def __init__(self, content: bytearray) -> None:
        self._content = content

    def read(self, offset: int, size: int) -> bytes:
        return bytes(self._content[offset : offset + size])

    def size(self) -> int:
        return len(self._content)

    def __exit__(self, *_: object) -> None:
        pass
