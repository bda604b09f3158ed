"""`_index`, which says what keys each stretch of a sorted directory holds. See docs/formats.md.

It stores raw cells and how they were read, so the key encoding stays free to change.
"""

import io
import os
from contextlib import suppress
from typing import Any, NamedTuple

import msgpack
from xxhash import xxh3_64, xxh3_64_digest

from mrsort.errors import Error
from mrsort.keys.cells import Field
from mrsort.keys.grammar import Key
from mrsort.keys.reading import Reading
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.fragments import Fragment
from mrsort.record import JobRecord

INDEX = "_index"
FORMAT = 2
CHECKSUM_SIZE = 10  # as msgpack `bin`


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


class Stretch(NamedTuple):
    """Whole rows of one file. In place of key cells, None is a header or a row of separators."""

    file: str
    offset: int
    size: int
    checksum: int
    first: list[bytes] | None
    last: list[bytes] | None


class Index(NamedTuple):
    sorting: Sorting
    stretches: list[Stretch]
    files: dict[str, list[int]]  # each one's size, and when its inode last changed
    format: int


class IndexedOutput(DirectoryOutput):
    """A landmark's label is the key cells of its first row and of its last."""

    def describe(self, sorting: Sorting) -> None:
        """Begins the index, afresh if the run has started again."""
        self._checksum = xxh3_64()
        with self.writing(), suppress(FileNotFoundError):
            os.remove(os.path.join(self.draft, INDEX))
        fields = [[field.key._asdict(), field.reading._asdict()] for field in sorting.fields]
        self._add({"mrsort": "index", "format": FORMAT}, sorting._asdict() | {"fields": fields})

    def _add(self, *items: Any) -> None:
        data = b"".join(msgpack.packb(item, unicode_errors="surrogateescape") for item in items)
        self._checksum.update(data)
        with self.writing(), open(os.path.join(self.draft, INDEX), "ab") as file:
            file.write(data)

    def place_of(self, fragment: Fragment) -> str:
        start = self.sizes.get(fragment.name, 0)
        self._add(
            *(
                Stretch(fragment.name, start + mark.offset, mark.size, mark.checksum, *mark.label)
                for mark in fragment.landmarks
            )
        )
        return super().place_of(fragment)

    def commit(self, record: JobRecord, *, fsync: bool) -> None:
        with self.writing():
            files = {name: file_mark(os.path.join(self.draft, name)) for name in self.sizes}
        self._add(files)
        self._add(self._checksum.digest())
        super().commit(record, fsync=fsync)


def file_mark(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_ctime_ns]


def _frozen(members: dict[str, Any]) -> dict[str, Any]:
    items = dict(members).items()
    return {name: tuple(value) if isinstance(value, list) else value for name, value in items}


def read_index(path: str) -> Index:
    with open(path, "rb") as file:
        data = file.read()
    body = data[:-CHECKSUM_SIZE]
    items = msgpack.Unpacker(io.BytesIO(body), unicode_errors="surrogateescape", max_buffer_size=0)
    try:
        if (version := next(items)["format"]) not in (1, FORMAT):
            raise Error(f"{path}: has format {version!r}, which is newer than this mrsort; upgrade")
        if data[-CHECKSUM_SIZE:] != msgpack.packb(xxh3_64_digest(body)):
            raise ValueError
        sorting, *stretches, files = items
        sorting["fields"] = [
            Field(Key(**_frozen(key)), Reading(**_frozen(how))) for key, how in sorting["fields"]
        ]
        index = Index(Sorting(**sorting), [Stretch(*each) for each in stretches], files, version)
        if any("/" in name or "\0" in name or name[0] == "." for name in files):
            raise ValueError
        if not all(0 <= each.offset <= files[each.file][0] - each.size for each in index.stretches):
            raise ValueError
    except (ValueError, TypeError, LookupError, StopIteration, msgpack.UnpackException):
        raise Error(f"{path}: the index is damaged; sort the directory again") from None
    return index
