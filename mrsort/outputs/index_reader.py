"""Reads `_index` a page at a time, so that a search of it reads only a little.

Formats 1 and 2 have one checksum and no offsets, so they are read through when they are opened.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import msgpack
from xxhash import xxh3_64

from mrsort.errors import Error, unreadable
from mrsort.formats.registry import restore_format
from mrsort.keys.cells import Field
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.grammar import Key
from mrsort.outputs.fragments import IndexEntry
from mrsort.outputs.index import CONTENTS, OFFSET, VERSION, IndexedFile, Sorting
from mrsort.outputs.pages import BIN_HEAD_SIZE, PAGE_SIZE, CheckedPages
from mrsort.sizes import KB
from mrsort.storage.base import Store
from mrsort.storage.reader import Reader

DAMAGE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    StopIteration,
    EOFError,
    msgpack.UnpackException,
)


class IndexReader:
    """A sequence of the entries that begin with a key, file by file, each in order."""

    def __init__(self, store: Store, path: str) -> None:
        """Raises OSError if the file cannot be opened."""
        self._path, reopen = path, partial(store.open, path)
        self._offsets: array[int] | None = None
        with store.open(path) as file:
            start, size = file.read(0, 64), file.size()
        with self._reading():
            head = msgpack.Unpacker()
            head.feed(start)
            self.version = version = next(head)["format"]
            if version not in range(1, VERSION + 1):
                raise Error(
                    f"{path}: has format {version!r}, which is newer than this mrsort",
                    remedy="upgrade",
                )
            self._body = (CheckedPages if version > 2 else _OneChecksum)(reopen, size)
            items = self._items_from(head.tell())
            self.sorting = _sorting(next(items))
            self._start = head.tell() + items.tell()
            files = self._read_contents() if version > 2 else self._read_through()
            self.files = {name: IndexedFile(*map(int, each)) for name, each in files.items()}
            if any("/" in name or "\0" in name or name[0] == "." for name in self.files):
                raise ValueError
        self._count = sum(file.entries for file in self.files.values())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE_ERRORS:
            raise Error(
                f"{self._path}: the index is damaged", remedy="sort the directory again"
            ) from None
        except OSError as cause:
            raise unreadable(self._path, cause) from None

    def _read_contents(self) -> Any:
        self._stop, files_at = next(self._items_from(self._body.size - CONTENTS.size))
        return next(self._items_from(files_at))

    def _read_through(self) -> Any:
        self._offsets, counts = array("Q"), Counter[str]()
        items, self._stop = self._items_from(self._start), self._start
        while isinstance(item := next(items), list):
            if IndexEntry(*item).first:
                self._offsets.append(self._stop)
                counts[item[0]] += 1
            self._stop = self._start + items.tell()
        return {name: [*stamp, counts[name]] for name, stamp in item.items()}

    def _items_from(self, offset: int) -> Any:
        def read(size: int) -> bytes:
            nonlocal offset
            offset += len(data := self._body.read(offset, size))
            return data

        return msgpack.Unpacker(
            SimpleNamespace(read=read),
            read_size=4 * KB,
            unicode_errors="surrogateescape",
            max_buffer_size=0,
        )

    def _entry(self, item: Any) -> IndexEntry:
        entry = IndexEntry(*item)
        if not 0 <= entry.offset <= self.files[entry.file].size - entry.size:
            raise ValueError
        for cells in (entry.first, entry.last):
            if cells and list(map(type, cells)) != [bytes] * len(self.sorting.fields):
                raise ValueError
        return entry

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> IndexEntry:
        with self._reading():
            if self._offsets is not None:
                offset = self._offsets[number]
            else:
                entry = self._stop + BIN_HEAD_SIZE + number * OFFSET.size
                offset = int.from_bytes(self._body.read(entry, OFFSET.size))
            return self._entry(next(self._items_from(offset)))

    def all_entries(self) -> Iterator[IndexEntry]:
        """Every entry, including those that have no key."""
        with self._reading():
            items = self._items_from(self._start)
            while self._start + items.tell() < self._stop:
                yield self._entry(next(items))

    def check(self) -> None:
        """Raises if any page is damaged."""
        with self._reading():
            for offset in range(0, self._body.size, PAGE_SIZE):
                self._body.read(offset, 1)


class _OneChecksum:
    """An index of format 1 or 2, without the checksum that it ends in."""

    CHECKSUM_SIZE = 10  # as msgpack `bin`

    def __init__(self, reopen: Callable[[], Reader], file_size: int) -> None:
        self._reopen, self.size = reopen, file_size - self.CHECKSUM_SIZE
        checksum = xxh3_64()
        with reopen() as file:
            for chunk in file.chunks(0, self.size, PAGE_SIZE):
                checksum.update(chunk)
            if file.read(self.size, self.CHECKSUM_SIZE) != msgpack.packb(checksum.digest()):
                raise ValueError

    def read(self, offset: int, size: int) -> bytes:
        with self._reopen() as file:
            return file.read(offset, min(size, self.size - offset))


def _sorting(members: dict[str, Any]) -> Sorting:
    fields = [
        Field(Key(**_frozen(key)), ColumnFormat(**_frozen(how))) for key, how in members["fields"]
    ]
    own = {name: members.pop(name) for name in Sorting._fields if name != "format"}
    return Sorting(**own, format=restore_format(members))._replace(fields=fields)


def _frozen(members: dict[str, Any]) -> dict[str, Any]:
    items = dict(members).items()
    return {name: tuple(value) if isinstance(value, list) else value for name, value in items}
