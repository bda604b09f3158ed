"""A caller's open binary file, which is read or written like a pipe and is never closed."""

import io
import os
from typing import IO, Any, Self

from mrsort.errors import Error
from mrsort.storage.base import OpenedInput


class OpenFile(str):
    """Wraps an open file as a string such as `<name>`, so that it can go wherever a path does."""

    file: IO[bytes]
    own_name: str  # the file's `name`, whose suffix may give its format

    def __new__(cls, file: IO[bytes]) -> Self:
        name = getattr(file, "name", None)
        name = os.fspath(name) if isinstance(name, str | os.PathLike) else ""
        self = super().__new__(cls, f"<{name or type(file).__name__}>")
        if isinstance(file, io.TextIOBase) or not (hasattr(file, "read") or hasattr(file, "write")):
            raise Error(f"{self}: is not a binary file", remedy="open it with 'rb' or 'wb'")
        if getattr(file, "closed", False):
            raise Error(f"{self}: is closed", remedy="keep it open until the run has ended")
        self.file, self.own_name = file, name
        return self

    def is_same(self, path: str) -> bool:
        return isinstance(path, OpenFile) and path.file is self.file

    def open_input(self) -> OpenedInput:
        """Reads on from the file's current position."""
        return OpenedInput(_BorrowedFile(self.file), stamp=None, can_reopen=False)

    def write(self, data: bytes) -> None:
        if isinstance(self.file, io.IOBase) and not self.file.writable():
            raise Error(f"{self}: is not open for writing", remedy="open it with 'wb'")
        while data:  # a file with no buffer may take only some
            written = self.file.write(data)
            if written is None and not isinstance(self.file, io.RawIOBase):
                return
            data = data[written or 0 :]


class _BorrowedFile(io.RawIOBase):
    """A raw stream over the caller's file, which closing it leaves open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fills the buffer, unless the file ends first."""
        filled = 0
        while filled < len(buffer) and (data := self._file.read(len(buffer) - filled)) != b"":
            if not isinstance(data, bytes | bytearray):
                raise OSError("it gives no bytes, so it is not a binary file that blocks")
            buffer[filled : filled + len(data)] = data
            filled += len(data)
        return filled
