"""Takes what a job's map yields, and gives it to the shuffle in blocks."""

import operator
from array import array
from collections.abc import Iterable
from typing import Any

from xxhash import xxh3_64_intdigest

from mrsort._kernel import native as kernel
from mrsort.errors import Error
from mrsort.job import Job, defines
from mrsort.keys.cache import BoundedCache
from mrsort.keys.values import FieldKinds, frame_keys
from mrsort.operations.run.mistakes import as_pair, blaming_job, shown
from mrsort.operations.run.payload import Packer, unpack_key
from mrsort.shuffle.collector import Collector

PAIR_OVERHEAD = 100  # bytes of Python objects, roughly


def has_unhashable_groups(job: Job) -> bool:
    """Only its own partitioner can know which keys a grouping comparator will put together."""
    return defines(job, "compare_groups") and job.group_by is None and not defines(job, "partition")


class Emitter:
    def __init__(self, job: Job, collector: Collector, partitions: int, size: int) -> None:
        self.kinds = FieldKinds()
        self.sums_added = 0
        self._job, self._collector, self._partitions, self._size = job, collector, partitions, size
        self._compares = defines(job, "compare")
        self._pack = Packer().pack
        self._chosen = BoundedCache(self._partition_of, weigh=len)
        self._keys: list[Any] = []
        self._payloads: list[bytes] = []
        self._totals: dict[Any, int] = {}
        self._room = size

    def add(self, pairs: Iterable[Any] | None) -> None:
        for pair in pairs or ():
            key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
            # It is packed at once, since the job may go on to change what it yielded.
            payload = self._pack(key, value)
            self._keys.append(key)
            self._payloads.append(payload)
            self._room -= len(payload) + PAIR_OVERHEAD
            if self._room < 0:
                self._flush()

    def add_sums(self, pairs: Iterable[tuple[Any, int]]) -> None:
        """For SUM: the same few keys come in batch after batch, and need only one record each."""
        totals = self._totals
        for key, amount in pairs:
            totals[key] = totals.get(key, 0) + amount
        if len(totals) * 2 * PAIR_OVERHEAD > self._size:
            self.finish()

    def finish(self) -> None:
        totals, self._totals = self._totals, {}
        self.sums_added += len(totals)
        self.add(totals.items())
        self._flush()

    def _flush(self) -> None:
        keys, payloads = self._keys, self._payloads
        self._keys, self._payloads, self._room = [], [], self._size
        if not keys:
            return
        kinds = None if self._compares else self.kinds
        block = frame_keys(keys, payloads, self._job.group_by, kinds)
        partitions = array("I", self._choose(keys, block)).tobytes()
        self._collector.add(kernel.frame([], payloads, 0) if self._compares else block, partitions)

    def _choose(self, keys: list[Any], block: bytes) -> Iterable[int]:
        """Nothing, if the kernel can choose."""
        if defines(self._job, "partition"):
            return [self._chosen[self._pack(key, None)] for key in keys]
        if has_unhashable_groups(self._job):
            return [0] * len(keys)
        if self._compares and self._partitions > 1:
            groups = kernel.parts(block, kernel.PART_GROUP)
            return [xxh3_64_intdigest(group) % self._partitions for group in groups]
        return ()

    def _partition_of(self, payload: bytes) -> int:
        key = unpack_key(payload)
        with blaming_job(lambda: f"the job's partition failed on the key {shown(key)}"):
            chosen = self._job.partition(key, self._partitions)
        if hasattr(chosen, "__index__") and 0 <= chosen < self._partitions:
            return operator.index(chosen)
        raise Error(
            f"the job's partition gave {shown(chosen)} for the key {shown(key)}, which is out of "
            f"range; return a whole number from 0 to {self._partitions - 1}"
        )
