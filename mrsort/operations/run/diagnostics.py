"""What a job may do without an error, but seldom means to. Each gets one warning."""

from contextlib import suppress
from typing import Any

from mrsort._kernel.block import Block, Blocks, Sorter
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.job import Job, defines
from mrsort.keys.values import frame_keys
from mrsort.operations.run.errors import Latch, shown
from mrsort.operations.run.grouping import groups, order_of
from mrsort.operations.run.payload import pack, unpack_block
from mrsort.sizes import MB

MAX_SAMPLED_GROUPS = 20_000  # from all the reducers together
MAX_SAMPLED_BYTES = 4 * MB


def warn_of_missing_keys(diagnostics: Diagnostics) -> None:
    problem = "every key is None, so all the records are one group"
    diagnostics.add_once(
        "the job's map", f"{problem}; yield `key, value`, and check the key's column"
    )


def may_split_groups(job: Job) -> bool:
    """Whether one group's keys may go to several reducers. That takes a partitioner or a comparator
    of the job's own."""
    uses_groups = defines(job, "reduce") or job.combine is not None or job.group_by is not None
    return uses_groups and any(
        defines(job, name) for name in ("partition", "compare", "compare_groups")
    )


class GroupSample:
    """One key from each of a reducer's first groups. A partitioner that splits groups is likely to
    split an early one, so the rest need not be sampled."""

    def __init__(self, job: Job, part: int, parts: int) -> None:
        self.records: list[bytes] = []
        self.has_room = parts > 1 and may_split_groups(job)
        self._part = part
        self._count, self._room = MAX_SAMPLED_GROUPS // parts, MAX_SAMPLED_BYTES // parts

    def add(self, key: Any) -> None:
        (payload,) = pack([key], [self._part])
        self._room -= len(payload)
        if self._room >= 0:
            self.records.append(payload)
        self.has_room = self._room > 0 and len(self.records) < self._count


def warn_of_split_group(job: Job, payloads: list[bytes], diagnostics: Diagnostics) -> None:
    """Warns if one group reached two reducers. `payloads` has every reducer's sample."""
    with suppress(Error):  # a comparator may need the `setup` that only tasks get
        for pairs in groups(job, _in_order(job, payloads), Latch()):
            (key, part), *others = pairs
            if other := next((each for each in others if each[1] != part), None):
                diagnostics.add_once(
                    "the job's partition" if defines(job, "partition") else "the job",
                    f"the keys {shown(key)} and {shown(other[0])} are of one group, but went to "
                    f"reducers {part} and {other[1]}, so it was reduced in pieces; "
                    "partition by only what a group's keys share",
                )
                return


def _in_order(job: Job, payloads: list[bytes]) -> Blocks:
    block = Block.without_keys(payloads)
    if defines(job, "compare"):
        return order_of(job).arrange([block], MB)
    sorter, keys = Sorter(), [key for _, key in unpack_block(block)]
    sorter.add(frame_keys(keys, payloads, job.group_by, None))
    return sorter.blocks(MB)
