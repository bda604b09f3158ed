"""The plan of a diff.

Both tables' rows are written in one text format, with their columns in one order, so most equal
rows have equal bytes. A key's last byte says which table it comes from. If the output has types, a
record's value has two slots: that text, and the output's own cells.
"""

from collections.abc import Iterator, Sequence

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.diff import Change, DiffSide, find_changes
from mrsort._kernel.groups import keyed_by_number
from mrsort._kernel.rows import Rows
from mrsort._kernel.series import ONE, ZERO, Series, write_columns
from mrsort._kernel.slots import SlotKind, Unzipper, Zip
from mrsort.counters import Counters
from mrsort.formats.computed import ComputedCells
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.grammar import Key
from mrsort.operations.diff.matching import Matching
from mrsort.operations.diff.shape import LABELS, DiffShape
from mrsort.operations.table_run import write_part
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.coalesce import coalesce_blocks
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable

DIFF = "Diff"  # the group of its counters
COUNTED = {"removed": Change.REMOVED, "added": Change.ADDED, "changed": Change.BEFORE}


class DiffPlan(Plan[None, None]):
    name = "diff"

    def __init__(
        self,
        fields: Sequence[Field],
        *,
        tables: Sequence[RowTable],
        files: Sequence[str],
        shape: DiffShape,
        parts: int,
    ) -> None:
        self._fields, self._tables, self._files, self._shape = fields, tables, files, shape
        self._cell_fields = [Field(Key("", "bytes"))] * len(shape.compared)  # the key, if no other
        self.shuffle = Shuffle(parts, ranged=True, grouped=True)
        self.output_format = shape.format.as_rebuilt()

    def key_codec(self) -> KeyCodec:
        return _codec(self._fields or self._cell_fields, DiffSide.OLD)

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> None:
        shape, source = self._shape, reader.source
        is_new = source.number not in self._tables[0].positions
        table, part = self._tables[is_new], shape.parts[is_new]
        side = DiffSide.NEW if is_new else DiffSide.OLD
        text, keys = table.projection(source, part, shape.text), _codec(self._fields, side)
        encoders = [table.encoder(source, keys._replace(numbered=bool(self._fields)), text)]
        if shape.format.has_types:
            cells = table.projection(source, part._replace(first=len(LABELS)), shape.format)
            encoders.append(RowEncoder.keyless(cells))
        every_cell = _codec(self._cell_fields, side)
        by_cells = RowEncoder(every_cell, list(shape.compared))
        reader.warns_of_bare_rows = True
        into = collector.sorter if self._fields and not shape.format.has_types else None
        for batch, encoded in read_records(reader, encoders, context.budget.chunk, into):
            values = [each.records for each in encoded]
            records = values[0] if self._fields else by_cells.encode(self._scan(values[0])).records
            if shape.format.has_types:
                records = Zip(records, [(SlotKind.VERBATIM, values[1])]).write()
            collector.add(records, batch.count)

    def _scan(self, texts: Block) -> Rows:
        rows = self._shape.text.scan(texts.joined_values()[0], self._shape.compared)
        rows.distinguish_nulls(enabled=self._shape.distinguishes_nulls)
        return rows

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        matching = Matching(
            context,
            self._files,
            have_keys=bool(self._fields),
            have_slots=self._shape.format.has_types,
        )
        blocks = coalesce_blocks(matching.unmatched(merged.blocks()), context.budget.block)
        for name in (*COUNTED, "same"):
            context.counters.add(name, 0, DIFF)
        write_part(context, self._shape.header, self._rows(blocks, context.counters))
        context.counters.add("same", matching.same, DIFF)
        for side, names in zip(("old", "new"), self._shape.lone_columns, strict=True):
            is_first = context.begins_part and not context.number
            context.counters.add(f"columns only in {side}", len(names) if is_first else 0, DIFF)

    def _rows(self, blocks: Blocks, counters: Counters) -> Iterator[tuple[bytes, int]]:
        output = self._shape.format
        labels = [Series.of(output.text_cells([change.name.lower()])) for change in Change]
        masks = [ZERO if change is Change.UNCHANGED else ONE for change in Change]
        as_cells = ComputedCells(output, 1, are_numbers=False)
        # A row of text lacks the separator before it.
        between = Series.constant(b"" if output.has_types else output.before_cell(len(LABELS)))
        unzip = Unzipper(2)
        for block in blocks:
            slots = unzip(block).slots if output.has_types else ()
            texts = Block(slots[0].data) if slots else block
            texts = keyed_by_number(texts) if self._fields else texts  # out of the value
            changes, names = find_changes(block, self._scan(texts), self._shape.compared)
            for name, change in COUNTED.items():
                counters.add(name, changes.count(change), DIFF)
            counters.add("same", changes.count(Change.UNCHANGED) // 2, DIFF)
            rows = slots[1] if slots else Series(texts.data, len(changes))
            columns = [Series.chosen(labels, changes), as_cells(names), between, rows]
            yield write_columns(columns, [b""] * len(columns), b"", Series.chosen(masks, changes))


def _codec(fields: Sequence[Field], side: DiffSide) -> KeyCodec:
    return KeyCodec(fields, len(fields), spelled_fields=len(fields), suffix=bytes([side]))
