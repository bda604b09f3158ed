"""Finds the rows and cells of delimited text, through the kernel's scanner."""

from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.rows import Selection
from mrsort.errors import DataError, Fault
from mrsort.formats.base import RowBatch
from mrsort.formats.csv.dialect import Dialect
from mrsort.sizes import KB, show_size

ALL = 1 << 30


class ScanRules(NamedTuple):
    min_cells: int = 0  # a row with fewer is short
    max_rows: int = ALL
    max_row_size: int = ALL
    drop_blank: bool = False
    drop_bare: bool = False


NO_RULES = ScanRules()


class _Scan(NamedTuple):
    """As in `scan.h`."""

    words: bytes
    wide: bytes
    end: int
    lines: int
    dropped: int
    short_rows: int
    first_short: int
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
        drop = kernel.DROP_BLANK if rules.drop_blank else 0
        drop |= kernel.DROP_BARE if rules.drop_bare else 0
        limits = (rules.min_cells, rules.max_rows, rules.max_row_size)
        self._scan = scan = _Scan(
            *kernel.scan(data, start, dialect, selection.packed, *limits, drop)
        )
        super().__init__(data, scan.words, selection, quoted=dialect.quoting)
        self.dialect, self.start, self.end = dialect, start, scan.end
        self.line, self.lines = line, scan.lines
        self.blank_rows = scan.dropped
        self.short_rows, self.first_short = scan.short_rows, scan.first_short
        self._line_at: dict[int, int] = {}

    @property
    def is_stuck(self) -> bool:
        """Whether it ended at a row that cannot be read."""
        return bool(self._scan.fault)

    @property
    def ends_in_quotes(self) -> bool:
        return self._scan.fault == kernel.FAULT_OPEN_QUOTE

    def faults(self) -> dict[int, Fault]:
        """Plain lines may have any number of cells."""
        wide = memoryview(self._scan.wide).cast("I") if self.dialect.quoting else ()
        return {row: self._too_wide(self.row(row)) for row in wide}

    def _too_wide(self, row: bytes) -> Fault:
        width = self.selection.width
        count = len(split_row(row, self.dialect)) if len(row) < 64 * KB else "too many"
        return Fault(
            f"{count} cells where {width} {'was' if width == 1 else 'were'} expected",
            "quote any cell that holds the separator, check -t and --skip",
        )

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
        """For the row at which it ended. `at_end` means that no more data follows."""
        limit = show_size(max_row_size)
        remedy = "close it, or write a quote within a quoted cell as two"
        if self._scan.fault == kernel.FAULT_AFTER_QUOTE:
            problem = "the quote that opens here is closed lines later, with text after it"
        elif self.ends_in_quotes and at_end:
            problem = "the quote that opens here is never closed"
        elif self.ends_in_quotes:
            problem = f"the quote that opens here is not closed within {limit}"
            remedy = "close it, or raise --max-row-size"
        else:
            problem = f"the row is longer than {limit}"
            remedy = "raise --max-row-size if it is meant"
        line = self.line_at(self._scan.fault_at if self.is_stuck else self.end)
        return DataError(name, line, problem, remedy=remedy)


def split_row(row: bytes, dialect: Dialect) -> list[str]:
    """All the cells of one row. Bytes that are not UTF-8 become surrogates."""
    one_row = ScanRules(max_rows=1)
    (width,) = ScannedRows(row, dialect, Selection(()), one_row).widths()
    rows = ScannedRows(row, dialect, Selection(range(width), width), one_row)
    return [rows.cells(column)[0].decode(errors="surrogateescape") for column in range(width)]
