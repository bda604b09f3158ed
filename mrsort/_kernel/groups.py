"""What the kernel does with the neighbouring records of sorted blocks: folds, cuts and joins."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.block import Block, Blocks


class FoldKind(IntEnum):
    """Arithmetic is on values that are a msgpack pair with a number first."""

    FIRST = native.KEEP_FIRST
    LAST = native.KEEP_LAST
    SUM = native.FOLD_SUM
    MIN = native.FOLD_MIN
    MAX = native.FOLD_MAX
    SLOTS = native.FOLD_SLOTS  # each by its SlotKind


class JoinSide(IntEnum):
    """The last byte of a key in a cogroup."""

    RIGHT = native.SIDE_RIGHT
    LEFT = native.SIDE_LEFT
    RIGHT_ALONE = native.SIDE_RIGHT_ALONE


def fold(
    blocks: Blocks, kind: FoldKind, finish: Callable[[Block], Block] | None = None
) -> Iterator[Block]:
    """One record for each key. Numbers that cannot be folded exactly stay apart, and `finish` is
    given any block that has such."""
    carried = Block()  # the last record, whose key may go on in the next block
    for block in blocks:
        data, last, is_complete = native.fold(carried.data, block.data, kind)
        done, carried = Block(data), Block(last)
        if finish and not is_complete:
            folded = finish(done + carried)
            done, carried = folded.split_at(folded.measure().last_offset)
        if done:
            yield done
    if carried:
        yield carried


def counted_rows(block: Block, separator: bytes, line_end: bytes) -> tuple[bytes, int]:
    """Rows that end in their count, from values that begin with it; and the number of rows."""
    return native.counted_rows(block.data, separator, line_end)


def top(blocks: Blocks, limit: int) -> Iterator[Block]:
    """The first `limit` records of each group."""
    group, taken = b"", 0
    for block in blocks:
        kept, group, taken = native.top(block.data, limit, group, taken)
        if kept:
            yield Block(kept)


def repeated(blocks: Blocks) -> Iterator[Block]:
    """The records whose key occurs more than once."""
    last, is_kept = b"", False
    for block in blocks:
        kept, last, is_kept = native.repeated(block.data, last, is_kept)
        if kept:
            yield Block(kept)


def keyed_by_number(block: Block) -> Block:
    """Makes a key of the row number that each value begins with."""
    return Block(native.by_number(block.data))


class JoinOptions(NamedTuple):
    """As in `join.h`."""

    write_pairs: bool
    write_matched: bool
    write_unmatched: bool
    lone_end: bytes
    size: int


def join_lines(block: Block, options: JoinOptions) -> Iterator[tuple[bytes, int]]:
    """The lines of whole cogroups, in batches, each with its count."""
    cursor = (0, 0, 0)
    while cursor[0] < block.size:
        lines, count, cursor = native.join(block.data, options, cursor)
        yield lines, count


def as_of_lines(blocks: Blocks, options: JoinOptions) -> Iterator[tuple[bytes, int]]:
    """Likewise, but pairs each left record with the last right one before it in its group."""
    latest = b""
    for block in blocks:
        left = block.size
        while left:
            lines, count, latest, left = native.as_of(block.data, options, latest, left)
            yield lines, count


def respelled_keys(block: Block) -> list[bytes]:
    """Each group and then its side, if its value has several spellings, or is the block's first
    or last."""
    found = Block(native.respelled(block.data))
    return list(map(bytes.__add__, found.keys(), found.values()))
