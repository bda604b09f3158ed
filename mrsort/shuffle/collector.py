"""The map side of the shuffle: holds records, and sorts, combines and spills them when full."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.counters import (
    COMBINE_INPUT_RECORDS,
    COMBINE_OUTPUT_RECORDS,
    MAP_OUTPUT_BYTES,
    MAP_OUTPUT_MATERIALIZED_BYTES,
    MAP_OUTPUT_RECORDS,
    SPILLED_RECORDS,
    Counters,
)
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.cuts import Sampler, Samples
from mrsort.shuffle.order import Blocks, ByteOrder, refilled
from mrsort.shuffle.spill import Spill, SpillWriter
from mrsort.sizes import MB
from mrsort.storage import Store

# Faulting a buffer's pages in costs as much as sorting it, so a worker's next task takes it over.
_idle_sorters: dict[int, kernel.Sorter] = {}


def release_buffers() -> None:
    _idle_sorters.clear()


def keep_freed_memory() -> None:
    """Once glibc has freed one large block, it stops returning smaller ones to the system, where
    each chunk would have to be faulted in anew. Untouched, this one costs nothing."""
    bytes(30 * MB)


class Shuffle(NamedTuple):
    """How records are divided among `parts`. No parts means that there is no reduce phase."""

    parts: int = 1
    ranged: bool = False  # by ranges of keys, chosen after the map phase, and not by partition
    grouped: bool = False  # a range never ends within a group

    @property
    def partitions(self) -> int:
        return 1 if self.ranged else max(self.parts, 1)


class Collector:
    def __init__(
        self, number: int, shuffle: Shuffle, budget: Budget, store: Store, counters: Counters
    ) -> None:
        self.order = ByteOrder()
        self.combine: Callable[[Blocks], Blocks] | None = None
        self.spills: list[Spill] = []
        self.samples: list[Samples] = []
        self._number, self._shuffle, self._budget = number, shuffle, budget
        self._store, self._counters = store, counters
        partitions = shuffle.partitions
        idle = _idle_sorters.pop(partitions, None)
        self._sorter = idle or kernel.Sorter(partitions)
        self._held = 0

    def add(self, block: bytes, partitions: bytes = b"") -> None:
        """`partitions` has 32 bits for each record. Without it, a hash of the group chooses."""
        self._counters.add(MAP_OUTPUT_BYTES, len(block))
        self._held = self._sorter.add(block, partitions)
        if self._held * self.order.expansion >= self._budget.buffer:
            self._spill()

    def flush(self) -> None:
        if self._held:
            self._spill()

    def finish(self) -> None:
        self.flush()
        _idle_sorters[self._shuffle.partitions] = self._sorter

    def _spill(self) -> None:
        name = spill_name(self._number, len(self.spills))
        sizes = self._sorter.sort()
        sampler = Sampler(self._shuffle.parts, self._number, name, grouped=self._shuffle.grouped)
        with SpillWriter(self._store, name) as writer:
            for partition, block in self._sorted_blocks(sizes):
                count = writer.add(block, partition)
                if self._shuffle.ranged:
                    sampler.add(block, count)
            spill = writer.finish().spill
        self._sorter.clear()
        self._held = 0
        self.spills.append(spill)
        self.samples.append(Samples(sampler.step, sampler.keys))
        self._counters.add(MAP_OUTPUT_RECORDS, sum(sizes))
        self._counters.add(MAP_OUTPUT_MATERIALIZED_BYTES, spill.size)
        self._counters.add(SPILLED_RECORDS, spill.records)
        if self.combine:
            self._counters.add(COMBINE_INPUT_RECORDS, sum(sizes))
            self._counters.add(COMBINE_OUTPUT_RECORDS, spill.records)

    def _sorted_blocks(self, sizes: list[int]) -> Iterator[tuple[int, bytes]]:
        stop, size = 0, self._budget.block
        for partition, count in enumerate(sizes):
            if count:
                stop += count
                blocks = self.order.arrange(iter(partial(self._sorter.take, stop, size), b""), size)
                for block in refilled(self.combine(blocks), size) if self.combine else blocks:
                    yield partition, block


def spill_name(map_number: int, spill_number: int) -> str:
    return f"map-{map_number:05}-{spill_number}.spill"
