"""The one engine. It maps every split, reduces every range, and commits the output."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_SHUFFLE_BYTES, Counters
from mrsort.errors import DamagedSpillError, Error
from mrsort.job_record import JobRecord, PartitionSize
from mrsort.ledger import Ledger
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, OutputEncoding, read_fragment, write_edge
from mrsort.outputs.names import written_formats
from mrsort.outputs.single import open_single
from mrsort.runtime import sizing
from mrsort.runtime.batching import batches
from mrsort.runtime.placement import place
from mrsort.runtime.plan import Plan
from mrsort.runtime.progress import Progress
from mrsort.runtime.reclaim import Reclaimer
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.stats import Stats
from mrsort.runtime.tasks import MapResult, MapTask, ReduceResult, ReduceTask, Task
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import release_buffers
from mrsort.shuffle.ranges import Range, choose_ranges
from mrsort.shuffle.samples import SampleSet
from mrsort.shuffle.spill import Spill
from mrsort.storage.compression import compression_of
from mrsort.storage.paths import store_of
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import cut_splits, restore_piece


def execute(
    plan: Plan,
    inputs: Inputs,
    output: Output,
    stats: Stats,
    inference: TypeInference | None = None,
) -> JobRecord:
    """`inference` is shown what the map tasks met, and may raise RereadError."""
    output.spare(inputs.paths)
    output.encoding, job_record, fsync = plan.encoding, stats.job_record, stats.options.fsync
    if output.is_directory and compression_of(output.name.rstrip("/")) and not output.compression:
        inputs.diagnostics.add_once(output.name, "is a directory, and its files are not compressed")
    with _open_rejects(inputs) as rejects:
        with ExitStack() as running:
            run = _Run(plan, inputs, output, stats, running)
            run.map_phase(rejects, inference)
            run.reduce_phase()
        job_record["end"] = time.time()
        rejects.prepare(job_record, fsync=fsync)
        output.prepare(job_record, fsync=fsync)
        _check_replaced_input(inputs, output)
        # The output goes last: an error then leaves the old one, and the rejected rows, of which
        # that may be the only other copy, are safe.
        for each in (stats.prepare(), rejects, output):
            each.commit(fsync=fsync)
    return job_record


def _check_replaced_input(inputs: Inputs, output: Output) -> None:
    """Rows that were added to it since it was read would be lost."""
    if stamp := store_of(output.name).stamp(output.name):
        for source in inputs.sources:
            if source.stamp and source.stamp.identity == stamp.identity:
                source.check_unchanged()


def _open_rejects(inputs: Inputs) -> Output:
    if not inputs.options.rejects:
        return Output()
    lines = any(not source.layout.dialect.quoting for source in inputs.sources)
    return open_single(inputs.options.rejects, written_formats(inputs.paths, lines=lines))


class _Run:
    def __init__(
        self, plan: Plan, inputs: Inputs, output: Output, stats: Stats, stack: ExitStack
    ) -> None:
        options = stats.options
        self._plan, self._inputs, self._output, self._options = plan, inputs, output, options
        inputs.diagnostics.announce()
        self._counters, self._ledger = Counters(), Ledger()
        self._partitions = [PartitionSize(rows=0, bytes=0) for _ in range(plan.shuffle.parts)]
        self._spills: list[Spill] = []
        self._makers: dict[str, MapTask] = {}
        self._repairs: dict[int, list[float]] = {}
        self._repairing = False
        self._turn = 0  # the reduce task whose output is due
        self._progress = Progress(wanted=options.progress)
        stack.callback(self._progress.stop)
        stack.callback(release_buffers)
        self._place = place(plan, inputs, output, options, self, stack)
        self._scratch = self._place.config.scratch
        self._samples = SampleSet(Budget(options.memory).samples)
        self._scheduler = Scheduler(self._place.executor, options.attempts, self._tick, self._done)
        self._report_to(stats.job_record)

    def map_phase(self, rejects: Output, inference: TypeInference | None) -> None:
        self._progress.begin("map", self._inputs.total_size())
        # A result holds samples while it waits, and one worker's have no slower task to wait for.
        ahead = 8 * self._scheduler.slots if self._scheduler.slots > 1 else 2
        result: MapResult
        for task, result in self._scheduler.run(self._map_tasks(), ahead):
            self._counters.merge(result.accounts.counters)
            self._inputs.diagnostics.merge(result.accounts.diagnostics)
            self._ledger.merge(result.accounts.ledger)
            self._spills += result.spills
            self._samples.add(result.samples)
            self._makers |= {spill.name: task for spill in result.spills}
            for split, (profiles, note) in zip(task.splits, result.splits, strict=True):
                if split.piece:
                    self._scratch.remove(split.piece)
                if inference:
                    inference.observe(split.source, profiles)
                self._plan.mapped(note)
            self._deliver(result.rejects, rejects, staged=False)
            self._deliver(result.fragments, self._output, staged=task.staged)
        for source in self._inputs.sources:
            source.check_unchanged()
        self._ledger.check_maps(self._inputs.total_size())
        if inference:
            inference.confirm(self._inputs.diagnostics)
        self._plan.all_mapped(self._inputs.diagnostics)
        self._warn()

    def _map_tasks(self) -> Iterator[MapTask]:
        plan, inputs, size = self._plan, self._inputs, self._place.split_size
        surveyor = partial(self._place.survey, self._scheduler)
        splits = cut_splits(
            inputs, size, self._scratch, surveyor, cuts_compressed_files=plan.cuts_compressed_files
        )
        is_timed = bool(self._options.task_timeout)
        files = sizing.files_per_task(
            plan, len(inputs.sources), self._place.workers, is_timed=is_timed
        )
        first_split = 0
        for number, batch in enumerate(batches(splits, size, files)):
            yield MapTask(number, batch, first_split, self._output.is_directory)
            first_split += len(batch)

    def _warn(self) -> None:
        if self._inputs.diagnostics.topics:
            self._progress.clear()
            self._inputs.diagnostics.announce()

    def reduce_phase(self) -> None:
        if not self._plan.shuffle.parts:
            return
        self._progress.begin("reduce", sum(spill.size for spill in self._spills))
        slots = self._scheduler.slots
        # What is not staged waits in temporary files, so not much may be ahead of its turn.
        ahead = 8 * slots if self._output.is_directory else 2 * slots
        scratch = None if self._options.keep_temp else self._scratch
        reclaimer = Reclaimer(scratch, self._spills, self._scheduler.poll)
        result: ReduceResult
        for task, result in self._scheduler.run(self._reduce_tasks(), ahead, self._repair):
            self._counters.merge(result.counters)
            self._inputs.diagnostics.merge(result.diagnostics)
            self._partitions[task.part]["rows"] += result.counters[REDUCE_INPUT_RECORDS]
            self._partitions[task.part]["bytes"] += result.counters[REDUCE_SHUFFLE_BYTES]
            if task.shared_file:
                for offset, edge in result.edges.items():
                    write_edge(self._scratch, edge, task.shared_file(offset, None))
            else:
                self._deliver(result.fragments, self._output, staged=task.staged)
            self._plan.reduced(result.note)
            self._turn += 1
            reclaimer.free(result.spent)
        self._ledger.check_reduces(self._counters[REDUCE_INPUT_RECORDS])
        self._plan.all_reduced(self._inputs.diagnostics)
        self._warn()

    def _reduce_tasks(self) -> Iterator[ReduceTask]:
        shuffle, each = self._plan.shuffle, 1
        ranges = [Range(partition) for partition in range(shuffle.parts)]
        if shuffle.ranged:
            if not self._scratch.is_in_memory:  # where a range's output can wait for its turn
                workers, scale = self._place.workers, self._place.scale
                each = sizing.ranges_per_part(shuffle.parts, workers, self._spills, scale)
            ranges = choose_ranges(
                self._samples.runs, shuffle.parts * each, grouped=shuffle.grouped
            )
        self._samples.runs.clear()
        max_held = sizing.max_held(len(ranges), self._spills) * self._output.is_stream
        has_offsets = (
            self._plan.preamble_size is not None
            and self._place.config.output_encoding == OutputEncoding()
        )
        shared_file = self._output.shared_file if has_offsets else None
        for number, wanted in enumerate(ranges):
            part, step = divmod(number, each)
            staged = bool(self._output.staging) and (not step or self._plan.whole_files)
            yield ReduceTask(
                number, part, wanted, self._spills, not step, staged, shared_file, max_held
            )

    def _repair(self, damage: DamagedSpillError, noticed_since: float) -> None:
        """Runs the map that made a spill again. It writes the same spills under the same names."""
        task = self._makers.get(damage.name)
        repairs = self._repairs.setdefault(task.number if task else -1, [])
        if repairs and repairs[-1] > noticed_since:
            return
        split = task.splits[0] if task else None  # one of a stream is alone in its task
        if split and not split.source.path:
            raise Error(
                f"{damage}, and {split.source.name} cannot be read twice", remedy="run again"
            )
        if len(repairs) + 1 >= self._options.attempts:
            raise Error(damage, remedy="check the disk under --temp-dir")
        self._repairing = True
        if split and split.piece:
            restore_piece(split, self._scratch)
        for _, result in self._scheduler.run([task] if task else [], ahead=1):
            if result.spills != [s for s in self._spills if self._makers[s.name] is task]:
                raise Error(
                    f"{damage}, and its map gave other records the second time", remedy="run again"
                )
        self._repairing = False
        repairs.append(time.monotonic())

    def _deliver(
        self, fragments: Iterable[Fragment], output: Output, *, staged: bool, poll: bool = True
    ) -> None:
        for fragment in fragments:
            if output.is_terminal:
                self._progress.stop()
            if staged:
                output.adopt(fragment)
            else:
                chunks = read_fragment(self._scratch, fragment)
                output.append(fragment, self._polling(chunks) if poll else chunks)
                self._scratch.remove(fragment.stored)

    def _polling(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for number, chunk in enumerate(chunks):
            yield chunk
            if number % 4 == 3:
                self._scheduler.poll()

    def report(self, task: Task, done: int) -> None:
        self._progress.update(task.kind, task.number, done)
        self._progress.draw()

    def offer(self, task: Task, fragment: Fragment) -> bool | None:
        """A long task's output flows to a stream as it is read, so it never piles up on disk."""
        if self._repairing:
            return False  # the repair may need this task's worker
        if task.number != self._turn:
            return None
        self._scheduler.forbid_retry(task)
        self._deliver([fragment], self._output, staged=False, poll=False)
        return True

    def _done(self, task: Task, result: Any) -> None:
        if isinstance(task, MapTask):
            self._progress.update("map", task.number, result.accounts.ledger.bytes_read)
        elif isinstance(task, ReduceTask):
            self._progress.update("reduce", task.number, result.counters[REDUCE_SHUFFLE_BYTES])

    def _tick(self) -> None:
        self._progress.draw()
        if self._scheduler.is_busy():
            self._output.check_open()

    def _report_to(self, job_record: JobRecord) -> None:
        """The record shares what the run adds to, so it is up to date whenever the run ends."""
        job_record["name"], job_record["workers"] = self._plan.name, self._place.workers
        job_record["counters"], job_record["tasks"] = self._counters.groups, self._scheduler.records
        job_record["partitions"], job_record["warnings"] = (
            self._partitions,
            self._inputs.diagnostics.announced,
        )
        if self._plan.output_format:
            job_record["output_format"] = self._plan.output_format
