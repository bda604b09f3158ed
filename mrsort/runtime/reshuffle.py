"""A second shuffle, for a plan whose output is not in the order that brings its groups together.

spills -> k-way merge -> group -> rekey -> sort -> spills
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort.counters import REDUCE_INPUT_RECORDS, SPILLED_RECORDS, Counters
from mrsort.runtime import sizing
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.catalog import SpillCatalog
from mrsort.runtime.delivery import TO_SCRATCH, Route
from mrsort.runtime.execution import Execution
from mrsort.runtime.tasks import Footprint, begin_task, open_merge
from mrsort.shuffle.collector import Collector, release_buffers
from mrsort.shuffle.ranges import Range, Spent, find_segments
from mrsort.shuffle.samples import Samples
from mrsort.shuffle.spill import Spill


class RekeyResult(NamedTuple):
    records_merged: int
    spills: list[Spill]
    samples: list[Samples]
    spent: Spent

    def footprint(self) -> Footprint:
        return Footprint(self.spills, [], self.spent)


class RekeyTask(NamedTuple):
    """Merges one range of the first shuffle, and spills its records under their new keys."""

    number: int
    key_range: Range
    spills: Sequence[Spill]
    spans: bytes | None  # as for `find_segments`
    route: Route = TO_SCRATCH

    @property
    def kind(self) -> str:
        return "rekey"

    def outline(self) -> object:
        return self.key_range

    def run(self, config: RunConfig, reporter: Reporter) -> RekeyResult:
        release_buffers()
        shuffle, budget = config.plan.shuffle, config.budget
        found = find_segments(config.scratch, self.spills, self.key_range, shuffle.rows, self.spans)
        half = budget.halved()  # since it merges and collects at once
        context = begin_task(self, config, reporter)._replace(budget=half)
        _, merged = open_merge(found.segments, context, reporter)
        ungrouped = shuffle._replace(grouped=False)
        collector = Collector(self.number, ungrouped, half, config.scratch, Counters(), self.kind)
        for block in config.plan.rekey(merged):
            collector.add(block, block.measure().records)
        collector.flush()
        collector.ledger.check_spills()
        merged.drain()
        records = context.counters[REDUCE_INPUT_RECORDS]
        return RekeyResult(records, collector.spills, collector.samples.runs, found.spent)


def reshuffle(execution: Execution, first: SpillCatalog) -> SpillCatalog:
    """Returns the new spills. They cannot be made again, since the first are freed as it goes."""
    plan, placement, scheduler = execution.plan, execution.placement, execution.scheduler
    second = SpillCatalog(placement, scheduler, execution.options)
    count = sizing.range_count(execution.division(), first.spills)
    ranges = first.ranges(plan.shuffle._replace(parts=1), count)
    tasks = (
        RekeyTask(number, key_range, first.spills, spans)
        for number, (key_range, spans) in enumerate(first.locate(ranges))
    )
    free = execution.freeing(first.spills, is_kept=True)
    merged = 0
    execution.progress.begin("rekey", first.size)
    for finished in scheduler.run(
        tasks, sizing.maps_ahead, repair=first.repair, journal=execution.journal
    ):
        result = finished.result
        merged += result.records_merged
        second.add(result.spills, result.samples)
        free(result.spent)
    ledger = execution.accounts.ledger
    ledger.check_reduces(merged)
    ledger.records_spilled = sum(spill.records for spill in second.spills)
    execution.accounts.counters.add(SPILLED_RECORDS, ledger.records_spilled)
    return second
