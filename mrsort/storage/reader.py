"""A file that is read by ranges, and its adapter to Python's streams."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

LOOK_BACK = 4096  # how far from a chunk's end to look for a better place to cut it


class Reader(ABC):
    """An open file, read by ranges."""

    @abstractmethod
    def read(self, offset: int, size: int) -> bytes:
        """Returns `size` bytes, or fewer only at the end of the file."""

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    def chunks(self, start: int, stop: int, size: int, end: bytes = b"") -> Iterator[bytes]:
        """Reads a range in chunks of `size`. A large chunk is shortened a little if that makes it
        finish with `end`. Raises EOFError if the file ends before `stop`."""
        while (length := min(size, stop - start)) > 0:
            if end and start + size < stop and size >= 8 * LOOK_BACK:
                found = self.read(start + size - LOOK_BACK, LOOK_BACK).rfind(end)
                if found >= 0:
                    length -= LOOK_BACK - found - len(end)
            if len(chunk := self.read(start, length)) < length:
                raise EOFError(f"it ends after {start + len(chunk):,} bytes, short of its size")
            start += length
            yield chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ReopeningReader(Reader):
    """Opens the file for each read, so that any number of readers need no descriptors."""

    def __init__(self, open_file: Callable[[], Reader]) -> None:
        self._open = open_file

    def read(self, offset: int, size: int) -> bytes:
        with self._open() as file:
            return file.read(offset, size)

    def size(self) -> int:
        with self._open() as file:
            return file.size()

    def close(self) -> None:
        pass


class RangeStream(io.RawIOBase):
    """A `Reader` as a seekable binary stream."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._offset = reader, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._reader.read(self._offset, len(buffer))
        if len(buffer) and not data and self._offset < self._reader.size():
            raise EOFError(f"it ends after {self._offset:,} bytes, short of its size")
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence != os.SEEK_SET:
            offset += self._offset if whence == os.SEEK_CUR else self._reader.size()
        self._offset = offset
        return self._offset

    def close(self) -> None:
        if not self.closed:
            self._reader.close()
        super().close()
