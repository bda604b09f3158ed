"""Reads objects. Each request takes as long as megabytes do, so few are made, and ahead of need."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

from mrsort.sizes import KB, MB
from mrsort.storage.base import Stamp
from mrsort.storage.errors import changed
from mrsort.storage.objects.client import Client
from mrsort.storage.parallel import WIDTH, shared_threads
from mrsort.storage.reader import Reader

PIECE, MAX_WHOLE, MAX_AHEAD = 8 * MB, 16 * MB, 3
LOOK_BEHIND = 64 * KB


class ObjectReader(Reader):
    """Makes a request for each read. Given a `stamp`, it refuses any other version."""

    def __init__(self, client: Client, url: str, stamp: Stamp | None = None) -> None:
        self.stamp = stamp  # updated by each reply
        self._client, self._url, self._expected = client, url, stamp

    def read(self, offset: int, size: int) -> bytes:
        expected, known = self._expected, self.stamp.size if self.stamp else None
        if size <= 0 or (known is not None and offset >= known):
            return b""
        try:
            data, info = self._client.get(self._url, offset, offset + size, known)
        except FileNotFoundError:
            if expected:
                raise changed(self._url) from None
            raise
        if info:
            self.stamp = info.stamp(self._url)
        if expected and not (
            expected.matches(self.stamp) and len(data) == min(size, expected.size - offset)
        ):
            raise changed(self._url)
        return data

    def size(self) -> int:
        if not self.stamp:
            self.read(0, 1)
        assert self.stamp
        return self.stamp.size

    def close(self) -> None:
        pass


class PrefetchingReader(Reader):
    """Fetches `span` in pieces, up to `ahead` of them beyond the one that is being read, and keeps
    them until a read is `behind` bytes past. `head` is the file's start, if that is known."""

    def __init__(
        self, file: Reader, span: range, ahead: int, behind: int = LOOK_BEHIND, head: bytes = b""
    ) -> None:
        self._file, self._span, self._head = file, span, head
        self._ahead, self._behind = ahead, behind
        self._pieces: dict[int, Future[bytes]] = {}  # by where they start

    def fetch(self, start: int) -> Future[bytes]:
        if start not in self._pieces:
            size = min(self._span.step, self._span.stop - start)
            self._pieces[start] = shared_threads(WIDTH).start(partial(self._file.read, start, size))
        return self._pieces[start]

    def read(self, offset: int, size: int) -> bytes:
        found = []
        while size > 0 and (data := self._read_some(offset, size)):
            found.append(data)
            offset, size = offset + len(data), size - len(data)
        return b"".join(found)

    def chunks(self, start: int, stop: int, size: int, end: bytes = b"") -> Iterator[bytes]:
        """Ignores `end`, since looking for it would read out of order."""
        return super().chunks(start, stop, size)

    def _read_some(self, offset: int, size: int) -> bytes:
        if offset < len(self._head):
            return self._head[offset : offset + size]
        self._head, span = b"", self._span
        if not span.start <= offset < span.stop:
            return self._file.read(offset, size)
        number, within = divmod(offset - span.start, span.step)
        piece = self.fetch(span[number])
        for start in [each for each in self._pieces if each + span.step + self._behind <= offset]:
            self._pieces.pop(start).cancel()
        if number or 2 * (within + size) > span.step:  # the caller may need only the start
            for start in span[number + 1 : number + 1 + self._ahead]:
                self.fetch(start)
        return piece.result()[within : within + size]

    def size(self) -> int:
        return self._file.size()

    def close(self) -> None:
        while self._pieces:
            self._pieces.popitem()[1].cancel()


def read_in_order(
    file: Reader, start: int, stop: int, window: int, head: bytes = b""
) -> PrefetchingReader:
    """A reader that fetches a range in as few equal pieces as `window` bytes of memory allow."""
    size = max(1, stop - start)
    count = 1 if size <= min(window, MAX_WHOLE) else -(-size // max(1, min(PIECE, window // 2)))
    piece = -(-size // count)
    ahead = min(MAX_AHEAD, window // piece - 1)
    return PrefetchingReader(file, range(start, stop, piece), ahead, head=head)
