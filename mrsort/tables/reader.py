"""Reads one split as batches of rows, and applies the rules for blank, short and bad rows."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator
from itertools import groupby

from mrsort.accounts import Accounts
from mrsort.counters import INPUT, MAP_INPUT_RECORDS
from mrsort.errors import Fault
from mrsort.formats.base import MAX_BATCH_ROWS, BatchSpec, Note, RowBatch, bad_row_error
from mrsort.formats.options import InputOptions
from mrsort.keys.profile import ColumnProfile
from mrsort.storage.base import Store
from mrsort.tables.splits import Split


class SplitReader:
    """A map task's input. It calls `advance` with each chunk's size, and `reject` with each bad
    row."""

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
        self.max_rows = MAX_BATCH_ROWS
        self.warns_of_bare_rows = False  # for a result in which they would pass unseen
        self._scratch, self._advance, self._reject = scratch, advance, reject

    def chunks(self, size: int) -> Iterator[bytes]:
        for chunk in self.split.chunks(self._scratch, size):
            self._count_read(len(chunk))
            yield chunk

    def _count_read(self, size: int) -> None:
        self.ledger.bytes_read += size
        self._advance(size)

    def batches(
        self,
        columns: Iterable[int],
        size: int,
        *,
        drop_bare: bool = False,
        carried: Collection[int] = (),
    ) -> Iterator[RowBatch]:
        """The split's batches. The caller must call `handle_bad_rows` before it uses one, and
        `mapped` afterwards. `carried` is as in `BatchSpec`."""
        split, is_columnar = self.split, self.source.format.is_columnar
        spec = BatchSpec(
            self.source.name, split.line, split.is_overlong, drop_bare, self.max_rows, split.is_last
        )
        if is_columnar:
            extent, wants_rows = range(split.start, split.stop or 0), bool(self.options.rejects)
            spec = spec._replace(extent=extent, size=size, carried=carried, wants_rows=wants_rows)
        for batch in self.source.format.batches(self.chunks(size), columns, spec):
            if is_columnar:
                self._count_read(batch.input_size)
            self.counters.add(MAP_INPUT_RECORDS, batch.count)
            self.ledger.bytes_scanned += batch.input_size
            self.ledger.rows_read += batch.count
            if batch.blank_rows:
                self.counters.add("Blank rows dropped", batch.blank_rows, INPUT)
            for note in batch.notes():
                self._report(note)
            if self.warns_of_bare_rows and len(self.source.schema.names) > 1:
                self._note_bare_rows(batch)
            yield batch

    def mapped(self, rows: int) -> None:
        self.ledger.rows_mapped += rows

    def profile(self, field: int) -> ColumnProfile:
        if field not in self.profiles:
            self.profiles[field] = ColumnProfile()
        return self.profiles[field]

    def location(self, batch: RowBatch, row: int) -> str:
        return f"{self.source.name}:{batch.line_of(row)}"

    def handle_bad_rows(
        self, batch: RowBatch, faults: dict[int, Fault], unusable: Container[int] = ()
    ) -> bool:
        """Raises for the first bad row, or keeps or skips them all. True if any has left `batch`.

        `faults` are those of cells, by row. `unusable` rows are those that cannot even be kept.
        """
        faults = faults | batch.faults()
        rows = sorted(faults)
        if rows and self.options.bad_rows == "error":
            raise bad_row_error(self.source.name, batch.line_of(rows[0]), faults[rows[0]])
        skipped = {row for row in rows if self.options.bad_rows == "skip" or row in unusable}
        for outcome, same in groupby(rows, lambda row: "skipped" if row in skipped else "kept"):
            self._report(_bad_rows_note(batch, faults, list(same), outcome))
        for row in rows:
            self._reject(batch.row(row))
        if skipped:
            self.ledger.rows_skipped += len(skipped)
            batch.leave_out(skipped)
        return bool(skipped)

    def _note_bare_rows(self, batch: RowBatch) -> None:
        count, first = batch.bare_rows()
        message = (
            "this row has only separators, and is taken as one of missing cells; if a spreadsheet "
            "left such rows at the end, give their number to --skip-footer"
        )
        if count:
            self._report(Note("bare rows", count, lambda: (batch.line_of(first), message)))

    def _report(self, note: Note) -> None:
        """Counts it and warns of it. Only a topic's first note is located, since that means
        counting lines."""
        self.counters.add(note.topic.capitalize(), note.rows, INPUT)
        line, message = (0, "") if note.topic in self.diagnostics.topics else note.first()
        self.diagnostics.add(note.topic, f"{self.source.name}:{line}", message, note.rows)


def _bad_rows_note(
    batch: RowBatch, faults: dict[int, Fault], rows: list[int], outcome: str
) -> Note:
    message = f"{faults[rows[0]].problem}, so the row is bad, and {outcome}"
    return Note(f"bad rows {outcome}", len(rows), lambda: (batch.line_of(rows[0]), message))
