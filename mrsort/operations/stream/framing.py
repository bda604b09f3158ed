"""From a command's lines to keys, records and partitions."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel.block import Block
from mrsort.keys.cache import BoundedCache
from mrsort.operations.stream.keyspecs import text_hash
from mrsort.operations.stream.settings import LineFormat, Settings

MAX_ONE_BYTE_LENGTH = 127  # of a Text, in Hadoop's variable-length integers


class Pairs(NamedTuple):
    keys: list[bytes]
    lines: list[bytes]  # each is its key, `joint`, its value and a line end
    joint: bytes

    def values(self) -> list[bytes]:
        step = len(self.joint)
        return [line[len(key) + step : -1] for key, line in zip(self.keys, self.lines, strict=True)]

    def serialized_size(self) -> int:
        """Their size as Hadoop stores them, with a length before each key and each value."""
        size = sum(map(len, self.lines)) + len(self.lines) * (1 - len(self.joint))
        if max(map(len, self.lines), default=0) > MAX_ONE_BYTE_LENGTH:
            lengths = map(len, self.keys + self.values())
            size += sum((n.bit_length() + 7) // 8 for n in lengths if n > MAX_ONE_BYTE_LENGTH)
        return size


class Framer:
    """Makes records of lines. A record's value is the line that the reducer gets."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        hash_of = settings.partitioning.hash if settings.partitioning else text_hash
        self._chosen = BoundedCache[bytes, int](
            lambda key: hash_of(key) % settings.reducers, weigh=len
        )
        self._encoded = settings.order and BoundedCache(settings.order.encode, weigh=len)

    def pairs(self, text: bytes, line_format: LineFormat) -> Pairs:
        joint = self._settings.reduce_joint
        return Pairs(*line_format.split(text, joint), joint)

    def sort_keys(self, keys: list[bytes]) -> Sequence[object]:
        return keys if self._encoded is None else list(map(self._encoded.__getitem__, keys))

    def records(self, pairs: Pairs) -> Block:
        return Block.frame([self.sort_keys(pairs.keys)], pairs.lines, group_fields=1)

    def partitions(self, keys: list[bytes]) -> bytes:
        if self._settings.reducers == 1:
            return b""
        return array("I", map(self._chosen.__getitem__, keys)).tobytes()
