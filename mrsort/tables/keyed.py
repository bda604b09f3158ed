"""Rows to records, for operations whose keys are cells and whose values are the row's own bytes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block
from mrsort.errors import DataError, Fault, MisfitError, quote
from mrsort.formats.csv.scanner import Selection, Table
from mrsort.keys.cells import Field
from mrsort.tables.lookahead import example
from mrsort.tables.reader import SplitReader

BARE_ROW_KEY = bytes([kernel.TAG_BARE_ROW])

_Shape = tuple[
    tuple[tuple[int, kernel.CellReader], ...], int, int, bytes, bytes, bytes, bytes, int, int
]


class KeyPlan(NamedTuple):
    fields: Sequence[Field]
    group_fields: int = 0
    spelled_fields: int = 0  # in this many leading fields, an untyped 007 is not 7
    flags: int = 0  # those of a RecordShape that bear on keys
    suffix: bytes = b""


class Projection(NamedTuple):
    """A value made of some of a row's cells. A column of None is an empty cell."""

    columns: Sequence[int | None]
    separator: bytes
    prefix: bytes = b""
    suffix: bytes = b""
    is_row: bool = True  # it stands for the whole row, so no filled cell may be left out


class RowEncoder:
    """Makes a record of each row. With no projection, the value is the row as it came."""

    def __init__(
        self,
        plan: KeyPlan,
        columns: Sequence[int],
        separators: bytes,
        projection: Projection | None = None,
        *,
        requote: bool = False,
    ) -> None:
        self.plan, self.key_columns, self.projection = plan, columns, projection
        self._requote = requote or bool(projection and projection.separator != separators)
        self._stretches = self._join_neighbours(projection.columns if projection else ())
        ends = (column for stretch in self._stretches if stretch for column in stretch)
        self.columns = {*columns, *ends}
        self._readers = [field.reader() for field in plan.fields]
        self.value_fields = [at for at, field in enumerate(plan.fields) if field.has_values]
        self._actions = {at: plan.fields[at].actions for at in self.value_fields}
        self._shaped: tuple[Selection, _Shape] | None = None

    def _join_neighbours(self, columns: Iterable[int | None]) -> list[tuple[int, int] | None]:
        stretches: list[tuple[int, int] | None] = []
        for column in columns:
            last = stretches[-1] if stretches and not self._requote else None
            if last and last[1] + 1 == column:
                stretches[-1] = (last[0], last[1] + 1)
            else:
                stretches.append(None if column is None else (column, column))
        return stretches

    def _shape(self, selection: Selection) -> _Shape:
        plan, marks, stretches = self.plan, selection.marks, array("I")
        for stretch in self._stretches:
            ends = (marks[stretch[0]], marks[stretch[1] + 1], *stretch) if stretch else (0, 0, 0, 0)
            stretches.extend(ends)
        value = self.projection or Projection((), b"")
        return (
            tuple(zip(map(marks.__getitem__, self.key_columns), self._readers, strict=True)),
            plan.group_fields,
            plan.spelled_fields,
            plan.suffix,
            stretches.tobytes(),
            value.prefix,
            value.suffix,
            ord(value.separator or b"\0"),
            plan.flags | kernel.REQUOTE * self._requote | kernel.WHOLE_ROW * (not self.projection),
        )

    def encode(self, table: Table, first_row: int = 0) -> "Encoded":
        """Bad cells sort as missing."""
        if not self._shaped or self._shaped[0] is not table.selection:
            self._shaped = table.selection, self._shape(table.selection)
        records, *rest = kernel.encode_rows(table.for_kernel, self._shaped[1], first_row)
        return Encoded(table.count, Block(records), *rest)  # type: ignore[arg-type]

    def faults(self, table: Table, encoded: "Encoded") -> dict[int, Fault]:
        """What is wrong with each row that has a bad cell."""
        found: dict[int, Fault] = {}
        for at in self.value_fields:
            classes = encoded.classes_of(at)
            actions = classes.translate(self._actions[at])
            if (row := actions.find(kernel.ACTION_BAD)) < 0:
                continue
            field, cells = self.plan.fields[at], table.cells(self.key_columns[at])
            while row >= 0:
                cell = f"{quote(cells[row])} in {quote(field.key.column)}"
                found.setdefault(row, field.fault(classes[row]).of(cell))
                row = actions.find(kernel.ACTION_BAD, row + 1)
        return found

    def keys(self, table: Table) -> list[bytes]:
        return self.encode(table).records.keys()

    def values(self, table: Table) -> bytes:
        return self.encode(table).records.joined_values()[0]


class Encoded(NamedTuple):
    rows: int
    records: Block
    classes: bytes
    sketches: bytes
    skipped: int  # rows that have no record, for a missing key

    @property
    def record_count(self) -> int:
        return self.rows - self.skipped

    def classes_of(self, field: int) -> bytes:
        return self.classes[field * self.rows : (field + 1) * self.rows]

    def sketch_of(self, field: int) -> bytes:
        return self.sketches[field * kernel.SKETCH_SIZE : (field + 1) * kernel.SKETCH_SIZE]


def read_records(
    reader: SplitReader, encoders: Sequence[RowEncoder], size: int, number: int
) -> Iterator[tuple[Table, list[Encoded]]]:
    """Each table of split `number`, and each encoder's records. They share their key columns."""
    first, first_row = encoders[0], number << 36
    for table in reader.tables({column for each in encoders for column in each.columns}, size):
        _refuse_to_lose_cells(reader, first, table)
        encoded = first.encode(table, first_row)
        for at in first.value_fields:
            cell = partial(example, reader.source, table, first.key_columns[at])
            reader.profile(at).add(encoded.classes_of(at), encoded.sketch_of(at), cell)
        faults = first.faults(table, encoded)
        if (faults or table.wide) and _handle_bad_rows(reader, first, table, faults):
            encoded = first.encode(table, first_row)
        yield table, [encoded, *(each.encode(table) for each in encoders[1:])]
        reader.mapped(encoded.rows)
        first_row += table.count


def _refuse_to_lose_cells(reader: SplitReader, encoder: RowEncoder, table: Table) -> None:
    rebuilt = encoder.projection and encoder.projection.is_row
    if table.wide and rebuilt and reader.options.bad_rows == "keep":
        raise DataError(
            reader.source.name,
            table.line_of(table.wide[0]),
            "the row's extra cells have no column in the output, so it cannot be kept",
            remedy="correct it, or give --bad-rows skip and --rejects",
        )


def _handle_bad_rows(
    reader: SplitReader, encoder: RowEncoder, table: Table, faults: dict[int, Fault]
) -> bool:
    try:
        return reader.handle_bad_rows(table, faults)
    except DataError as error:
        fields = encoder.plan.fields
        if any(fields[at].has_misfits(each.counts) for at, each in reader.profiles.items()):
            raise MisfitError(error.file, error.line, error.problem, remedy=error.remedy) from None
        raise
