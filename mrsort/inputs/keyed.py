"""Rows to records, for operations whose keys are cells and whose values are the row's own bytes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.counters import Findings
from mrsort.errors import DataError, quote
from mrsort.inputs.options import InputOptions
from mrsort.inputs.reader import SplitReader
from mrsort.inputs.sample import SAMPLE_ROWS, Sample
from mrsort.inputs.sources import Source
from mrsort.inputs.table import Selection, Table
from mrsort.keys.cache import BoundedCache
from mrsort.keys.cells import Field
from mrsort.keys.grammar import Key
from mrsort.keys.reading import BadCellError, Evidence, Reading

BAD = b""
BARE_ROW_KEY = bytes([kernel.TAG_BARE_ROW])
TYPED_CELLS, TEXT_CELLS = "typed cells of key ", "text cells of key "


class KeyPlan(NamedTuple):
    fields: Sequence[Field]
    group_fields: int = 0
    spelled_fields: int = 0  # in this many leading fields, an untyped 007 is not 7
    flags: int = 0  # BARE_LAST, SKIP_MISSING and BAD_DISTINCT
    suffix: bytes = b""


class Projection(NamedTuple):
    """A value made of some of a row's cells. A column of None is an empty cell."""

    columns: Sequence[int | None]
    separator: bytes
    prefix: bytes = b""
    suffix: bytes = b""
    is_row: bool = True  # it stands for the whole row, so no filled cell may be left out


class KeyEvidence:
    """Settles how each key is read, from the first rows of all inputs."""

    def __init__(self, keys: Sequence[Key], options: InputOptions) -> None:
        self._keys = keys
        self._evidence = {
            at: Evidence(key.column, key.type, options.decimal, options.date_format)
            for at, key in enumerate(keys)
            if key.type in ("", "num", "size", "date") and not key.date_format
        }

    def add(self, source: Source, sample: Sample, columns: Sequence[int]) -> None:
        # With very many keys, the first rows of each are fewer.
        rows = min(SAMPLE_ROWS, max(20, 100_000 // len(self._keys)))
        for at, evidence in self._evidence.items():
            cells = sample.column(columns[at], rows)
            evidence.add(source.name, cells, sample.decimal_cells, sample.dialect.separator)

    def fields(self, findings: Findings) -> list[Field]:
        def reading(at: int, key: Key) -> Reading:
            if key.date_format:
                return Reading("date", date_format=key.date_format)
            if at not in self._evidence:
                return Reading()
            if unread := self._evidence[at].unread():
                findings.add(f"unread key {at}", *unread)
            return self._evidence[at].settle()

        return [Field(key, reading(at, key)) for at, key in enumerate(self._keys)]


class RowEncoder:
    """Makes a record of each row. With no projection, the value is the row as it came."""

    def __init__(
        self,
        plan: KeyPlan,
        columns: Sequence[int],
        separators: bytes,
        projection: Projection | None = None,
    ) -> None:
        self.plan, self.key_columns, self.projection = plan, columns, projection
        self._requote = bool(projection and projection.separator != separators)
        self._stretches = self._join_neighbours(projection.columns if projection else ())
        ends = (column for stretch in self._stretches if stretch for column in stretch)
        self.columns = {*columns, *ends}
        self._answers = BoundedCache(self._answer, weigh=lambda hard: len(hard[1]))

    def _join_neighbours(self, columns: Iterable[int | None]) -> list[tuple[int, int] | None]:
        stretches: list[tuple[int, int] | None] = []
        for column in columns:
            last = stretches[-1] if stretches and not self._requote else None
            if last and last[1] + 1 == column:
                stretches[-1] = (last[0], last[1] + 1)
            else:
                stretches.append(None if column is None else (column, column))
        return stretches

    def shape(
        self, selection: Selection
    ) -> tuple[bytes, int, bytes, bytes, bytes, bytes, int, int]:
        plan, marks = self.plan, selection.marks
        fields, stretches = array("I"), array("I")
        for at, (field, column) in enumerate(zip(plan.fields, self.key_columns, strict=True)):
            flags = field.flags | kernel.SPELLED * (at < plan.spelled_fields)
            fields.extend((marks[column], field.kernel_type, flags, field.point))
        for stretch in self._stretches:
            ends = (marks[stretch[0]], marks[stretch[1] + 1], *stretch) if stretch else (0, 0, 0, 0)
            stretches.extend(ends)
        value = self.projection or Projection((), b"")
        return (
            fields.tobytes(),
            plan.group_fields,
            plan.suffix,
            stretches.tobytes(),
            value.prefix,
            value.suffix,
            ord(value.separator or b"\0"),
            plan.flags | kernel.REQUOTE * self._requote | kernel.WHOLE_ROW * (not self.projection),
        )

    def _answer(self, hard: tuple[int, bytes]) -> bytes:
        try:
            return self.plan.fields[hard[0]].encode(hard[1])
        except BadCellError:
            return BAD

    def encode(self, table: Table, first_row: int = 0) -> "Encoded":
        """Bad cells sort as missing, and are reported by row."""
        shape = self.shape(table.selection)
        records, hard, places, seen = kernel.encode_rows(table.for_kernel, shape, [], first_row)
        problems: dict[int, str] = {}
        if hard:
            answers = list(map(self._answers.__getitem__, hard))
            records, _, _, seen = kernel.encode_rows(table.for_kernel, shape, answers, first_row)
            if BAD in answers:
                rows = memoryview(places).cast("I")[::2]
                for row, answer, (at, cell) in zip(rows, answers, hard, strict=True):
                    if answer == BAD and row not in problems:
                        problems[row] = _explain(self.plan.fields[at], cell)
        return Encoded(records, problems, seen)

    def keys(self, table: Table) -> list[bytes]:
        return kernel.parts(self.encode(table).records, kernel.PART_KEY)

    def values(self, table: Table) -> bytes:
        return kernel.values(self.encode(table).records)[0]


class Encoded(NamedTuple):
    records: bytes
    problems: dict[int, str]
    kinds_seen: bytes


def _explain(field: Field, cell: bytes) -> str:
    try:
        field.encode(cell)
    except BadCellError as error:
        return f"{quote(cell)} in {quote(field.key.column)} {error}"
    raise AssertionError("a cell's encoding changed")


def read_records(
    reader: SplitReader, encoders: Sequence[RowEncoder], size: int, number: int
) -> Iterator[tuple[Table, list[bytes]]]:
    """Each table of split `number`, and a block from each encoder. They share their key columns."""
    first, first_row, kinds_seen = encoders[0], number << 36, b""
    for table in reader.tables({column for each in encoders for column in each.columns}, size):
        _refuse_to_lose_cells(reader, first, table)
        encoded = first.encode(table, first_row)
        if (encoded.problems or table.wide) and reader.settle(table, encoded.problems):
            encoded = first.encode(table, first_row)
        if encoded.kinds_seen != kinds_seen:
            kinds_seen = encoded.kinds_seen
            _note_kinds(reader, first, table, kinds_seen)
        yield table, [encoded.records, *(each.encode(table).records for each in encoders[1:])]
        first_row += table.count


def _refuse_to_lose_cells(reader: SplitReader, encoder: RowEncoder, table: Table) -> None:
    rebuilt = encoder.projection and encoder.projection.is_row
    if table.wide and rebuilt and reader.options.bad_rows == "keep":
        raise DataError(
            reader.source.name,
            table.line_of(table.wide[0]),
            "the row's extra cells have no column in the output, so it cannot be kept; "
            "correct it, or give --bad-rows skip and --rejects",
        )


def _note_kinds(reader: SplitReader, encoder: RowEncoder, table: Table, seen: bytes) -> None:
    rows = memoryview(seen).cast("I")
    for at, column in enumerate(encoder.key_columns):
        typed, text = rows[2 * at : 2 * at + 2]
        if typed:
            reader.findings.add(f"{TYPED_CELLS}{at}", "", "")
        if text and f"{TEXT_CELLS}{at}" not in reader.findings.topics:
            reader.note(f"{TEXT_CELLS}{at}", table, text - 1, quote(table.cells(column)[text - 1]))


def warn_of_mixed_keys(fields: Sequence[Field], findings: Findings) -> None:
    """Turns what the tasks saw into a warning for each untyped key with both numbers and text."""
    for at, field in enumerate(fields):
        typed = findings.topics.pop(f"{TYPED_CELLS}{at}", None)
        text = findings.topics.pop(f"{TEXT_CELLS}{at}", None)
        if typed and text:
            kind, stated = ("dates", "date") if field.reading.kind == "date" else ("numbers", "num")
            findings.add(
                f"mixed key {at}",
                text.place,
                f"{quote(field.key.column)} holds both {kind} and text, such as {text.message}, "
                f"and the text sorts last; give the key :{stated} or :text to say which it is",
            )
