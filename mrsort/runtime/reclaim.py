"""Frees the start of each spill once every range that reads it is done.

The output then grows into the space that the spills give up, on disk and in the page cache.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Scheduler
from mrsort.shuffle.ranges import Spent
from mrsort.shuffle.spill import Spill
from mrsort.sizes import GB
from mrsort.storage.aligned import AlignedWriter

STEP = AlignedWriter.PIECE
MAX_CALLS_PER_SPILL = 12  # a call costs about the same whatever it frees
# Some kernels write data out before they drop it, which costs more than the space is worth.
MAX_SECONDS_PER_GB, MAX_SHARE_WAITING = 0.5, 0.5


class DiscardTask(NamedTuple):
    """Frees some spans of spills. Its result is the seconds that this took, or infinity if the
    store cannot do it, or not in time."""

    number: int
    spans: Sequence[tuple[str, int, int]]
    max_seconds: float

    @property
    def kind(self) -> str:
        return "discard"

    def run(self, config: RunConfig, reporter: Reporter) -> float:
        began = time.monotonic()
        for span in self.spans:
            if not config.scratch.discard(*span) or time.monotonic() - began > self.max_seconds:
                return math.inf
        return time.monotonic() - began


class Reclaimer:
    """Has workers free spills in large steps, for as long as that takes little time."""

    def __init__(self, spills: Sequence[Spill], scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._min_sizes = {spill.name: spill.size // MAX_CALLS_PER_SPILL for spill in spills}
        self._min_allowed = MAX_SECONDS_PER_GB * max(1, sum(spill.size for spill in spills) / GB)
        self._freed: dict[str, int] = {}
        self._start, self._waited, self._tasks = time.monotonic(), 0.0, 0

    def free(self, spent: Spent) -> None:
        allowed = max(self._min_allowed, MAX_SHARE_WAITING * (time.monotonic() - self._start))
        if self._waited >= allowed:
            return
        spans = []
        for name, offset in spent.items():
            start, stop = self._freed.get(name, STEP), offset - offset % STEP  # the header stays
            if stop - start > self._min_sizes[name]:
                spans.append((name, start, stop))
                self._freed[name] = stop
        if spans:
            task = DiscardTask(self._tasks, spans, allowed - self._waited)
            self._tasks += 1
            self._scheduler.add_chore(task, self._add_time)

    def _add_time(self, seconds: float) -> None:
        self._waited += seconds
