"""The spill file: a header, checksummed blocks of sorted records, an index and a footer.

All four are msgpack. docs/formats.md has the layout.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple, Self

import msgpack
from xxhash import xxh3_64_intdigest as checksum

from mrsort._kernel.block import Block, MergeOutput
from mrsort.errors import DamagedSpillError
from mrsort.shuffle.samples import MAX_SAMPLE
from mrsort.storage.base import Store
from mrsort.storage.compression import block_compressor, decompress_block
from mrsort.storage.reader import Reader

HEADER = msgpack.packb({"mrsort": "spill", "format": 1})
# [size, checksum, [records...]] and [index offset, checksum], with fixed-width numbers.
BLOCK_HEAD = struct.Struct(">BBIBQBI")
ARRAY, BIN = 0xDD, 0xC6  # a compressed block has a bin in place of the array of records
FOOTER = struct.Struct(">BBQBQ")
DAMAGED_INDEX = "has a damaged header or index"


class Spill(NamedTuple):
    """What the main process knows of a spill. The index stays in the file."""

    name: str
    size: int
    records: int
    largest_block: int
    record_bytes: int = 0  # which are more than its size if it is compressed
    index_offset: int = 0


class SpillIndex(NamedTuple):
    """Lists with one item for each block. The last three have one more, for the end."""

    partitions: list[int]
    first_keys: list[bytes]
    offsets: list[int]
    records_before: list[int]
    bytes_before: list[int]  # the bytes of the rows that they stand for

    def blocks_of(self, partition: int) -> range:
        return range(
            bisect_left(self.partitions, partition), bisect_right(self.partitions, partition)
        )


class Cut(NamedTuple):
    """A place in a sorted block, as `Block.seek` finds it."""

    key: bytes
    past_equal: bool
    limit: int

    def offset_in(self, block: Block) -> int:
        return block.seek(self.key, past_equal=self.past_equal, limit=self.limit)


class Segment(NamedTuple):
    """The blocks of a spill between two offsets, with the first and the last perhaps trimmed."""

    spill: Spill
    start: int
    stop: int
    begin: Cut | None = None  # in the first block
    end: Cut | None = None  # in the last block


def _block_head(data: bytes, kind: int, length: int, offset: int) -> bytes:
    # The seed ties the checksum to the block's place, kind and length too.
    digest = checksum(data, offset + length + (kind << 56))
    return BLOCK_HEAD.pack(0x93, 0xCE, len(data), 0xCF, digest, kind, length)


def _footer(index: bytes, offset: int) -> bytes:
    return FOOTER.pack(0x92, 0xCF, offset, 0xCF, checksum(index, offset))


class SpillWriter:
    """Writes a spill, whose blocks must come in order of partition. One that is only ever read
    whole need not be `indexed`."""

    def __init__(
        self,
        store: Store,
        name: str,
        *,
        indexed: bool = True,
        rows: MergeOutput = MergeOutput.VALUES,
    ) -> None:
        self._name, self._indexed, self._rows = name, indexed, rows
        self._file = store.create(name)
        self._index = SpillIndex([], [], [], [], [])
        self._compress = block_compressor() if store.is_scarce else None
        self._records = self._record_bytes = self._row_bytes = self._largest = 0
        self._file.write(HEADER)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()

    def abandon(self) -> None:
        self._file.abandon()

    def add(self, block: Block, partition: int = 0) -> int:
        """Returns the number of records in the block."""
        measure, offset = block.measure(), self._file.size
        count = measure.records
        if self._indexed:
            self._index.partitions.append(partition)
            key = block.first_key()[: MAX_SAMPLE + 1]  # enough to compare with any bound
            self._index.first_keys.append(key)
            self._add_offsets()
        data, kind, length = block.data, ARRAY, count
        if self._compress and len(packed := self._compress(data)) < len(data):
            data, kind, length = packed, BIN, len(packed)
        self._file.write(_block_head(data, kind, length, offset))
        self._file.write(data)
        self._record_bytes += block.size
        self._records += count
        self._row_bytes += measure.output_bytes(self._rows)
        self._largest = max(self._largest, block.size)
        return count

    def finish(self) -> Segment:
        """Returns the segment that covers the whole spill."""
        end = self._file.size
        self._add_offsets()
        index = msgpack.packb(self._index._asdict())
        self._file.write(index + _footer(index, end))
        self._file.finish()
        spill = Spill(
            self._name, self._file.size, self._records, self._largest, self._record_bytes, end
        )
        return Segment(spill, len(HEADER), end)

    def _add_offsets(self) -> None:
        self._index.offsets.append(self._file.size)
        self._index.records_before.append(self._records)
        self._index.bytes_before.append(self._row_bytes)


def _unreadable(name: str, cause: OSError) -> DamagedSpillError:
    if isinstance(cause, FileNotFoundError):
        return DamagedSpillError(name, "is missing")
    return DamagedSpillError(name, f"cannot be read: {cause.strerror}")


def read_index(store: Store, name: str) -> SpillIndex:
    """Reads a spill's index, which it finds by the footer, and checks the header too."""
    try:
        with store.open(name) as file:
            end = file.size() - FOOTER.size
            if end > 0 and file.read(0, len(HEADER)) == HEADER:
                footer = file.read(end, FOOTER.size)
                start = min(FOOTER.unpack(footer.ljust(FOOTER.size))[2], end)
                return _checked_index(name, file.read(start, end - start) + footer, start)
    except OSError as cause:
        raise _unreadable(name, cause) from None
    raise DamagedSpillError(name, DAMAGED_INDEX)


def fetch_index(store: Store, spill: Spill) -> SpillIndex:
    """Reads the index of a spill whose layout is known, in one request."""
    try:
        with store.open(spill.name) as file:
            end = file.read(spill.index_offset, spill.size - spill.index_offset)
    except OSError as cause:
        raise _unreadable(spill.name, cause) from None
    return _checked_index(spill.name, end, spill.index_offset)


def _checked_index(name: str, end: bytes, start: int) -> SpillIndex:
    index, footer = end[: -FOOTER.size], end[-FOOTER.size :]
    if footer != _footer(index, start):
        raise DamagedSpillError(name, DAMAGED_INDEX)
    return SpillIndex(**msgpack.unpackb(index))


def read_block(store: Store, spill: Spill, offset: int) -> Block:
    return _read_block(store, spill, offset)[0]


def _read_block(
    store: Store, spill: Spill, offset: int, open_file: Reader | None = None
) -> tuple[Block, int]:
    """A block, and the offset of the next. Without an `open_file`, a spill is open only during
    this call, so a merge of any number of them needs one descriptor."""
    try:
        with nullcontext(open_file) if open_file else store.open(spill.name) as file:
            head = file.read(offset, BLOCK_HEAD.size)
            _, _, size, _, _, kind, length = BLOCK_HEAD.unpack(head.ljust(BLOCK_HEAD.size))
            data = file.read(offset + BLOCK_HEAD.size, min(size, spill.largest_block))
    except OSError as cause:
        raise _unreadable(spill.name, cause) from None
    if head != _block_head(data, kind, length, offset):
        raise DamagedSpillError(spill.name, f"fails its checksum at byte {offset:,}")
    return Block(decompress_block(data) if kind == BIN else data), offset + BLOCK_HEAD.size + size


def is_intact_from(store: Store, spill: Spill, start: int) -> bool:
    """Whether a spill's index, and all of its blocks from that offset on, are as written."""
    try:
        index = read_index(store, spill.name)
        for offset in index.offsets[bisect_left(index.offsets, start) : -1]:
            _read_block(store, spill, offset)
    except DamagedSpillError:
        return False
    stamp = store.stamp(spill.name)
    has_size = stamp is not None and stamp.size == spill.size
    return has_size and index.records_before[-1] == spill.records


def read_segment(store: Store, segment: Segment) -> Iterator[Block]:
    """A segment's blocks, none of which is empty. A distant store is asked for them at once, so
    that it can serve all the runs of a merge side by side."""
    spill, start, stop = segment[:3]
    open_file = store.open_range(spill.name, start, stop) if store.is_distant else None
    return _blocks(store, segment, open_file)


def _blocks(store: Store, segment: Segment, open_file: Reader | None) -> Iterator[Block]:
    offset, begin = segment.start, segment.begin
    with open_file or nullcontext():
        while offset < segment.stop:
            block, offset = _read_block(store, segment.spill, offset, open_file)
            start = begin.offset_in(block) if begin else 0
            stop = segment.end.offset_in(block) if segment.end and offset == segment.stop else None
            if data := block.data[start:stop]:
                yield Block(data)
            begin = None
