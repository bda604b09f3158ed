"""The plan of a sort: rows become records, and merged records become rows again."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from mrsort._kernel.block import Block, Blocks, MergeOutput
from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_OUTPUT_RECORDS
from mrsort.errors import Error
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.projection import NO_VALUE, Projection
from mrsort.operations.sort.asides import COMMENTS, FOOTER, AsideCollector, Sections, sections
from mrsort.operations.sort.check import Disorder, FirstRow, OrderCheck, OrderWatch
from mrsort.operations.sort.mode import SortMode
from mrsort.operations.sort.shape import RowShape, stated_order
from mrsort.operations.sort.writing import COUNT_ONE, RowWriter
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs, Source

if TYPE_CHECKING:
    from mrsort.outputs.index import Sorting


class SortPlan(Plan[OrderWatch | None, None]):
    name = "sort"
    summary_types = (OrderWatch, FirstRow, Disorder)

    def __init__(
        self,
        mode: SortMode,
        table: RowTable,
        fields: Sequence[Field],
        shape: RowShape,
        inputs: Inputs,
    ) -> None:
        self._mode, self._table, self._shape = mode, table, shape
        self._codec, schema = mode.codec(fields, table.schema), table.schema
        names = list(map(schema.name_of, table.key_columns))
        self._writer = RowWriter(mode, shape, fields, names, whole_lines=not schema.separator)
        self._check = OrderCheck(merging=True)
        self._has_json = any(source.format.dialect.is_json for source in inputs.sources)
        self._has_asides = mode.has_asides and not shape.files.has_types
        self.shuffle, self.output_format = mode.shuffle(), shape.files
        if shape.files.has_footer and not mode.keeps_order:
            self.output_format = shape.files.sorted_by(
                stated_order(mode, table, self._codec, inputs)
            )
        if self._writer.key_is_line:
            self.shuffle = self.shuffle._replace(rows=MergeOutput.KEYS_AND_VALUES)
        # Under -u, kept bad rows follow all missing keys, so a merge would have to hold them all.
        # Nor can it put comments above rows that it has written, or hold a page of every column.
        self.merges_inputs = (
            mode.merge
            and mode.parts == 1
            and not (mode.one_row_per_key and mode.keeps_bad_rows)
            and not mode.duplicates
            and not self._has_asides
            and not any(source.format.is_columnar for source in inputs.sources)
        )
        self.whole_files, self.checks_order = mode.split, mode.merge
        self.reshuffles = mode.keeps_order
        self._writes_every_record = mode.keeps_order or not mode.drops_rows
        if self._writes_every_record and not shape.files.has_footer:
            self.preamble_size = len(shape.files.preamble)

    def key_codec(self) -> KeyCodec:
        return self._codec

    def sorting(self) -> "Sorting":
        from mrsort.outputs.index import Sorting

        has_commas = any(field.column_format.decimal == "," for field in self._codec.fields)
        if has_commas and self._has_json and not self._shape.files.has_types:
            problem = "a key has decimal commas, so a lookup would misread JSON's numbers in CSV"
            raise Error(problem, remedy="write one file, or a directory of JSON Lines")
        return Sorting(
            fields=list(self._codec.fields),
            key_columns=self._shape.key_columns,
            group_fields=self._mode.group_fields,
            spelled_fields=self._codec.spelled_fields,
            bare_last=self._codec.bare_last,
            partial=self._mode.partial,
            width=self._shape.width,
            format=self._shape.files,
        )

    def map(
        self, reader: SplitReader, collector: Collector, context: TaskContext
    ) -> OrderWatch | None:
        if self._mode.drops_rows and not self._mode.duplicates:
            collector.combine = self._combine
        watch = OrderWatch(reader.source, strict=False) if self._mode.merge else None
        encoders, into = self._encoders(reader.source), None if watch else collector.sorter
        source, line_end = reader.source, self._shape.files.line_end
        asides = AsideCollector(collector, self.shuffle.partitions, source.format.row_end, line_end)
        is_on_top = self._table.first and self._table.first.number == source.number
        if reader.split.line == source.format.first_line and self._has_asides and not is_on_top:
            asides.add(COMMENTS, source.format.comments())
        for batch, encoded in read_records(reader, encoders, context.budget.chunk, into):
            collector.add(encoded[0].records, batch.count)
            if self._has_asides:
                asides.add(COMMENTS, batch.comments)
            # A total in the footer would look like a count.
            if self._has_asides and not (source.number or self._mode.counts):
                asides.add(FOOTER, batch.footer)
            if watch:
                watch.add(batch, encoded[-1].records)
        return watch

    def sorted_run(self, reader: SplitReader, size: int) -> Iterator[Block]:
        from mrsort.operations.sort.merging import checked_run

        return checked_run(reader, self._encoders(reader.source), size, self._fold)

    def _encoders(self, source: Source) -> list[RowEncoder]:
        """The first encoder makes the records. Under `-m`, the last makes the keys whose order is
        checked, which leave out the spellings that `-u` distinguishes."""
        mode, codec = self._mode, self._codec
        encoders = [self._table.encoder(source, codec, self._value(source))]
        is_spelled = not all(field.key.type for field in codec.fields)
        if mode.merge and mode.groups_equal_keys and (is_spelled or mode.keeps_bad_rows):
            plain = codec._replace(spelled_fields=mode.group_fields, bad_distinct=False)
            encoders.append(self._table.encoder(source, plain, NO_VALUE))
        return encoders

    def _value(self, source: Source) -> Projection | None:
        mode, shape = self._mode, self._shape
        if self._writer.key_is_line:
            return NO_VALUE._replace(suffix=shape.records.line_end)
        if not (mode.counts or mode.hive) and self._table.keeps_rows(source, shape.records):
            return None
        value = self._table.projection(source, shape.part, shape.records)
        return value._replace(prefix=COUNT_ONE + value.prefix) if mode.counts else value

    def _fold(self, blocks: Blocks) -> Blocks:
        from mrsort._kernel.groups import FoldKind, fold

        kinds = {"first": FoldKind.FIRST, "last": FoldKind.LAST}
        return fold(blocks, kinds.get(self._mode.keep, FoldKind.SUM))

    def _sections(self, blocks: Blocks, shrink: Callable[[Blocks], Blocks]) -> Sections:
        for aside, records in sections(blocks) if self._has_asides else [(None, blocks)]:
            yield aside, records if aside else shrink(records)

    def _combine(self, blocks: Blocks) -> Blocks:
        return chain.from_iterable(records for _, records in self._sections(blocks, self._shrink))

    def _shrink(self, blocks: Blocks) -> Blocks:
        if self._mode.duplicates:
            from mrsort._kernel.groups import repeated

            blocks = repeated(blocks)
        if self._mode.one_row_per_key:
            blocks = self._fold(blocks)
        if self._mode.top:
            from mrsort._kernel.groups import top

            blocks = top(blocks, self._mode.top)
        return blocks

    def mapped(self, summary: OrderWatch | None) -> None:
        if summary:
            self._check.add(summary)

    def rekey(self, merged: ReduceInput) -> Blocks:
        from mrsort._kernel.groups import keyed_by_number

        for aside, blocks in self._sections(merged.blocks(), self._shrink):
            yield from blocks if aside else map(keyed_by_number, blocks)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        needs_keys = self._mode.split or self._shape.is_indexed or self._has_asides
        if needs_keys or not self._writes_every_record:
            shrink = iter if self._writes_every_record else self._shrink
            rows = self._writer.write(self._sections(merged.blocks(), shrink), context)
        else:  # each record has a row, and there is no index that needs their keys
            self._writer.write_rows(merged.rows(self.shuffle.rows), context)
            rows = context.counters[REDUCE_INPUT_RECORDS]
        context.counters.add(REDUCE_OUTPUT_RECORDS, rows)
