"""The plan of a sort: rows become records, and merged records become rows again."""

from collections.abc import Iterator, Sequence

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block, Blocks, FoldKind
from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_OUTPUT_RECORDS
from mrsort.job_record import STREAMING_FORMAT
from mrsort.keys.cells import Field
from mrsort.operations.sort.check import NO_VALUE, OrderCheck, OrderWatch
from mrsort.operations.sort.request import Request
from mrsort.operations.sort.writing import COUNT_ONE, RowWriter
from mrsort.outputs.base import Output
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle import combine
from mrsort.shuffle.collector import Collector
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.keyed import Projection, read_records
from mrsort.tables.keyed_files import KeyedFiles
from mrsort.tables.reader import SplitReader
from mrsort.tables.sources import Source

FOLDS = {"first": FoldKind.FIRST, "last": FoldKind.LAST}


class SortPlan(Plan):
    name = "sort"

    def __init__(self, request: Request, files: KeyedFiles, fields: Sequence[Field]) -> None:
        self.shuffle, self.encoding = request.shuffle(), files.encoding
        self.whole_files, self.checks_order = request.split, request.merge
        self.output_format = "" if files.is_multiline else STREAMING_FORMAT
        self._request, self._files = request, files
        self._keys = request.key_plan(fields, quoting=files.layout.dialect.quoting)
        self._writer = RowWriter(request, files, fields)
        self._check = OrderCheck(merging=True)
        if not (request.one_row_a_key or request.top or self._writer.key_is_line):
            self.preamble_size = len(files.layout.preamble)

    def describe_to(self, output: Output) -> None:
        if output.is_directory:
            self._writer.describe_to(output, self._keys)

    def map(
        self, reader: SplitReader, collector: Collector, context: TaskContext
    ) -> OrderWatch | None:
        source, request, keys = reader.source, self._request, self._keys
        if request.one_row_a_key or request.top:
            collector.combine = self._shrink
        encoders = [self._files.encoder(source, keys, self._value(source))]
        watch = OrderWatch(source, strict=False) if request.merge else None
        if watch and request.one_row_a_key:
            # The inputs need only be in order: what tells ties apart under -u is not asked of them.
            flags = keys.flags & ~kernel.BAD_DISTINCT
            plain = keys._replace(spelled_fields=request.group_fields, flags=flags)
            encoders.append(self._files.encoder(source, plain, NO_VALUE))
        for table, encoded in read_records(reader, encoders, context.budget.chunk, context.number):
            collector.add(encoded[0].records, table.count)
            if watch:
                watch.add(table, encoded[-1].records)
        return watch

    def _value(self, source: Source) -> Projection | None:
        files, dialect = self._files, self._files.layout.dialect
        if self._request.counts:
            return Projection(files.key_columns, dialect.separator, COUNT_ONE, is_row=False)
        if self._writer.key_is_line:
            return NO_VALUE._replace(suffix=dialect.line_end)
        if files.differs(source):
            every = range(len(files.layout.names))
            return Projection(every, dialect.separator, suffix=dialect.line_end)
        return None

    def _shrink(self, blocks: Blocks) -> Iterator[Block]:
        request = self._request
        if request.one_row_a_key:
            blocks = combine.fold(blocks, FOLDS.get(request.keep, FoldKind.SUM))
        return combine.top(blocks, request.top) if request.top else iter(blocks)

    def mapped(self, note: OrderWatch | None) -> None:
        if note:
            self._check.add(note)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        if self.preamble_size is None or self._request.to_directory:
            rows = self._writer.write(self._shrink(merged.blocks()), context)
        else:  # each value is a row, and there is no index that wants their keys
            self._writer.write_rows(merged.values(), context)
            rows = context.counters[REDUCE_INPUT_RECORDS]
        context.counters.add(REDUCE_OUTPUT_RECORDS, rows)
