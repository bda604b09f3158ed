"""Scans a stream of chunks into tables, and words what is wrong with a row that cannot be read."""

from collections.abc import Iterator

from mrsort._kernel import native as kernel
from mrsort.errors import DataError
from mrsort.formats.csv.scanner import Selection, Table
from mrsort.formats.csv.sniffing import Layout, missing_line_end
from mrsort.sizes import MB, show_size


def row_fault(name: str, table: Table, limit: int, *, at_end: bool) -> DataError:
    """The error for the row at which `table` stopped. `at_end` means that no more data follows."""
    remedy = "close it, or write a quote within a quoted cell as two"
    if table.fault == kernel.FAULT_AFTER_QUOTE:
        problem = "the quote that opens here is closed lines later, with text after it"
    elif table.fault == kernel.FAULT_OPEN_QUOTE and at_end:
        problem = "the quote that opens here is never closed"
    elif table.fault == kernel.FAULT_OPEN_QUOTE:
        problem = f"the quote that opens here is not closed within {show_size(limit)}"
        remedy = "close it, or raise --max-row-size"
    else:
        problem = f"the row is longer than {show_size(limit)}"
        remedy = "raise --max-row-size if it is meant"
    line = table.line_at(table.fault_at if table.fault else table.end)
    return DataError(name, line, problem, remedy=remedy)


class RowScanner:
    """Rows may cross chunks, so the unfinished end of one goes in front of the next."""

    def __init__(self, name: str, layout: Layout, limit: int, *, drop_bare: bool) -> None:
        self.scanned = 0  # bytes of the chunks
        self._name, self._layout, self._limit = name, layout, limit
        has_blanks = layout.dialect.quoting and len(layout.names) > 1
        self._drop = kernel.DROP_BLANK * has_blanks | kernel.DROP_BARE * drop_bare

    def tables(
        self, chunks: Iterator[bytes], selection: Selection, line: int, *, overlong: bool = False
    ) -> Iterator[Table]:
        layout, rest, at_end = self._layout, b"", False
        while not at_end:
            data, at_end = self._extend(rest, chunks)
            given = len(data)
            if at_end and data and not overlong:
                data += missing_line_end(data, layout.dialect)
            start, max_rows = 0, max(1, min(1 << 15, MB // selection.stride))
            while True:
                table = Table(
                    data,
                    layout.dialect,
                    selection,
                    start=start,
                    line=line,
                    min_cells=0 if layout.ragged else layout.named_width,
                    max_rows=max_rows,
                    max_row_bytes=self._limit,
                    drop=self._drop,
                )
                start, line, full = table.end, line + table.lines, table.count == max_rows
                if table.lines:
                    self.scanned += min(table.end, given) - table.start
                    yield table
                if not full:
                    break
            rest = data[start:]
            may_close = table.fault == kernel.FAULT_OPEN_QUOTE and len(rest) <= self._limit + 1
            if (table.fault and not may_close) or (at_end and rest):
                raise row_fault(self._name, table, self._limit, at_end=at_end and not overlong)

    def _extend(self, rest: bytes, chunks: Iterator[bytes]) -> tuple[bytes, bool]:
        """At least doubles `rest`, so that a huge row is scanned only a few times."""
        pieces, size = [rest], len(rest)
        for chunk in chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= min(2 * len(rest), self._limit + 2):
                return b"".join(pieces), False
        return b"".join(pieces), True
