"""A job's record in a spill: the msgpack pair `[value, key]`.

The value comes first, where the kernel's SUM finds it. The key is there because its encoding cannot
be undone: 1, 1.0 and True are one key, and a reducer sees each as it was yielded.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from mrsort._kernel.block import Block
from mrsort.formats.pairs.codec import SCALARS, frozen_key, packer, unpack

PLAIN_KEYS = SCALARS | {tuple}
RECORD_OVERHEAD = 200  # bytes of Python objects for each one that waits to be framed, roughly


def pack(keys: Sequence[Any], frozen_values: Iterable[Any]) -> list[bytes]:
    if not PLAIN_KEYS.issuperset(map(type, keys)):
        keys = list(map(frozen_key, keys))
    return list(map(packer(), zip(frozen_values, keys, strict=False)))


def unpack_key(payload: bytes) -> Any:
    return unpack(payload, 1)[0][1]


def unpack_block(block: Block) -> Sequence[tuple[Any, Any]]:
    """The `(value, key)` of each record."""
    return unpack(*block.joined_values())
