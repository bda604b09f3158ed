"""Two jobs, the second reading what the first wrote: each airport's three busiest routes.

python examples/chained.py sample_data/flights/nycflights13-slice.csv
"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import mrsort


class CountRoutes(mrsort.Job):
    columns = {"origin": str, "dest": str}
    combine = mrsort.SUM

    def map_batch(self, batch: mrsort.Batch, ctx: mrsort.Context) -> None:
        ctx.emit((batch["origin"], batch["dest"]), 1)


class BusiestRoutes(mrsort.Job):
    columns = {"1": str, "2": str, "3": int}  # a job's output has no header
    group_by = 1

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield (row["1"], mrsort.desc(row["3"])), row["2"]

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        for (origin, flights), dest in islice(records, 3):
            yield (origin, dest), flights


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        mrsort.run(CountRoutes, sys.argv[1:], f"{folder}/routes", reducers=2)
        mrsort.run(BusiestRoutes, f"{folder}/routes", "-")
