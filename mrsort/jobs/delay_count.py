from itertools import groupby
from typing import Any

import numpy as np

import mrsort
from mrsort.jobs import flights


class DelayCount(mrsort.Job):
    """Counts late departures and arrivals by month, with a secondary sort."""

    group_by = 2  # of the key (kind, year, month)
    outputs = ("departure", "arrival")
    combine = mrsort.SUM

    def columns(self, header: list[str]) -> dict[str, mrsort.Column]:
        return flights.flight_columns(header, flights.wanted_sides(self.params))

    def map_batch(self, batch: mrsort.Batch, ctx: mrsort.Context) -> None:
        years, months = flights.years_and_months(batch)
        for kind, side in flights.wanted_sides(ctx.params).items():
            delays = batch[flights.DELAY_COLUMNS[kind]].filled(np.nan)
            late = np.flatnonzero(delays > 0)
            ctx.emit((kind, years[late], months[late]), 1)
            others = {
                "scheduled": delays == 0,
                "early": delays < 0,
                "not_available": np.isnan(delays),
            }
            for name, flags in others.items():
                if count := int(np.count_nonzero(flags)):
                    ctx.count("DelayCounters", f"{name}_{side}", count)

    def partition(self, key: Any, n: int) -> int:
        kind, year, _ = key
        return flights.java_partition(f"{kind},{year}", 0, n)

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> None:
        for (kind, year, month), same_month in groupby(records, lambda record: record[0]):
            ctx.write(flights.SIDES[kind], (year, month), sum(count for _, count in same_month))
