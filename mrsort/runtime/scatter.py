"""Lets a format have a file's ranges scanned by a cluster's workers, to find its splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Scheduler
from mrsort.tables.sources import Source
from mrsort.tables.splits import CHUNK, file_chunks

T = TypeVar("T")
RANGES_A_TASK = 8


class ScanTask(NamedTuple, Generic[T]):
    number: int
    source: Source
    ranges: Sequence[tuple[int, int]]
    scan: Callable[[Iterable[bytes]], T]

    @property
    def kind(self) -> str:
        return "scan"

    def run(self, config: RunConfig, reporter: Reporter) -> list[T]:
        return [self.scan(file_chunks(self.source, *each, CHUNK)) for each in self.ranges]


class ClusterScatter(NamedTuple):
    scheduler: Scheduler
    range_size: int
    source: Source

    def __call__(self, scan: Callable[[Iterable[bytes]], T]) -> Iterator[T]:
        first, size = len(self.source.format.preamble), self.range_size
        end = first + (self.source.size or 0)
        ranges = [(start, min(start + size, end)) for start in range(first, end, size)]
        tasks = (
            ScanTask(at, self.source, ranges[at : at + RANGES_A_TASK], scan)
            for at in range(0, len(ranges), RANGES_A_TASK)
        )
        for finished in self.scheduler.run(tasks, ahead=self.scheduler.slots):
            yield from finished.result
