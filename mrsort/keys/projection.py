"""Projections: which cells of a row make up its record's value, and how they are written."""

from collections.abc import Collection, Container, Sequence
from typing import NamedTuple, Protocol

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Rows, WrittenCells


class CellWriter(Protocol):
    """Writes some cells of each row, in a format that is not delimited."""

    columns: Collection[int]  # that it reads as text
    carried: Collection[int]  # that it takes as their format stores them
    spread: int  # how many times more room than usual a batch takes it

    def write(self, rows: Rows) -> WrittenCells: ...


class Projection(NamedTuple):
    """A value made of some of a row's cells. A column of None is an empty cell."""

    columns: Sequence[int | None]
    separator: bytes
    prefix: bytes = b""
    suffix: bytes = b""
    is_row: bool = True  # it stands for the whole row, so no filled cell may be left out
    requote: Dialect | None = None  # each cell is quoted or escaped, if it needs that there
    quotes_strays: bool = False  # and so is one with a quote inside it
    apart: Container[int] = ()  # the columns that do not lie beside their neighbours
    writer: CellWriter | None = None  # in place of `columns`

    def cell_ranges(self) -> list[tuple[int, int] | None]:
        """The first and last column of each run of neighbours that can be copied as it is."""
        ranges: list[tuple[int, int] | None] = []
        for column in self.columns:
            last = ranges[-1] if ranges and not self.requote else None
            if last and last[1] + 1 == column and column not in self.apart:
                ranges[-1] = (last[0], last[1] + 1)
            else:
                ranges.append(None if column is None else (column, column))
        return ranges


NO_VALUE = Projection((), b"", is_row=False)
