"""A sorted directory: its index, and its rows, which are checked as they are read."""

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import compress

from xxhash import xxh3_64_intdigest

from mrsort._kernel.rows import Rows
from mrsort.errors import DataWarning, Error, printable, quote, unreadable
from mrsort.keys.cells import Field
from mrsort.keys.collation import icu_version
from mrsort.operations.lookup.old_indexes import counts_whole_lines, has_outdated_order
from mrsort.outputs.fragments import IndexEntry, OutputEncoding, stored_cells
from mrsort.outputs.index import INDEX
from mrsort.outputs.index_reader import IndexReader
from mrsort.sizes import MB
from mrsort.storage.compression import compression_of, decompressing
from mrsort.storage.listing import refuse_incomplete
from mrsort.storage.paths import map_requests, store_of
from mrsort.storage.reader import Reader

MAX_WINDOW, MAX_HELD = 4 * MB, 64 * MB  # of one distant file, and of all


class SortedFolder:
    """A directory that `sort` wrote. Unless it `is_in_order`, the index cannot be searched, and
    every block must be read."""

    def __init__(self, path: str) -> None:
        self._path, self._store = path, store_of(path)
        self._readers: dict[str, tuple[Reader | None, int]] = {}  # and where each has got to
        refuse_incomplete(path)
        try:
            self.index = IndexReader(self._store, os.path.join(path, INDEX))
        except OSError as cause:
            if not self._store.kind(path):
                raise unreadable(path, cause) from None
            raise Error(
                f"{path}: cannot read its {INDEX} ({cause.strerror})",
                remedy="give a directory that `mrsort sort -o DIR/` wrote as CSV or JSON Lines, "
                "with its keys among its columns and without --hive",
            ) from None
        self.sorting = sorting = self.index.sorting
        self.is_in_order = not has_outdated_order(self.index)
        self._use_this_icu()
        self.output_encoding = OutputEncoding(sorting.format.encoding)
        self._check_unchanged()

    def _use_this_icu(self) -> None:
        fields = self.sorting.fields
        for at, (key, column_format) in enumerate(fields):
            if key.locale and column_format.icu_version != (version := icu_version()):
                fields[at] = Field(key, column_format._replace(icu_version=version))
                self.is_in_order = False
                warnings.warn(
                    f"{printable(self._path)}: was sorted by ICU "
                    f"{quote(column_format.icu_version)}, and this is {quote(version)}, so all of "
                    "it is read; sort it again for quick lookups",
                    DataWarning,
                    stacklevel=2,
                )

    @contextmanager
    def _reading(self, name: str) -> Iterator[str]:
        path = os.path.join(self._path, name)
        try:
            yield path
        except FileNotFoundError:
            raise Error(
                f"{path}: is missing, though the index lists it", remedy="sort again"
            ) from None
        except OSError as cause:
            raise unreadable(path, cause) from None
        except ValueError:
            raise Error(
                f"{path}: has changed since it was sorted", remedy="sort it again"
            ) from None

    def _check_unchanged(self) -> None:
        """Raises if a file has changed. One that was only copied or touched passes, at the cost of
        reading all of it."""
        names = list(self.index.files)
        found = map_requests(self._was_touched, names, are_distant=self._store.is_distant)
        touched = set(compress(names, found))
        for entry in self.index.all_entries() if touched else ():
            if entry.file in touched:
                self._read(entry)

    def _was_touched(self, name: str) -> bool:
        with self._reading(name) as path:
            if not (stamp := self._store.stamp(path)):
                raise FileNotFoundError
            if stamp.size != self.index.files[name].size:
                raise ValueError
        return stamp.touched != self.index.files[name].touched

    def _open(self, path: str, entry: IndexEntry) -> AbstractContextManager[Reader]:
        """A distant file is read ahead, for as long as its blocks are asked for in order."""
        if not self._store.is_distant:
            return self._store.open(path)
        at_once = len(self.index.files) if self.sorting.partial else 1
        reader, next_offset = self._readers.pop(entry.file, (None, -1))
        if at_once == 1:
            self._readers.clear()
        if next_offset != entry.offset:
            reader = None
        elif not reader:
            store = self._store.within(max(2 * entry.size, min(MAX_WINDOW, MAX_HELD // at_once)))
            reader = store.open_range(path, entry.offset, self.index.files[entry.file].size)
        self._readers[entry.file] = reader, entry.offset + entry.size
        return nullcontext(reader or self._store.open(path))

    def _read(self, entry: IndexEntry) -> bytes:
        with self._reading(entry.file) as path, self._open(path, entry) as file:
            data = file.read(entry.offset, entry.size)
            if xxh3_64_intdigest(data) != entry.checksum:
                raise ValueError
            if compression := compression_of(entry.file):
                data = decompressing(io.BytesIO(data), compression).read()
            return self.output_encoding.decode(data)

    def rows(self, entry: IndexEntry) -> Rows:
        """The rows of one block, with their key cells."""
        rows = self.sorting.format.scan(self._read(entry), self.sorting.key_columns)
        if not counts_whole_lines(self.sorting):
            return rows
        lines = list(map(rows.row, range(rows.count)))
        return Rows.from_cells(lines, {0: [line.rpartition(b"\t")[0] for line in lines]})

    def first_cells(self, entry: IndexEntry) -> Sequence[bytes]:
        return entry.first or self._key_cells(entry, 0)

    def last_cells(self, entry: IndexEntry) -> Sequence[bytes] | None:
        """The block's last key, or None for a row of bare separators, which sorts last."""
        return None if entry.last is None else entry.last or self._key_cells(entry, -1)

    def _key_cells(self, entry: IndexEntry, row: int) -> list[bytes]:
        return stored_cells(self.rows(entry), self.sorting.key_columns, row)
