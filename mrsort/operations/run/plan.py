"""The plan of a user's job: calls its methods on rows and on groups."""

import copy
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import length_hint
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from mrsort._kernel.columns import as_dicts
from mrsort.counters import MAP_OUTPUT_RECORDS, REDUCE_INPUT_GROUPS, REDUCE_OUTPUT_RECORDS
from mrsort.diagnostics import Diagnostics
from mrsort.formats.base import RowBatch
from mrsort.formats.output import OutputFormat
from mrsort.job import SUM, Fold, Job, Records, defines
from mrsort.keys.values import FieldKinds
from mrsort.operations.run import grouping
from mrsort.operations.run.columns import LINE, Columns
from mrsort.operations.run.context import JobContext
from mrsort.operations.run.diagnostics import (
    GroupSample,
    warn_of_missing_keys,
    warn_of_parted_group,
)
from mrsort.operations.run.emitter import Emitter
from mrsort.operations.run.errors import Latch, reporting_job_errors, shown
from mrsort.operations.run.loading import JobMaker
from mrsort.operations.run.sinks import Writing
from mrsort.operations.run.watching import MAX_WATCHED, Watch
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.typed import read_columns
from mrsort.tables.values import Values

if TYPE_CHECKING:
    from mrsort.operations.run.sums import Sums


class MapSummary(NamedTuple):
    kinds: FieldKinds
    has_records: bool
    has_keys: bool


class JobPlan(Plan[MapSummary, list[bytes]]):
    runs = "python"

    def __init__(
        self, maker: JobMaker, columns: dict[int, Columns], writing: Writing, parts: int
    ) -> None:
        self.name, self.shuffle = maker.name, Shuffle(parts)
        self.output_format = OutputFormat(writing.format)
        self.own_modules = maker.own_modules()
        self._maker, self._columns, self._writing = maker, columns, writing
        self._kinds, self._has_records, self._has_keys = FieldKinds(), False, False
        self._group_sample: list[bytes] = []

    def user_objects(self) -> list[object]:
        return self._maker.user_objects()

    def by_name(self, modules: Iterable[str]) -> Self | None:
        if not (maker := self._maker.by_name(modules)):
            return None
        other = copy.copy(self)
        other._maker = maker
        return other

    def _begin(
        self, phase: Literal["map", "reduce"], context: TaskContext
    ) -> tuple[Job, JobContext]:
        maker, has_main = self._maker, phase == "reduce" or not self.shuffle.parts
        sink = self._writing.open(context, phase, maker.outputs, has_main=has_main)
        ctx = JobContext(phase, dict(maker.params), maker.outputs, sink, context.counters)
        return maker.make(), ctx

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> MapSummary:
        job, ctx = self._begin("map", context)
        emitter = Emitter(job, collector, self.shuffle.partitions, context.budget.batch)
        mapper = _Mapper(job, ctx, reader, emitter, shuffles=bool(self.shuffle.parts))
        collector.order = grouping.order_of(job)
        if self._maker.combines and self.shuffle.parts:
            collector.combine = grouping.Combiner(job, context.budget.block, context.diagnostics)
            if job.combine == SUM and defines(job, "map_batch") and not defines(job, "compare"):
                from mrsort.operations.run.sums import Sums

                mapper.sums = Sums(emitter, context.counters, context.budget.batch)
        with reporting_job_errors(mapper.location):
            mapper.run(self._columns[reader.source.number], context)
            ctx.sink.flush()
        if collector.combine and not isinstance(job.combine, Fold):
            collector.flush()  # the task's next split has another instance, with other state
        context.counters.add(MAP_OUTPUT_RECORDS, ctx.main_records)
        return MapSummary(emitter.kinds, emitter.has_records, emitter.has_keys)

    def mapped(self, summary: MapSummary) -> None:
        self._kinds.merge(summary.kinds)
        self._has_records |= summary.has_records
        self._has_keys |= summary.has_keys

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        if self._has_records and not self._has_keys:
            warn_of_missing_keys(diagnostics)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> list[bytes]:
        job, ctx = self._begin("reduce", context)
        blocks = merged.blocks(grouping.order_of(job))
        reduces, fields, count = defines(job, "reduce"), job.group_by, 0
        if self._maker.combines and not reduces:
            # Otherwise, what is written would depend on where the splits fell.
            blocks = grouping.Combiner(job, context.budget.block, context.diagnostics)(blocks)
        with reporting_job_errors(lambda: "the job's setup failed"):
            job.setup(ctx)
        group, latch, watch = None, Latch(), Watch(context.diagnostics, "reduce", "records")
        sample = GroupSample(job, context.number, self.shuffle.parts)
        with reporting_job_errors(lambda: f"the job's reduce failed at the key {shown(group)}"):
            for count, pairs in enumerate(grouping.groups(job, blocks, latch), 1):
                first = next(pairs)
                group = first[0] if fields is None else grouping.leading_fields(first[0], fields)
                if sample.is_wanted:
                    sample.add(first[0])
                records = (Records if count > MAX_WATCHED else watch.begin)(chain((first,), pairs))
                ctx.write_main(job.reduce(group, records, ctx) if reduces else records)
            latch.check()
        with reporting_job_errors(lambda: "the job's cleanup failed"):
            ctx.write_main(job.cleanup(ctx))
            ctx.sink.flush()
        context.counters.add(REDUCE_INPUT_GROUPS, count)
        context.counters.add(REDUCE_OUTPUT_RECORDS, ctx.main_records)
        return sample.records

    def reduced(self, summary: list[bytes]) -> None:
        self._group_sample += summary

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        if self._group_sample:
            warn_of_parted_group(self._maker.sample, self._group_sample, diagnostics)


class _Mapper:
    """Feeds one split to the job, and keeps track of where it is."""

    def __init__(
        self,
        job: Job,
        ctx: JobContext,
        reader: SplitReader,
        emitter: Emitter,
        *,
        shuffles: bool,
    ) -> None:
        self.sums: Sums | None = None
        self._job, self._ctx, self._reader, self._emitter = job, ctx, reader, emitter
        self._give = emitter.add if shuffles else ctx.write_main
        self._step, self._latch = "setup", Latch()
        self._rows: Iterator[Any] = iter(())  # of the batch, those that are still to be mapped
        self._batch: RowBatch | None = None
        ctx.input_file, ctx.emitter = reader.source.name, self._emit

    def location(self) -> str:
        batch, where = self._batch, self._reader.source.name
        if batch and self._step == "map":
            where = self._reader.location(batch, max(0, batch.count - length_hint(self._rows) - 1))
        elif batch:
            where = f"{self._reader.location(batch, 0)}-{batch.line_of(batch.count - 1)}"
        return f"{where}: the job's {self._step} failed"

    def run(self, columns: Columns, context: TaskContext) -> None:
        job = self._job
        job.setup(self._ctx)
        in_batches = defines(job, "map_batch")
        self._step = "map_batch" if in_batches else "map"
        size = context.budget.batch if in_batches else context.budget.chunk
        for batch, values in read_columns(self._reader, list(columns.values()), size):
            self._batch = batch
            by_name = dict(zip(columns, values, strict=True))
            if job.lines and b"\r" in batch.data:
                by_name[LINE].items = [line.removesuffix("\r") for line in by_name[LINE].items]
            (self._map_batch if in_batches else self._map_rows)(by_name, batch.count)
            self._reader.mapped(batch.count - length_hint(self._rows))
        self._step, self._batch = "cleanup", None
        self._take(job.cleanup(self._ctx))
        if self.sums:
            self.sums.flush()

    def _take(self, pairs: Iterable[Any] | None) -> None:
        try:
            self._give(pairs)
        finally:
            self._latch.check()  # whatever the job did after it caught that

    def _map_rows(self, columns: dict[str, Values], count: int) -> None:
        lists = {name: values.as_list() for name, values in columns.items()}
        self._rows = iter(lists[LINE] if self._job.lines else as_dicts(lists, count))
        map_row, ctx = self._job.map, self._ctx
        # With the built-in `map`, a StopIteration from the job would pass for the end of the rows.
        outputs = (map_row(row, ctx) for row in self._rows)
        self._take(chain.from_iterable(filter(None, outputs)))

    def _map_batch(self, columns: dict[str, Values], count: int) -> None:
        from mrsort.operations.run.batches import ColumnBatch

        self._take(self._job.map_batch(ColumnBatch(columns, count), self._ctx))

    def _emit(self, key_columns: Any, values: Any) -> None:
        from mrsort.operations.run.batches import Emission

        rows = self._batch.count if self._batch and self._step == "map_batch" else 1
        emission = Emission(key_columns, values, rows)
        with self._latch:
            if self.sums and self.sums.add(emission):
                return
        mark, written = self._emitter.mark(), self._ctx.main_records
        try:
            self._give(emission.pairs())
        except Exception as failure:
            if not self._emitter.take_back(mark) or self._ctx.main_records != written:
                self._latch.keep(failure)
            raise
