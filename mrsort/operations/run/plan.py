"""The plan of a user's job: calls its methods on rows and on groups."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

from mrsort.counters import MAP_OUTPUT_RECORDS, REDUCE_INPUT_GROUPS, REDUCE_OUTPUT_RECORDS
from mrsort.diagnostics import Diagnostics
from mrsort.job import SUM, Fold, Job, Records, defines
from mrsort.keys.codec import KeyCodec
from mrsort.keys.values import FieldKinds
from mrsort.operations.run import grouping
from mrsort.operations.run.checks import has_map
from mrsort.operations.run.columns import MapInput
from mrsort.operations.run.combiner import Combiner
from mrsort.operations.run.context import JobContext
from mrsort.operations.run.diagnostics import (
    GroupSample,
    warn_of_missing_keys,
    warn_of_split_group,
)
from mrsort.operations.run.emitter import Emitter
from mrsort.operations.run.errors import Latch, reporting_job_errors, shown
from mrsort.operations.run.maker import JobMaker
from mrsort.operations.run.mapper import Mapper
from mrsort.operations.run.mistakes import checking_returns, hint_for_reduce
from mrsort.operations.run.watching import MAX_WATCHED, Watch
from mrsort.operations.run.writers import FileWriterFactory, OutputColumns, WriterFactory
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader

TO_NEXT_STEP = FileWriterFactory("msgpack")


class KeySummary(NamedTuple):
    """What a map task saw of the keys that the job yielded."""

    kinds: FieldKinds
    has_records: bool
    has_keys: bool


class Outlet(NamedTuple):
    """Where a step's records go."""

    factory: WriterFactory
    layout: OutputColumns
    passes_on: bool  # its main output, to the next step


class JobPlan(Plan[KeySummary, list[bytes]]):
    runs = "python"
    summary_types = (KeySummary, FieldKinds)

    def __init__(
        self, maker: JobMaker, map_inputs: Mapping[int, MapInput], shuffle: Shuffle, outlet: Outlet
    ) -> None:
        self.name, self.shuffle = maker.name, shuffle
        self.own_modules = maker.own_modules()
        self._maker, self._map_inputs, self._outlet = maker, map_inputs, outlet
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
        maker, (factory, layout, passes_on) = self._maker, self._outlet
        has_main = (phase == "reduce" or not self.shuffle.parts) and not passes_on
        writer = factory.open(context, phase, layout, has_main=has_main)
        onward = TO_NEXT_STEP.open(context, phase, layout, has_main=False) if passes_on else None
        ctx = JobContext(phase, dict(maker.params), maker.outputs, context, writer, onward)
        return maker.make(), ctx

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> KeySummary:
        job, ctx = self._begin("map", context)
        input_name, columns = self._map_inputs.get(reader.source.number, MapInput())
        mapping = self._maker.make_reader(job, input_name)
        emitter = Emitter(job, collector, self.shuffle, context.budget.batch)
        mapper = Mapper(mapping, ctx, reader, emitter, context, shuffles=bool(self.shuffle.parts))
        collector.order = grouping.order_of(job)
        if self._maker.combines and self.shuffle.parts:
            collector.combine = Combiner(job, context.budget.block, context.diagnostics)
            in_batches = columns is not None and defines(mapping, "map_batch")
            if job.combine == SUM and in_batches and not defines(job, "compare"):
                from mrsort.operations.run.sums import Sums

                mapper.sums = Sums(emitter, context.counters, context.budget.batch)
        mapper.run(columns, _in_map_phase(job, mapping))
        if collector.combine and not isinstance(job.combine, Fold):
            collector.flush()  # the task's next split has another instance, with other state
        context.counters.add(MAP_OUTPUT_RECORDS, ctx.main_records)
        return KeySummary(emitter.kinds, emitter.has_records, emitter.has_keys)

    def mapped(self, summary: KeySummary) -> None:
        self._kinds.merge(summary.kinds)
        self._has_records |= summary.has_records
        self._has_keys |= summary.has_keys

    def key_codec(self) -> KeyCodec:
        return self._kinds.codec()

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        if self._has_records and not self._has_keys:
            warn_of_missing_keys(diagnostics)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> list[bytes]:
        job, ctx = self._begin("reduce", context)
        blocks = merged.blocks(grouping.order_of(job))
        reduces, fields, count = defines(job, "reduce"), job.group_by, 0
        if self._maker.combines and not reduces:
            # Otherwise, what is written would depend on where the splits fell.
            blocks = Combiner(job, context.budget.block, context.diagnostics)(blocks)
        with reporting_job_errors(lambda: "the job's setup failed"):
            job.setup(ctx)
        reduce = checking_returns(job.reduce, "reduce", context.diagnostics)
        group, latch, watch = None, Latch(), Watch(context.diagnostics, "reduce", "records")
        sample = GroupSample(job, context.number, self.shuffle.partitions)

        def outputs() -> Iterator[Iterable[Any] | None]:
            nonlocal group, count
            for count, pairs in enumerate(grouping.groups(job, blocks, latch), 1):
                first = next(pairs)
                group = first[0] if fields is None else grouping.leading_fields(first[0], fields)
                if sample.has_room:
                    sample.add(first[0])
                records = (Records if count > MAX_WATCHED else watch.begin)(chain((first,), pairs))
                yield reduce(group, records, ctx) if reduces else records

        with reporting_job_errors(
            lambda: f"the job's reduce failed at the key {shown(group)}", hint_for_reduce
        ):
            ctx.write_main(chain.from_iterable(filter(None, outputs())))
            latch.check()
        with reporting_job_errors(lambda: "the job's cleanup failed"):
            ctx.write_main(checking_returns(job.cleanup, "cleanup", context.diagnostics)(ctx))
            ctx.close()
        context.counters.add(REDUCE_INPUT_GROUPS, count)
        context.counters.add(REDUCE_OUTPUT_RECORDS, ctx.main_records)
        return sample.records

    def reduced(self, summary: list[bytes]) -> None:
        self._group_sample += summary

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        if self._group_sample:
            warn_of_split_group(self._maker.sample, self._group_sample, diagnostics)


def _in_map_phase(job: Job, mapping: Job) -> list[Job]:
    """The instances whose methods a map task calls. Only those are set up and cleaned up."""
    has_combiner = job.combine is not None and not isinstance(job.combine, Fold)
    is_called = has_combiner or defines(job, "partition") or defines(job, "compare")
    if mapping is job:
        return [job] if is_called or has_map(job) else []
    return [job, mapping] if is_called else [mapping]
