"""delay-count as it is written for Hadoop: row by row, with each part of the secondary sort.

mrsort run examples/delay_count_by_row.py sample_data/flights -
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import mrsort


class DateKey(NamedTuple):
    """The composite key. `year` has the side before it, as in `D,1987`."""

    year: str
    month: int


def sign(a: Any, b: Any) -> int:
    return int(a > b) - int(a < b)


class DelayCountByRow(mrsort.Job):
    columns = {"Year": int, "Month": int, "DepDelay": float, "ArrDelay": float}
    outputs = ("departure", "arrival")

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        for side, delay in (("departure", row["DepDelay"]), ("arrival", row["ArrDelay"])):
            if delay is None:
                ctx.count("DelayCounters", f"not_available_{side}")
            elif delay > 0:
                yield DateKey(f"{side[0].upper()},{row['Year']}", row["Month"]), 1
            else:
                ctx.count("DelayCounters", f"early_{side}" if delay else f"scheduled_{side}")

    def compare(self, a: DateKey, b: DateKey) -> int:
        """The sort comparator."""
        return sign(a.year, b.year) or sign(a.month, b.month)

    def partition(self, key: DateKey, n: int) -> int:
        """The partitioner, by Java's `String.hashCode`."""
        code = 0
        for character in key.year:
            code = 31 * code + ord(character)
        return (code & 0x7FFFFFFF) % n

    def compare_groups(self, a: DateKey, b: DateKey) -> int:
        """The grouping comparator."""
        return sign(a.year, b.year)

    def reduce(self, group: DateKey, records: mrsort.Records, ctx: mrsort.Context) -> None:
        side = "departure" if group.year.startswith("D") else "arrival"
        for key, same_month in groupby(records, lambda record: record[0]):
            ctx.write(side, (key.year[2:], key.month), sum(count for _, count in same_month))
