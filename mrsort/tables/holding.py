"""Holds the start of a pipe, so that it can be read ahead of the run, and read again."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from mrsort.sizes import MB
from mrsort.storage.errors import SCRATCH_REMEDY, write_error
from mrsort.storage.streams import InputStream

MAX_HELD = 64 * MB


class NotHeldError(Exception):
    """Reading ahead has reached the limit of what is held of a pipe."""


class HeldPipe:
    """A stream that keeps a copy of what is read. Past its limit, it drops the copy."""

    def __init__(self, stream: InputStream, folder: str, *, is_small: bool) -> None:
        self.is_whole = True
        self._stream, self._folder = stream, folder
        self._size = self._offset = 0
        self._limit = MAX_HELD
        self._file: IO[bytes] = io.BytesIO()
        if not is_small:
            from tempfile import SpooledTemporaryFile

            self._file = SpooledTemporaryFile(MB, dir=folder)  # noqa: SIM115

    def keep_up_to(self, limit: int) -> None:
        """Raises the limit. Above MAX_HELD the run needs the copy, so failing to write it is an
        error."""
        self._limit = max(self._limit, limit)

    def read(self, size: int) -> bytes:
        if self._offset < self._size:
            data = self._held(self._offset, size)
        elif (data := self._stream.read(size)) and self.is_whole:
            try:
                self._hold(data)
            except NotHeldError:
                self._let_go()
            except OSError as cause:
                if self._limit > MAX_HELD:
                    raise write_error(self._folder, cause, SCRATCH_REMEDY) from None
                self._let_go()
        self._offset += len(data)
        return data

    def peek(self, size: int) -> bytes:
        held = self._held(self._offset, size) if self._offset < self._size else b""
        return held + self._stream.peek(size - len(held)) if len(held) < size else held

    def chunks_ahead(self, size: int) -> Iterator[bytes]:
        """Reads from the start without consuming anything. Raises NotHeldError at the limit."""
        if not self.is_whole:
            raise NotHeldError
        offset = 0
        while offset < self._size or self._hold_more(size):
            chunk = self._held(offset, size)
            offset += len(chunk)
            yield chunk

    def rewind(self) -> None:
        self._offset = 0

    def _held(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _hold_more(self, size: int) -> bool:
        if not self._stream.peek(1):
            return False
        if self._size >= self._limit:
            raise NotHeldError
        try:
            self._hold(self._stream.read(size))
        except OSError as cause:
            raise write_error(self._folder, cause, SCRATCH_REMEDY) from None
        return True

    def _hold(self, data: bytes) -> None:
        if self._size >= self._limit:
            raise NotHeldError
        self._file.seek(self._size)
        self._file.write(data)
        self._file.flush()
        self._size += len(data)

    def _let_go(self) -> None:
        self.is_whole, self._size = False, 0
        # Forked workers have the file open too, so closing it would not free its space.
        with suppress(OSError), self._file:
            self._file.truncate(0)

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
        self._stream.close()
