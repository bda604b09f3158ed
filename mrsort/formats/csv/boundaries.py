"""Finds where splits of delimited text end, exactly.

Whether a line end closes a row depends on every quote before it, so a split cannot be found by
looking near it. The kernel scans each range of bytes, given the state that the range starts in,
for its last row end, its lines and its final state. A split ends at the last row end that has been
scanned when it is large enough.

Ranges can be scanned side by side, each for every state that it might start in. All that is left
then is to follow the states from one range to the next.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.formats.base import Extent, Scatter
from mrsort.formats.csv.dialect import Dialect
from mrsort.sizes import MB

STATES = (kernel.AT_CELL_START, kernel.IN_PLAIN_CELL, kernel.IN_QUOTES)


class BoundaryScan(NamedTuple):
    size: int = 0
    rows_end: int = 0  # just past the last whole row
    row_lines: int = 0  # line ends before that
    lines: int = 0
    state: int = kernel.AT_CELL_START  # after the last byte

    def then(self, later: "BoundaryScan") -> "BoundaryScan":
        ends = (self.size + later.rows_end, self.lines + later.row_lines)
        rows_end, row_lines = ends if later.rows_end else (self.rows_end, self.row_lines)
        size, lines = self.size + later.size, self.lines + later.lines
        return BoundaryScan(size, rows_end, row_lines, lines, later.state)

    def after_last_row(self) -> "BoundaryScan":
        size, lines = self.size - self.rows_end, self.lines - self.row_lines
        return BoundaryScan(size, lines=lines, state=self.state)


def scan_chunk(dialect: Dialect, chunk: bytes, state: int = kernel.AT_CELL_START) -> BoundaryScan:
    return _scan_from(dialect, chunk, [state])[state]


def _scan_from(dialect: Dialect, chunk: bytes, states: Iterable[int]) -> dict[int, BoundaryScan]:
    def scan(dialect: Dialect, state: int) -> BoundaryScan:
        return BoundaryScan(len(chunk), *kernel.scan_boundaries(chunk, dialect, state))

    if not chunk or (dialect.quoting and dialect.multiline and b'"' in chunk):
        return {state: scan(dialect, state) for state in states}
    # With no quote, one count of its lines tells all.
    outside = scan(dialect._replace(quoting=False), kernel.AT_CELL_START)
    inside = BoundaryScan(len(chunk), lines=outside.lines, state=kernel.IN_QUOTES)
    return {state: inside if state == kernel.IN_QUOTES else outside for state in states}


def scan_in_turn(dialect: Dialect, chunks: Iterable[bytes]) -> Iterator[BoundaryScan]:
    scan = BoundaryScan()
    for chunk in chunks:
        scan = scan_chunk(dialect, chunk, scan.state)
        yield scan


def scan_side_by_side(dialect: Dialect, scatter: Scatter) -> Iterator[BoundaryScan]:
    scan = BoundaryScan()
    for by_state in scatter(partial(_scan_from_any_state, dialect)):
        scan = by_state[scan.state]
        yield scan


def _scan_from_any_state(dialect: Dialect, chunks: Iterable[bytes]) -> dict[int, BoundaryScan]:
    scans = {state: BoundaryScan(state=state) for state in STATES}
    for chunk in chunks:
        steps = _scan_from(dialect, chunk, {scan.state for scan in scans.values()})
        scans = {state: scan.then(steps[scan.state]) for state, scan in scans.items()}
    return scans


def extents(
    scans: Iterable[BoundaryScan], *, line: int, size: int, max_row_size: int
) -> Iterator[Extent]:
    start, ahead = 0, BoundaryScan()
    for scan in scans:
        ahead = ahead.then(scan)
        if ahead.size - ahead.rows_end > max_row_size + 1:
            # The map task reports it, in its turn, and needs only the start of the row to do so.
            stop = start + min(ahead.size, ahead.rows_end + MB)
            yield Extent(start, stop, line, is_overlong=True)
            return
        if ahead.rows_end and ahead.size >= size:
            yield Extent(start, start + ahead.rows_end, line)
            start, line = start + ahead.rows_end, line + ahead.row_lines
            ahead = ahead.after_last_row()
    if ahead.size:
        yield Extent(start, start + ahead.size, line)
