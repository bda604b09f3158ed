"""Lets a format have a file's ranges scanned by the workers, to find its splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.scheduler import Scheduler
from mrsort.sizes import KB, MB
from mrsort.storage.base import Store, Writer
from mrsort.storage.reader import Reader
from mrsort.tables.sources import Source
from mrsort.tables.splits import Copy, open_source

T = TypeVar("T")
CHUNK, LOOK_AHEAD = 512 * KB, 16 * KB
# Workers together scan no further ahead than the page cache will keep for the map tasks.
MAX_TASK_SIZE, MAX_TASK_RANGES = 64 * MB, 64


class ScanTask(NamedTuple, Generic[T]):
    """Runs a format's `scan` over some neighbouring ranges of a file."""

    number: int
    source: Source
    ranges: Sequence[tuple[int, int]]
    scan: Callable[[Iterable[bytes]], T]

    @property
    def kind(self) -> str:
        return "scan"

    def run(self, config: RunConfig, reporter: Reporter) -> list[tuple[T, Copy | None]]:
        start, stop = max(0, self.ranges[0][0] - 1), self.ranges[-1][1] + LOOK_AHEAD
        with open_source(self.source, start, min(stop, self._end), stays_open=True) as file:
            return [self._scan_range(file, *each, config, reporter) for each in self.ranges]

    @property
    def _end(self) -> int:
        return len(self.source.format.preamble) + (self.source.size or 0)

    def _scan_range(
        self, file: Reader, start: int, stop: int, config: RunConfig, reporter: Reporter
    ) -> tuple[T, Copy | None]:
        """Scans the lines that begin in a range, the last to its end or to the longest that a row
        may be. What is downloaded for that may be copied to scratch, for the map task."""
        size, row_end = min(CHUNK, config.budget.batch), self.source.format.row_end
        if row_end and start > len(self.source.format.preamble):
            start = self._line_start(file, start, stop)

        def chunks(copy: Writer | None) -> Iterator[bytes]:
            for span in self._spans(file, start, stop, config.input_options.max_row_size + 2):
                for chunk in file.chunks(*span, size, row_end):
                    reporter.heartbeat()
                    if copy:
                        copy.write(chunk)
                    yield chunk

        if start == stop or not _is_worth_copying(self.source, config.scratch):
            return self.scan(chunks(None)), None
        copy = config.scratch.create(name := f"copy-{self.source.number}-{start}")
        try:
            found = self.scan(chunks(copy))
            copy.finish()
        finally:
            copy.abandon()
        return found, Copy(name, start, start + copy.size)

    def _spans(self, file: Reader, start: int, stop: int, limit: int) -> Iterator[tuple[int, int]]:
        """The range, and then the rest of its last line. That is looked for only once it is
        reached, since a distant file is read in order."""
        yield start, stop
        if self.source.format.row_end and start < stop:
            yield stop, self._line_start(file, stop, min(stop + limit, self._end))

    def _line_start(self, file: Reader, start: int, stop: int) -> int:
        """Where the first line from `start` on begins, or else `stop`."""
        at, row_end = start - 1, self.source.format.row_end
        for chunk in file.chunks(at, stop, LOOK_AHEAD):
            if (found := chunk.find(row_end)) >= 0:
                return at + found + 1
            at += len(chunk)
        return stop


def _is_worth_copying(source: Source, scratch: Store) -> bool:
    return source.store.is_distant and not (scratch.is_distant or scratch.is_kept)


class WorkerScatter(NamedTuple):
    """Calls `scan` in the workers on each range of one file, and yields the results in order."""

    scheduler: Scheduler
    range_size: int
    scale: int  # of the tasks
    source: Source
    copies: list[Copy]

    def __call__(self, scan: Callable[[Iterable[bytes]], T]) -> Iterator[T]:
        first, size = len(self.source.format.preamble), self.range_size
        end = first + (self.source.size or 0)
        ranges = [(start, min(start + size, end)) for start in range(first, end, size)]
        count = self.scale**2 * max(1, min(MAX_TASK_SIZE // size, MAX_TASK_RANGES))
        tasks = (
            ScanTask(at, self.source, ranges[at : at + count], scan)
            for at in range(0, len(ranges), count)
        )
        for finished in self.scheduler.run(tasks, ahead=lambda slots: slots):
            for found, copy in finished.result:
                if copy:
                    self.copies.append(copy)
                yield found
