"""Checks that rows are in order, for `-c` and `-m`: within each split, then between splits."""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel.block import Block
from mrsort.errors import DataError, NotSortedError
from mrsort.formats.base import RowBatch
from mrsort.keys.cells import Field
from mrsort.keys.projection import NO_VALUE
from mrsort.operations.sort.mode import SortMode
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Source


class FirstRow(NamedTuple):
    key: bytes
    line: int = 0


class Disorder(NamedTuple):
    line: int
    repeats: bool


class OrderWatch:
    """Follows the keys of one split, up to its first row that is out of order."""

    def __init__(self, source: Source, *, strict: bool) -> None:
        self.source_number, self.name, self.strict = source.number, source.name, strict
        self.first: FirstRow | None = None
        self.last = b""
        self.disorder: Disorder | None = None

    def add(self, batch: RowBatch, block: Block) -> None:
        if self.disorder or not block:
            return
        above = self.last if self.first else None
        self.first = self.first or FirstRow(block.first_key(), batch.line_of(0))
        row, self.last = block.first_disorder(above, strict=self.strict)
        if row is not None:
            self.disorder = Disorder(
                batch.line_of(row), block.keys(start=row, limit=1) == [self.last]
            )


class OrderCheck:
    """Takes each split's watch in input order, and raises at the first row that is out of order. In
    a merge, each input starts afresh."""

    def __init__(self, *, merging: bool) -> None:
        self._merging = merging
        self._above: OrderWatch | None = None

    def add(self, watch: OrderWatch) -> None:
        if not watch.first:
            return
        above, (key, line), disorder = self._above, watch.first, watch.disorder
        self._above = watch
        follows = above and (not self._merging or above.source_number == watch.source_number)
        if above and follows and (above.last >= key if watch.strict else above.last > key):
            disorder = Disorder(line, above.last == key)
        if not disorder:
            return
        if self._merging:
            problem = "not sorted: this row belongs before the one above it"
            raise DataError(watch.name, disorder.line, problem, remedy="leave out -m to sort it")
        fault = "repeats the key of" if disorder.repeats else "belongs before"
        raise NotSortedError(
            watch.name, disorder.line, f"not sorted: this row {fault} the one above"
        )


class CheckPlan(Plan[OrderWatch, None]):
    name = "sort -c"
    shuffle = Shuffle(parts=0)
    checks_order = True

    def __init__(self, mode: SortMode, table: RowTable, fields: Sequence[Field]) -> None:
        self._table, self._strict = table, bool(mode.keep)
        self._codec = mode.codec(fields, table.schema)
        self._check = OrderCheck(merging=False)

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> OrderWatch:
        watch = OrderWatch(reader.source, strict=self._strict)
        encoders = [self._table.encoder(reader.source, self._codec, NO_VALUE)]
        for batch, (keys,) in read_records(reader, encoders, context.budget.chunk):
            watch.add(batch, keys.records)
            if watch.disorder:
                break
        return watch

    def mapped(self, summary: OrderWatch) -> None:
        self._check.add(summary)
