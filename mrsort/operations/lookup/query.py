"""What a lookup asks for, as keys."""

from collections.abc import Sequence

from mrsort._kernel import native as kernel
from mrsort.errors import Error, Fault, plural, quote
from mrsort.formats.csv.scanner import Dialect, Selection, Table
from mrsort.keys.cells import Field
from mrsort.keys.column_format import family_of
from mrsort.outputs.index import Sorting
from mrsort.tables.keyed import KeyPlan, RowEncoder

Value = str | int | float


def _encode(plan: KeyPlan, cells: Sequence[bytes]) -> tuple[bytes, Fault | None]:
    """The key of cells that come from no file, and what is wrong with any of them."""
    if not plan.fields:
        return b"", None
    columns = range(len(plan.fields))
    row = b",".join(b'"%b"' % cells[at].replace(b'"', b'""') for at in columns) + b"\n"
    encoder, table = RowEncoder(plan, columns, b","), Table(row, Dialect(), Selection(columns, 0))
    encoded = encoder.encode(table)
    (key,) = encoded.records.keys()
    return key, encoder.faults(table, encoded).get(0)


class Query:
    """The keys that are wanted, as an interval of the leading fields' encodings."""

    def __init__(
        self, sorting: Sorting, values: Sequence[Value], low: Value | None, high: Value | None
    ) -> None:
        cells, fields = [_as_cell(value) for value in values], sorting.fields
        self._ranged = (low, high) != (None, None)
        depth = len(cells) + self._ranged
        if not 0 < depth <= len(fields):
            names = ", ".join(field.key.column for field in fields)
            raise Error(
                f"the directory is sorted by {plural(len(fields), 'key')} ({names})",
                remedy="give a value for each leading key that must match, and --from or --to for "
                "the next",
            )
        # A group's spellings come before the fields that follow it, as they did in the sort.
        group = sorting.group_fields if depth > sorting.group_fields else 0
        self.plan = KeyPlan(fields[:depth], group, group)
        self.exact_plan = KeyPlan(fields[: len(cells)], 0, len(cells))
        self.exact = self._key(self.exact_plan, cells)
        self._prefix = self._key(self.plan._replace(fields=fields[: len(cells)]), cells)
        self._missing = self._prefix + kernel.encode_field(None, 0, fields[depth - 1].flags)
        if fields[depth - 1].key.type == "line":
            self._missing = b"\n"  # which no line is
        for end in (low, high):
            _refuse_other_kind(fields[depth - 1], end)
        self._low, self._high = (
            None if end is None else self._key(self.plan, [*cells, _as_cell(end)])
            for end in (low, high)
        )
        if not self._ranged:
            self._low = self._high = self._prefix
        elif self._low and self._high and fields[depth - 1].key.descending:
            self._low, self._high = sorted((self._low, self._high))

    def _key(self, plan: KeyPlan, cells: Sequence[bytes]) -> bytes:
        key, fault = _encode(plan, cells)
        if fault:
            raise Error(fault.problem, remedy="give a value like those in the rows")
        return key

    def key_of(self, cells: Sequence[bytes]) -> bytes:
        return _encode(self.plan, cells)[0]

    def is_after(self, key: bytes) -> bool:
        return key < (self._low or self._prefix)

    def is_before(self, key: bytes) -> bool:
        return key[: len(self._prefix)] > self._prefix if self._high is None else key > self._high

    def holds(self, key: bytes) -> bool:
        is_outside = self.is_after(key) or self.is_before(key)
        return not is_outside and not (self._ranged and key == self._missing)


def _refuse_other_kind(field: Field, end: Value | None) -> None:
    """Among untyped dates, 2025 would be a number and 2024-03 text, beyond all of them."""
    kind = field.format.kind
    if end is None or field.key.type or kind not in ("date", "time") or not str(end)[:1].isdigit():
        return
    if family_of(field.reader().classify(_as_cell(end))) != kind:
        problem = f"{quote(str(end))} in {quote(field.key.column)} is not a {kind}"
        raise Error(problem, remedy="give a value like those in the rows")


def _as_cell(value: Value) -> bytes:
    return str(value).encode(errors="surrogateescape")
