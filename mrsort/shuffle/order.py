"""The two orders that records can be in: that of their keys' bytes, and that of a comparator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mrsort._kernel.block import Block, Blocks, MergeOutput, MergeStep, merge

RECORD_FRAME = 6  # bytes around a short value that has no key


class ByteOrder:
    """The order of the keys' bytes, in which the kernel sorts and merges."""

    expansion = 1  # of a record in memory, over its size in a block

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        """Finishes the sort of one partition, which the kernel has put in byte order."""
        return blocks

    def merge(self, runs: Sequence[Iterator[Block]], size: int) -> Iterator[MergeStep]:
        """A k-way merge in which ties go to the earlier run. No block, in or out, is empty."""
        return map(_as_step, runs[0]) if len(runs) == 1 else merge(runs, size, MergeOutput.RECORDS)

    def of_records(self) -> "ByteOrder":
        """The same order, merging to whole records, for a pass whose output is merged again."""
        return self


class RowsInByteOrder(ByteOrder):
    """Merges to rows, end to end, which spares a pass to take them out of their records."""

    def __init__(self, rows: MergeOutput) -> None:
        self._rows = rows

    def merge(self, runs: Sequence[Iterator[Block]], size: int) -> Iterator[MergeStep]:
        return merge(runs, size, self._rows)

    def of_records(self) -> ByteOrder:
        return ByteOrder()


class ComparatorOrder(ByteOrder):
    """The order that `sort_key` gives to records' values. Their keys are empty."""

    expansion = 12

    def __init__(self, sort_key: Callable[[bytes], Any]) -> None:
        self._sort_key = sort_key

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        return _in_blocks(sorted(_values(blocks), key=self._sort_key), size)

    def merge(self, runs: Sequence[Iterator[Block]], size: int) -> Iterator[MergeStep]:
        import heapq

        values = heapq.merge(*map(_values, runs), key=self._sort_key)
        return map(_as_step, _in_blocks(values, size))


def _as_step(block: Block) -> MergeStep:
    return MergeStep(block.data, block.measure().records, block.size)


def _values(blocks: Blocks) -> Iterator[bytes]:
    for block in blocks:
        yield from block.values()


def _in_blocks(values: Iterable[bytes], size: int) -> Iterator[Block]:
    held, held_size = [], 0
    for value in values:
        held.append(value)
        held_size += len(value) + RECORD_FRAME
        if held_size >= size:
            yield Block.without_keys(held)
            held, held_size = [], 0
    if held:
        yield Block.without_keys(held)
