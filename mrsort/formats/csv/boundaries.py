"""Finds where splits of delimited text end, exactly.

Whether a line end closes a row depends on every quote before it, so a split cannot be found by
looking near it. The kernel scans whole lines from a given state, and returns their last row end,
their count and the state after them. There are three states, whatever the dialect. Once a split is
large enough, it ends at the last row end that has been scanned.

Ranges of lines can be scanned in parallel, each from every state that it might start in. All that
is left then is to follow the states from one range to the next.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.dialect import Dialect
from mrsort.formats.base import Extent, Scatter
from mrsort.sizes import MB


class BoundaryScan(NamedTuple):
    """The result of scanning some lines. `then` appends the result for the next ones."""

    size: int = 0
    rows_end: int = 0  # just past the last whole row
    row_lines: int = 0  # line ends before that
    lines: int = 0
    state: int = kernel.AT_ROW_START  # of the next line

    def then(self, later: "BoundaryScan") -> "BoundaryScan":
        ends = (self.size + later.rows_end, self.lines + later.row_lines)
        rows_end, row_lines = ends if later.rows_end else (self.rows_end, self.row_lines)
        size, lines = self.size + later.size, self.lines + later.lines
        return BoundaryScan(size, rows_end, row_lines, lines, later.state)

    def after_last_row(self) -> "BoundaryScan":
        size, lines = self.size - self.rows_end, self.lines - self.row_lines
        return BoundaryScan(size, lines=lines, state=self.state)


class Lines(NamedTuple):
    """Whole lines within a chunk. Only the input's last, or one that is too long, lacks its end."""

    data: bytes
    start: int
    stop: int

    def scan(self, dialect: Dialect, state: int = kernel.AT_ROW_START) -> BoundaryScan:
        return self.scan_from_each(dialect, {state})[state]

    def scan_from_each(self, dialect: Dialect, states: set[int]) -> dict[int, BoundaryScan]:
        def scan(dialect: Dialect, state: int) -> BoundaryScan:
            return BoundaryScan(size, *kernel.scan_boundaries(*self, dialect, state))

        size = self.stop - self.start
        if dialect.quote and self.data.find(dialect.quote, self.start, self.stop) >= 0:
            return {state: scan(dialect, state) for state in states}
        # With no quote, there is little more to do than count the lines.
        outside = states - {kernel.IN_QUOTES} or {kernel.AT_ROW_START}
        scans = {state: scan(dialect._replace(quote=b""), state) for state in outside}
        inside = BoundaryScan(size, lines=scans[min(outside)].lines, state=kernel.IN_QUOTES)
        return scans | {kernel.IN_QUOTES: inside}


def whole_lines(chunks: Iterable[bytes], terminator: bytes, max_row_size: int) -> Iterator[Lines]:
    """Regroups chunks as whole lines. Only a line that crosses chunks is copied."""
    pieces, held = list[bytes](), 0
    for chunk in chunks:
        start, stop = chunk.find(terminator) + 1 if held else 0, chunk.rfind(terminator) + 1
        if start:
            yield Lines(b"".join([*pieces, chunk[:start]]), 0, held + start)
            pieces, held = [], 0
        if start < stop:
            yield Lines(chunk, start, stop)
        if stop < len(chunk):
            pieces.append(chunk[stop:])
            held += len(chunk) - stop
        if held > max_row_size + 1:
            break
    if held:
        yield Lines(b"".join(pieces), 0, held)


def scan_input(
    dialect: Dialect, max_row_size: int, chunks: Iterable[bytes], scatter: Scatter | None
) -> Iterator[BoundaryScan]:
    """Scans consecutive ranges of lines: in the workers if there is a `scatter`, or else here."""
    if scatter:
        return _scan_in_parallel(dialect, max_row_size, scatter)
    return _scan_in_sequence(dialect, max_row_size, chunks)


def _scan_in_sequence(
    dialect: Dialect, max_row_size: int, chunks: Iterable[bytes]
) -> Iterator[BoundaryScan]:
    scan = BoundaryScan()
    for lines in whole_lines(chunks, dialect.terminator, max_row_size):
        scan = lines.scan(dialect, scan.state)
        yield scan


def _scan_in_parallel(
    dialect: Dialect, max_row_size: int, scatter: Scatter
) -> Iterator[BoundaryScan]:
    scan = BoundaryScan()
    for by_state in scatter(partial(_scan_from_any_state, dialect, max_row_size)):
        if scan.state not in by_state:  # the last line had no end, so no range has any more
            return
        scan = by_state[scan.state]
        yield scan


def _scan_from_any_state(
    dialect: Dialect, max_row_size: int, chunks: Iterable[bytes]
) -> dict[int, BoundaryScan]:
    is_possible = {
        kernel.AT_ROW_START: True,
        kernel.IN_PLAIN_CELL: dialect.escape,
        kernel.IN_QUOTES: dialect.quote and dialect.multiline,
    }
    scans = {state: BoundaryScan(state=state) for state in is_possible if is_possible[state]}
    for lines in whole_lines(chunks, dialect.terminator, max_row_size):
        steps = lines.scan_from_each(dialect, {scan.state for scan in scans.values()})
        scans = {state: scan.then(steps[scan.state]) for state, scan in scans.items()}
    return scans


def extents(
    scans: Iterable[BoundaryScan],
    *,
    line: int,
    size: int,
    max_row_size: int,
    footer: int = 0,
    keep_empty: bool = False,
) -> Iterator[Extent]:
    """Turns scans into extents of about `size` bytes. The last must hold all `footer` lines, so
    each is held back until that many are known to follow it."""
    start, due, ahead = 0, size, BoundaryScan()
    waiting = deque[tuple[Extent, int]]()  # each with the line after it
    for scan in scans:
        ahead = ahead.then(scan)
        if ahead.size - ahead.rows_end > max_row_size + 1:
            # The map task reports it, in its turn, and needs only the start of the row to do so.
            stop = start + min(ahead.size, ahead.rows_end + MB)
            yield from (extent for extent, _ in waiting)
            yield Extent(start, stop, line, is_overlong=True)
            return
        if ahead.rows_end and (seen := start + ahead.size) >= due:
            due = seen - seen % size + size  # which the next range of lines is sure to reach
            waiting.append((Extent(start, start + ahead.rows_end, line), line + ahead.row_lines))
            start, line = start + ahead.rows_end, line + ahead.row_lines
            ahead = ahead.after_last_row()
        while waiting and line + ahead.lines - waiting[0][1] >= footer:
            yield waiting.popleft()[0]
    last = waiting[0][0] if waiting else Extent(start, start, line)
    if last.start < start + ahead.size or (keep_empty and not start):
        yield last._replace(stop=start + ahead.size, is_last=True)
