"""Takes what a job's map yields, and gives it to the shuffle in blocks."""

from array import array
from collections.abc import Iterable
from itertools import repeat
from operator import index
from typing import Any

from xxhash import xxh3_64_intdigest

from mrsort._kernel.block import Block
from mrsort._kernel.pairs import VALUE_FIRST, with_neighbours
from mrsort.errors import Error
from mrsort.formats.pairs.codec import SCALARS, frozen, frozen_key, packer
from mrsort.job import Job, defines
from mrsort.keys.cache import BoundedCache
from mrsort.keys.values import FieldKinds, frame_keys, plain
from mrsort.operations.run.errors import as_pair, reporting_job_errors, shown
from mrsort.operations.run.partitioning import has_ranges, has_unhashable_groups
from mrsort.operations.run.payload import PLAIN_KEYS, RECORD_OVERHEAD, pack, unpack_key
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.sizes import KB

MAX_WAITING = 512 * KB  # small enough to stay in the processor's cache


def _is_missing(key: Any) -> bool:
    fields = key if isinstance(key, tuple) else (key,)
    return bool(fields) and all(plain(field) is None for field in fields)


class Emitter:
    """Buffers records until they come to `size` bytes. Each is packed at once, since the job may
    change it later, and since only then is its size known."""

    def __init__(self, job: Job, collector: Collector, shuffle: Shuffle, size: int) -> None:
        self.kinds = FieldKinds()
        self.has_keys = False  # a key that is not None
        self._job, self._collector, self._partitions = job, collector, shuffle.partitions
        self._is_total = shuffle.ranged
        # No range ends within a group, so the first gets all if they are one.
        self._group_by = 0 if shuffle.ranged and not has_ranges(job) else job.group_by
        self._compares = defines(job, "compare")
        self._chosen = BoundedCache(self._partition_of, weigh=len)
        self._size, self._pack = min(size, MAX_WAITING), packer()
        self._blocks = 0  # that the collector has been given
        self._keys: list[Any] = []
        self._payloads: list[bytes] = []

    @property
    def has_records(self) -> bool:
        return self._blocks > 0

    def add(self, pairs: Iterable[Any] | None) -> None:
        """The code that yields `pairs` may call this too, through `ctx.emit`."""
        keys, payloads, pack_one, room = self._keys, self._payloads, self._pack, self._size
        pending = iter(pairs or ())
        while True:
            _, used, left = VALUE_FIRST.take(
                pending, payloads, keys, room=room, overhead=RECORD_OVERHEAD
            )
            if not left:
                break
            room -= used
            for pair in with_neighbours(left, pending):
                key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
                if type(value) not in SCALARS:
                    value = frozen(value)
                payload = pack_one((value, key if type(key) in PLAIN_KEYS else frozen_key(key)))
                keys.append(key)
                payloads.append(payload)
                room -= len(payload) + RECORD_OVERHEAD
                if room < 0:
                    self._collect()
                    room = self._size
        if keys:
            self._collect()

    def _collect(self) -> None:
        keys, payloads = self._keys, self._payloads
        block = frame_keys(keys, payloads, self._group_by, None if self._compares else self.kinds)
        partitions = array("I", self._choose(keys, block)).tobytes()
        if self._compares:
            block = Block.without_keys(payloads)
        self._blocks += 1
        self._collector.add(block, len(keys), partitions)
        self.has_keys = self.has_keys or not all(map(_is_missing, keys))
        keys.clear()
        payloads.clear()

    def mark(self) -> tuple[int, int]:
        return self._blocks, len(self._keys)

    def take_back(self, mark: tuple[int, int]) -> bool:
        """Drops the records added since `mark`. Returns False if the collector already has some."""
        blocks, waiting = mark
        if self._blocks == blocks:
            del self._keys[waiting:], self._payloads[waiting:]
        return self._blocks == blocks

    def size_of(self, keys: list[Any]) -> int:
        """The size in bytes of records with these keys and one-byte values."""
        return frame_keys(keys, pack(keys, repeat(0)), self._group_by, None).size

    def _choose(self, keys: list[Any], block: Block) -> Iterable[int]:
        """Each key's partition, or nothing if the kernel can choose."""
        if self._is_total:
            return ()
        if defines(self._job, "partition"):
            return map(self._chosen.__getitem__, pack(keys, repeat(None)))
        if has_unhashable_groups(self._job):
            return [0] * len(keys)
        if self._compares and self._partitions > 1:
            groups = block.groups()
            return [xxh3_64_intdigest(group) % self._partitions for group in groups]
        return ()

    def _partition_of(self, payload: bytes) -> int:
        key = unpack_key(payload)
        with reporting_job_errors(lambda: f"the job's partition failed on the key {shown(key)}"):
            chosen = self._job.partition(key, self._partitions)
        if hasattr(chosen, "__index__") and 0 <= chosen < self._partitions:
            return index(chosen)
        raise Error(
            f"the job's partition gave {shown(chosen)} for the key {shown(key)}, which is out of "
            "range",
            remedy=f"return a whole number from 0 to {self._partitions - 1}",
        )
