"""Cuts inputs into splits, each of which starts at a known row and line. The format says where.

Workers scan a file for that just ahead of the map tasks, which then find it in the page cache. A
stream cannot be read by ranges, so each of its splits is copied to a spool file as it is scanned.
The scan of a file in an object store leaves copies, which its map tasks read.
Several compressed files are a split each, so that they decompress side by side. Memory is one
chunk, whatever the rows are.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from mrsort.errors import Error, unreadable
from mrsort.formats.base import Scatter
from mrsort.sizes import KB
from mrsort.storage.base import Store
from mrsort.storage.reader import Reader, ReopeningReader
from mrsort.storage.streams import InputStream
from mrsort.tables.holding import HeldPipe
from mrsort.tables.sources import Inputs, Source

CHUNK = 256 * KB
CHUNKS_A_POLL = 4


class Copy(NamedTuple):
    """A range of a distant file that its scan saved in scratch, so that it is downloaded once."""

    name: str
    start: int
    stop: int


class Split(NamedTuple):
    """Bytes `start` to `stop` of a spool, or else of the file. No `stop` means the whole stream."""

    source: Source
    line: int
    start: int = 0
    stop: int | None = None
    spool: str = ""
    spool_start: int = 0  # the spool's offset in the stream's rows
    is_overlong: bool = False  # it stops inside a row that is past the limit
    is_last: bool = True  # as in Extent
    pipe: InputStream | HeldPipe | None = None  # open in this process, at its first row
    copies: tuple[Copy, ...] = ()  # that hold its bytes, end to end

    def used_up(self) -> list[str]:
        """The files in scratch that no later split needs."""
        names = [copy.name for copy in self.copies if copy.stop <= (self.stop or 0)]
        return [self.spool] if self.spool else names

    def chunks(self, scratch: Store, size: int) -> Iterator[bytes]:
        row_end = self.source.format.row_end
        if self.pipe:
            yield from iter(partial(self.pipe.read, size), b"")
        elif self.stop is None:
            with closing(self.source.reopen(holds_descriptor=False)) as stream:
                yield from iter(partial(stream.read, size), b"")
            self.source.check_read()
        elif self.spool:
            offsets = range(0, self.stop, size)
            yield from _spool_chunks(self.source, scratch, self.spool, offsets, row_end)
        else:
            is_part = self.stop - self.start != self.source.size  # so not one of a merge's many
            start = self.start
            with suppress(FileNotFoundError, EOFError):  # a map that runs again finds none
                for chunk in self._copied_chunks(scratch, self.stop, size):
                    start += len(chunk)
                    yield chunk
            if start < self.stop or not self.copies:
                with open_source(self.source, start, self.stop, stays_open=is_part) as file:
                    yield from file.chunks(start, self.stop, size, row_end)

    def _copied_chunks(self, scratch: Store, stop: int, size: int) -> Iterator[bytes]:
        start = self.start
        for copy in self.copies:
            if not copy.start <= start < copy.stop:
                return
            span, start = (start - copy.start, min(stop, copy.stop) - copy.start), copy.stop
            with scratch.open(copy.name) as file:
                yield from file.chunks(*span, size, self.source.format.row_end)


class SplitRules(NamedTuple):
    size: int
    cuts_compressed_files: bool
    poll: Callable[[], None]  # keeps the workers busy during a long scan
    scatter_over: Callable[[Source, list[Copy]], Scatter]  # which may add copies, in order


def cut_splits(inputs: Inputs, scratch: Store, rules: SplitRules) -> Iterator[Split]:
    packed = sum(not source.direct and bool(source.stamp) for source in inputs.sources)
    for source in inputs.sources:
        if source.direct and (source.size or 0) > rules.size:
            yield from _cut_file(source, rules)
        elif source.direct or (source.stamp and (packed > 1 or not rules.cuts_compressed_files)):
            yield whole_split(inputs, source)
        else:
            yield from _cut_stream(source, inputs.streams.get(source), rules.size, scratch)
            inputs.streams.release(source)


def whole_split(inputs: Inputs, source: Source) -> Split:
    """One split for a whole source. A pipe's can only be read in this process."""
    line, first = source.format.first_line, len(source.format.preamble)
    if source.direct:
        return Split(source, line, first, first + (source.size or 0))
    if source.stamp:
        inputs.streams.release(source)
    return Split(source, line, pipe=None if source.stamp else inputs.streams.get(source))


def _cut_file(source: Source, rules: SplitRules) -> Iterator[Split]:
    first, total, size = len(source.format.preamble), source.size or 0, rules.size
    chunks = polling(_file_chunks(source, first, first + total, min(size, CHUNK)), rules.poll)
    copies: list[Copy] = []
    for extent in source.format.splits(chunks, size, rules.scatter_over(source, copies)):
        start, stop = first + extent.start, first + extent.stop
        copies[:] = [copy for copy in copies if copy.stop > start]
        yield Split(
            source,
            extent.line,
            start,
            stop,
            is_overlong=extent.is_overlong,
            is_last=extent.is_last,
            copies=tuple(copy for copy in copies if copy.start < stop),
        )


def _cut_stream(
    source: Source, stream: InputStream | HeldPipe, size: int, scratch: Store
) -> Iterator[Split]:
    def spool_at(start: int) -> str:
        return f"spool-{source.number}-{start}"

    writer = scratch.create(spool_at(0))
    unwritten = b""  # a chunk waits until its scan has shown whether a split ends in it

    def chunks() -> Iterator[bytes]:
        nonlocal unwritten
        while chunk := stream.read(min(size, CHUNK)):
            writer.write(unwritten)
            unwritten = chunk
            yield chunk

    try:
        for start, stop, line, is_overlong, is_last in source.format.splits(chunks(), size):
            spool, length, written = spool_at(start), stop - start, writer.size
            still_due = max(0, length - written)
            writer.write(unwritten[:still_due])
            writer.finish()
            unwritten = unwritten[still_due:]
            writer = scratch.create(spool_at(stop))
            if written > length and not is_overlong:
                for overshot in _spool_chunks(
                    source, scratch, spool, range(length, written, CHUNK)
                ):
                    writer.write(overshot)
            yield Split(source, line, 0, length, spool, start, is_overlong, is_last)
    finally:
        writer.abandon()


def restore_spool(split: Split, scratch: Store) -> None:
    """Writes the spool of a compressed or transcoded file again, by reading up to it."""
    split.source.check_unchanged()
    writer, at = scratch.create(split.spool), -split.spool_start
    try:
        with closing(split.source.reopen()) as stream:
            while (due := (split.stop or 0) - at) > 0 and (chunk := stream.read(CHUNK)):
                writer.write(chunk[max(0, -at) : due])
                at += len(chunk)
        writer.finish()
    finally:
        writer.abandon()


def polling(chunks: Iterable[bytes], poll: Callable[[], None]) -> Iterator[bytes]:
    for number, chunk in enumerate(chunks, 1):
        yield chunk
        if number % CHUNKS_A_POLL == 0:
            poll()


def _file_chunks(source: Source, start: int, stop: int, size: int) -> Iterator[bytes]:
    with open_source(source, start, stop, stays_open=False) as file:
        yield from file.chunks(start, stop, size)


@contextmanager
def open_source(source: Source, start: int, stop: int, *, stays_open: bool) -> Iterator[Reader]:
    """Opens a range of a source. Unless it `stays_open`, it holds no descriptor between reads."""
    store, path = source.store, source.path
    try:
        may_hold = stays_open or store.is_distant
        with (
            store.open_range(path, start, stop)
            if may_hold
            else ReopeningReader(partial(store.open, path)) as file
        ):
            yield file
    except (OSError, EOFError) as cause:
        source.check_unchanged()
        raise unreadable(source.name, cause) from None
    source.check_read()


def _spool_chunks(
    source: Source, scratch: Store, spool: str, offsets: range, end: bytes = b""
) -> Iterator[bytes]:
    try:
        with scratch.open_range(spool, offsets.start, offsets.stop) as file:
            yield from file.chunks(offsets.start, offsets.stop, offsets.step, end)
    except (FileNotFoundError, EOFError):
        raise Error(f"{source.name}: its temporary copy was damaged", remedy="run again") from None
