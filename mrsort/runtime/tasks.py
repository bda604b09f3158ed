"""A task is a function of a small description that returns a small result. Data moves in files."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from mrsort._kernel.block import MergeStep
from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_SHUFFLE_BYTES, Counters
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, JobError
from mrsort.formats.options import InputOptions
from mrsort.keys.profile import ColumnProfile
from mrsort.outputs.fragments import Edges, Fragment, OutputEncoding, TaskFiles
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import Collector, release_buffers
from mrsort.shuffle.merge import Merge, ReduceInput
from mrsort.shuffle.ranges import Range, find_segments
from mrsort.shuffle.samples import Samples
from mrsort.shuffle.spill import Spill
from mrsort.storage.base import SharedFile, Store
from mrsort.storage.compression import compression_of
from mrsort.tables.reader import Accounts, SplitReader
from mrsort.tables.splits import Split


class Reporter(NamedTuple):
    """A running task's line to the main process."""

    advance: Callable[[int], None]  # tells it of the bytes that the task gets through
    hand_over: Callable[[Fragment], bool]  # waits until it takes this output, or refuses it


class RunConfig(NamedTuple):
    """What all tasks of a run share."""

    plan: Plan
    input_options: InputOptions
    budget: Budget
    output_encoding: OutputEncoding
    scratch: Store
    staging: Store | None
    is_remote: bool = False

    def context(self, task: "MapTask | ReduceTask", reporter: Reporter) -> TaskContext:
        prefix = f"{task.kind}-{task.number:05}-{os.urandom(4).hex()}"
        store = self.staging if task.staged and self.staging else self.scratch
        return TaskContext(
            number=task.number,
            prefix=prefix,
            budget=self.budget,
            scratch=self.scratch,
            files=TaskFiles(store, prefix, self.output_encoding),
            counters=Counters(),
            diagnostics=Diagnostics(),
            details={},
            heartbeat=partial(reporter.advance, 0),
            is_remote=self.is_remote,
        )


class Task(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def number(self) -> int: ...
    def run(self, config: RunConfig, reporter: Reporter) -> Any: ...


class SplitResult(NamedTuple):
    profiles: dict[int, ColumnProfile]
    note: Any


class MapResult(NamedTuple):
    accounts: Accounts
    splits: list[SplitResult]
    fragments: list[Fragment]
    rejects: list[Fragment]
    spills: list[Spill]
    samples: list[Samples]
    details: dict[str, Any]


class MapTask(NamedTuple):
    number: int
    splits: Sequence[Split]  # several only if they are small files
    first_split: int  # its number
    staged: bool  # its files go straight to the output's own file system

    @property
    def kind(self) -> str:
        return "map"

    def run(self, config: RunConfig, reporter: Reporter) -> MapResult:
        context, options = config.context(self, reporter), config.input_options
        collector = Collector(
            self.number, config.plan.shuffle, config.budget, config.scratch, context.counters
        )
        accounts = Accounts(context.counters, context.diagnostics, collector.ledger)
        output_encoding = OutputEncoding(
            self.splits[0].source.encoding, compression_of(options.rejects)
        )
        rejects = TaskFiles(config.scratch, f"{context.prefix}-rejects", output_encoding)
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
                note = config.plan.map(reader, collector, context._replace(number=number))
                results.append(SplitResult(reader.profiles, note))
                fragments = context.files.finish()
            collector.finish()
            details = context.details | {"spills": len(collector.spills)}
            spills, samples = collector.spills, collector.samples.runs
            return MapResult(
                accounts, results, fragments, rejects.finish(), spills, samples, details
            )
        except Error:
            split.source.check_unchanged()  # which would explain whatever went wrong
            raise
        finally:
            context.files.abandon()
            rejects.abandon()


class ReduceResult(NamedTuple):
    counters: Counters
    diagnostics: Diagnostics
    fragments: list[Fragment]
    edges: dict[int, Fragment]
    spent: dict[str, int]
    note: Any
    details: dict[str, Any]


class ReduceTask(NamedTuple):
    number: int
    part: int
    wanted: Range
    spills: Sequence[Spill]
    begins_part: bool
    staged: bool
    shared_file: SharedFile | None  # where it writes at its own offset, if it can
    max_held: int  # of output for a stream, past which the task waits for the reader; or 0

    @property
    def kind(self) -> str:
        return "reduce"

    def run(self, config: RunConfig, reporter: Reporter) -> ReduceResult:
        release_buffers()
        context = config.context(self, reporter)._replace(
            number=self.part, begins_part=self.begins_part
        )
        counters = context.counters
        share = find_segments(config.scratch, self.spills, self.wanted)
        edges = Edges(config.scratch, context.prefix)
        if self.shared_file:
            offset = share.values_before + (config.plan.preamble_size or 0) * (not self.begins_part)
            slot = self.shared_file(offset, edges.keep if config.is_remote else None)
            context = context._replace(
                files=TaskFiles(slot, context.prefix, config.output_encoding)
            )
        if self.max_held:
            context.files.hand_over_early(reporter.hand_over, self.max_held)
        merge = Merge(config.scratch, config.budget, counters, context.prefix)

        def advance(step: MergeStep) -> None:
            counters.add(REDUCE_INPUT_RECORDS, step.records)
            counters.add(REDUCE_SHUFFLE_BYTES, step.record_bytes)
            reporter.advance(step.record_bytes)

        merged = ReduceInput(merge, share.segments, advance)
        try:
            note = config.plan.reduce(merged, context)
            merged.drain()
            details = context.details | {"merge_passes": merge.passes}
            fragments = context.files.finish()
            return ReduceResult(
                counters,
                context.diagnostics,
                fragments,
                edges.by_offset,
                share.spent,
                note,
                details,
            )
        finally:
            context.files.abandon()


class Outcome(NamedTuple):
    """How one attempt ended: with a result, or with an error."""

    worker: int
    start: float
    end: float
    result: Any = None
    error: Error | None = None

    def portable(self) -> "Outcome":
        """For another process. A job's own error may hold what cannot be pickled."""
        import pickle

        try:
            pickle.loads(pickle.dumps(self.error))
        except Exception:
            return self._replace(error=JobError(str(self.error)))
        return self


def perform(config: RunConfig, task: Task, worker: int, reporter: Reporter) -> Outcome:
    start, began, result, error = time.time(), time.monotonic(), None, None
    try:
        result = task.run(config, reporter)
    except Error as known:
        error = known
    except MemoryError:
        error = Error(
            f"{task.kind} task {task.number} ran out of memory", remedy="lower --memory or -j"
        )
    except BrokenPipeError:
        raise
    except OSError as cause:
        error = Error(f"{task.kind} task {task.number} failed: {cause}")
    return Outcome(worker, start, start + time.monotonic() - began, result, error)
