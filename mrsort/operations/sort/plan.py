"""The plan of a sort: rows become records, and merged records become rows again."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from mrsort._kernel.block import Block, Blocks, MergeOutput
from mrsort._kernel.rows import NO_VALUE, Projection
from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_OUTPUT_RECORDS
from mrsort.keys.cells import Field
from mrsort.keys.codec import RowEncoder
from mrsort.operations.sort.asides import COMMENTS, FOOTER, AsideCollector, Sections, sections
from mrsort.operations.sort.check import OrderCheck, OrderWatch
from mrsort.operations.sort.request import Request
from mrsort.operations.sort.writing import COUNT_ONE, RowWriter
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Source

if TYPE_CHECKING:
    from mrsort.outputs.index import Sorting


class SortPlan(Plan[OrderWatch | None, None]):
    name = "sort"

    def __init__(self, request: Request, table: RowTable, fields: Sequence[Field]) -> None:
        self._request, self._table = request, table
        self._codec = request.codec(fields, table.schema)
        self._writer = RowWriter(request, table, fields)
        self._check = OrderCheck(merging=True)
        self.shuffle, self.output_format = request.shuffle(), self._writer.format
        if self._writer.key_is_line:
            self.shuffle = self.shuffle._replace(rows=MergeOutput.KEYS_AND_VALUES)
        # Under -u, kept bad rows follow all missing keys, so a merge would have to hold them all.
        # Nor can it put comments above rows that it has written.
        self.merges_inputs = (
            request.merge
            and request.parts == 1
            and not (request.one_row_a_key and request.keeps_bad_rows)
            and not request.has_asides
        )
        self.whole_files, self.checks_order = request.split, request.merge
        if not (request.one_row_a_key or request.top):
            self.preamble_size = len(table.output.preamble)

    def sorting(self) -> "Sorting":
        from mrsort.outputs.index import Sorting

        return Sorting(
            fields=list(self._codec.fields),
            key_columns=self._writer.key_columns,
            group_fields=self._request.group_fields,
            spelled_fields=self._codec.spelled_fields,
            bare_last=self._codec.bare_last,
            partial=self._request.partial,
            width=self._writer.width,
            format=self._writer.format,
        )

    def map(
        self, reader: SplitReader, collector: Collector, context: TaskContext
    ) -> OrderWatch | None:
        if self._request.one_row_a_key or self._request.top:
            collector.combine = self._combine
        watch = OrderWatch(reader.source, strict=False) if self._request.merge else None
        encoders, into = self._encoders(reader.source), None if watch else collector.sorter
        source, line_end = reader.source, self._table.output.line_end
        asides = AsideCollector(collector, self.shuffle.partitions, source.format.row_end, line_end)
        is_on_top = self._table.first and self._table.first.number == source.number
        if reader.split.line == source.format.first_line and not is_on_top:
            asides.add(COMMENTS, source.format.comments())
        for batch, encoded in read_records(
            reader, encoders, context.budget.chunk, context.number, into
        ):
            collector.add(encoded[0].records, batch.count)
            asides.add(COMMENTS, batch.comments)
            if not (source.number or self._request.counts):  # a total would pass for a count
                asides.add(FOOTER, batch.footer)
            if watch:
                watch.add(batch, encoded[-1].records)
        return watch

    def sorted_run(self, reader: SplitReader, size: int, context: TaskContext) -> Iterator[Block]:
        from mrsort.operations.sort.merging import checked_run

        return checked_run(reader, self._encoders(reader.source), size, context.number, self._fold)

    def _encoders(self, source: Source) -> list[RowEncoder]:
        """The first makes the records, and the last the keys that a merge's inputs are in the
        order of. What tells ties apart under -u is not asked of them."""
        request, codec = self._request, self._codec
        encoders = [self._table.encoder(source, codec, self._value(source))]
        is_spelled = not all(field.key.type for field in codec.fields)
        if request.merge and request.one_row_a_key and (is_spelled or request.keeps_bad_rows):
            plain = codec._replace(spelled_fields=request.group_fields, bad_distinct=False)
            encoders.append(self._table.encoder(source, plain, NO_VALUE))
        return encoders

    def _value(self, source: Source) -> Projection | None:
        table, output = self._table, self._table.output
        if self._request.counts:
            return Projection(table.key_columns, output.separator, COUNT_ONE, is_row=False)
        if self._writer.key_is_line:
            return NO_VALUE._replace(suffix=output.line_end)
        if table.keeps_rows(source):
            return None
        return Projection(range(len(table.schema.names)), output.separator, suffix=output.line_end)

    def _fold(self, blocks: Blocks) -> Blocks:
        from mrsort._kernel.groups import FoldKind, fold

        kinds = {"first": FoldKind.FIRST, "last": FoldKind.LAST}
        return fold(blocks, kinds.get(self._request.keep, FoldKind.SUM))

    def _sections(self, blocks: Blocks) -> Sections:
        for aside, records in sections(blocks) if self._request.has_asides else [(None, blocks)]:
            yield aside, records if aside else self._shrink(records)

    def _combine(self, blocks: Blocks) -> Blocks:
        return chain.from_iterable(records for _, records in self._sections(blocks))

    def _shrink(self, blocks: Blocks) -> Blocks:
        if self._request.one_row_a_key:
            blocks = self._fold(blocks)
        if self._request.top:
            from mrsort._kernel.groups import top

            blocks = top(blocks, self._request.top)
        return blocks

    def mapped(self, summary: OrderWatch | None) -> None:
        if summary:
            self._check.add(summary)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        if self.preamble_size is None or self._request.to_directory or self._request.has_asides:
            rows = self._writer.write(self._sections(merged.blocks()), context)
        else:  # each record has a row, and there is no index that wants their keys
            self._writer.write_rows(merged.rows(self.shuffle.rows), context)
            rows = context.counters[REDUCE_INPUT_RECORDS]
        context.counters.add(REDUCE_OUTPUT_RECORDS, rows)
