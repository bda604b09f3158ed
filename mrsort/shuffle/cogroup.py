"""Brings together each group's records from the sides of a join, in bounded memory.

A key is its group and then a byte for its side. The kernel's `cogroup.h` takes apart the groups
that lie wholly within a block. A block's last group may go on, to any size, so it is given as a
stream, and a side of it that must be read again is held in a `RecordBuffer`.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

from mrsort._kernel.block import Block, Blocks
from mrsort.shuffle.spill import Segment, SpillWriter, read_segment
from mrsort.storage.base import Store


class OpenGroup(NamedTuple):
    """One group, which may span blocks."""

    group: bytes
    blocks: Blocks

    def by_side(self) -> Iterator[tuple[int, Block]]:
        """Its records with their side, in the order of the sides. Each may have many blocks."""
        for rest in self.blocks:
            while rest:
                side = rest.first_key()[-1]
                records, rest = rest.split_before(self.group + bytes([side + 1]))
                yield side, records


def cogroup(blocks: Blocks) -> Iterator[Block | OpenGroup]:
    """Yields blocks of whole groups, and open groups. Read each before taking the next."""
    for group, pieces in groupby(_cut_at_open_groups(blocks), itemgetter(0)):
        records = map(itemgetter(1), pieces)
        yield from records if group is None else [OpenGroup(group, records)]


def _cut_at_open_groups(blocks: Blocks) -> Iterator[tuple[bytes | None, Block]]:
    """Pieces of the blocks, each with the open group that it is part of, or else None."""
    group = None
    for block in blocks:
        if group is not None:
            continued, block = block.split_before(group + b"\xff")
            yield group, continued
        if block:
            group = block.last_record().first_group()
            whole, begun = block.split_before(group)
            yield None, whole
            yield group, begun


class RecordBuffer:
    """Records that can be read many times: in memory up to about `max_size`, and then in a spill.
    Add them all before reading any."""

    def __init__(self, store: Store, name: str, max_size: int) -> None:
        self._store, self._name, self._max_size = store, name, max_size
        self._held: list[Block] = []
        self._size = 0
        self._writer: SpillWriter | None = None
        self._spilled: Segment | None = None

    def __bool__(self) -> bool:
        return bool(self._size)

    @property
    def has_spilled(self) -> bool:
        return self._writer is not None

    def add(self, block: Block) -> None:
        if self._size < self._max_size or not self._size:
            self._held.append(block)
        else:
            self._writer = self._writer or SpillWriter(self._store, self._name, indexed=False)
            self._writer.add(block)
        self._size += block.size

    def blocks(self) -> Iterator[Block]:
        """All the records. The first block has those in memory, even if there are none."""
        self._held = [Block.concatenate(self._held)]
        yield self._held[0]
        if self._writer:
            self._spilled = self._spilled or self._writer.finish()
            yield from read_segment(self._store, self._spilled)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.abandon()
            self._store.remove(self._name)
