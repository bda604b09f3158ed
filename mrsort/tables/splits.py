"""Cuts inputs into splits, each of which starts at a known row and line.

Whether a line end closes a row depends on every quote before it, so a split cannot be found by
looking near it. The kernel surveys each stretch of bytes, given the state that the stretch starts
in, for its last row end, its lines and its final state. A split ends at the last row end that has
been surveyed when it is large enough.

The main process surveys a file just ahead of the map tasks, which then find it in the page cache.
On a cluster the workers survey, for each state that a stretch might start in. A pipe is written
to a piece for each split as it is surveyed. Several compressed files are a split each, so that
they decompress side by side. Memory is one chunk, whatever the rows are.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.errors import Error, unreadable
from mrsort.formats.csv.scanner import Dialect
from mrsort.sizes import KB, MB
from mrsort.storage.base import Store
from mrsort.storage.streams import InputStream
from mrsort.tables.holding import HeldPipe
from mrsort.tables.sources import Inputs, Source

CHUNK = 256 * KB
STATES = (kernel.AT_CELL_START, kernel.IN_PLAIN_CELL, kernel.IN_QUOTES)


class Split(NamedTuple):
    """Bytes `start` to `stop` of a piece, or else of the file. No `stop` means the whole stream."""

    source: Source
    line: int
    start: int = 0
    stop: int | None = None
    piece: str = ""
    piece_start: int = 0  # among the stream's rows
    overlong: bool = False  # it stops inside a row that is past the limit


class Survey(NamedTuple):
    size: int
    rows_end: int
    row_lines: int
    lines: int
    state: int

    def then(self, later: "Survey") -> "Survey":
        ends = (self.size + later.rows_end, self.lines + later.row_lines)
        rows_end, row_lines = ends if later.rows_end else (self.rows_end, self.row_lines)
        size, lines = self.size + later.size, self.lines + later.lines
        return Survey(size, rows_end, row_lines, lines, later.state)

    def after_last_row(self) -> "Survey":
        return Survey(self.size - self.rows_end, 0, 0, self.lines - self.row_lines, self.state)


# Given a file and a split size, surveys its rows in order, at most that much at a time.
Surveyor = Callable[[Source, int], Iterable[Survey]]


def survey_chunks(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Survey]:
    state = kernel.AT_CELL_START
    for chunk in chunks:
        survey = Survey(len(chunk), *kernel.survey(chunk, dialect, state))
        state = survey.state
        yield survey


def file_chunks(source: Source, start: int, stop: int, size: int) -> Iterator[bytes]:
    try:
        with source.store.open(source.path) as file:
            yield from file.chunks(start, stop, size)
    except (OSError, EOFError) as cause:
        source.check_unchanged()
        raise unreadable(source.name, cause) from None
    source.check_unchanged()


def piece_chunks(
    source: Source, scratch: Store, piece: str, start: int, stop: int, size: int
) -> Iterator[bytes]:
    try:
        with scratch.open(piece) as file:
            yield from file.chunks(start, stop, size)
    except (FileNotFoundError, EOFError):
        raise Error(f"{source.name}: its temporary copy was damaged", remedy="run again") from None


def survey_file(source: Source, split_size: int) -> Iterator[Survey]:
    start = len(source.layout.preamble)
    chunks = file_chunks(source, start, start + (source.size or 0), min(split_size, CHUNK))
    return survey_chunks(chunks, source.layout.dialect)


def survey_from_any_state(source: Source, start: int, stop: int) -> dict[int, Survey]:
    surveys = {state: Survey(0, 0, 0, 0, state) for state in STATES}
    for chunk in file_chunks(source, start, stop, CHUNK):
        steps = {
            state: Survey(len(chunk), *kernel.survey(chunk, source.layout.dialect, state))
            for state in {survey.state for survey in surveys.values()}
        }
        surveys = {state: survey.then(steps[survey.state]) for state, survey in surveys.items()}
    return surveys


def cut_splits(
    inputs: Inputs, size: int, scratch: Store, surveyor: Surveyor, *, cuts_compressed_files: bool
) -> Iterator[Split]:
    packed = sum(not source.direct and bool(source.stamp) for source in inputs.sources)
    limit = inputs.options.max_row_size
    for source in inputs.sources:
        if source.direct:
            yield from _cut_file(source, size, limit, surveyor)
        elif source.stamp and (packed > 1 or not cuts_compressed_files):
            inputs.release(source)
            yield Split(source, source.layout.first_line)
        else:
            yield from _cut_stream(source, inputs.stream(source), size, limit, scratch)
            inputs.release(source)


def _cuts(source: Source, surveys: Iterable[Survey], size: int, limit: int) -> Iterator[Split]:
    """Splits whose offsets count from the first row."""
    start, line = 0, source.layout.first_line
    ahead = Survey(0, 0, 0, 0, kernel.AT_CELL_START)
    for survey in surveys:
        ahead = ahead.then(survey)
        if ahead.size - ahead.rows_end > limit + 1:
            # The map task reports it, in its turn, and needs only the start of the row to do so.
            stop = start + min(ahead.size, ahead.rows_end + MB)
            yield Split(source, line, start, stop, overlong=True)
            return
        if ahead.rows_end and ahead.size >= size:
            yield Split(source, line, start, start + ahead.rows_end)
            start, line = start + ahead.rows_end, line + ahead.row_lines
            ahead = ahead.after_last_row()
    if ahead.size:
        yield Split(source, line, start, start + ahead.size)


def _cut_file(source: Source, size: int, limit: int, surveyor: Surveyor) -> Iterator[Split]:
    offset, total = len(source.layout.preamble), source.size or 0
    if total <= size:
        yield Split(source, source.layout.first_line, offset, offset + total)
        return
    for split in _cuts(source, surveyor(source, size), size, limit):
        yield split._replace(start=offset + split.start, stop=offset + (split.stop or 0))


def _cut_stream(
    source: Source, stream: InputStream | HeldPipe, size: int, limit: int, scratch: Store
) -> Iterator[Split]:
    def piece_at(start: int) -> str:
        return f"piece-{source.number}-{start}"

    writer = scratch.create(piece_at(0))
    unwritten = b""  # a chunk waits until its survey has shown whether a split ends in it

    def chunks() -> Iterator[bytes]:
        nonlocal unwritten
        while chunk := stream.read(min(size, CHUNK)):
            writer.write(unwritten)
            unwritten = chunk
            yield chunk

    try:
        for split in _cuts(source, survey_chunks(chunks(), source.layout.dialect), size, limit):
            length = (split.stop or 0) - split.start
            still_due = length - writer.size
            writer.write(unwritten[: max(0, still_due)])
            writer.finish()
            unwritten = unwritten[max(0, still_due) :]
            writer = scratch.create(piece_at(split.start + length))
            if still_due < 0 and not split.overlong:
                piece, end = piece_at(split.start), length - still_due
                for overshot in piece_chunks(source, scratch, piece, length, end, CHUNK):
                    writer.write(overshot)
            yield split._replace(
                start=0, stop=length, piece=piece_at(split.start), piece_start=split.start
            )
    finally:
        writer.abandon()


def restore_piece(split: Split, scratch: Store) -> None:
    """Writes the piece of a compressed or transcoded file again, by reading up to it."""
    split.source.check_unchanged()
    writer, at = scratch.create(split.piece), -split.piece_start
    try:
        with closing(split.source.reopen()) as stream:
            while (due := (split.stop or 0) - at) > 0 and (chunk := stream.read(CHUNK)):
                writer.write(chunk[max(0, -at) : due])
                at += len(chunk)
        writer.finish()
    finally:
        writer.abandon()
