"""Pairs the left and right records of each key, as lines."""

from collections.abc import Iterator

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.groups import Side, join_lines
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.cogroup import OpenGroup, RecordBuffer, cogroup

Lines = Iterator[tuple[bytes, int]]  # and how many they are


class Pairing:
    def __init__(
        self, context: TaskContext, unmatched_end: bytes | None, *, write_matches: bool
    ) -> None:
        self._context, self._unmatched_end = context, unmatched_end
        self._write_matches = write_matches

    def lines(self, blocks: Blocks) -> Lines:
        for each in cogroup(blocks):
            yield from self._join(each) if isinstance(each, Block) else self._join_open(each)

    def _join(self, block: Block) -> Lines:
        return join_lines(
            block,
            write_matches=self._write_matches,
            unmatched_end=self._unmatched_end,
            size=2 * self._context.budget.block,
        )

    def _join_open(self, group: OpenGroup) -> Lines:
        """Its right records are held, while its left records stream past them."""
        context, is_matched = self._context, False
        name, max_size = f"{context.prefix}-right.spill", context.budget.buffer // 16
        with RecordBuffer(context.scratch, name, max_size) as rights:
            for side, records in group.by_side():
                if side == Side.RIGHT:
                    if self._write_matches or not rights:  # one is proof enough of a match
                        rights.add(records)
                elif side == Side.LEFT:
                    is_matched = bool(rights)
                    yield from self._pair(records, rights)
                elif not is_matched:
                    yield from self._join(records)

    def _pair(self, lefts: Block, rights: RecordBuffer) -> Lines:
        """A left row's lines stay together, so each must meet all the rights before the next."""
        for left in lefts.records() if rights.has_spilled else [lefts]:
            for block in rights.blocks():
                yield from self._join(block + left)
