"""Parquet as an output. Its rows are packed, until a reduce task makes row groups of them."""

import copy
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from mrsort._kernel.dialect import JSON_CELLS
from mrsort._kernel.rows import Rows
from mrsort.errors import Error, quote
from mrsort.formats.base import InputFormat
from mrsort.formats.jsonl.scanner import Members
from mrsort.formats.output import CellSource, Footer, PieceWriter, RowPart, TableFormat
from mrsort.formats.parquet.footer import MAGIC, ParquetFooter
from mrsort.formats.parquet.layout import pack
from mrsort.formats.parquet.metadata import Metadata, for_columns, with_geometries
from mrsort.formats.parquet.packing import Packer
from mrsort.formats.parquet.rows import ArrowRows
from mrsort.formats.parquet.types import ArrowType, arrow_field, leaves
from mrsort.formats.parquet.unpacking import unpack
from mrsort.formats.types import ColumnType, TableColumn
from mrsort.keys.grammar import Key
from mrsort.keys.projection import Projection
from mrsort.sizes import GB, MB

CODECS = {"gz": "gzip", "zst": "zstd"}
MIN_ROW_GROUP, MAX_ROW_GROUP = MB, 32 * MB  # of packed rows


class ParquetOutput(TableFormat):
    dialect, line_end = JSON_CELLS, b""
    suffix = group_suffix = ".parquet"
    has_types = has_footer = True
    can_be_indexed = False
    schema = pa.schema([])

    def __init__(self, metadata: Metadata | None = None) -> None:
        super().__init__("parquet")
        self.metadata = {k: v for k, v in (metadata or {}).items() if k != b"ARROW:schema"}
        self.codec = "snappy"
        self.keys: Sequence[tuple[TableColumn, Key]] = ()

    def keeps_rows(self, source: InputFormat) -> bool:
        return False

    def with_columns(self, columns: Sequence[TableColumn]) -> Self:
        other = super().with_columns(columns)
        names = [column.name for column in columns]
        stored = zip(names, other._stored(), strict=True)
        shapes = {name: each.geometry for name, each in stored if each and each.geometry}
        metadata = with_geometries(for_columns(self.metadata, names), shapes)
        try:
            other.schema = pa.schema(map(arrow_field, columns), metadata or None)
        except UnicodeError:
            problem = "the name of a column is not UTF-8, as those of Parquet must be"
            raise Error(problem, remedy="give the file's --encoding, such as cp1252") from None
        return other

    def _stored(self) -> list[ArrowType | None]:
        stored = (column.type.stored for column in self.columns)
        return [each if isinstance(each, ArrowType) else None for each in stored]

    def derive(self, columns: Sequence[TableColumn], header: bytes = b"") -> Self:
        """Drops the file's metadata, which may describe the old columns."""
        other = copy.copy(self)
        other.metadata = {}
        return other.with_columns(
            [TableColumn(name, kind | ColumnType()) for name, kind in columns]
        )

    def sorted_by(self, keys: Sequence[tuple[TableColumn, Key]]) -> Self:
        other = copy.copy(self)
        other.keys = keys
        return other

    def compressed(self, compression: str) -> Self:
        if compression not in CODECS:
            raise Error(f"Parquet has no codec {quote(compression)}", remedy="give gz or zst")
        other = copy.copy(self)
        other.codec = CODECS[compression]
        return other

    def project(self, part: RowPart, source: CellSource) -> Projection:
        targets = [each.type for each in self.columns[part.first :][: len(part.columns)]]
        return Projection((), b"", is_row=part.is_row, writer=Packer(part.columns, targets, source))

    def before_cell(self, column: int) -> bytes:
        return b""

    def missing_cell(self) -> bytes:
        return b"\0"

    def unpack(self, rows: bytes, max_filling: int) -> Iterable[pa.RecordBatch]:
        known = [each.dictionary if each else None for each in self._stored()]
        return unpack(rows, self.schema, known, max_filling)

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        (batch,) = self.unpack(data, 16 * GB)
        names = {column: self.columns[column].name for column in columns}
        texts = {name: batch.column(column) for column, name in names.items()}
        return ArrowRows({}, texts, Members(names), range(len(batch)))

    def narrowing(self, kept: Sequence[int], narrow: Self) -> Callable[[bytes], bytes]:
        def narrowed(rows: bytes) -> bytes:
            batches = self.unpack(rows, MAX_ROW_GROUP)
            return b"".join(pack(each.select(kept).columns, len(each)).data for each in batches)

        return narrowed

    def open_piece(
        self, write: Callable[[bytes], None], memory: int, *, is_first: bool
    ) -> PieceWriter:
        size = max(MIN_ROW_GROUP, min(memory // 12, MAX_ROW_GROUP))
        return _PieceWriter(self, CallbackFile(write, skipped=0 if is_first else len(MAGIC)), size)

    def open_footer(self) -> Footer:
        return ParquetFooter([each.annotations if each else () for each in self._stored()])

    def sorting_columns(self) -> list[pq.SortingColumn]:
        """The sort order to record, up to the first key that is not a top-level leaf column."""
        paths = [
            None if None in path else ".".join(map(str, path)) for path in leaves(list(self.schema))
        ]
        known = takewhile(lambda each: paths.count(each[0].name) == 1, self.keys)
        return [
            pq.SortingColumn(paths.index(column.name), key.descending, key.nulls_first)
            for column, key in known
        ]


class CallbackFile(io.RawIOBase):
    """A file that hands pyarrow's writes to a function, except for the first `skipped` bytes."""

    def __init__(self, write: Callable[[bytes], None], skipped: int) -> None:
        self.pass_on, self._skipped = write, skipped

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pass_on(bytes(data[self._skipped :]))
        self._skipped = max(0, self._skipped - len(data))
        return len(data)


class _PieceWriter:
    def __init__(self, output: ParquetOutput, sink: CallbackFile, size: int) -> None:
        self._output, self._sink, self._size = output, sink, size
        self._held: list[bytes] = []
        self._room = size
        self._writer = pq.ParquetWriter(
            sink,
            output.schema,
            compression=output.codec,
            data_page_version="1.0",
            write_page_checksum=True,
            sorting_columns=output.sorting_columns() or None,
        )

    def write(self, rows: bytes) -> None:
        self._held.append(rows)
        self._room -= len(rows)
        if self._room <= 0:
            self._write_held()

    def _write_held(self) -> None:
        rows, self._held, self._room = b"".join(self._held), [], self._size
        for batch in self._output.unpack(rows, self._size):
            self._writer.write_batch(batch, row_group_size=len(batch))

    def finish(self) -> bytes:
        self._write_held()
        write, last = self._sink.pass_on, bytearray()
        self._sink.pass_on = last.extend
        self._writer.close()
        footer_start = len(last) - 8 - int.from_bytes(last[-8:-4], "little")
        write(bytes(last[:footer_start]))
        return bytes(last[footer_start:-8])

    def abandon(self) -> None:
        self._sink.pass_on = lambda _: None
        with suppress(Exception):
            self._writer.close()
