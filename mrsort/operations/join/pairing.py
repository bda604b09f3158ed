"""Pairs the left and right records of each key, as lines."""

from collections.abc import Iterator

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.groups import JoinOptions, JoinSide, join_lines
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.cogroup import OpenGroup, RecordBuffer, cogroup

Lines = Iterator[tuple[bytes, int]]  # and how many they are


class Pairing:
    def __init__(self, context: TaskContext, options: JoinOptions) -> None:
        self._context, self._options = context, options

    def lines(self, blocks: Blocks) -> Lines:
        for each in cogroup(blocks):
            yield from self._join(each) if isinstance(each, Block) else self._join_open(each)

    def _join(self, block: Block) -> Lines:
        return join_lines(block, self._options)

    def _join_open(self, group: OpenGroup) -> Lines:
        """Joins a group that may span blocks. Its right records are held, while its left records
        stream past them."""
        context, is_matched = self._context, False
        name, max_size = f"{context.prefix}-right.spill", context.budget.buffer // 16
        with RecordBuffer(context.scratch, name, max_size) as rights:
            for side, records in group.by_side():
                if side == JoinSide.RIGHT:
                    if self._options.write_pairs or not rights:  # one is proof enough of a match
                        rights.add(records)
                elif side == JoinSide.LEFT:
                    is_matched = bool(rights)
                    yield from self._pair(records, rights)
                elif not is_matched:
                    yield from self._join(records)

    def _pair(self, lefts: Block, rights: RecordBuffer) -> Lines:
        """A left row's lines stay together, so each must meet all the rights before the next."""
        for left in lefts.records() if rights.has_spilled else [lefts]:
            for block in rights.blocks():
                yield from self._join(block + left)
