"""A file that ends in a checksum for each of its pages, so that any part can be checked alone."""

from collections.abc import Callable
from functools import lru_cache

from xxhash import xxh3_64_digest

from mrsort.sizes import KB
from mrsort.storage.reader import Reader

PAGE_SIZE = 32 * KB
CHECKSUM_SIZE = 8
BIN_HEAD_SIZE = 5


def bin_head(size: int) -> bytes:
    """The header of a msgpack `bin 32` of that size."""
    return b"\xc6" + size.to_bytes(4)


def _checksum(page: bytes, number: int, size: int) -> bytes:
    # The seed ties a page to its place, and to a file of this size.
    return xxh3_64_digest(page, size + number)


def page_checksums(body: Reader) -> bytes:
    """The trailer to append to `body`: a checksum for each of its pages."""
    size = body.size()
    pages = enumerate(body.chunks(0, size, PAGE_SIZE))
    checksums = b"".join(_checksum(page, number, size) for number, page in pages)
    return bin_head(len(checksums)) + checksums


class CheckedPages:
    """Reads the body of such a file, and checks each page. The file is open only during a read."""

    def __init__(self, reopen: Callable[[], Reader], file_size: int) -> None:
        pages = -(-(file_size - BIN_HEAD_SIZE) // (PAGE_SIZE + CHECKSUM_SIZE))
        self.size = file_size - BIN_HEAD_SIZE - CHECKSUM_SIZE * pages
        self._reopen, self._page = reopen, lru_cache(8)(self._read_page)

    def read(self, offset: int, size: int) -> bytes:
        """Raises ValueError if a page that it lies in is damaged."""
        first, start = divmod(offset, PAGE_SIZE)
        pages = range(first, -(-min(offset + size, self.size) // PAGE_SIZE))
        return b"".join(map(self._page, pages))[start : start + size]

    def _read_page(self, number: int) -> bytes:
        with self._reopen() as file:
            page = file.read(number * PAGE_SIZE, min(PAGE_SIZE, self.size - number * PAGE_SIZE))
            stored = file.read(self.size + BIN_HEAD_SIZE + number * CHECKSUM_SIZE, CHECKSUM_SIZE)
        if stored != _checksum(page, number, self.size):
            raise ValueError
        return page
