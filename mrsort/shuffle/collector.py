"""The map side of the shuffle: holds records, and sorts, combines and spills them when full."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from mrsort._kernel.block import Block, Blocks, MergeOutput, Sorter
from mrsort.counters import (
    COMBINE_INPUT_RECORDS,
    COMBINE_OUTPUT_RECORDS,
    MAP_OUTPUT_BYTES,
    MAP_OUTPUT_MATERIALIZED_BYTES,
    MAP_OUTPUT_RECORDS,
    SPILLED_RECORDS,
    Counters,
)
from mrsort.ledger import Ledger
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.coalesce import coalesce_blocks
from mrsort.shuffle.order import ByteOrder
from mrsort.shuffle.samples import MAX_HASHED_PARTS, PARTITION_SIZE, Sampler, SampleSet
from mrsort.shuffle.spill import Spill, SpillWriter
from mrsort.sizes import MB
from mrsort.storage.base import Store

if TYPE_CHECKING:
    from mrsort._kernel.slots import Zip

# Faulting a buffer's pages in costs as much as sorting it, so a worker's next task takes it over.
_idle_sorters: dict[int, Sorter] = {}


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
    rows: MergeOutput = MergeOutput.VALUES  # the part of a record that is its row, if any is

    @property
    def partitions(self) -> int:
        return 1 if self.ranged else max(self.parts, 1)


class Collector:
    def __init__(
        self,
        number: int,
        shuffle: Shuffle,
        budget: Budget,
        store: Store,
        counters: Counters,
        task_kind: str = "map",
    ) -> None:
        self.order = ByteOrder()
        self.combine: Callable[[Blocks], Blocks] | None = None
        self.spills: list[Spill] = []
        self.samples, self.ledger = SampleSet(budget.samples), Ledger()
        self._number, self._shuffle, self._budget = number, shuffle, budget
        self._store, self._counters, self._task_kind = store, counters, task_kind
        self._run_size, partitions = budget.run, shuffle.partitions
        idle = _idle_sorters.pop(partitions, None)
        self.sorter = idle or Sorter(partitions)

    def add(self, block: Block, count: int, partitions: bytes = b"") -> None:
        """`count` is how many records the caller meant the block to have. `partitions` is as for
        the sorter."""
        self.ledger.records_emitted += count
        self._counters.add(MAP_OUTPUT_RECORDS, count)
        self._counters.add(MAP_OUTPUT_BYTES, self.sorter.add(block, partitions))
        if self.sorter.memory * self.order.expansion >= self._run_size:
            self._spill()

    def add_combining(self, records: "Zip", count: int) -> None:
        """In place of `add`. Only one of each key is held, and no other is ever made."""
        self.ledger.records_emitted += count
        self._counters.add(MAP_OUTPUT_RECORDS, count)
        self._counters.add(COMBINE_INPUT_RECORDS, count)
        done, is_full, max_size = 0, True, max(1, self._run_size)
        while is_full:
            taken, new, size = records.combine(self.sorter, done, max_size)
            done += taken
            self._counters.add(MAP_OUTPUT_BYTES, size)
            self.ledger.records_combined += taken - new
            self._counters.add(COMBINE_OUTPUT_RECORDS, new)
            if is_full := self.sorter.memory >= max_size:
                self._spill()

    def flush(self) -> None:
        if self.sorter.memory:
            self._spill()

    def finish(self) -> None:
        self.flush()
        _idle_sorters[self._shuffle.partitions] = self.sorter

    def _spill(self) -> None:
        name = spill_name(self._number, len(self.spills), self._task_kind)
        parts, ranged, grouped, rows = self._shuffle
        if not ranged:
            parts, grouped = min(parts, MAX_HASHED_PARTS), True
        sampler = Sampler(parts, self._number, name, self._budget.samples, grouped=grouped)
        with SpillWriter(self._store, name, rows=rows) as writer:
            for partition, block in self._sorted_blocks():
                count = writer.add(block, partition)
                if ranged:
                    sampler.add(block, count)
                elif parts > 1:
                    sampler.add(block, count, partition.to_bytes(PARTITION_SIZE))
            spill = writer.finish().spill
        self.sorter.clear()
        self.spills.append(spill)
        self.samples.add([sampler.samples])
        self.ledger.records_spilled += spill.records
        self._counters.add(MAP_OUTPUT_MATERIALIZED_BYTES, spill.size)
        self._counters.add(SPILLED_RECORDS, spill.records)

    def _sorted_blocks(self) -> Iterator[tuple[int, Block]]:
        for partition, in_byte_order in self.sorter.by_partition(self._budget.block):
            blocks = self.order.arrange(in_byte_order, self._budget.block)
            for block in self._combined(self.combine, blocks) if self.combine else blocks:
                yield partition, block

    def _combined(self, combine: Callable[[Blocks], Blocks], blocks: Blocks) -> Iterator[Block]:
        taken = self._counted(blocks, COMBINE_INPUT_RECORDS, 1)
        combined = coalesce_blocks(combine(taken), self._budget.block)
        yield from self._counted(combined, COMBINE_OUTPUT_RECORDS, -1)

    def _counted(self, blocks: Blocks, counter: str, sign: int) -> Iterator[Block]:
        for block in blocks:
            count = block.measure().records
            self._counters.add(counter, count)
            self.ledger.records_combined += sign * count
            yield block


def spill_name(task_number: int, spill_number: int, task_kind: str) -> str:
    return f"{task_kind}-{task_number:05}-{spill_number}.spill"
