"""The two orders that records can be in: that of their keys' bytes, and that of a comparator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mrsort._kernel import native as kernel

Blocks = Iterable[bytes]


class ByteOrder:
    expansion = 1  # of a record in memory, over its size in a block

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        """Finishes the sort of one partition, which the kernel has put in byte order."""
        return blocks

    def merge(self, runs: Sequence[Iterator[bytes]], size: int) -> Iterator[bytes]:
        """Ties go to the earlier run. No block, in or out, is empty."""
        if len(runs) == 1:
            yield from runs[0]
            return
        merger = kernel.Merger(len(runs))
        while (step := merger.advance(size)) != b"":
            if isinstance(step, int):
                merger.feed(next(runs[step], b""))
            else:
                yield step


class ComparatorOrder(ByteOrder):
    """For records whose keys are empty, and whose order `sort_key` tells from their values."""

    expansion = 12

    def __init__(self, sort_key: Callable[[bytes], Any]) -> None:
        self._sort_key = sort_key

    def arrange(self, blocks: Blocks, size: int) -> Blocks:
        return _in_blocks(sorted(_values(blocks), key=self._sort_key), size)

    def merge(self, runs: Sequence[Iterator[bytes]], size: int) -> Iterator[bytes]:
        import heapq

        return _in_blocks(heapq.merge(*map(_values, runs), key=self._sort_key), size)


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
