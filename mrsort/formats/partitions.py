"""Hive's partitions: a folder `NAME=VALUE` gives a column to every file below it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote

from mrsort._kernel.convert import cell_types
from mrsort._kernel.rows import Rows
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.formats.base import (
    BatchSpec,
    Extent,
    InputFormat,
    ReadSpec,
    RowBatch,
    Sample,
    Scatter,
    Schema,
)
from mrsort.formats.columns import by_name
from mrsort.formats.output import TableFormat
from mrsort.formats.types import ColumnType
from mrsort.storage.listing import ListedFile

NULL = "__HIVE_DEFAULT_PARTITION__"
MAX_NAME = 255  # bytes
# What Spark escapes, what some file systems refuse, and bytes that are not UTF-8.
UNSAFE = re.compile(r"""[\0-\x1f\x7f"#%'*/:=?\\{}\[\]^<>|+\udc80-\udcff]|[ .]\Z""")

Partition = Mapping[str, str | None]


def partition_of(folders: Iterable[str]) -> Partition:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {_decoded(name): None if value == NULL else _decoded(value) for name, value in pairs}


def _above(file: ListedFile) -> Partition:
    """The partition of the folders in the path that was given, above any that were listed."""
    folders = file.path.split(os.sep)[:-1]
    return partition_of(folders[: len(folders) - len(file.folders)])


def _decoded(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def folder_name(name: str, value: str | None) -> str:
    """`NAME=VALUE`, escaped as Spark does it."""

    def escaped(unsafe: re.Match[str]) -> str:
        return f"%{ord(unsafe[0]) & 0xFF:02X}"

    # Readers ignore a folder that begins with _ or a dot.
    start = re.sub(r"\A[_.]", escaped, UNSAFE.sub(escaped, name))
    text = NULL
    if value is not None:  # which must not read back as null
        text = re.sub(rf"\A_(?={NULL[1:]}\Z)", escaped, UNSAFE.sub(escaped, value))
    if len(os.fsencode(folder := f"{start}={text}")) > MAX_NAME:
        problem = f"{quote(text)} in {quote(name)} is too long for the name of a folder"
        raise Error(problem, remedy="leave out --hive, and --split shortens such names")
    return folder


class Partitions:
    """The partitions of a table's files. A column's type is inferred from all its folders."""

    def __init__(self, files: Sequence[ListedFile]) -> None:
        self._found = {file.folders: partition_of(file.folders) for file in files}
        names = {name for partition in self._found.values() for name in partition}
        self._types = {name: self._type_of(name) for name in names}
        pairs = {pair for file in files for pair in _above(file).items()}
        counts = Counter(name for name, _ in pairs)
        self._above = sorted(name for name, count in counts.items() if count > 1)

    def _type_of(self, name: str) -> ColumnType:
        values = {each[name] for each in self._found.values() if each.get(name) is not None}
        cells = [os.fsencode(value or " ") for value in values]  # the empty one is text, not null
        rows = Rows.from_cells([b""] * len(cells), {0: cells})
        return ColumnType(cell_types(rows, 0), is_json=False)

    def own_spec(self, file: ListedFile, spec: ReadSpec) -> ReadSpec:
        """`spec` without the columns that the file's folders supply."""
        names = list(self._found[file.folders])
        return spec._replace(columns=[name for name in spec.columns if not by_name(name, names)])

    def are_members(self, file: ListedFile, other: Schema) -> bool:
        """Whether `other` is an open schema with a member that this file's folders supply. If so,
        this file's lines may lack that member, and cannot share the schema."""
        present = [other.names[column] for column in other.columns]
        return other.is_open and any(by_name(name, present) for name in self._found[file.folders])

    def warn_of_those_above(
        self, file: ListedFile, schema: Schema, diagnostics: Diagnostics
    ) -> None:
        """Warns of partitions that are lost because the paths name their folders, as a glob's
        do."""
        for name in self._above:
            if not by_name(name, schema.names):
                problem = f"its folder's column {quote(name)} is left out"
                remedy = f"to have it, name only the folder above {folder_name(name, '')}..."
                diagnostics.add(f"files without {quote(name)}", file.path, f"{problem}; {remedy}")

    def add_columns(
        self, file: ListedFile, own: InputFormat, sample: Sample
    ) -> tuple[InputFormat, Sample]:
        """Adds the folders' columns to a file's format and sample, unless it has them already."""
        schema, partition = own.schema, self._found[file.folders]
        present = [schema.names[column] for column in schema.columns]
        lacking = {name: value for name, value in partition.items() if not by_name(name, present)}
        if not lacking or (schema.is_vacant and not schema.has_header):
            return own, sample
        whole = _PartitionedFormat(own, lacking, self._types)
        return whole, _PartitionedSample(sample, whole.cells)


class _PartitionedFormat(InputFormat):
    """A file's own format, with its folders' columns after its own."""

    def __init__(
        self, own: InputFormat, partition: Partition, types: Mapping[str, ColumnType]
    ) -> None:
        self._own, schema = own, own.schema
        self.name, self.dialect, self.is_columnar = own.name, own.dialect, own.is_columnar
        self.size = own.size
        self.preamble, self.first_line, self.row_end = own.preamble, own.first_line, own.row_end
        added = dict(enumerate(partition, len(schema.names)))
        self.cells = {
            at: own.as_cell(partition[name], types[name].kind) for at, name in added.items()
        }
        self.schema = schema._replace(
            names=(*schema.names, *partition),
            order=(*schema.columns, *added),
            types={**schema.types, **{at: types[name] for at, name in added.items()}},
            constants=tuple(added),
        )

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        return self._own.splits(chunks, size, scatter)

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        own, cells = _divided(columns, self.cells)
        for batch in self._own.batches(chunks, own, spec._replace(drop_bare=False)):
            batch.add_cells(cells)
            yield batch

    def header(self, columns: Iterable[int]) -> Rows:
        own, cells = _divided(columns, self.cells)
        row = self._own.header(own)
        row.add_cells({column: self._own.as_cell(self.schema.names[column]) for column in cells})
        return row

    def survey(self, rows: RowBatch, found: dict[int | str, ColumnType], *, typed: bool) -> None:
        self._own.survey(rows, found, typed=typed)

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        return self._own.output(encoding, formats)

    def comments(self) -> bytes:
        return self._own.comments()

    def with_nulls(self) -> Self:
        other = super().with_nulls()
        other._own = self._own.with_nulls()
        return other

    def with_schema(self, schema: Schema) -> Self:
        other = super().with_schema(schema)
        if schema.is_open:  # whose later members are numbered after the folders' columns
            other._own = self._own.with_schema(schema)
        return other


class _PartitionedSample(NamedTuple):
    own: Sample
    cells: Mapping[int, bytes]

    def scan(self, columns: Iterable[int], max_rows: int) -> RowBatch:
        own, cells = _divided(columns, self.cells)
        rows = self.own.scan(own, max_rows)
        rows.add_cells(cells)
        return rows


def _divided(
    columns: Iterable[int], cells: Mapping[int, bytes]
) -> tuple[list[int], dict[int, bytes]]:
    """Splits `columns` into the file's own, and the folders' with their cells."""
    columns = list(columns)
    own = [at for at in columns if at not in cells]
    return own, {at: cells[at] for at in columns if at in cells}
