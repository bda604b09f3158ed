"""mrsort run examples/visits.py sample_data/clicks.csv - -D gap=1800"""

from collections.abc import Iterator
from typing import Any

import mrsort


class Visits(mrsort.Job):
    """Counts each user's visits. A visit ends after `gap` seconds without a click."""

    columns = {"user": str, "ts": int}
    group_by = 1

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield (row["user"], row["ts"]), None

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        gap, visits, last = int(ctx.params.get("gap", 1800)), 0, None
        for (_user, ts), _ in records:  # in time order
            visits += last is None or ts - last > gap
            last = ts
        yield group, visits
