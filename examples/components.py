"""Connected components: nodes take the lowest label around them, until no label changes.

python examples/components.py sample_data/links.csv
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from typing import Any

import mrsort


class Neighbours(mrsort.Job):
    columns = {"a": str, "b": str}

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield row["a"], row["b"]
        yield row["b"], row["a"]

    def reduce(self, node: str, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        yield node, (node, sorted(set(records.values())))


class Spread(mrsort.Job):
    group_by = 1

    def map(self, pair: Any, ctx: mrsort.Context) -> Iterator[Any]:
        node, (label, neighbours) = pair
        yield (node, 0), (label, neighbours)
        for neighbour in neighbours:
            yield (neighbour, 1), label

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        _, (label, neighbours) = next(records)
        lowest = min(label, min(records.values()))
        ctx.count("Labels", "changed", lowest != label)
        yield group[0], (lowest, neighbours)


class Labels(mrsort.Job):
    def map(self, pair: Any, ctx: mrsort.Context) -> Iterator[Any]:
        yield pair[0], pair[1][0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        mrsort.run(Neighbours, sys.argv[1:], f"{folder}/0", format="msgpack")
        for turn in count(1):
            record = mrsort.run(
                Spread, f"{folder}/{turn - 1}", f"{folder}/{turn}", format="msgpack"
            )
            shutil.rmtree(f"{folder}/{turn - 1}")
            if not record["counters"].get("Labels", {}).get("changed"):
                break
        mrsort.run(Labels, f"{folder}/{turn}", "-")
