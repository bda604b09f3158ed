"""Rows as the kernel takes them: a buffer, and where the rows and some of their cells lie in it."""

import copy
import sys
from array import array
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from mrsort._kernel import native
from mrsort._kernel.dialect import BARE_CELLS, Dialect

CellReader = native.CellReader
CELL_COUNT_MASK = 0x7FFFFFFF


class Selection:
    """The columns whose cells are found. The kernel calls the start of such a column a mark, and a
    cell ends a separator before the next. A row begins at its first mark."""

    def __init__(self, columns: Iterable[int], width: int = 0) -> None:
        starts = sorted({0, width, *(column + side for column in columns for side in (0, 1))})
        self.marks = {column: mark for mark, column in enumerate(starts)}
        self.width, self.mark_count = width, len(starts)
        self.packed = array("I", starts).tobytes()

    @property
    def stride(self) -> int:
        return native.ROW_MARKS + self.mark_count

    def with_cells_apart(self, columns: Sequence[int]) -> "Selection":
        """Those columns come last, with a mark at each end."""
        other = copy.copy(self)
        other.mark_count = self.mark_count + 2 * len(columns)
        other.marks = self.marks | dict(
            zip(columns, range(self.mark_count, other.mark_count, 2), strict=True)
        )
        return other


class Rows:
    """`words` has the offsets of each row, as `scan.h` describes them."""

    def __init__(self, data: bytes, words: bytes, selection: Selection, dialect: Dialect) -> None:
        self.data, self.selection, self.dialect = data, selection, dialect
        self._hold(words)

    @classmethod
    def from_cells(
        cls,
        rows: Sequence[bytes],
        columns: Mapping[int, Sequence[bytes]],
        dialect: Dialect = BARE_CELLS,
    ) -> Self:
        """Rows whose cells are given apart from their bytes."""
        data, words = bytearray(), array("I")
        for number, row in enumerate(rows):
            words.extend((len(data) + len(row), CELL_COUNT_MASK, len(data)))
            data += row
            for cells in columns.values():
                words.append(len(data))
                data += cells[number] + (dialect.separator or b"\0")
                words.append(len(data))
        selection = Selection(()).with_cells_apart(list(columns))
        return cls(bytes(data), words.tobytes(), selection, dialect)

    def add_cells(self, cells: Mapping[int, bytes]) -> None:
        """Adds constant cells, written in the rows' dialect. No row is bare after that."""
        if not cells:
            return
        data, stride = self.data, self.selection.stride
        one_row = array("I", [0] * stride)
        for cell in cells.values():
            one_row.append(len(data))
            data += cell + self.dialect.separator
            one_row.append(len(data))
        words, old_words = one_row * self.count, array("I", self._words.tobytes())
        for at in range(stride):
            words[at :: len(one_row)] = old_words[at::stride]
        counts = slice(native.ROW_CELLS, None, len(one_row))
        if max(words[counts], default=0) > CELL_COUNT_MASK:
            words[counts] = array("I", self.widths())
        self.data, self.selection = data, self.selection.with_cells_apart(list(cells))
        self._hold(words.tobytes())

    def _hold(self, words: bytes) -> None:
        self._words = memoryview(words).cast("I")
        self.count = len(self._words) // self.selection.stride
        self.for_kernel = (self.data, words, self.selection.mark_count, self.dialect)

    def distinguish_nulls(self, *, enabled: bool) -> None:
        """Sets whether a cell of no bytes is to differ from the empty text."""
        self.dialect = self.dialect._replace(has_nulls=enabled)
        self._hold(self.for_kernel[1])

    def leave_out(self, rows: Container[int]) -> None:
        stride = self.selection.stride
        kept = (row for row in range(self.count) if row not in rows)
        self._hold(b"".join(self._words[row * stride : (row + 1) * stride] for row in kept))

    def cells(self, column: int) -> list[bytes]:
        return native.cells(self.for_kernel, self.selection.marks[column], native.CELLS_AS_TEXT)

    def cells_as_written(self, column: int) -> list[bytes]:
        return native.cells(self.for_kernel, self.selection.marks[column], native.CELLS_AS_WRITTEN)

    def cells_or_nulls(self, column: int) -> list[bytes | None]:
        return native.cells(self.for_kernel, self.selection.marks[column], native.CELLS_AS_BYTES)

    def cell(self, column: int, row: int) -> bytes:
        stride = self.selection.stride
        words = self._words[row * stride : (row + 1) * stride].tobytes()
        one_row = (self.data, words, *self.for_kernel[2:])
        cell: bytes = native.cells(one_row, self.selection.marks[column], native.CELLS_AS_TEXT)[0]
        return cell

    def texts(self, column: int) -> list[str | None]:
        """Raises UnicodeDecodeError if a cell is not UTF-8."""
        return native.cells(self.for_kernel, self.selection.marks[column], native.CELLS_AS_STR)

    def classify(self, column: int, reader: CellReader) -> tuple[bytes, bytes]:
        """The class of each cell, and a sketch of how many are distinct."""
        return native.classes((self.for_kernel, self.selection.marks[column], reader))

    def has_member(self, column: int) -> bool:
        """Whether any row of JSON has the member, even as null."""
        return any(
            self._words[native.ROW_MARKS + self.selection.marks[column] :: self.selection.stride]
        )

    def widths(self) -> list[int]:
        counts = self._words[native.ROW_CELLS :: self.selection.stride]
        return [count & CELL_COUNT_MASK for count in counts]

    def bare_rows(self) -> tuple[int, int]:
        """How many have nothing but separators, and the first of those."""
        top_byte = 4 * native.ROW_CELLS + (3 if sys.byteorder == "little" else 0)
        flags = self.for_kernel[1][top_byte :: 4 * self.selection.stride]
        return flags.count(0x80), flags.find(0x80)

    def width_of(self, row: int) -> int:
        return self._words[row * self.selection.stride + native.ROW_CELLS] & CELL_COUNT_MASK

    def offset(self, row: int) -> int:
        return self._words[row * self.selection.stride + native.ROW_MARKS]

    def row(self, row: int) -> bytes:
        """The row as it came, with its line end."""
        end = self._words[row * self.selection.stride + native.ROW_END]
        return self.data[self.offset(row) : end]


class WrittenCells(NamedTuple):
    data: bytes
    bounds: bytes  # of each row's, in 32 bits
    not_utf8: int = 0  # the first row, from 1, that has invalid text
