"""The one task of a plan whose inputs are sorted already. Each input is a run of the k-way merge,
in place of a spill, so it is read once and nothing is written but the output.

The task runs in the main process, which has the pipes. A file is open only while a chunk of it is
read, so any number can be merged.
"""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing

from mrsort._kernel.block import Block, MergeStep
from mrsort.accounts import Accounts
from mrsort.counters import MAP_OUTPUT_BYTES, MAP_OUTPUT_RECORDS, REDUCE_INPUT_RECORDS, Counters
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.ledger import Ledger
from mrsort.outputs.fragments import Fragment, OutputEncoding
from mrsort.outputs.task_files import TaskFiles
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.delivery import Route
from mrsort.runtime.plan import TaskContext
from mrsort.runtime.read_ahead import ReadAhead
from mrsort.runtime.sizing import merge_chunk
from mrsort.runtime.tasks import ReduceResult, begin_task, for_part, run_reducer
from mrsort.shuffle.merge import ReduceInput
from mrsort.sizes import KB
from mrsort.storage.compression import compression_of
from mrsort.tables.reader import SplitReader
from mrsort.tables.sources import Inputs, Source
from mrsort.tables.splits import whole_split

MIN_CHUNK_AHEAD = 32 * KB  # a smaller one is mostly Python's work, which threads cannot share
USUAL_ROW = 64  # a batch has no more rows than a chunk of these, since each takes memory of its own


class MergedInput:
    """One sorted input, read as a run. It has counts, warnings and rejected rows of its own, so
    that those can be reported in the inputs' order."""

    def __init__(self, inputs: Inputs, source: Source, config: RunConfig, size: int) -> None:
        self.accounts = Accounts(Counters(), Diagnostics(), Ledger())
        self.rejects: list[Fragment] = []
        self._config, self._rejected = config, list[bytes]()
        window = config.budget.buffer // (2 * len(inputs.sources))
        self.reader = SplitReader(
            whole_split(inputs, source._replace(store=source.store.within(max(window, size)))),
            inputs.options,
            config.scratch,
            self.accounts,
            advance=lambda _: None,
            reject=self._rejected.append if inputs.options.rejects else lambda _: None,
        )
        self.reader.max_rows = size // USUAL_ROW

    def blocks(self, context: TaskContext, size: int) -> Generator[Block, None, None]:
        for block in self._config.plan.sorted_run(self.reader, size):
            self._keep_rejects(context.prefix)
            yield block
        self._keep_rejects(context.prefix)

    def _keep_rejects(self, prefix: str) -> None:
        if not self._rejected:
            return
        source, config = self.reader.source, self._config
        encoding = OutputEncoding(source.encoding, compression_of(config.input_options.rejects))
        files = TaskFiles(config.scratch, f"{prefix}-{source.number}-{len(self.rejects)}", encoding)
        try:
            files.write("rejects", b"".join(self._rejected))
            self.rejects += files.finish()
        finally:
            files.abandon()
        self._rejected.clear()


class MergeTask:
    """Sorted inputs -> k-way merge -> group -> reduce."""

    kind, number = "reduce", 0

    def __init__(self, inputs: Inputs, config: RunConfig, route: Route, workers: int) -> None:
        self.route, self._size = route, merge_chunk(config.budget, len(inputs.sources))
        self.inputs = [MergedInput(inputs, each, config, self._size) for each in inputs.sources]
        is_large = any(each.stamp and each.stamp.size > self._size for each in inputs.sources)
        is_worth_threads = workers > 1 and is_large and self._size >= MIN_CHUNK_AHEAD
        self._threads = min(workers, len(self.inputs)) if is_worth_threads else 0

    def run(self, config: RunConfig, reporter: Reporter) -> ReduceResult:
        context = for_part(begin_task(self, config, reporter), config, 0, begins_part=True)
        counters = context.counters

        def advance(step: MergeStep) -> None:
            counters.add(MAP_OUTPUT_RECORDS, step.records)
            counters.add(MAP_OUTPUT_BYTES, step.record_bytes)
            counters.add(REDUCE_INPUT_RECORDS, step.records)

        with ExitStack() as stack:
            runs = [
                stack.enter_context(closing(each.blocks(context, self._size)))
                for each in self.inputs
            ]
            ahead = stack.enter_context(ReadAhead(self._threads))
            reported = [
                _reported(ahead.of(run) if each.reader.source.stamp else run, each, reporter)
                for each, run in zip(self.inputs, runs, strict=True)
            ]
            merged = ReduceInput(lambda order: order.merge(reported, config.budget.chunk), advance)
            try:
                result = run_reducer(config.plan, merged, context, spent={})
            except Error:
                for each in self.inputs:
                    each.reader.source.check_unchanged()  # which would explain whatever went wrong
                raise
        reporter.details["merge_passes"] = 1
        return result


def _reported(run: Iterator[Block], merged: MergedInput, reporter: Reporter) -> Iterator[Block]:
    """Reports progress as a run is read. It leaves out empty blocks, which would end the run."""
    ledger, done = merged.accounts.ledger, 0
    for block in run:
        read = ledger.bytes_read
        reporter.advance(read - done)
        done = read
        if block:
            yield block
