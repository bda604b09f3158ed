"""Rows that the kernel has found in a stretch of bytes."""

from array import array
from collections.abc import Container, Iterable
from typing import NamedTuple

from mrsort._kernel import native as kernel

CELL_COUNT_MASK = 0x7FFFFFFF


class Dialect(NamedTuple):
    separators: bytes = b","  # two in Hadoop's text lines, and none in plain lines
    line_end: bytes = b"\n"
    quoting: bool = True
    multiline: bool = True  # or else a quote that does not close on its own line is text

    @property
    def separator(self) -> bytes:
        return self.separators[:1]

    @property
    def terminator(self) -> bytes:
        """The byte that ends a row: LF, with a CR before it or not, or a bare CR."""
        return self.line_end[-1:]


class Selection:
    """The columns that a scan must find. The kernel calls the start of such a column a mark."""

    def __init__(self, columns: Iterable[int], width: int) -> None:
        starts = sorted({0, width, *(column + side for column in columns for side in (0, 1))})
        self.marks = {column: mark for mark, column in enumerate(starts)}
        self.packed = array("I", starts).tobytes()
        self.stride = kernel.ROW_MARKS + len(starts)


class Table:
    """Whole rows of `data`, from the offset `start`, which is on line `line` of the input."""

    def __init__(
        self,
        data: bytes,
        dialect: Dialect,
        selection: Selection,
        *,
        start: int = 0,
        line: int = 1,
        min_cells: int = 0,
        max_rows: int = 1 << 30,
        max_row_bytes: int = 1 << 30,
        drop: int = 0,
    ) -> None:
        self.data, self.dialect, self.selection = data, dialect, selection
        self.start, self.line = start, line
        (
            words,
            wide,
            self.end,
            self.lines,
            self.dropped,
            self.short_rows,
            self.first_short,
            self.fault,
            self.fault_at,
        ) = kernel.scan(
            data, start, dialect, selection.packed, min_cells, max_rows, max_row_bytes, drop
        )
        self.wide = memoryview(wide).cast("I").tolist()
        self._hold(words)

    def _hold(self, words: bytes) -> None:
        self._words = memoryview(words).cast("I")
        self._lines: dict[int, int] = {}
        self.count = len(self._words) // self.selection.stride
        self.for_kernel = (self.data, words, len(self.selection.marks), self.dialect.quoting)

    def leave_out(self, rows: Container[int]) -> None:
        stride = self.selection.stride
        kept = (row for row in range(self.count) if row not in rows)
        self._hold(b"".join(self._words[row * stride : (row + 1) * stride] for row in kept))

    def cells(self, column: int) -> list[bytes]:
        return kernel.cells(self.for_kernel, self.selection.marks[column], False)

    def texts(self, column: int) -> list[str]:
        """Raises UnicodeDecodeError if a cell is not UTF-8."""
        return kernel.cells(self.for_kernel, self.selection.marks[column], True)

    def column(
        self, column: int, reader: kernel.CellReader
    ) -> tuple[tuple[bytes, bytes, int, bool], int, kernel.CellReader]:
        """For the kernel's functions that read one."""
        return self.for_kernel, self.selection.marks[column], reader

    def widths(self) -> list[int]:
        counts = self._words[kernel.ROW_CELLS :: self.selection.stride]
        return [count & CELL_COUNT_MASK for count in counts]

    def offset(self, row: int) -> int:
        return self._words[row * self.selection.stride + kernel.ROW_MARKS]

    def row(self, row: int) -> bytes:
        """The row as it came, with its line end."""
        end = self._words[row * self.selection.stride + kernel.ROW_END]
        return self.data[self.offset(row) : end]

    def line_at(self, offset: int) -> int:
        return self.line + self.data.count(self.dialect.terminator, self.start, offset)

    def line_of(self, row: int) -> int:
        if row not in self._lines:  # each column of a wide row may ask
            self._lines[row] = self.line_at(self.offset(row))
        return self._lines[row]


def split_row(row: bytes, dialect: Dialect) -> list[str]:
    """All the cells of one row. Bytes that are not UTF-8 become surrogates."""
    (width,) = Table(row, dialect, Selection((), 0), max_rows=1).widths()
    table = Table(row, dialect, Selection(range(width), width), max_rows=1)
    return [table.cells(column)[0].decode(errors="surrogateescape") for column in range(width)]
