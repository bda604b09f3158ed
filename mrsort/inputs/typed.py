"""Rows to typed columns, for jobs."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from mrsort._kernel import native as kernel
from mrsort.errors import quote
from mrsort.inputs.reader import SplitReader
from mrsort.inputs.table import Table
from mrsort.keys.cache import BoundedCache
from mrsort.keys.numbers import read_infinity
from mrsort.keys.reading import SPACES, BadCellError, Reading, is_missing

if TYPE_CHECKING:
    from numpy.ma import MaskedArray

# What `Evidence` is told of each type that a column may have. Empty needs no reading.
STATED_AS = {int: "num", float: "num", Decimal: "num", date: "date", datetime: "date"}
STATED_AS |= {str: "", bytes: "", bool: ""}
TRUTHS = {"true": True, "yes": True, "t": True, "y": True, "1": True}
TRUTHS |= {"false": False, "no": False, "f": False, "n": False, "0": False}
MOST_INTEGER_DIGITS = 4000  # Python's own limit on printing an int is a little higher


class TypedColumn(NamedTuple):
    name: str  # in the file, for messages
    position: int
    type: type
    reading: Reading = Reading()
    required: bool = False

    def parse(self, cell: bytes) -> Any:
        """The value, None if it is missing, or a BadCellError, returned so that it is cached."""
        try:
            return self._parse(cell.decode())
        except UnicodeDecodeError:
            return BadCellError("is not UTF-8; give the file's --encoding, such as cp1252")
        except BadCellError as error:
            return error.with_traceback(None)

    def _parse(self, text: str) -> Any:
        if self.type is str:
            return text
        text = text.strip(SPACES)
        if is_missing(text):
            return None
        if self.type is bool:
            return _or_bad(TRUTHS.get(text.lower()), "true or false")
        if self.type in (date, datetime):
            moment = datetime.fromisoformat(_or_bad(self.reading.date(text, stated=True), "a date"))
            return moment.date() if self.type is date else moment
        plain = _or_bad(self.reading.number(text) or read_infinity(text), "a number")
        if self.type is not int:
            return self.type(plain)
        number = Decimal(plain)
        if number and number.adjusted() >= MOST_INTEGER_DIGITS:
            raise BadCellError(f"has over {MOST_INTEGER_DIGITS:,} digits; read it as a Decimal")
        whole = number.is_finite() and number == number.to_integral_value()
        return _or_bad(int(number) if whole else None, "a whole number")


def _or_bad(value: Any, noun: str) -> Any:
    if value is None:
        raise BadCellError(f"is not {noun}; correct it")
    return value


class Values:
    """One column of a table, as Python objects."""

    def __init__(self, column: TypedColumn, items: list[Any]) -> None:
        self.column, self.items = column, items

    def missing_rows(self) -> list[int]:
        empty = ("", b"", None)
        return [row for row, item in enumerate(self.items) if item in empty]

    def as_list(self) -> list[Any]:
        return self.items

    def as_array(self) -> "MaskedArray[Any, Any]":
        import numpy as np

        items, kind = self.items, self.column.type
        objects = np.array(items, dtype=object)
        mask = np.equal(objects, np.array(None)) if kind not in (str, bytes) else False
        if kind in (date, datetime):
            # NumPy is slow to convert a date, so each distinct one is converted once.
            codes = {item: code for code, item in enumerate(set(items))}
            unit = "datetime64[D]" if kind is date else "datetime64[us]"
            distinct = np.array([_naive(item) for item in codes], dtype=unit)
            objects = distinct[np.fromiter(map(codes.__getitem__, items), np.intp, len(items))]
        return np.ma.masked_array(objects.astype(bool) if kind is bool else objects, mask)


def _naive(moment: date | None) -> date | None:
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


class Numbers(Values):
    """A column of 64-bit numbers, left as the kernel wrote them."""

    def __init__(self, column: TypedColumn, packed: bytearray, outcomes: bytearray) -> None:
        self.column, self.outcomes = column, outcomes
        self.view: Any = memoryview(packed).cast("d" if column.type is float else "q")

    def missing_rows(self) -> list[int]:
        return list(_rows_with(self.outcomes, kernel.CELL_MISSING))

    def as_list(self) -> list[Any]:
        items: list[Any] = self.view.tolist()
        for row in self.missing_rows():
            items[row] = None
        return items

    def as_array(self) -> "MaskedArray[Any, Any]":
        import numpy as np

        return np.ma.masked_array(np.asarray(self.view), np.frombuffer(self.outcomes, bool))


def _rows_with(outcomes: bytearray, outcome: int) -> Iterator[int]:
    row = outcomes.find(outcome)
    while row >= 0:
        yield row
        row = outcomes.find(outcome, row + 1)


def read_columns(
    reader: SplitReader, columns: Sequence[TypedColumn], size: int
) -> Iterator[tuple[Table, list[Values]]]:
    parsers = [BoundedCache(column.parse, weigh=len).__getitem__ for column in columns]
    positions = [column.position for column in columns]
    quoting = reader.source.layout.dialect.quoting
    for table in reader.tables(positions, size, drop_bare=quoting):
        values, problems, unusable = _read_table(table, columns, parsers)
        if reader.settle(table, problems, unusable):
            values, _, _ = _read_table(table, columns, parsers)
        if table.count:
            yield table, values


def _read_table(
    table: Table, columns: Sequence[TypedColumn], parsers: Sequence[Callable[[bytes], Any]]
) -> tuple[list[Values], dict[int, str], set[int]]:
    found, problems, unusable = [], dict[int, str](), set[int]()
    for column, parse in zip(columns, parsers, strict=True):
        errors: dict[int, BadCellError] = {}
        values = _read_column(table, column, parse, errors)
        cells = table.cells(column.position) if errors else []
        for row, error in errors.items():
            problems.setdefault(row, f"{quote(cells[row])} in {quote(column.name)} {error}")
        for row in values.missing_rows() if column.required else ():
            problems.setdefault(row, f"{quote(column.name)} is missing; fill it in")
            unusable.add(row)
        found.append(values)
    return found, problems, unusable


def _read_column(
    table: Table,
    column: TypedColumn,
    parse: Callable[[bytes], Any],
    errors: dict[int, BadCellError],
) -> Values:
    if column.type is bytes:
        return Values(column, table.cells(column.position))
    if column.type is str:
        try:
            return Values(column, table.texts(column.position))
        except UnicodeDecodeError:
            pass
    if column.type in (int, float):
        try:
            return _read_numbers(table, column, parse, errors)
        except ValueError:  # an integer past 64 bits
            pass
    items = list(map(parse, table.cells(column.position)))
    if BadCellError in set(map(type, items)):
        for row, item in enumerate(items):
            if isinstance(item, BadCellError):
                errors[row], items[row] = item, None
    return Values(column, items)


def _read_numbers(
    table: Table,
    column: TypedColumn,
    parse: Callable[[bytes], Any],
    errors: dict[int, BadCellError],
) -> Numbers:
    mark, point = table.selection.marks[column.position], ord(column.reading.decimal or "\0")
    numbers = Numbers(column, *kernel.numbers(table.for_kernel, mark, point, column.type is float))
    hard = list(_rows_with(numbers.outcomes, kernel.CELL_HARD))
    cells = table.cells(column.position) if hard else []
    for row in hard:
        value = parse(cells[row])
        if isinstance(value, BadCellError):
            errors[row], value = value, None
        numbers.outcomes[row] = kernel.CELL_MISSING if value is None else kernel.CELL_READ
        numbers.view[row] = value or 0
    return numbers
