"""A file of typed pairs: a header, checksummed blocks, and an empty block that ends them.

All are msgpack, and files can be put end to end. docs/formats.md has the layout.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgpack
from xxhash import xxh3_64_intdigest

from mrsort.errors import DataError
from mrsort.sizes import GB, KB

VERSION = 1
HEADER: bytes = msgpack.packb({"mrsort": "pairs", "format": VERSION})
HEAD = struct.Struct(">BBIBQBI")  # [size, checksum, [pairs...]], with fixed-width numbers
BLOCK_SIZE = 64 * KB  # a split is whole blocks
MAX_BLOCK_SIZE = 2 * GB


def _head(data: bytes, count: int) -> bytes:
    return HEAD.pack(0x93, 0xCE, len(data), 0xCF, xxh3_64_intdigest(data, count), 0xDD, count)


END = _head(b"", 0)


def in_blocks(packed: Sequence[bytes]) -> bytes:
    """Frames packed pairs as blocks of about BLOCK_SIZE."""
    step = max(1, len(packed) * BLOCK_SIZE // max(1, sum(map(len, packed))))
    parts = []
    for start in range(0, len(packed), step):
        data = b"".join(some := packed[start : start + step])
        parts += [_head(data, len(some)), data]
    return b"".join(parts)


class PairBlock(NamedTuple):
    """One block of a file. A header is represented as a block with no pairs."""

    first: int  # the number of its first pair in the file, from 1
    pairs: int
    data: bytes
    size: int  # in the file
    is_end: bool = False


def read_blocks(chunks: Iterable[bytes], name: str, first: int) -> Iterator[PairBlock]:
    held, may_begin = bytearray(), True
    for chunk in chunks:
        held += chunk
        while len(held) >= HEAD.size:
            if held[0] == HEADER[0] and len(held) < len(HEADER):
                break
            if held.startswith(HEADER) and may_begin:
                block = PairBlock(first, 0, b"", len(HEADER))
            elif not (found := _next_block(held, name, first)):
                break
            else:
                block = found
            del held[: block.size]
            first, may_begin = first + block.pairs, block.is_end
            yield block
    if held:
        raise damaged(name, first, "is cut short")


def _next_block(held: bytearray, name: str, first: int) -> PairBlock | None:
    """The block that `held` begins with, or None if it is not all there yet."""
    kind, _, size, _, _, _, count = HEAD.unpack_from(held)
    if kind != END[0] or size > MAX_BLOCK_SIZE:
        raise damaged(name, first, "is damaged")
    if len(held) < (stop := HEAD.size + size):
        return None
    data = bytes(held[HEAD.size : stop])
    if not held.startswith(_head(data, count)):
        raise damaged(name, first, "fails its checksum")
    return PairBlock(first, count, data, stop, is_end=not count)


def damaged(name: str, pair: int, problem: str) -> DataError:
    remedy = "get it again, or run the job that wrote it again"
    return DataError(name, pair, f"the file of typed pairs {problem}", remedy=remedy)
