"""Finds which finished tasks can still be relied on, by reading all that they wrote."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from mrsort.outputs.fragments import is_intact
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.reclaim import Spent
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.tasks import Footprint
from mrsort.shuffle.spill import is_whole


class CheckTask(NamedTuple):
    number: int
    footprint: Footprint  # whose `spent` is the part of its own spills that is not needed any more

    @property
    def kind(self) -> str:
        return "check"

    def run(self, config: RunConfig, reporter: Reporter) -> bool:
        (spills, fragments, spent), store = self.footprint, config.scratch
        reporter.advance(sum(each.size for each in spills) + sum(each.size for each in fragments))
        are_whole = all(is_whole(store, each, spent.get(each.name, 0)) for each in spills)
        return are_whole and all(is_intact(store, each) for each in fragments)


def damaged(
    footprints: Mapping[int, Footprint], spent: Spent, scheduler: Scheduler
) -> Iterator[int]:
    """Of one phase's tasks, by number. `spent` is what the next has used up."""
    tasks = (
        CheckTask(
            number,
            each._replace(spent={spill.name: spent.get(spill.name, 0) for spill in each.spills}),
        )
        for number, each in footprints.items()
    )
    for finished in scheduler.run(tasks, ahead=8 * scheduler.slots):
        if not finished.result:
            yield finished.task.number


def first_gap(footprints: Mapping[int, object]) -> int:
    return next(number for number in count() if number not in footprints)


def spent_by(footprints: Mapping[int, Footprint]) -> Spent:
    """By the tasks up to the first that is still to do."""
    return {
        name: offset
        for number in range(first_gap(footprints))
        for name, offset in footprints[number].spent.items()
    }
