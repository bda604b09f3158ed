from typing import Any

import mrsort
from mrsort.jobs import flights


class DelayCountText(mrsort.Job):
    """The same count as delay-count with one text key, so that October comes before February."""

    outputs = ("departure", "arrival")
    combine = mrsort.SUM

    def columns(self, header: list[str]) -> dict[str, mrsort.Column]:
        return flights.flight_columns(header, flights.wanted_sides(self.params))

    def map_batch(self, batch: mrsort.Batch, ctx: mrsort.Context) -> None:
        years, months = flights.years_and_months(batch)
        for kind in flights.wanted_sides(ctx.params):
            late = (batch[flights.DELAY_COLUMNS[kind]] > 0).filled(False)
            dates = zip(years[late].tolist(), months[late].tolist(), strict=True)
            ctx.emit([f"{kind},{year},{month}" for year, month in dates], 1)

    def partition(self, key: Any, n: int) -> int:
        return flights.java_partition(key, 1, n)

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> None:
        kind, year, month = group.split(",")
        ctx.write(flights.SIDES[kind], (int(year), int(month)), sum(records.values()))
