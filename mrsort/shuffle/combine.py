"""The combiners that run in the kernel. Each takes sorted blocks and gives sorted blocks."""

from collections.abc import Callable, Iterator

from mrsort._kernel.block import Block, Blocks, FoldKind, OpenTop


def fold(
    blocks: Blocks, kind: FoldKind, finish: Callable[[Block], Block] | None = None
) -> Iterator[Block]:
    """One record for each key. `finish` is given any block that the kernel left partly folded."""
    carried = Block()  # the last record, whose key may go on in the next block
    for block in blocks:
        folded, last_offset, is_complete = (carried + block).fold(kind)
        if finish and not is_complete:
            folded = finish(folded)
            last_offset = folded.measure().last_offset
        done, carried = folded.split_at(last_offset)
        if done:
            yield done
    if carried:
        yield carried


def top(blocks: Blocks, limit: int) -> Iterator[Block]:
    """The first `limit` records of each group."""
    state = OpenTop()
    for block in blocks:
        kept, state = block.top(limit, state)
        if kept:
            yield kept
