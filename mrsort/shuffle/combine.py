"""The combiners that run in the kernel. Each takes sorted blocks and gives sorted blocks."""

from collections.abc import Callable, Iterator

from mrsort._kernel import native as kernel
from mrsort.shuffle.order import Blocks


def fold(blocks: Blocks, kind: int, finish: Callable[[bytes], bytes] = bytes) -> Iterator[bytes]:
    """One record for each key. `finish` is given any block that the kernel left partly folded."""
    carried = b""  # the last record, whose key may go on in the next block
    for block in blocks:
        folded, last, complete = kernel.fold(carried + block, kind)
        if not complete:
            folded = finish(folded)
            last = kernel.measure(folded)[1]
        carried = folded[last:]
        if last:
            yield folded[:last]
    if carried:
        yield carried


def top(blocks: Blocks, limit: int) -> Iterator[bytes]:
    """The first `limit` records of each group."""
    group, taken = b"", 0
    for block in blocks:
        kept, group, taken = kernel.top(block, limit, group, taken)
        if kept:
            yield kept
