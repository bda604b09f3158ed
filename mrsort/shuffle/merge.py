"""The reduce side of the shuffle: merges any number of runs within the memory budget.

A merge holds one block of each run, so its fan-in is the buffer over the runs' largest blocks.
While there are more runs than that, neighbours are merged into longer runs on disk, and only as
many as it takes. Runs stay in input order throughout and ties go to the earlier one, so the result
does not depend on how many passes there were. In an object store, what is left of the buffer is
shared among the runs as their windows, which are filled by one request or a few.
"""

from collections.abc import Callable, Iterator

from mrsort._kernel.block import Block, MergeOutput, MergeStep
from mrsort.counters import SPILLED_RECORDS, Counters
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.order import ByteOrder, RowsInByteOrder
from mrsort.shuffle.spill import Segment, SpillWriter, read_segment
from mrsort.sizes import KB, MB
from mrsort.storage.base import Store

MAX_RUNS = 1024
RUN_OVERHEAD = KB
MIN_WINDOW, MAX_WINDOW = 4 * MB, 8 * MB


class Merge:
    """One task's merge. `prefix` begins the names of the spills that it writes between passes,
    and must be this attempt's alone."""

    def __init__(self, store: Store, budget: Budget, counters: Counters, prefix: str) -> None:
        self._order = ByteOrder()
        self.passes = 0
        self._store, self._budget, self._counters, self._prefix = store, budget, counters, prefix
        self._written = 0

    def steps(self, runs: list[Segment], order: ByteOrder) -> Iterator[MergeStep]:
        self._order = order
        while len(runs) > 2 and self._cost(runs) > self._budget.buffer:
            runs = self._pass(runs)
            self.passes += 1
        self.passes += 1
        # Each step is a round of calls in Python, so rows that go straight out take long ones.
        is_rows = isinstance(order, RowsInByteOrder)
        yield from self._merged(runs, order, self._budget.chunk if is_rows else self._budget.block)

    def _cost(self, runs: list[Segment]) -> int:
        """The memory that it takes to merge these runs at once."""
        min_cost = self._budget.buffer // MAX_RUNS
        return sum(max(min_cost, self._block_cost(run) + self._min_window(run)) for run in runs)

    def _block_cost(self, run: Segment) -> int:
        return run.spill.largest_block * self._order.expansion + RUN_OVERHEAD

    def _min_window(self, run: Segment) -> int:
        """What to fetch of a distant run at a time. Below that, one more pass is cheaper."""
        if not self._store.is_distant:
            return 0
        size = run.stop - run.start
        return min(size, max(MIN_WINDOW, size // 16), MAX_WINDOW, self._budget.buffer // 32)

    def _pass(self, runs: list[Segment]) -> list[Segment]:
        """Merges groups of neighbours on disk, until all the runs fit or each has had a turn."""
        buffer = self._budget.buffer
        excess = self._cost(runs) - buffer
        result: list[Segment] = []
        start = 0
        while excess > 0 and start + 1 < len(runs):
            stop, cost = start + 2, self._cost(runs[start : start + 2])
            enough = min(buffer, excess + 2 * cost)
            while stop < len(runs) and (cost := cost + self._cost([runs[stop]])) <= enough:
                stop += 1
            result.append(self._merge_to_disk(runs[start:stop]))
            excess -= self._cost(runs[start:stop]) - self._cost(result[-1:])
            start = stop
        return result + runs[start:]

    def _merge_to_disk(self, runs: list[Segment]) -> Segment:
        self._written += 1
        name = f"{self._prefix}-merge-{self._written}.spill"
        with SpillWriter(self._store, name, indexed=False) as writer:
            for step in self._merged(runs, self._order.of_records(), self._budget.block):
                self._counters.add(SPILLED_RECORDS, writer.add(Block(step.data)))
            return writer.finish()

    def _merged(self, runs: list[Segment], order: ByteOrder, size: int) -> Iterator[MergeStep]:
        spare = max(0, self._budget.buffer - self._cost(runs)) // max(1, len(runs))
        stores = (self._store.within(self._min_window(run) + spare) for run in runs)
        yield from order.merge(list(map(read_segment, stores, runs)), size)
        names = (run.spill.name for run in runs)
        self._store.remove_all([name for name in names if name.startswith(self._prefix)])


class ReduceInput:
    """A reduce task's records, merged and counted as they are read. Read them once."""

    def __init__(
        self,
        merge: Callable[[ByteOrder], Iterator[MergeStep]],
        advance: Callable[[MergeStep], None],
    ) -> None:
        self._merge, self._advance = merge, advance
        self._steps: Iterator[MergeStep] | None = None

    def blocks(self, order: ByteOrder | None = None) -> Iterator[Block]:
        """The records. `order` is the one they were spilled in, if not their keys' bytes."""
        return map(Block, self._read(order or ByteOrder()))

    def rows(self, output: MergeOutput) -> Iterator[bytes]:
        """The records' rows, many at a time and end to end."""
        return self._read(RowsInByteOrder(output))

    def drain(self) -> None:
        """Reads whatever is left, so that the count can be checked."""
        for _ in self._read(ByteOrder()):
            pass

    def _read(self, order: ByteOrder) -> Iterator[bytes]:
        self._steps = self._steps or self._merge(order)
        return map(self._counted, self._steps)

    def _counted(self, step: MergeStep) -> bytes:
        self._advance(step)
        return step.data
