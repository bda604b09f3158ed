"""The two orders that records can be in: that of their keys' bytes, and that of a comparator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mrsort._kernel import native as kernel

Blocks = Iterable[bytes]
# What a merge gives: a block or its values, then how many records that is, and their bytes.
Counted = tuple[bytes, int, int]


class ByteOrder:
    expansion = 1  # of a record in memory, over its size in a block
    values_only = False

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        """Finishes the sort of one partition, which the kernel has put in byte order."""
        return blocks

    def merge(self, runs: Sequence[Iterator[bytes]], size: int) -> Iterator[Counted]:
        """Ties go to the earlier run. No block, in or out, is without records."""
        if len(runs) == 1 and not self.values_only:
            yield from map(_measured, runs[0])
            return
        merger = kernel.Merger(len(runs), self.values_only)
        while (step := merger.advance(size)) != (b"", 0, 0):
            if isinstance(step, int):
                merger.feed(next(runs[step], b""))
            else:
                yield step

    def of_records(self) -> "ByteOrder":
        """For a pass whose output is merged again."""
        return ByteOrder() if self.values_only else self


class ValuesInByteOrder(ByteOrder):
    """Merges to the records' values, end to end, which spares a pass to strip their keys."""

    values_only = True


class ComparatorOrder(ByteOrder):
    """For records whose keys are empty, and whose order `sort_key` tells from their values."""

    expansion = 12

    def __init__(self, sort_key: Callable[[bytes], Any]) -> None:
        self._sort_key = sort_key

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        return _in_blocks(sorted(_values(blocks), key=self._sort_key), size)

    def merge(self, runs: Sequence[Iterator[bytes]], size: int) -> Iterator[Counted]:
        import heapq

        values = heapq.merge(*map(_values, runs), key=self._sort_key)
        return map(_measured, _in_blocks(values, size))


def _measured(block: bytes) -> Counted:
    return block, kernel.measure(block)[0], len(block)


def refilled(blocks: Blocks, size: int) -> Iterator[bytes]:
    """Joins small blocks until they have half of `size`, since each block has a cost of its own."""
    held, held_size = [], 0
    for block in blocks:
        held.append(block)
        held_size += len(block)
        if 2 * held_size >= size:
            yield b"".join(held)
            held, held_size = [], 0
    if held_size:
        yield b"".join(held)


def _values(blocks: Blocks) -> Iterator[bytes]:
    for block in blocks:
        yield from kernel.parts(block, kernel.PART_VALUE)


def _in_blocks(values: Iterable[bytes], size: int) -> Iterator[bytes]:
    held, held_size = [], 0
    for value in values:
        held.append(value)
        held_size += len(value) + 6
        if held_size >= size:
            yield kernel.frame([], held, 0)
            held, held_size = [], 0
    if held:
        yield kernel.frame([], held, 0)
