"""The first rows of an input, from which its layout and its readings are told."""

import re
from functools import cached_property

from mrsort._kernel import native as kernel
from mrsort.inputs.table import Dialect, Selection, Table, split_row
from mrsort.keys.reading import SPACES, kind_of
from mrsort.sizes import MB

SAMPLE_ROWS = 1000
SAMPLE_BYTES = MB
MOST_COLUMNS = 65536
ROWS_TO_TYPE = 20


class Sample:
    """The rows of `head` from `start` on that are not blank, cut up by one dialect."""

    def __init__(self, head: bytes, start: int, dialect: Dialect) -> None:
        self.head, self.start, self.dialect = head, start, dialect
        self.table = self._scan(Selection((), 0), SAMPLE_ROWS)
        self.widths = self.table.widths()
        self._rows: dict[int, list[str]] = {}

    def _scan(self, selection: Selection, rows: int) -> Table:
        return Table(
            self.head,
            self.dialect,
            selection,
            start=self.start,
            most_rows=rows,
            drop=kernel.DROP_BLANK | kernel.DROP_BARE,
        )

    @cached_property
    def usual_width(self) -> int:
        widths = self.widths
        return max(set(widths), key=lambda width: (widths.count(width), width), default=0)

    def cells(self, row: int) -> list[str]:
        if row not in self._rows:
            too_wide = self.widths[row] > MOST_COLUMNS
            self._rows[row] = [] if too_wide else split_row(self.table.row(row), self.dialect)
        return self._rows[row]

    def line_of(self, row: int) -> int:
        return 1 + self.head.count(self.dialect.terminator, 0, self.table.offset(row))

    def filled(self, row: int) -> int:
        return sum(bool(cell.strip(SPACES)) for cell in self.cells(row))

    def column(self, column: int, rows: int = SAMPLE_ROWS) -> list[str]:
        cells = self._scan(Selection([column], 0), rows).cells(column)
        return [cell.decode(errors="surrogateescape") for cell in cells]

    def decimal_cells(self) -> list[str]:
        """Cells of any column that could show the decimal mark."""
        rows = (self.cells(row) for row in range(min(100, len(self.widths))))
        return [cell for cells in rows for cell in cells if re.search("[0-9][.,][0-9]", cell)]

    def reads_like_data(self, row: int) -> bool | None:
        """Whether a row has numbers and dates where the rows below it do. None if nothing tells."""
        end = self.table.offset(row) + len(self.table.row(row))
        cells = self.cells(row)[:100]
        below = Table(
            self.head,
            self.dialect,
            Selection(range(len(cells)), 0),
            start=end,
            most_rows=ROWS_TO_TYPE,
        )
        verdict = None
        for column, cell in enumerate(cells):
            kinds = [kind_of(other.decode(errors="replace")) for other in below.cells(column)]
            typed = kinds.count("number") + kinds.count("date")
            if typed > kinds.count("text") or not below.count:
                kind = kind_of(cell)
                if kind == "text" and below.count:
                    return False
                verdict = verdict or kind in ("number", "date") or None
        return verdict
