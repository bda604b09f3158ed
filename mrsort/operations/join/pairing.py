"""Pairs the left and right records of each key, in bounded memory.

The kernel joins the groups that lie wholly within a block. A block's last group may go on, so its
right records are held, on disk if they are many, while its left records stream past them.
"""

from collections.abc import Iterator

from mrsort._kernel import native as kernel
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.order import Blocks
from mrsort.shuffle.spill import Segment, SpillWriter, read_segment

Lines = Iterator[tuple[bytes, int]]  # and how many they are


class Pairing:
    def __init__(self, context: TaskContext, unmatched_end: bytes, *, write_matches: bool) -> None:
        self._context, self._unmatched_end, self._write_matches = (
            context,
            unmatched_end,
            write_matches,
        )
        self._spool_name = f"{context.prefix}-right.spill"
        self._group: bytes | None = None
        self._rights = bytearray()
        self._writer: SpillWriter | None = None
        self._spool: Segment | None = None
        self._matched = False

    def lines(self, blocks: Blocks) -> Lines:
        try:
            for block in blocks:
                if self._group is not None:
                    end = kernel.seek(block, self._group + b"\xff", False)
                    yield from self._go_on(self._group, block[:end])
                    if not (block := block[end:]):
                        continue
                self._forget_group()
                (self._group,) = kernel.parts(block[kernel.measure(block)[1] :], kernel.PART_GROUP)
                start = kernel.seek(block, self._group, False)
                yield from self._join(block[:start])
                yield from self._go_on(self._group, block[start:])
        finally:
            self._forget_group()

    def _join(self, block: bytes) -> Lines:
        place, size = (0, 0, 0), 2 * self._context.budget.block
        while place[0] < len(block):
            lines, count, place = kernel.join(
                block, self._write_matches, self._unmatched_end, size, place
            )
            yield lines, count

    def _go_on(self, group: bytes, records: bytes) -> Lines:
        left, alone = (
            kernel.seek(records, group + bytes([side]), False)
            for side in (kernel.SIDE_LEFT, kernel.SIDE_RIGHT_ALONE)
        )
        if left:
            self._hold(records[:left])
        if left < alone:
            yield from self._pair(records[left:alone])
        if not self._matched:
            yield from self._join(records[alone:])

    def _hold(self, rights: bytes) -> None:
        if self._rights and not self._write_matches:
            return  # one is proof enough of a match
        if not self._writer and len(self._rights) < self._context.budget.buffer // 16:
            self._rights += rights
            return
        store = self._context.scratch
        self._writer = self._writer or SpillWriter(store, self._spool_name, indexed=False)
        self._writer.add(rights)

    def _pair(self, lefts: bytes) -> Lines:
        held = bytes(self._rights)
        self._matched = bool(held)
        if not self._writer:
            yield from self._join(held + lefts)
            return
        self._spool = self._spool or self._writer.finish()
        start = 0
        while start < len(lefts):
            left = lefts[start : kernel.group_end(lefts, start, 1)]
            start += len(left)
            yield from self._join(held + left)
            for rights in read_segment(self._context.scratch, self._spool):
                yield from self._join(rights + left)

    def _forget_group(self) -> None:
        if self._writer:
            self._writer.abandon()
            self._context.scratch.remove(self._spool_name)
        self._rights.clear()
        self._writer = self._spool = None
        self._matched = False
