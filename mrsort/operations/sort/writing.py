"""Writes sorted records as rows: to a part, or to a file for each group."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from operator import itemgetter

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.rows import Rows
from mrsort.keys.cells import Field
from mrsort.keys.codec import BARE_ROW_KEY
from mrsort.keys.column_format import SPACES
from mrsort.operations.sort.asides import Aside, Sections
from mrsort.operations.sort.mode import SortMode
from mrsort.operations.sort.shape import RowShape
from mrsort.outputs.fragments import KeyCells, part_name, stored_cells
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.coalesce import coalesce_blocks
from mrsort.sizes import KB

# A counted value begins as the kernel's SUM wants it: a msgpack pair with a number first.
COUNT_ONE = b"\x92\x01"
INDEX_BLOCK_SIZE = 128 * KB


class RowWriter:
    """Writes one reduce task's rows. `names` are the names of the keys' columns."""

    def __init__(
        self,
        mode: SortMode,
        shape: RowShape,
        fields: Sequence[Field],
        names: Sequence[str],
        *,
        whole_lines: bool,
    ) -> None:
        is_by_line = [field.key.type for field in fields] == ["line"]
        self.key_is_line = is_by_line and not (mode.counts or mode.keeps_order)
        self._mode, self._shape, self._fields, self._names = mode, shape, fields, names
        self._counts_whole_lines = mode.counts and whole_lines

    def write(self, sections: Sections, context: TaskContext) -> int:
        """Writes every section, and returns the number of rows."""
        if self._mode.split:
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
            name_of = self._folders_of if self._mode.hive else self._file_of
            name = name_of(self._with_keys(first.first_record()))
            self._begin(name, context, new=True)
            rows += self._write_blocks(name, chain([first], of_group), context)
            context.files.close(name)
        return rows

    def _write_blocks(self, name: str, blocks: Blocks, context: TaskContext) -> int:
        shape, rows = self._shape, 0
        narrowed = shape.records.narrowing(shape.kept, shape.files) if shape.kept else bytes
        for block in coalesce_blocks(blocks, INDEX_BLOCK_SIZE) if shape.is_indexed else blocks:
            data, count = self._rows(block)
            context.files.write(
                name, narrowed(data), self._ends(block) if shape.is_indexed else None
            )
            rows += count
        return rows

    def _write_aside(self, name: str, blocks: Blocks, context: TaskContext) -> None:
        """The index has no keys for these lines, so a lookup never reads them."""
        ends = (None, None) if self._shape.is_indexed else None
        for block in blocks:
            context.files.write(name, block.joined_values()[0], ends)

    def _begin(self, name: str, context: TaskContext, *, new: bool) -> None:
        ends = (None, None) if self._shape.is_indexed and new else None
        context.files.write(name, self._shape.files.preamble if new else b"", ends)

    def _rows(self, block: Block) -> tuple[bytes, int]:
        if not self._mode.counts:
            return block.joined_values(with_keys=self.key_is_line)
        from mrsort._kernel.groups import counted_rows

        written = self._shape.records
        return counted_rows(block, written.before_cell(self._shape.width - 1), written.line_end)

    def _with_keys(self, record: Block) -> Rows:
        row, _ = self._rows(record)
        if self._counts_whole_lines:  # which may hold tabs, as well as the one before the count
            return Rows.from_cells([row], {0: [row.rpartition(b"\t")[0]]})
        return self._shape.records.scan(row, self._shape.key_columns)

    def _ends(self, block: Block) -> tuple[KeyCells, KeyCells]:
        return self._key_cells(block.first_record()), self._key_cells(block.last_record())

    def _key_cells(self, record: Block) -> KeyCells:
        if not self._shape.records.is_lines and record.first_key() == BARE_ROW_KEY:
            return None
        return stored_cells(self._with_keys(record), self._shape.key_columns, 0)

    def _file_of(self, row: Rows) -> str:
        from mrsort.outputs.group_files import group_file_name

        def as_compared(field: Field, column: int) -> str:
            text = row.cell(column, 0).decode(errors="surrogateescape")
            exact = field.key.type in ("bytes", "line")
            return text if exact else unicodedata.normalize("NFC", text.strip(SPACES))

        fields = self._fields[: self._mode.group_fields]
        return group_file_name(map(as_compared, fields, self._shape.key_columns))

    def _folders_of(self, row: Rows) -> str:
        from mrsort.formats.partitions import folder_name

        def folder(name: str, field: Field, column: int) -> str:
            (cell,) = row.cells_or_nulls(column)
            text = (cell or b"").decode(errors="surrogateescape")
            is_empty = not (text or row.dialect.has_nulls)
            is_missing = cell is None or is_empty or text in field.column_format.nulls
            return folder_name(name, None if is_missing else text)

        names = self._names[: self._mode.group_fields]
        return "/".join(map(folder, names, self._fields, self._shape.key_columns))
