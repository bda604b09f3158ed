"""Finds the rows and cells of delimited text, through the kernel's scanner."""

from collections.abc import Iterator
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.errors import DataError, Fault, plural
from mrsort.formats.base import UNLIMITED, Note, RowBatch, long_row_error
from mrsort.formats.csv import hints
from mrsort.sizes import KB, show_size


class ScanRules(NamedTuple):
    """As in `scan.h`."""

    min_cells: int = 0  # a row with fewer is short
    max_rows: int = UNLIMITED
    max_row_size: int = UNLIMITED
    drop_blank: bool = False
    drop_bare: bool = False
    header: bytes = b""
    header_cells: int = 0
    doubted_width: int = 0


NO_RULES = ScanRules()


class _Scan(NamedTuple):
    """As in `scan.h`."""

    words: bytes
    wide: bytes
    comments: bytes
    end: int
    lines: int
    dropped: int
    short_rows: int
    first_short: int
    headers: int
    first_header: int
    doubtful_rows: int
    first_doubtful: int
    fault: int
    fault_at: int


class ScannedRows(RowBatch):
    """Whole rows of `data`, from the offset `start`, which is on line `line` of the input."""

    def __init__(
        self,
        data: bytes,
        dialect: Dialect,
        selection: Selection,
        rules: ScanRules = NO_RULES,
        *,
        start: int = 0,
        line: int = 1,
    ) -> None:
        self._scan = scan = _Scan(*kernel.scan(data, start, dialect, selection.packed, rules))
        super().__init__(data, scan.words, selection, dialect)
        self.start, self.end = start, scan.end
        self.line, self.lines = line, scan.lines
        self.blank_rows = scan.dropped
        self.comments, self._rules = scan.comments, rules
        self._line_at: dict[int, int] = {}

    @property
    def is_stuck(self) -> bool:
        """Whether it ended at a row that cannot be read."""
        return bool(self._scan.fault)

    @property
    def ends_in_quotes(self) -> bool:
        return self._scan.fault == kernel.FAULT_OPEN_QUOTE

    @property
    def holds_quoted_rows(self) -> bool:
        return self._scan.fault == kernel.FAULT_QUOTED_ROWS

    def faults(self) -> dict[int, Fault]:
        """The rows with too many cells. There are none in plain lines, or under `max_cells`."""
        is_strict = not (self.dialect.is_lines or self.dialect.max_cells)
        wide = memoryview(self._scan.wide).cast("I") if is_strict else ()
        return {row: self._too_wide(row) for row in wide}

    def _too_wide(self, row: int) -> Fault:
        option = self._likely_option(row)
        return Fault(
            self._miscount(row, self.selection.width),
            f"{option}, or {hints.TOO_WIDE}" if option else hints.TOO_WIDE,
        )

    def _miscount(self, row: int, width: int) -> str:
        cells = plural(self.width_of(row), "cell")
        return f"{cells} where {width} {'was' if width == 1 else 'were'} expected"

    def _likely_option(self, row: int) -> str:
        start = self.offset(row)
        above = self.data[max(0, start - len(self.dialect.line_end) - 1) : start]
        return hints.likely_option(self.row(row)[: 64 * KB], above, self.dialect)

    def notes(self) -> Iterator[Note]:
        scan = self._scan
        if scan.short_rows:
            yield Note("short rows", scan.short_rows, self._first_short)
        if scan.wide and self.dialect.max_cells and self._rules.header_cells:
            yield Note("long rows", len(scan.wide) // 4, self._first_long)
        if scan.headers:
            message = "this row repeats the header, so it is left out"
            yield Note(
                "repeated headers", scan.headers, lambda: (self.line_at(scan.first_header), message)
            )
        if scan.doubtful_rows:
            yield Note("doubtful quotes", scan.doubtful_rows, self._first_doubtful)

    def _first_doubtful(self) -> tuple[int, str]:
        guess = "the quote that opens here makes one cell of lines that hold separators"
        remedy = f"{hints.NO_QUOTE}, or if that is right, give --quote '\"'"
        return self.line_at(self._scan.first_doubtful), f"{guess}; {remedy}"

    def _first_short(self) -> tuple[int, str]:
        row = self._scan.first_short
        problem = f"{self._miscount(row, self._rules.min_cells)}, so the missing ones are empty"
        return self.line_of(row), "; ".join(filter(None, [problem, self._likely_option(row)]))

    def _first_long(self) -> tuple[int, str]:
        row = memoryview(self._scan.wide).cast("I")[0]
        problem = self._miscount(row, self.dialect.max_cells)
        guess = "so the last column has the rest of the line"
        return self.line_of(row), f"{problem}, {guess}; with --lines, each word is a cell"

    def joined(self) -> bytes:
        is_whole = self.count == self.lines
        return self.data[self.start : self.end] if is_whole else super().joined()

    def line_of(self, row: int) -> int:
        return self.line_at(self.offset(row))

    def line_at(self, offset: int) -> int:
        if offset not in self._line_at:  # each column of a wide row may ask
            above = self.data.count(self.dialect.terminator, self.start, offset)
            self._line_at[offset] = self.line + above
        return self._line_at[offset]

    def error(self, name: str, max_row_size: int, *, at_end: bool) -> DataError:
        """The error for the row that stopped the scan. `at_end` means that no data follows."""
        limit = show_size(max_row_size)
        offset = self._scan.fault_at if self.is_stuck else self.end
        text = self.data[offset : offset + 64 * KB]
        has_backslashes = hints.has_backslashes(text, self.dialect)
        option = f"{hints.ESCAPE}, or {hints.NO_QUOTE}" if has_backslashes else hints.NO_QUOTE
        remedy = f"close it, or write a quote within a quoted cell as two, or {option}"
        if self.holds_quoted_rows:
            problem = "the quote that opens here runs over lines that could each be a row"
            remedy = f"{option}, or if they are one cell, give --quote '\"'"
        elif self._scan.fault == kernel.FAULT_AFTER_QUOTE:
            problem = "the quote that opens here is closed lines later, with text after it"
        elif self.ends_in_quotes and at_end:
            problem = "the quote that opens here is never closed"
        elif self.ends_in_quotes:
            problem = f"the quote that opens here is not closed within {limit}"
            remedy = f"close it, or raise --max-row-size, or {option}"
        elif at_end and not self.is_stuck:
            problem = "the last row never ends, since an escape comes before its line end"
            remedy = "write that escape as two, or leave out --escape"
        else:
            return long_row_error(name, self.line_at(offset), max_row_size)
        return DataError(name, self.line_at(offset), problem, remedy=remedy)


def split_row(row: bytes, dialect: Dialect) -> list[str]:
    """All the cells of one row. Bytes that are not UTF-8 become surrogates."""
    one_row = ScanRules(max_rows=1)
    (width,) = ScannedRows(row, dialect, Selection(()), one_row).widths()
    rows = ScannedRows(row, dialect, Selection(range(width), width), one_row)
    return [rows.cells(column)[0].decode(errors="surrogateescape") for column in range(width)]
