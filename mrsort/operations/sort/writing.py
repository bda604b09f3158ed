"""Writes sorted records as rows: to a part, or to a file for each group."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block, Blocks
from mrsort.formats.csv.scanner import Selection, Table
from mrsort.keys.cells import Field
from mrsort.keys.column_format import SPACES
from mrsort.operations.sort.request import Request
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import KeyCells, part_name
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.coalesce import coalesce_blocks
from mrsort.sizes import KB
from mrsort.tables.keyed import BARE_ROW_KEY, KeyPlan, Projection
from mrsort.tables.keyed_files import KeyedFiles

# A counted value begins as the kernel's SUM wants it: a msgpack pair with a number first.
COUNT_ONE = b"\x92\x01"
INDEX_BLOCK_SIZE = 128 * KB


class RowWriter:
    def __init__(self, request: Request, files: KeyedFiles, fields: Sequence[Field]) -> None:
        layout = files.layout
        self.key_is_line = [field.key.type for field in fields] == ["line"] and not request.counts
        self._request, self._fields, self._encoding = request, fields, files.encoding
        self._dialect = layout.dialect._replace(multiline=files.is_multiline)
        self._key_columns = files.key_columns
        self._preamble, self._header, self._width = (
            layout.preamble,
            layout.header,
            len(layout.names),
        )
        self._counts_whole_lines = request.counts and not layout.dialect.separators
        if request.counts:
            self._count_columns(files)

    def _count_columns(self, files: KeyedFiles) -> None:
        separator = self._dialect.separator or b"\t"
        self._dialect = self._dialect._replace(separators=separator)
        self._key_columns, self._width = list(range(len(self._fields))), len(self._fields) + 1
        if self._header:
            titles = self._preamble.removesuffix(self._header)
            end = separator + b"count" + self._dialect.line_end
            self._header = files.header(Projection(files.key_columns, separator, suffix=end))
            self._preamble = titles + self._header

    def describe_to(self, output: Output, keys: KeyPlan) -> None:
        from mrsort.outputs.index import Sorting

        output.describe(
            Sorting(
                fields=list(self._fields),
                key_columns=self._key_columns,
                group_fields=self._request.group_fields,
                spelled_fields=keys.spelled_fields,
                bare_last=bool(keys.flags & kernel.BARE_LAST),
                partial=self._request.partial,
                **self._dialect._asdict(),
                encoding=self._encoding,
                width=self._width,
                header=self._header,
            )
        )

    def write(self, blocks: Blocks, context: TaskContext) -> int:
        """Returns the number of rows."""
        if not self._request.split:
            return self._write_file(
                part_name(context.number), blocks, context, new=context.begins_part
            )
        rows = 0
        pieces = chain.from_iterable(map(Block.by_group, blocks))
        for _, of_group in groupby(pieces, Block.first_group):
            rows += self._write_file("", of_group, context, new=True)
        return rows

    def write_rows(self, rows: Iterable[bytes], context: TaskContext) -> None:
        name = part_name(context.number)
        self._begin(name, context, new=context.begins_part)
        for data in rows:
            context.files.write(name, data)
        context.files.close(name)

    def _write_file(self, name: str, blocks: Blocks, context: TaskContext, *, new: bool) -> int:
        """With no name, the file is named after its first row."""
        indexed, rows = self._request.to_directory, 0
        if name:
            self._begin(name, context, new=new)
        for block in coalesce_blocks(blocks, INDEX_BLOCK_SIZE) if indexed else blocks:
            ends = self._ends(block) if indexed else None
            if ends and not name:
                name = self._group_name(ends[0] or [])
                self._begin(name, context, new=True)
            data, count = self._rows(block)
            context.files.write(name, data, ends)
            rows += count
        context.files.close(name)
        return rows

    def _begin(self, name: str, context: TaskContext, *, new: bool) -> None:
        ends = (None, None) if self._request.to_directory and new else None
        context.files.write(name, self._preamble * new, ends)

    def _rows(self, block: Block) -> tuple[bytes, int]:
        if not self._request.counts:
            return block.joined_values(with_keys=self.key_is_line)
        separator, line_end = self._dialect.separators, self._dialect.line_end
        rows = [
            b"%b%b1%b" % (value[2:], separator, line_end)
            if value.startswith(COUNT_ONE)
            else b"%b%b%d%b" % (value[10:], separator, int.from_bytes(value[2:10]), line_end)
            for value in block.values()
        ]
        return b"".join(rows), len(rows)

    def _ends(self, block: Block) -> tuple[KeyCells, KeyCells]:
        return self._key_cells(block.first_record()), self._key_cells(block.last_record())

    def _key_cells(self, record: Block) -> KeyCells:
        if self._dialect.quoting and record.keys() == [BARE_ROW_KEY]:
            return None
        row, _ = self._rows(record)
        if self._counts_whole_lines:  # which may hold tabs, as well as the one before the count
            return [row.rpartition(b"\t")[0]]
        table = Table(row, self._dialect, Selection(self._key_columns, 0))
        return [table.cells(column)[0] for column in self._key_columns]

    def _group_name(self, cells: Iterable[bytes]) -> str:
        from mrsort.outputs.group_files import group_file_name

        def as_compared(field: Field, cell: bytes) -> str:
            text = cell.decode(errors="surrogateescape")
            exact = field.key.type in ("bytes", "line")
            return text if exact else unicodedata.normalize("NFC", text.strip(SPACES))

        return group_file_name(map(as_compared, self._fields[: self._request.group_fields], cells))
