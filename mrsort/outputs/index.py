"""`_index`, which says what keys each block of a sorted directory holds. See docs/formats.md.

It stores raw cells and how they were read, so the key encoding stays free to change.
"""

import struct
from array import array
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, NamedTuple

import msgpack

from mrsort.errors import Error, quote
from mrsort.formats.output import TableFormat
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.pages import bin_head, page_checksums
from mrsort.storage.base import Writer

INDEX = "_index"
VERSION = 5
OFFSET = struct.Struct(">Q")
CONTENTS = struct.Struct(">BBQBQ")  # where the offsets and the files begin, as msgpack


class Sorting(NamedTuple):
    """How the rows are laid out and ordered."""

    fields: list[Field]
    key_columns: list[int]
    group_fields: int
    spelled_fields: int
    bare_last: bool
    partial: bool
    width: int
    format: TableFormat


class IndexedFile(NamedTuple):
    size: int
    touched: int  # as in its stamp
    entries: int  # that begin with a key


def _pack(item: Any) -> bytes:
    packed: bytes = msgpack.packb(item, unicode_errors="surrogateescape")
    return packed


class IndexedOutput(DirectoryOutput):
    """A directory with an `_index`. That is written among the staged files, since its checksums can
    be made only once it is whole."""

    def __init__(
        self, path: str, *, overwrite: bool, suffixes: Collection[str] = (), temp_dir: str = ""
    ) -> None:
        super().__init__(path, overwrite=overwrite, suffixes=suffixes, temp_dir=temp_dir)
        self._index: Writer | None = None  # stays None if the rows cannot be indexed
        self._writing = ExitStack()
        self._offsets = array("Q")  # of the entries that begin with a key
        self._counts = Counter[str]()  # of those, by file

    def describe(self, sorting: Sorting) -> None:
        """Begins the index, afresh if the run has started again."""
        self._writing.close()
        self._index = self.draft.staging.create(INDEX)
        self._writing.callback(self._index.abandon)
        fields = [[field.key._asdict(), field.column_format._asdict()] for field in sorting.fields]
        self._index.write(_pack({"mrsort": "index", "format": VERSION}))
        members = sorting._asdict() | {"fields": fields} | sorting.format.describe()
        del members["format"]
        self._index.write(_pack(members))

    def count(self, name: str, fragment: Fragment) -> None:
        start = self.sizes.get(name, 0)
        for entry in fragment.entries:
            assert self._index
            if entry.first is not None:
                self._offsets.append(self._index.size)
                self._counts[name] += 1
            self._index.write(_pack(entry._replace(file=name, offset=start + entry.offset)))
        super().count(name, fragment)

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        if self._index:
            self._finish(self._index)
        super().prepare(job_record, fsync=fsync)

    def _finish(self, index: Writer) -> None:
        offsets_at = index.size
        index.write(bin_head(OFFSET.size * len(self._offsets)))
        for offset in self._offsets:
            index.write(OFFSET.pack(offset))
        files_at = index.size
        index.write(_pack({name: self._describe_file(name) for name in self.sizes}))
        index.write(CONTENTS.pack(0x92, 0xCF, offsets_at, 0xCF, files_at))
        index.finish()
        with self.writing():
            with self.draft.staging.open(INDEX) as body:
                checksums = page_checksums(body)
            self.draft.adopt(INDEX, INDEX)
            self.draft.append(INDEX, [checksums])
        self.sizes[INDEX] = index.size + len(checksums)

    def _describe_file(self, name: str) -> IndexedFile:
        if not (stamp := self.draft.stamp(name)):
            raise Error(f"{self.name}: its file {quote(name)} has vanished", remedy="run again")
        return IndexedFile(stamp.size, stamp.touched, self._counts[name])

    def close(self) -> None:
        self._writing.close()
        super().close()
