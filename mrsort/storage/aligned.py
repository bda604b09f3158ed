"""Writes a local file in pieces that suit the page cache."""

import os

from mrsort.storage.base import Divert


class AlignedWriter:
    """Writes from `offset` on, in pieces that end at multiples of 256 KB. Those fill large pages of
    the page cache, which cost half as much to write, read and delete.

    With `divert`, the unaligned bytes at either end are passed to it instead of being written."""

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
