"""The first rows of an input, from which its dialect and its columns' types are sniffed."""

import re
from collections.abc import Iterable
from functools import cached_property

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.errors import DataError
from mrsort.formats.base import MAX_COLUMNS, SAMPLE_ROWS
from mrsort.formats.csv.scanner import NO_RULES, ScannedRows, ScanRules, split_row
from mrsort.keys.cells import families
from mrsort.keys.column_format import SPACES

ROWS_TO_TYPE = 20
PLACEHOLDERS = (".", "-")  # for a missing value, as in a VCF or a log. They name no column


class FirstRows:
    """The rows of `head` from `start` on that are not blank, cut up by one dialect."""

    def __init__(
        self, head: bytes, start: int, dialect: Dialect, rules: ScanRules = NO_RULES
    ) -> None:
        self.head, self.start, self.dialect, self._rules = head, start, dialect, rules
        self._cells: dict[int, list[str]] = {}

    def under(self, dialect: Dialect) -> "FirstRows":
        """The same bytes, read in another dialect."""
        return FirstRows(self.head, self.start, dialect)

    @cached_property
    def rows(self) -> ScannedRows:
        return self.scan((), SAMPLE_ROWS)

    @cached_property
    def widths(self) -> list[int]:
        return self.rows.widths()

    @property
    def end(self) -> int:
        return len(self.head) if self.rows.is_stuck else self.rows.end

    def holds(self, pattern: bytes) -> bool:
        return bool(re.compile(pattern).search(self.head, self.start, self.end))

    def scan(self, columns: Iterable[int], max_rows: int) -> ScannedRows:
        rules = self._rules._replace(max_rows=max_rows, drop_blank=True, drop_bare=True)
        line = 1 + self.head.count(self.dialect.terminator, 0, self.start)
        return ScannedRows(
            self.head, self.dialect, Selection(columns), rules, start=self.start, line=line
        )

    def refuse_too_many_columns(self, name: str) -> None:
        if max(self.widths, default=0) > MAX_COLUMNS:
            raise DataError(
                name,
                self.line_of(self.widths.index(max(self.widths))),
                f"the row has more than {MAX_COLUMNS:,} columns",
                remedy="check its line ends, or use --lines",
            )

    @cached_property
    def usual_width(self) -> int:
        widths = self.widths
        return max(set(widths), key=lambda width: (widths.count(width), width), default=0)

    def cells(self, row: int) -> list[str]:
        if row not in self._cells:
            too_wide = self.widths[row] > MAX_COLUMNS
            self._cells[row] = [] if too_wide else split_row(self.rows.row(row), self.dialect)
        return self._cells[row]

    def line_of(self, row: int) -> int:
        return self.rows.line_of(row)

    def filled(self, row: int) -> int:
        return sum(bool(cell.strip(SPACES)) for cell in self.cells(row))

    def has_only_names(self, row: int = 0, nulls: tuple[str, ...] = ()) -> bool:
        """Whether a row is surely a header: it has text above values, and no number."""
        if not self.widths or self.reads_like_data(row, nulls) is not False:
            return False
        return "number" not in families(self.cells(row)[:100], nulls)

    def reads_like_data(self, row: int, nulls: tuple[str, ...] = ()) -> bool | None:
        """Whether a row has numbers and dates where the rows below it do. None if unclear."""
        end = self.rows.offset(row) + len(self.rows.row(row))
        cells = ["" if cell in PLACEHOLDERS else cell for cell in self.cells(row)[:100]]
        selection, rules = Selection(range(len(cells))), ScanRules(max_rows=ROWS_TO_TYPE)
        below = ScannedRows(self.head, self.dialect, selection, rules, start=end)
        verdict = None
        for column, kind in enumerate(families(cells, nulls)):
            kinds = families((cell.decode(errors="replace") for cell in below.cells(column)), nulls)
            typed = len(kinds) - kinds.count("text") - kinds.count("missing")
            if typed > kinds.count("text") or not below.count:
                # Columns of numbers are often named for times of the day.
                if below.count and (kind == "text" or (kind == "time" and kind not in kinds)):
                    return False
                verdict = verdict or kind not in ("text", "missing") or None
        return verdict
