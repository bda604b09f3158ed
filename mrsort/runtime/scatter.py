"""Lets a format have a file's ranges scanned by the workers, to find its splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Scheduler
from mrsort.sizes import KB, MB
from mrsort.tables.sources import Source
from mrsort.tables.splits import file_chunks

T = TypeVar("T")
CHUNK, LOOK_AHEAD = 512 * KB, 16 * KB
# Workers together scan no further ahead than the page cache will keep for the map tasks.
MAX_TASK_SIZE, MAX_TASK_RANGES = 64 * MB, 64


class ScanTask(NamedTuple, Generic[T]):
    number: int
    source: Source
    ranges: Sequence[tuple[int, int]]
    scan: Callable[[Iterable[bytes]], T]

    @property
    def kind(self) -> str:
        return "scan"

    def run(self, config: RunConfig, reporter: Reporter) -> list[T]:
        def chunks(start: int, stop: int) -> Iterator[bytes]:
            size, row_end = min(CHUNK, config.budget.batch), self.source.format.row_end
            for chunk in file_chunks(self.source, start, stop, size, row_end, stays_open=True):
                reporter.heartbeat()
                yield chunk

        limit = config.input_options.max_row_size + 2
        return [self.scan(chunks(*self._aligned(*each, limit))) for each in self.ranges]

    def _aligned(self, start: int, stop: int, limit: int) -> tuple[int, int]:
        """A range has the lines that begin in it, with up to `limit` more bytes of the last."""
        source = self.source
        first = len(source.format.preamble)
        if not source.format.row_end:
            return start, stop
        if start > first and (start := self._line_start(start, stop)) == stop:
            return stop, stop
        return start, self._line_start(stop, min(stop + limit, first + (source.size or 0)))

    def _line_start(self, start: int, stop: int) -> int:
        """The first from `start` on, or else `stop`."""
        at, row_end = start - 1, self.source.format.row_end
        for chunk in file_chunks(self.source, at, stop, LOOK_AHEAD):
            if (found := chunk.find(row_end)) >= 0:
                return at + found + 1
            at += len(chunk)
        return stop


class WorkerScatter(NamedTuple):
    scheduler: Scheduler
    range_size: int
    scale: int  # of the tasks
    source: Source

    def __call__(self, scan: Callable[[Iterable[bytes]], T]) -> Iterator[T]:
        first, size = len(self.source.format.preamble), self.range_size
        end = first + (self.source.size or 0)
        ranges = [(start, min(start + size, end)) for start in range(first, end, size)]
        count = self.scale**2 * max(1, min(MAX_TASK_SIZE // size, MAX_TASK_RANGES))
        tasks = (
            ScanTask(at, self.source, ranges[at : at + count], scan)
            for at in range(0, len(ranges), count)
        )
        for finished in self.scheduler.run(tasks, ahead=self.scheduler.slots):
            yield from finished.result
