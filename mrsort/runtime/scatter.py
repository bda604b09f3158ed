"""Lets a format have a file's ranges scanned by a cluster's workers, to find its splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from mrsort.formats.base import Scatter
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


class ScanningWorkers:
    """Local workers leave the scan to the main process, which fills the page cache for them."""

    def __init__(self, scheduler: Scheduler, *, is_remote: bool) -> None:
        self._scheduler, self._is_remote = scheduler, is_remote

    def poll(self) -> None:
        self._scheduler.poll()

    def scatter(self, source: Source, size: int) -> Scatter | None:
        def scatter(scan: Callable[[Iterable[bytes]], T]) -> Iterator[T]:
            first = len(source.format.preamble)
            end = first + (source.size or 0)
            ranges = [(start, min(start + size, end)) for start in range(first, end, size)]
            tasks = (
                ScanTask(at, source, ranges[at : at + RANGES_A_TASK], scan)
                for at in range(0, len(ranges), RANGES_A_TASK)
            )
            for finished in self._scheduler.run(tasks, ahead=self._scheduler.slots):
                yield from finished.result

        return scatter if self._is_remote else None
