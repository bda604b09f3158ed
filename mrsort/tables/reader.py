"""Reads one split as tables of rows, and applies the rules for blank, short and bad rows."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from mrsort.counters import INPUT, MAP_INPUT_RECORDS, Counters
from mrsort.diagnostics import Diagnostics
from mrsort.errors import DataError, Fault, plural
from mrsort.formats.csv.rows import RowScanner
from mrsort.formats.csv.scanner import Selection, Table, split_row
from mrsort.formats.options import InputOptions
from mrsort.keys.profile import ColumnProfile
from mrsort.ledger import Ledger
from mrsort.storage.base import Store
from mrsort.tables.splits import Split, file_chunks, piece_chunks


class Accounts(NamedTuple):
    """What the splits of one task add to."""

    counters: Counters
    diagnostics: Diagnostics
    ledger: Ledger


class SplitReader:
    """`advance` is told of each chunk's size, and `reject` is given each bad row."""

    def __init__(
        self,
        split: Split,
        options: InputOptions,
        scratch: Store,
        accounts: Accounts,
        *,
        advance: Callable[[int], None],
        reject: Callable[[bytes], None],
    ) -> None:
        self.split, self.source, self.options = split, split.source, options
        self.counters, self.diagnostics, self.ledger = accounts
        self.profiles: dict[int, ColumnProfile] = {}  # by the number of the field
        self._scratch, self._advance, self._reject = scratch, advance, reject

    def chunks(self, size: int) -> Iterator[bytes]:
        for chunk in self._read(size):
            self.ledger.bytes_read += len(chunk)
            self._advance(len(chunk))
            yield chunk

    def _read(self, size: int) -> Iterator[bytes]:
        split = self.split
        if split.stop is None:
            with closing(self.source.reopen()) as stream:
                yield from iter(lambda: stream.read(size), b"")
            self.source.check_unchanged()
        elif not split.piece:
            yield from file_chunks(self.source, split.start, split.stop, size)
        else:
            yield from piece_chunks(self.source, self._scratch, split.piece, 0, split.stop, size)

    def tables(
        self, columns: Iterable[int], size: int, *, drop_bare: bool = False
    ) -> Iterator[Table]:
        """The caller must `handle_bad_rows` before it uses a table, and then say how many rows
        it has `mapped`."""
        name, layout = self.source.name, self.source.layout
        scanner = RowScanner(name, layout, self.options.max_row_size, drop_bare=drop_bare)
        selection = Selection(columns, len(layout.names))
        chunks = self.chunks(size)
        for table in scanner.tables(
            chunks, selection, self.split.line, overlong=self.split.overlong
        ):
            self.counters.add(MAP_INPUT_RECORDS, table.count)
            self.ledger.rows_read += table.count
            if table.dropped:
                self.counters.add("Blank rows dropped", table.dropped, INPUT)
            if table.short_rows:
                self.counters.add("Short rows", table.short_rows, INPUT)
                self.note(
                    "short rows",
                    table,
                    table.first_short,
                    f"{plural(table.widths()[table.first_short], 'cell')} where "
                    f"{layout.named_width} were expected, so the missing ones are empty",
                    table.short_rows,
                )
            if layout.ragged:
                table.wide.clear()
            yield table
        self.ledger.bytes_scanned += scanner.scanned

    def mapped(self, rows: int) -> None:
        self.ledger.rows_mapped += rows

    def profile(self, field: int) -> ColumnProfile:
        if field not in self.profiles:
            self.profiles[field] = ColumnProfile()
        return self.profiles[field]

    def note(self, topic: str, table: Table, row: int, message: str, count: int = 1) -> None:
        """Only a topic's first place is worked out, since that means counting lines."""
        location = "" if topic in self.diagnostics.topics else self.location(table, row)
        self.diagnostics.add(topic, location, message, count)

    def location(self, table: Table, row: int) -> str:
        return f"{self.source.name}:{table.line_of(row)}"

    def handle_bad_rows(
        self, table: Table, faults: dict[int, Fault], unusable: Container[int] = ()
    ) -> bool:
        """Raises for the first bad row, or keeps or skips them all. True if any has left `table`.

        `faults` are by row, and `unusable` are those among them that cannot even be kept.
        """
        for row in table.wide:
            faults[row] = self._too_wide(table, row)
        table.wide = []
        rows = sorted(faults)
        if rows and self.options.bad_rows == "error":
            problem, remedy = faults[rows[0]]
            remedy += ", or give --bad-rows skip or keep"
            raise DataError(self.source.name, table.line_of(rows[0]), problem, remedy=remedy)
        skipped = {row for row in rows if self.options.bad_rows == "skip" or row in unusable}
        for row in rows:
            outcome = "skipped" if row in skipped else "kept"
            self.counters.add(f"Bad rows {outcome}", 1, INPUT)
            problem = faults[row].problem
            self.note(
                f"bad rows {outcome}", table, row, f"{problem}, so the row is bad, and {outcome}"
            )
            self._reject(table.row(row))
        if skipped:
            self.ledger.rows_skipped += len(skipped)
            table.leave_out(skipped)
        return bool(skipped)

    def _too_wide(self, table: Table, row: int) -> Fault:
        layout = self.source.layout
        width, count = len(layout.names), "too many"
        if len(table.row(row)) < 1 << 16:
            count = str(len(split_row(table.row(row), layout.dialect)))
        return Fault(
            f"{count} cells where {width} {'was' if width == 1 else 'were'} expected",
            "quote any cell that holds the separator, check -t and --skip",
        )
