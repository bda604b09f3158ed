"""Finds which finished tasks can still be relied on, by reading all that they wrote."""

from collections.abc import Container, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from mrsort.outputs.fragments import is_intact
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.tasks import Footprint
from mrsort.shuffle.ranges import Spent
from mrsort.shuffle.spill import is_intact_from


class CheckTask(NamedTuple):
    """Finds whether the files of the finished task of that number are as it wrote them."""

    number: int
    footprint: Footprint
    spent: Spent  # of its spills, by the next phase. That much is not needed any more

    @property
    def kind(self) -> str:
        return "check"

    def run(self, config: RunConfig, reporter: Reporter) -> bool:
        (spills, fragments, _), store = self.footprint, config.scratch
        reporter.advance(sum(each.size for each in spills) + sum(each.size for each in fragments))
        if not all(is_intact_from(store, each, self.spent[each.name]) for each in spills):
            return False
        return all(is_intact(store, each) for each in fragments)


def damaged_tasks(
    footprints: Mapping[int, Footprint], spent: Spent, scheduler: Scheduler
) -> Iterator[int]:
    """The numbers of one phase's tasks whose files are damaged. `spent` is what later phases have
    used up."""
    tasks = (
        CheckTask(number, each, {spill.name: spent.get(spill.name, 0) for spill in each.spills})
        for number, each in footprints.items()
    )
    for finished in scheduler.run(tasks, ahead=8 * scheduler.slots):
        if not finished.result:
            yield finished.task.number


def first_gap(finished: Container[int]) -> int:
    """The number of the first task that is still to do."""
    return next(number for number in count() if number not in finished)


def spent_by(footprints: Mapping[int, Footprint]) -> Spent:
    """What the tasks have used up, as far as the first that is still to do."""
    return {
        name: offset
        for number in range(first_gap(footprints))
        for name, offset in footprints[number].spent.items()
    }
