"""Rows as the kernel takes them: a buffer, and where the rows and some of their cells lie in it."""

from array import array
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from mrsort._kernel import native
from mrsort._kernel.dialect import BARE_CELLS, Dialect

CellReader = native.CellReader
CELL_COUNT_MASK = 0x7FFFFFFF


class Selection:
    """The columns whose cells are found. The kernel calls the start of such a column a mark.
    A row begins at its first mark, which is its first cell's too unless the cells are `apart`."""

    def __init__(self, columns: Iterable[int], width: int = 0, *, apart: bool = False) -> None:
        starts = sorted({0, width, *(column + side for column in columns for side in (0, 1))})
        self.marks = {column: mark for mark, column in enumerate(starts, int(apart))}
        self.width, self.mark_count = width, len(starts) + apart
        self.packed = array("I", starts).tobytes()
        self.stride = native.ROW_MARKS + self.mark_count


class Rows:
    """`words` has the offsets of each row, as `scan.h` describes them."""

    def __init__(self, data: bytes, words: bytes, selection: Selection, dialect: Dialect) -> None:
        self.data, self.selection, self.dialect = data, selection, dialect
        self._hold(words)

    @classmethod
    def from_cells(cls, rows: Sequence[bytes], columns: Mapping[int, Sequence[bytes]]) -> Self:
        """For cells that are not to be found in their rows' own bytes."""
        selection, data, words = Selection(columns, apart=True), bytearray(), array("I")
        for number, row in enumerate(rows):
            words.extend((len(data) + len(row), CELL_COUNT_MASK, len(data)))
            data += row
            for column in selection.marks:
                words.append(len(data))
                data += columns[column][number] if column in columns else b""
                data += b"\0"  # where a separator would be
        return cls(bytes(data), words.tobytes(), selection, BARE_CELLS)

    def _hold(self, words: bytes) -> None:
        self._words = memoryview(words).cast("I")
        self.count = len(self._words) // self.selection.stride
        self.for_kernel = (self.data, words, self.selection.mark_count, self.dialect)

    def leave_out(self, rows: Container[int]) -> None:
        stride = self.selection.stride
        kept = (row for row in range(self.count) if row not in rows)
        self._hold(b"".join(self._words[row * stride : (row + 1) * stride] for row in kept))

    def cells(self, column: int) -> list[bytes]:
        return native.cells(self.for_kernel, self.selection.marks[column], False)

    def cell(self, column: int, row: int) -> bytes:
        stride = self.selection.stride
        words = self._words[row * stride : (row + 1) * stride].tobytes()
        one_row = (self.data, words, *self.for_kernel[2:])
        return native.cells(one_row, self.selection.marks[column], False)[0]

    def texts(self, column: int) -> list[str]:
        """Raises UnicodeDecodeError if a cell is not UTF-8."""
        return native.cells(self.for_kernel, self.selection.marks[column], True)

    def classify(self, column: int, reader: CellReader) -> tuple[bytes, bytes]:
        """The class of each cell, and a sketch of how many are distinct."""
        return native.classes((self.for_kernel, self.selection.marks[column], reader))

    def widths(self) -> list[int]:
        counts = self._words[native.ROW_CELLS :: self.selection.stride]
        return [count & CELL_COUNT_MASK for count in counts]

    def width_of(self, row: int) -> int:
        return self._words[row * self.selection.stride + native.ROW_CELLS] & CELL_COUNT_MASK

    def offset(self, row: int) -> int:
        return self._words[row * self.selection.stride + native.ROW_MARKS]

    def row(self, row: int) -> bytes:
        """The row as it came, with its line end."""
        end = self._words[row * self.selection.stride + native.ROW_END]
        return self.data[self.offset(row) : end]


class Projection(NamedTuple):
    """A value made of some of a row's cells. A column of None is an empty cell."""

    columns: Sequence[int | None]
    separator: bytes
    prefix: bytes = b""
    suffix: bytes = b""
    is_row: bool = True  # it stands for the whole row, so no filled cell may be left out
    requote: Dialect | None = None  # each cell is quoted or escaped, if it needs that there

    def cell_ranges(self) -> list[tuple[int, int] | None]:
        """The first and last column of each run of neighbours that can be copied as it is."""
        ranges: list[tuple[int, int] | None] = []
        for column in self.columns:
            last = ranges[-1] if ranges and not self.requote else None
            if last and last[1] + 1 == column:
                ranges[-1] = (last[0], last[1] + 1)
            else:
                ranges.append(None if column is None else (column, column))
        return ranges


NO_VALUE = Projection((), b"", is_row=False)
