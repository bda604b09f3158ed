"""examples/visits.py, as it is written for mrjob."""

from collections.abc import Iterator
from typing import Any

from mrjob.job import MRJob
from mrjob.protocol import RawProtocol

GAP = 1800


class Visits(MRJob):  # type: ignore[misc]
    # Values sort as text, which is right for timestamps of one length.
    SORT_VALUES = True
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RawProtocol

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        user, ts, _page = line.split(",")
        if ts != "ts":
            yield user, ts

    def reducer(self, user: str, times: Any) -> Iterator[tuple[str, str]]:
        visits, last = 0, None
        for ts in map(int, times):
            visits += last is None or ts - last > GAP
            last = ts
        yield user, str(visits)


if __name__ == "__main__":
    Visits.run()
