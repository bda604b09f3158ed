"""Map and reduce tasks: the two halves of the diagram that run on workers."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

from mrsort._kernel.block import MergeStep
from mrsort.accounts import Accounts
from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_SHUFFLE_BYTES, Counters
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.keys.profile import ColumnProfile
from mrsort.ledger import Ledger
from mrsort.outputs.fragments import Fragment, OutputEncoding, Piece
from mrsort.outputs.pieces import PieceFiles
from mrsort.outputs.task_files import TaskFiles
from mrsort.runtime.attempt import Reporter, RunConfig, Task
from mrsort.runtime.delivery import Route
from mrsort.runtime.plan import AnyPlan, TaskContext
from mrsort.shuffle.collector import Collector, release_buffers
from mrsort.shuffle.merge import Merge, ReduceInput
from mrsort.shuffle.ranges import Range, Spent, find_segments
from mrsort.shuffle.samples import Samples
from mrsort.shuffle.spill import Segment, Spill
from mrsort.storage.compression import compression_of
from mrsort.tables.reader import SplitReader
from mrsort.tables.splits import Split


class Footprint(NamedTuple):
    """The files that a task has written, and the parts of spills that it has used up."""

    spills: list[Spill]
    fragments: list[Fragment]
    spent: Spent


class SplitResult(NamedTuple):
    profiles: dict[int, ColumnProfile]
    summary: object


class MapResult(NamedTuple):
    accounts: Accounts
    splits: list[SplitResult]
    fragments: list[Fragment]
    rejects: list[Fragment]
    spills: list[Spill]
    samples: list[Samples]

    def footprint(self) -> Footprint:
        return Footprint(self.spills, self.fragments + self.rejects, {})


class MapTask(NamedTuple):
    """Splits -> map -> partition -> sort -> combine -> spills."""

    number: int
    splits: Sequence[Split]  # several only if they are small files
    first_split: int  # its number
    route: Route

    @property
    def kind(self) -> str:
        return "map"

    def outline(self) -> object:
        """What the task covers. A journal gives back a result only for the same outline."""
        return self.first_split, [(split.source.number, *split[1:]) for split in self.splits]

    def run(self, config: RunConfig, reporter: Reporter) -> MapResult:
        context, options = begin_task(self, config, reporter), config.input_options
        collector = Collector(
            self.number, config.plan.shuffle, config.budget, config.scratch, context.counters
        )
        accounts = Accounts(context.counters, context.diagnostics, collector.ledger)
        encoding = OutputEncoding(self.splits[0].source.encoding, compression_of(options.rejects))
        rejects = TaskFiles(
            config.scratch, f"{context.prefix}-rejects", encoding, are_kept=config.scratch.is_kept
        )
        reject = partial(rejects.write, "rejects") if options.rejects else lambda _: None
        results = []
        try:
            for number, split in enumerate(self.splits, self.first_split):
                reader = SplitReader(
                    split,
                    options,
                    config.scratch,
                    accounts,
                    advance=reporter.advance,
                    reject=reject,
                )
                summary = config.plan.map(reader, collector, context._replace(number=number))
                results.append(SplitResult(reader.profiles, summary))
                fragments = context.files.finish()  # of this split and of those before it
            collector.finish()
            reporter.details["spills"] = len(collector.spills)
            return MapResult(
                accounts=accounts,
                splits=results,
                fragments=fragments,
                rejects=rejects.finish(),
                spills=collector.spills,
                samples=collector.samples.runs,
            )
        except Error:
            split.source.check_unchanged()  # which would explain whatever went wrong
            raise
        finally:
            context.files.abandon()
            rejects.abandon()


class ReduceResult(NamedTuple):
    accounts: Accounts
    summary: object
    fragments: list[Fragment]
    spent: Spent
    pieces: Sequence[Piece]

    def footprint(self) -> Footprint:
        return Footprint([], self.fragments, self.spent)


class ReduceTask(NamedTuple):
    """Spills -> k-way merge -> group -> reduce."""

    number: int
    part: int
    key_range: Range
    spills: Sequence[Spill]
    begins_part: bool
    route: Route
    spans: bytes | None = None  # as for `find_segments`

    @property
    def kind(self) -> str:
        return "reduce"

    def outline(self) -> object:
        return self.part, self.key_range, self.begins_part

    def run(self, config: RunConfig, reporter: Reporter) -> ReduceResult:
        release_buffers()
        found = find_segments(
            config.scratch, self.spills, self.key_range, config.plan.shuffle.rows, self.spans
        )
        context = begin_task(self, config, reporter, found.bytes_before)
        context = for_part(context, config, self.part, begins_part=self.begins_part)
        merge, merged = open_merge(found.segments, context, reporter)
        result = run_reducer(config.plan, merged, context, found.spent)
        reporter.details["merge_passes"] = merge.passes
        return result


def run_reducer(
    plan: AnyPlan, merged: ReduceInput, context: TaskContext, spent: Spent
) -> ReduceResult:
    """Has the plan reduce a task's records, and finishes or abandons the files that it wrote."""
    try:
        summary = plan.reduce(merged, context)
        merged.drain()
        accounts = Accounts(context.counters, context.diagnostics, Ledger())
        fragments = context.files.finish()
        return ReduceResult(accounts, summary, fragments, spent, context.files.pieces)
    finally:
        context.files.abandon()


def open_merge(
    segments: list[Segment], context: TaskContext, reporter: Reporter
) -> tuple[Merge, ReduceInput]:
    """The merge of some segments, and its records, which are counted as they are read."""

    def advance(step: MergeStep) -> None:
        context.counters.add(REDUCE_INPUT_RECORDS, step.records)
        context.counters.add(REDUCE_SHUFFLE_BYTES, step.record_bytes)
        reporter.advance(step.record_bytes)

    merge = Merge(context.scratch, context.budget, context.counters, context.prefix)
    return merge, ReduceInput(partial(merge.steps, segments), advance)


class RoutedTask(Task[object], Protocol):
    @property
    def route(self) -> Route: ...


def begin_task(
    task: RoutedTask, config: RunConfig, reporter: Reporter, bytes_before: int = 0
) -> TaskContext:
    """The context of a new attempt, with its route opened."""
    prefix = f"{task.kind}-{task.number:05}-{os.urandom(4).hex()}"
    return TaskContext(
        number=task.number,
        prefix=prefix,
        budget=config.budget,
        scratch=config.scratch,
        files=task.route.open(config, reporter, prefix, bytes_before),
        counters=Counters(),
        diagnostics=Diagnostics(),
        details=reporter.details,
        heartbeat=reporter.heartbeat,
        is_remote=config.is_remote,
    )


def for_part(
    context: TaskContext, config: RunConfig, part: int, *, begins_part: bool
) -> TaskContext:
    """The context for writing one range of a part of the output."""
    files, plan = context.files, config.plan
    if plan.output_format.has_footer:
        files = PieceFiles(
            files,
            plan.output_format,
            config.budget.grain,
            is_first=begins_part,
            is_whole=plan.whole_files,
        )
    return context._replace(number=part, begins_part=begins_part, files=files)
