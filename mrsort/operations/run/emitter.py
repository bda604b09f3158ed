"""Takes what a job's map yields, and gives it to the shuffle in blocks."""

from array import array
from collections.abc import Iterable
from itertools import islice, repeat
from operator import index, itemgetter
from typing import Any

from xxhash import xxh3_64_intdigest

from mrsort._kernel import native as kernel
from mrsort.errors import Error
from mrsort.job import Job, defines
from mrsort.keys.cache import BoundedCache
from mrsort.keys.values import FieldKinds, frame_keys
from mrsort.operations.run.mistakes import as_pair, blaming_job, shown
from mrsort.operations.run.payload import SCALARS, Lot, frozen, pack, unpack_key
from mrsort.shuffle.collector import Collector


def has_unhashable_groups(job: Job) -> bool:
    """Only its own partitioner can know which keys a grouping comparator will put together."""
    return defines(job, "compare_groups") and job.group_by is None and not defines(job, "partition")


def _frozen_pair(item: Any) -> tuple[Any, Any]:
    """At once, since the job may go on to change what it yielded."""
    key, value = as_pair(item)
    return key, frozen(value)


class Emitter:
    def __init__(self, job: Job, collector: Collector, partitions: int, size: int) -> None:
        self.kinds = FieldKinds()
        self._job, self._collector, self._partitions = job, collector, partitions
        self._compares = defines(job, "compare")
        self._chosen = BoundedCache(self._partition_of, weigh=len)
        self._lot = Lot(size)

    def add(self, pairs: Iterable[Any] | None) -> None:
        upcoming = iter(pairs or ())
        while lot := [
            pair
            if type(pair) is tuple and len(pair) == 2 and type(pair[1]) in SCALARS
            else _frozen_pair(pair)
            for pair in islice(upcoming, self._lot.count)
        ]:
            self._collect(list(map(itemgetter(0), lot)), map(itemgetter(1), lot))

    def _collect(self, keys: list[Any], values: Iterable[Any]) -> None:
        payloads = pack(keys, values)
        kinds = None if self._compares else self.kinds
        block = frame_keys(keys, payloads, self._job.group_by, kinds)
        self._lot.learn(len(keys), len(block))
        partitions = array("I", self._choose(keys, block)).tobytes()
        self._collector.add(kernel.frame([], payloads, 0) if self._compares else block, partitions)

    def _choose(self, keys: list[Any], block: bytes) -> Iterable[int]:
        """Nothing, if the kernel can choose."""
        if defines(self._job, "partition"):
            return map(self._chosen.__getitem__, pack(keys, repeat(None)))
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
            return index(chosen)
        raise Error(
            f"the job's partition gave {shown(chosen)} for the key {shown(key)}, which is out of "
            f"range; return a whole number from 0 to {self._partitions - 1}"
        )
