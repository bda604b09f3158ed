"""For spills in an object store: reads each index once, and finds every range in it.

A reduce task would otherwise read them all, and so would make twice the requests.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Repair, Scheduler
from mrsort.shuffle.ranges import Range, pack_span
from mrsort.shuffle.spill import Spill, fetch_index
from mrsort.storage.parallel import in_parallel

SPILLS_PER_TASK = 64


class LocateTask(NamedTuple):
    number: int  # of its first spill
    spills: Sequence[Spill]
    ranges: Sequence[Range]

    @property
    def kind(self) -> str:
        return "locate"

    def run(self, config: RunConfig, reporter: Reporter) -> list[bytearray]:
        found = [bytearray() for _ in self.ranges]
        indexes = in_parallel(partial(fetch_index, config.scratch), self.spills)
        for run, index in enumerate(indexes, self.number):
            reporter.heartbeat()
            for spans, key_range in zip(found, self.ranges, strict=True):
                spans += pack_span(index, run, key_range)
        return found


def locate(
    spills: Sequence[Spill], ranges: Sequence[Range], scheduler: Scheduler, repair: Repair
) -> list[bytearray]:
    """For each range, its packed spans in all the spills, as `find_segments` takes them."""
    found = [bytearray() for _ in ranges]
    starts = range(0, len(spills), SPILLS_PER_TASK)
    tasks = (LocateTask(at, spills[at : at + SPILLS_PER_TASK], ranges) for at in starts)
    for finished in scheduler.run(tasks, ahead=lambda slots: 2 * slots, repair=repair):
        for spans, more in zip(found, finished.result, strict=True):
            spans += more
    return found
