"""Reads Parquet. A split is whole row groups, of which only the wanted columns are read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mrsort.errors import Error, quote
from mrsort.formats.base import (
    BatchSpec,
    Extent,
    InputFormat,
    Probe,
    RowBatch,
    Sample,
    Scatter,
    Schema,
)
from mrsort.formats.columns import by_name, is_number
from mrsort.formats.jsonl.input import JsonCellsFormat
from mrsort.formats.jsonl.scanner import Members
from mrsort.formats.output import TableFormat
from mrsort.formats.parquet.files import ParquetFile, int96_unit
from mrsort.formats.parquet.layout import children, plain_type
from mrsort.formats.parquet.output import ParquetOutput
from mrsort.formats.parquet.rows import ArrowRows
from mrsort.formats.parquet.types import stored_type
from mrsort.sizes import KB

FIRST_BATCH = 8  # rows, until some have shown their size
MAX_KEPT_DICTIONARY = 64 * KB  # unless it is ordered, since each row group will have it
MIN_CELL_SIZE = 3


class ParquetFormat(JsonCellsFormat):
    """A line is a row, from 1."""

    name, is_columnar = "parquet", True

    def __init__(self, file: ParquetFile, opened: pq.ParquetFile, wanted: Iterable[str]) -> None:
        self._file, fields = file, list(opened.schema_arrow)
        metadata, paths = opened.metadata, _find_paths(wanted, fields)
        every, known = [*fields, *(end for _, end in paths.values())], _dictionaries(opened)
        self.schema = Schema(
            tuple(field.name for field in every),
            has_header=True,
            separator=b",",
            order=tuple(range(len(fields))),
            paths=frozenset(paths),
            types={at: stored_type(each, known.get(each.name)) for at, each in enumerate(every)},
        )
        self._roots = [*range(len(fields)), *(root for root, _ in paths.values())]
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        self._starts = list(accumulate((group.num_rows for group in groups), initial=0))
        if self._starts[-1] != metadata.num_rows:
            raise file.damaged("its row groups do not add up to its rows")
        usual = sum(group.total_byte_size for group in groups) // max(1, metadata.num_rows)
        self._row_size = max(1, usual, MIN_CELL_SIZE * metadata.num_columns)
        self.size = self._row_size * metadata.num_rows
        self._metadata = {**(metadata.metadata or {}), **(opened.schema_arrow.metadata or {})}

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        assert probe.file
        file = ParquetFile(probe.stream.name, *probe.file, probe.stream.stamp)
        file = file._replace(int96_unit=int96_unit(file))
        with file.open() as opened:
            _check_columns(opened, probe)
            found = cls(file, opened, probe.spec.columns)
        return found, _FirstRows(found)

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        first, row_size = 0, self._row_size
        for end in self._starts:
            if (end - first) * row_size >= size or first < end == self._starts[-1]:
                yield Extent(first * row_size, end * row_size, first + 1)
                first = end

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Generator[RowBatch, None, None]:
        extent = spec.extent or range(self.size)
        first, stop = (
            bisect_left(self._starts, at // self._row_size) for at in (extent.start, extent.stop)
        )
        reading = self.reading(columns, spec)
        with self._file.open() as opened:
            for group in range(first, stop):
                for rows in reading.row_group(opened, group, self._starts[group]):
                    rows.input_size = rows.count * self._row_size
                    yield rows
                if reading.row != self._starts[group + 1]:
                    raise self._file.damaged(f"row group {group + 1} lacks some of its rows")

    def reading(self, columns: Iterable[int], spec: BatchSpec) -> "_Reading":
        names = {column: self.schema.names[column] for column in columns}
        roots = self._roots if spec.wants_rows else map(self._roots.__getitem__, names)
        texts = {root: self.schema.names[root] for root in sorted(roots)}
        return _Reading(Members(names, self.schema.paths), texts, spec)

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        return ParquetOutput(self._metadata)


class _Reading:
    """Of some columns, in batches of about a size. `texts` names those that are wanted as text."""

    def __init__(self, members: Members, texts: Mapping[int, str], spec: BatchSpec) -> None:
        self.members, self.row = members, 0
        self._texts, self._columns = texts, sorted({*texts, *spec.carried})
        self._size, self._max_rows = 2 * spec.size, min(spec.max_rows, members.max_rows)
        self._count = FIRST_BATCH

    def row_group(self, opened: pq.ParquetFile, group: int, first_row: int) -> Iterator[ArrowRows]:
        metadata, wanted = opened.metadata.row_group(group), _leaves_of(opened, self._columns)
        stored_size = sum(metadata.column(at).total_uncompressed_size for at in wanted)
        most = min(self._max_rows, 1 + self._size * metadata.num_rows // max(1, stored_size))
        self.row, count = first_row, min(self._count, most)
        for batch in opened.reader.iter_batches(count, [group], wanted, use_threads=False):
            batch.validate()
            stored = dict(zip(self._columns, batch.columns, strict=True))
            texts = {name: stored[column] for column, name in self._texts.items()}
            rows = ArrowRows(stored, texts, self.members, range(self.row, self.row + len(batch)))
            self.row += len(batch)
            yield rows
            # A dictionary's values can take far more room in rows than they do in the file.
            self._count = 1 + min(16 * self._count, self._size * len(batch) // (rows.weight or 1))
            opened.reader.set_batch_size(min(self._count, most))


class _FirstRows(NamedTuple):
    """They are few, since the columns' types are known."""

    format: ParquetFormat

    def scan(self, columns: Iterable[int], max_rows: int) -> RowBatch:
        columns, spec = list(columns), BatchSpec("", 1, max_rows=max_rows)
        with closing(self.format.batches(iter(()), columns, spec)) as batches:
            rows = next(batches, None)
        return rows or ArrowRows({}, {}, self.format.reading(columns, spec).members, range(0))


def _leaves_of(opened: pq.ParquetFile, columns: Iterable[int]) -> list[int]:
    names = opened.schema_arrow.names
    wanted = {names[column] for column in columns}
    return [at for at, path in enumerate(opened.reader.column_paths) if path[0] in wanted]


def _find_paths(names: Iterable[str], fields: list[pa.Field]) -> dict[str, tuple[int, pa.Field]]:
    """For each name that is a path and no column: the column that it begins in, and its field."""
    own = [field.name for field in fields]
    ends = (
        (name, at, _follow(name, field))
        for name in names
        if not by_name(name, own)
        for at, field in enumerate(fields)
    )
    return {name: (at, end.with_name(name).with_nullable(True)) for name, at, end in ends if end}


def _follow(path: str, field: pa.Field) -> pa.Field | None:
    if not path.startswith(f"{field.name}."):
        return field if path == field.name else None
    rest, kind = path[len(field.name) + 1 :], plain_type(field.type)
    below, index = children(kind), rest.partition(".")[0]
    if below and not pa.types.is_struct(kind):
        below = [below[0].with_name(index)] if is_number(index) else []
    return next(filter(None, (_follow(rest, child) for child in below)), None)


def _dictionaries(opened: pq.ParquetFile) -> dict[str, pa.Array]:
    """Those of the first row group. They have the categories' order, and those that no row uses."""
    coded = [at for at, each in enumerate(opened.schema_arrow) if pa.types.is_dictionary(each.type)]
    groups = range(opened.num_row_groups if coded else 0)
    batch = next(
        opened.reader.iter_batches(1, groups, _leaves_of(opened, coded), use_threads=False), None
    )
    columns = zip(batch.schema.names, batch.columns, strict=True) if batch else ()
    return {
        name: column.dictionary
        for name, column in columns
        if column.type.ordered or column.dictionary.nbytes <= MAX_KEPT_DICTIONARY
    }


def _check_columns(opened: pq.ParquetFile, probe: Probe) -> None:
    name, counts = probe.stream.name, Counter(opened.schema_arrow.names)
    for column, count in counts.items():
        if count > 1:
            raise Error(f"{name}: has {count} columns named {quote(column)}", remedy="rename them")
    for column in opened.schema:
        if column.converted_type == "INTERVAL":
            message = f"{quote(column.path)} has intervals, which are read and written as 12 bytes"
            probe.diagnostics.add("columns of intervals", name, message)
