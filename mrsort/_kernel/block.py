"""Blocks of records, and how they are searched, sorted and merged. `record.h` has their layout."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native

ALL = sys.maxsize


class MergeOutput(IntEnum):
    """What a merge gives of each record."""

    RECORDS = native.WHOLE_RECORDS
    VALUES = native.VALUES
    KEYS_AND_VALUES = native.KEYS_AND_VALUES


class Measure(NamedTuple):
    records: int
    last_offset: int
    key_bytes: int
    value_bytes: int

    def output_bytes(self, output: MergeOutput) -> int:
        """The size of a merge's output, unless that is whole records."""
        return self.value_bytes + (self.key_bytes if output is MergeOutput.KEYS_AND_VALUES else 0)


class Block:
    """Whole records, end to end. A record is a key, whose start is its group, and a value."""

    __slots__ = ("_measure", "data")

    def __init__(self, data: bytes = b"", measure: tuple[int, ...] | None = None) -> None:
        self.data, self._measure = data, measure

    @staticmethod
    def frame(
        key_columns: Sequence[Sequence[object]], values: list[bytes], *, group_fields: int
    ) -> "Block":
        """A field is None, an int of 64 bits, a str, bytes, or a bytearray if it is encoded."""
        return Block(native.frame(key_columns, values, group_fields))

    @staticmethod
    def without_keys(values: list[bytes]) -> "Block":
        return Block.frame([], values, group_fields=0)

    @staticmethod
    def concatenate(blocks: Iterable["Block"]) -> "Block":
        return Block(b"".join([block.data for block in blocks]))

    def __add__(self, other: "Block") -> "Block":
        return Block(self.data + other.data)

    def __bool__(self) -> bool:
        return bool(self.data)

    @property
    def size(self) -> int:
        return len(self.data)

    def measure(self) -> Measure:
        self._measure = self._measure or native.measure(self.data)
        return Measure(*self._measure)

    def keys(self, *, start: int = 0, step: int = 1, limit: int = ALL) -> list[bytes]:
        return native.parts(self.data, native.PART_KEY, start, step, limit)

    def groups(self, *, start: int = 0, step: int = 1, limit: int = ALL) -> list[bytes]:
        return native.parts(self.data, native.PART_GROUP, start, step, limit)

    def values(self, *, limit: int = ALL) -> list[bytes]:
        return native.parts(self.data, native.PART_VALUE, 0, 1, limit)

    def joined_values(self, *, with_keys: bool = False) -> tuple[bytes, int]:
        """The values end to end, and their count."""
        return native.values(self.data, with_keys)

    def first_key(self) -> bytes:
        return self.keys(limit=1)[0]

    def first_group(self) -> bytes:
        return self.groups(limit=1)[0]

    def first_record(self) -> "Block":
        return Block(self.data[: native.group_end(self.data, 0, 1)])

    def last_record(self) -> "Block":
        return Block(self.data[self.measure().last_offset :])

    def records(self) -> Iterator["Block"]:
        return self._pieces(max_records=1)

    def by_group(self) -> Iterator["Block"]:
        return self._pieces(max_records=ALL)

    def _pieces(self, max_records: int) -> Iterator["Block"]:
        start = 0
        while start < len(self.data):
            stop = native.group_end(self.data, start, max_records)
            yield Block(self.data[start:stop])
            start = stop

    def split_at(self, offset: int) -> tuple["Block", "Block"]:
        return Block(self.data[:offset]), Block(self.data[offset:])

    def first_disorder(self, above: bytes | None, *, strict: bool) -> tuple[int | None, bytes]:
        """The first record that is out of order, and the key before it; or None and the last key.

        Under `strict`, equal keys are out of order too."""
        return native.first_disorder(self.data, above or b"", above is None, strict)

    # The rest are for sorted blocks.

    def seek(self, key: bytes, *, past_equal: bool = False, limit: int = ALL) -> int:
        """The offset after the records that are below `key`, or after `limit` records."""
        return native.seek(self.data, key, past_equal, limit)

    def split_before(self, key: bytes) -> tuple["Block", "Block"]:
        return self.split_at(self.seek(key))


Blocks = Iterable[Block]


class Sorter:
    """Holds records, and gives them back by partition and key. Ties keep their order."""

    def __init__(self, partitions: int = 1) -> None:
        self.memory = 0
        self.for_kernel = native.Sorter(partitions)

    def add(self, block: Block, partitions: bytes = b"") -> int:
        """Adds the block, after any records that an encoder has staged. Returns their size.

        `partitions` has 32 bits for each record. Without it, a hash of the group chooses."""
        size, self.memory = self.for_kernel.add(block.data, partitions)
        return size

    def by_partition(self, block_size: int) -> Iterator[tuple[int, Iterator[Block]]]:
        """Each partition that has records. Read one to its end before taking the next."""
        stop = 0
        for partition, count in enumerate(self.for_kernel.sort()):
            if count:
                stop += count
                yield partition, self._take(stop, block_size)

    def _take(self, stop: int, block_size: int) -> Iterator[Block]:
        while block := Block(*self.for_kernel.take(stop, block_size)):
            yield block

    def blocks(self, block_size: int) -> Iterator[Block]:
        for _, blocks in self.by_partition(block_size):
            yield from blocks

    def clear(self) -> None:
        self.for_kernel.clear()
        self.memory = 0


class MergeStep(NamedTuple):
    data: bytes  # as its `MergeOutput` says
    records: int
    record_bytes: int


def merge(runs: Sequence[Iterator[Block]], size: int, output: MergeOutput) -> Iterator[MergeStep]:
    """Merges sorted runs. Ties go to the earlier run. No block, in or out, is empty."""
    merger = native.Merger(len(runs), output)
    while (step := merger.advance(size)) != (b"", 0, 0):
        if isinstance(step, int):
            block = next(runs[step], None)
            merger.feed(block.data if block else b"")
        else:
            yield MergeStep(*step)
