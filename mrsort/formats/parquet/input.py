"""Reads Parquet. A split is whole row groups, of which only the requested columns are read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import accumulate, islice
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
from mrsort.formats.parquet.metadata import geometries, with_index_as_columns
from mrsort.formats.parquet.output import ParquetOutput
from mrsort.formats.parquet.reader import RowGroupReader, leaves_of
from mrsort.formats.parquet.rows import ArrowRows
from mrsort.formats.parquet.types import stored_type

MIN_CELL_SIZE = 3


class ParquetFormat(JsonCellsFormat):
    """One Parquet file. Each row counts as a line, from 1."""

    name, is_columnar = "parquet", True

    def __init__(self, file: ParquetFile, opened: pq.ParquetFile, requested: Iterable[str]) -> None:
        self._file, fields, metadata = file, list(opened.schema_arrow), opened.metadata
        self._metadata, indexes = with_index_as_columns(
            {**(metadata.metadata or {}), **(opened.schema_arrow.metadata or {})},
            opened.schema_arrow.names,
            metadata.num_rows,
        )
        self._ranges = dict(enumerate(indexes.values(), len(fields)))
        fields += [pa.field(name, pa.int64()) for name in indexes]
        paths = _find_paths(requested, fields)
        every, known = [*fields, *(end for _, end in paths.values())], _dictionaries(opened)
        annotations, shapes = dict(enumerate(file.annotations())), geometries(self._metadata)
        self.schema = Schema(
            tuple(field.name for field in every),
            has_header=True,
            separator=b",",
            order=tuple(range(len(fields))),
            paths=frozenset(paths),
            types={
                at: stored_type(
                    field, known.get(field.name), annotations.get(at, ()), shapes.get(field.name)
                )
                for at, field in enumerate(every)
            },
        )
        self._roots = [*range(len(fields)), *(root for root, _ in paths.values())]
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        self._starts = list(accumulate((group.num_rows for group in groups), initial=0))
        if self._starts[-1] != metadata.num_rows:
            raise file.damaged("its row groups do not add up to its rows")
        usual = sum(group.total_byte_size for group in groups) // max(1, metadata.num_rows)
        self._row_size = max(1, usual, MIN_CELL_SIZE * metadata.num_columns)
        self.size = self._row_size * metadata.num_rows

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        assert probe.file
        file = ParquetFile(probe.stream.name, *probe.file, probe.stream.stamp)
        file = file._replace(int96_unit=int96_unit(file))
        with file.open() as opened:
            _refuse_repeated_names(opened, file.name)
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
        reader = self.reader(columns, spec)
        with self._file.open() as opened:
            for group in range(first, stop):
                for rows in reader.row_group(opened, group, self._starts[group]):
                    rows.input_size = rows.count * self._row_size
                    yield rows
                if reader.row != self._starts[group + 1]:
                    raise self._file.damaged(f"row group {group + 1} lacks some of its rows")

    def reader(self, columns: Iterable[int], spec: BatchSpec) -> RowGroupReader:
        names = {column: self.schema.names[column] for column in columns}
        roots = self._roots if spec.wants_rows else map(self._roots.__getitem__, names)
        texts = {root: self.schema.names[root] for root in sorted(roots)}
        return RowGroupReader(Members(names, self.schema.paths), texts, self._ranges, spec)

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        return ParquetOutput(self._metadata)


class _FirstRows(NamedTuple):
    """The sample. It is one small batch, since the columns' types are known."""

    format: ParquetFormat

    def scan(self, columns: Iterable[int], max_rows: int) -> RowBatch:
        columns, spec = list(columns), BatchSpec("", 1, max_rows=max_rows)
        with closing(self.format.batches(iter(()), columns, spec)) as batches:
            rows = next(batches, None)
        return rows or ArrowRows({}, {}, self.format.reader(columns, spec).members, range(0))


def _find_paths(names: Iterable[str], fields: list[pa.Field]) -> dict[str, tuple[int, pa.Field]]:
    """Maps each name that is a path into a nested column to that column and the path's field."""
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
    if isinstance(field.type, pa.JsonType):
        return field
    rest, kind = path[len(field.name) + 1 :], plain_type(field.type)
    below, index = children(kind), rest.partition(".")[0]
    if below and not pa.types.is_struct(kind):
        below = [below[0].with_name(index)] if is_number(index) else []
    return next(filter(None, (_follow(rest, child) for child in below)), None)


def _dictionaries(opened: pq.ParquetFile) -> dict[str, pa.Array]:
    """Each dictionary column's values, which keep the categories' order and the unused ones. Only a
    narrow index needs every row group's, since together they may overflow it."""
    schema, found = opened.schema_arrow, dict[str, pa.Array]()
    coded = {each.name: each.type for each in schema if pa.types.is_dictionary(each.type)}
    for group in range(opened.num_row_groups):
        if not coded:
            break
        leaves = leaves_of(opened, coded)
        for batch in islice(opened.reader.iter_batches(1, [group], leaves, use_threads=False), 1):
            for name, kind in list(coded.items()):
                known = found.setdefault(name, own := batch.column(name).dictionary)
                if not known.equals(own):
                    found[name] = pa.concat_arrays([known, own]).unique()
                if kind.index_type.bit_width > 16 or len(found[name]) > 1 << 16:
                    del coded[name]
    return found


def _refuse_repeated_names(opened: pq.ParquetFile, name: str) -> None:
    for column, count in Counter(opened.schema_arrow.names).items():
        if count > 1:
            raise Error(f"{name}: has {count} columns named {quote(column)}", remedy="rename them")
