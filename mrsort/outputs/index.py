"""`_index`, which says what keys each stretch of a sorted directory holds. See docs/formats.md.

It stores raw cells and how they were read, so the key encoding stays free to change.
"""

import os
import struct
from array import array
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import msgpack

from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.fragments import Fragment, KeyCells
from mrsort.outputs.pages import append_checksums, bin_head

INDEX = "_index"
FORMAT = 3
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
    separators: bytes
    line_end: bytes
    quoting: bool
    encoding: str
    width: int
    header: bytes
    multiline: bool = True


class Stretch(NamedTuple):
    """Whole rows of one file."""

    file: str
    offset: int
    size: int
    checksum: int
    first: KeyCells
    last: KeyCells


def file_mark(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_ctime_ns]


def _pack(item: Any) -> bytes:
    packed: bytes = msgpack.packb(item, unicode_errors="surrogateescape")
    return packed


class IndexedOutput(DirectoryOutput):
    """A landmark's label is the key cells of its first row and of its last, as stored."""

    def __init__(self, path: str, *, overwrite: bool) -> None:
        super().__init__(path, overwrite=overwrite)
        self._path, self._size = os.path.join(self.draft, INDEX), 0
        self._offsets = array("Q")  # of the stretches that begin with a key
        self._counts = Counter[str]()  # of those, by file

    def describe(self, sorting: Sorting) -> None:
        """Begins the index, afresh if the run has started again."""
        with self.writing(), suppress(FileNotFoundError):
            os.remove(self._path)
        self._size = 0
        fields = [[field.key._asdict(), field.format._asdict()] for field in sorting.fields]
        head = ({"mrsort": "index", "format": FORMAT}, sorting._asdict() | {"fields": fields})
        self._add(map(_pack, head))

    def _add(self, pieces: Iterable[bytes]) -> None:
        with self.writing(), open(self._path, "ab") as file:
            for piece in pieces:
                self._size += file.write(piece)

    def path_of(self, fragment: Fragment) -> str:
        name, start = fragment.name, self.sizes.get(fragment.name, 0)
        entries, at = [], self._size
        for mark in fragment.landmarks:
            stretch = Stretch(name, start + mark.offset, mark.size, mark.checksum, *mark.label)
            if stretch.first is not None:
                self._offsets.append(at)
                self._counts[name] += 1
            entries.append(_pack(stretch))
            at += len(entries[-1])
        self._add(entries)
        return super().path_of(fragment)

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        offsets_at = self._size
        self._add([bin_head(OFFSET.size * len(self._offsets))])
        self._add(map(OFFSET.pack, self._offsets))
        with self.writing():
            files = {
                name: [*file_mark(os.path.join(self.draft, name)), self._counts[name]]
                for name in self.sizes
            }
            self._add([_pack(files), CONTENTS.pack(0x92, 0xCF, offsets_at, 0xCF, self._size)])
            append_checksums(self._path)
        super().prepare(job_record, fsync=fsync)
