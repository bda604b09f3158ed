"""Writes sorted records as rows: to a part, or to a file for each group."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from operator import itemgetter

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.rows import Projection
from mrsort.formats.base import TableFormat
from mrsort.keys.cells import Field
from mrsort.keys.codec import BARE_ROW_KEY
from mrsort.keys.column_format import SPACES
from mrsort.operations.sort.asides import Aside, Sections
from mrsort.operations.sort.request import Request
from mrsort.outputs.fragments import KeyCells, part_name
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.coalesce import coalesce_blocks
from mrsort.sizes import KB
from mrsort.tables.row_table import RowTable

# A counted value begins as the kernel's SUM wants it: a msgpack pair with a number first.
COUNT_ONE = b"\x92\x01"
INDEX_BLOCK_SIZE = 128 * KB


class RowWriter:
    def __init__(self, request: Request, table: RowTable, fields: Sequence[Field]) -> None:
        self.key_is_line = [field.key.type for field in fields] == ["line"] and not request.counts
        self.format = table.output
        self.key_columns, self.width = table.key_columns, len(table.schema.names)
        self._request, self._fields = request, fields
        self._counts_whole_lines = request.counts and not table.output.separator
        if request.counts:
            self.format = _counted_format(table)
            self.key_columns, self.width = list(range(len(fields))), len(fields) + 1

    def write(self, sections: Sections, context: TaskContext) -> int:
        """Returns the number of rows."""
        if self._request.split:
            return sum(self._write_groups(*section, context) for section in sections)
        name, rows = part_name(context.number), 0
        self._begin(name, context, new=context.begins_part)
        for aside, blocks in sections:
            if aside:
                self._write_aside(name, blocks, context)
            else:
                rows += self._write_blocks(name, blocks, context)
        context.files.close(name)
        return rows

    def write_rows(self, rows: Iterable[bytes], context: TaskContext) -> None:
        name = part_name(context.number)
        self._begin(name, context, new=context.begins_part)
        for data in rows:
            context.files.write(name, data)
        context.files.close(name)

    def _write_groups(self, aside: Aside | None, blocks: Blocks, context: TaskContext) -> int:
        if aside:
            self._write_aside(aside.name, blocks, context)
            context.files.close(aside.name)
            return 0
        rows = 0
        pieces = chain.from_iterable(map(Block.by_group, blocks))
        for of_group in map(itemgetter(1), groupby(pieces, Block.first_group)):
            first = next(of_group)
            name = self._group_name(self._key_cells(first.first_record()) or [])
            self._begin(name, context, new=True)
            rows += self._write_blocks(name, chain([first], of_group), context)
            context.files.close(name)
        return rows

    def _write_blocks(self, name: str, blocks: Blocks, context: TaskContext) -> int:
        indexed, rows = self._request.to_directory, 0
        for block in coalesce_blocks(blocks, INDEX_BLOCK_SIZE) if indexed else blocks:
            data, count = self._rows(block)
            context.files.write(name, data, self._ends(block) if indexed else None)
            rows += count
        return rows

    def _write_aside(self, name: str, blocks: Blocks, context: TaskContext) -> None:
        """The index has no keys for these lines, so a lookup never reads them."""
        ends = (None, None) if self._request.to_directory else None
        for block in blocks:
            context.files.write(name, block.joined_values()[0], ends)

    def _begin(self, name: str, context: TaskContext, *, new: bool) -> None:
        ends = (None, None) if self._request.to_directory and new else None
        context.files.write(name, self.format.preamble if new else b"", ends)

    def _rows(self, block: Block) -> tuple[bytes, int]:
        if not self._request.counts:
            return block.joined_values(with_keys=self.key_is_line)
        from mrsort._kernel.groups import counted_rows

        return counted_rows(block, self.format.separator, self.format.line_end)

    def _ends(self, block: Block) -> tuple[KeyCells, KeyCells]:
        return self._key_cells(block.first_record()), self._key_cells(block.last_record())

    def _key_cells(self, record: Block) -> KeyCells:
        if not self.format.is_lines and record.first_key() == BARE_ROW_KEY:
            return None
        row, _ = self._rows(record)
        if self._counts_whole_lines:  # which may hold tabs, as well as the one before the count
            return [row.rpartition(b"\t")[0]]
        rows = self.format.scan(row, self.key_columns)
        return [rows.cells(column)[0] for column in self.key_columns]

    def _group_name(self, cells: Iterable[bytes]) -> str:
        from mrsort.outputs.group_files import group_file_name

        def as_compared(field: Field, cell: bytes) -> str:
            text = cell.decode(errors="surrogateescape")
            exact = field.key.type in ("bytes", "line")
            return text if exact else unicodedata.normalize("NFC", text.strip(SPACES))

        return group_file_name(map(as_compared, self._fields[: self._request.group_fields], cells))


def _counted_format(table: RowTable) -> TableFormat:
    """Of rows that are the keys' cells and a count."""
    headerless = table.output.derive(header=b"")
    if not table.output.header:
        return headerless
    end = headerless.separator + b"count" + headerless.line_end
    keys = Projection(table.key_columns, headerless.separator, suffix=end, is_row=False)
    return table.output.derive(table.header(keys))
