"""Joins small pieces into larger ones, since each piece has a cost of its own."""

from collections.abc import Iterable, Iterator

from mrsort._kernel.block import Block, Blocks


def coalesce(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The same bytes, in pieces of at least half of `size`, except for the last."""
    held, held_size = [], 0
    for chunk in chunks:
        held.append(chunk)
        held_size += len(chunk)
        if 2 * held_size >= size:
            yield b"".join(held)
            held, held_size = [], 0
    if held_size:
        yield b"".join(held)


def coalesce_blocks(blocks: Blocks, size: int) -> Iterator[Block]:
    return map(Block, coalesce((block.data for block in blocks), size))
