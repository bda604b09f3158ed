"""The first rows of an input, from which its dialect and its columns' types are sniffed."""

from collections.abc import Iterable
from functools import cached_property

from mrsort._kernel import native as kernel
from mrsort.formats.csv.scanner import Dialect, Selection, Table, split_row
from mrsort.keys.cells import families
from mrsort.keys.column_format import SPACES
from mrsort.sizes import MB

SAMPLE_ROWS = 1000
SAMPLE_BYTES = MB
MAX_COLUMNS = 65536
ROWS_TO_TYPE = 20


class Sample:
    """The rows of `head` from `start` on that are not blank, cut up by one dialect."""

    def __init__(self, head: bytes, start: int, dialect: Dialect) -> None:
        self.head, self.start, self.dialect = head, start, dialect
        self._rows: dict[int, list[str]] = {}

    @cached_property
    def table(self) -> Table:
        return self.scan((), SAMPLE_ROWS)

    @cached_property
    def widths(self) -> list[int]:
        return self.table.widths()

    def scan(self, columns: Iterable[int], rows: int, line: int = 1) -> Table:
        return Table(
            self.head,
            self.dialect,
            Selection(columns, 0),
            start=self.start,
            line=line,
            max_rows=rows,
            drop=kernel.DROP_BLANK | kernel.DROP_BARE,
        )

    @cached_property
    def usual_width(self) -> int:
        widths = self.widths
        return max(set(widths), key=lambda width: (widths.count(width), width), default=0)

    def cells(self, row: int) -> list[str]:
        if row not in self._rows:
            too_wide = self.widths[row] > MAX_COLUMNS
            self._rows[row] = [] if too_wide else split_row(self.table.row(row), self.dialect)
        return self._rows[row]

    def line_of(self, row: int) -> int:
        return 1 + self.head.count(self.dialect.terminator, 0, self.table.offset(row))

    def filled(self, row: int) -> int:
        return sum(bool(cell.strip(SPACES)) for cell in self.cells(row))

    def reads_like_data(self, row: int, nulls: tuple[str, ...] = ()) -> bool | None:
        """Whether a row has numbers and dates where the rows below it do. None if nothing tells."""
        end = self.table.offset(row) + len(self.table.row(row))
        cells = self.cells(row)[:100]
        below = Table(
            self.head,
            self.dialect,
            Selection(range(len(cells)), 0),
            start=end,
            max_rows=ROWS_TO_TYPE,
        )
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
