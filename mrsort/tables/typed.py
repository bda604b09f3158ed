"""Rows to typed columns, for jobs."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any

from mrsort._kernel.columns import CellColumn, CellStatus, Conversion
from mrsort._kernel.rows import CellReader
from mrsort.errors import Fault, quote
from mrsort.formats.base import RowBatch
from mrsort.keys.cache import BoundedCache
from mrsort.keys.cells import families
from mrsort.keys.column_format import MISSING, SPACES
from mrsort.tables.lookahead import example
from mrsort.tables.reader import SplitReader
from mrsort.tables.values import (
    DateValues,
    DecimalValues,
    NumberValues,
    TypedColumn,
    Values,
    rows_with,
)

# The key type that parses each type of column. Empty for those that the kernel does not parse.
STATED_AS = {int: "num", float: "num", Decimal: "num", date: "date", datetime: "date"}
STATED_AS |= {str: "", bytes: "", bool: ""}
TRUTHS = {"true": True, "yes": True, "t": True, "y": True, "1": True}
TRUTHS |= {"false": False, "no": False, "f": False, "n": False, "0": False}
MAX_INTEGER_DIGITS = 4000  # Python's own limit on printing an int is a little higher
STRPTIME_YEAR = 1900  # of a date whose format has none
NOT_UTF8 = Fault("is not UTF-8", "give the file's --encoding, such as cp1252")
NOT_A_TRUTH = Fault("is not true or false", "correct it")

Faults = dict[int, Fault]  # by row. Each problem is worded to follow its cell
ColumnReader = Callable[[RowBatch, Faults], Values]


def read_columns(
    reader: SplitReader, columns: Sequence[TypedColumn], size: int
) -> Iterator[tuple[RowBatch, list[Values]]]:
    readers = [_column_reader(reader, column) for column in columns]
    positions = [column.position for column in columns]
    for batch in reader.batches(positions, size, drop_bare=True):
        values, row_faults, unusable = _read_batch(batch, readers)
        if reader.handle_bad_rows(batch, row_faults, unusable):
            values, _, _ = _read_batch(batch, readers)
        if batch.count:
            yield batch, values


def _column_reader(reader: SplitReader, column: TypedColumn) -> ColumnReader:
    if STATED_AS[column.type]:
        return partial(_read_values, reader, column, column.field.reader(STRPTIME_YEAR))
    if column.type is bool:
        truths = BoundedCache[bytes, Any](
            partial(_truth, column.field.column_format.nulls), weigh=len
        )
        return partial(_read_truths, column, truths)
    return partial(_read_texts, column)


def _read_batch(
    batch: RowBatch, readers: Sequence[ColumnReader]
) -> tuple[list[Values], Faults, set[int]]:
    found, row_faults, unusable = [], Faults(), set[int]()
    for read in readers:
        faults: Faults = {}
        values = read(batch, faults)
        column = values.column
        cells = batch.cells(column.position) if faults else []
        for row, fault in faults.items():
            row_faults.setdefault(row, fault.of(f"{quote(cells[row])} in {quote(column.name)}"))
        for row in values.missing_rows() if column.required else ():
            row_faults.setdefault(row, Fault(f"{quote(column.name)} is missing", "fill it in"))
            unusable.add(row)
        found.append(values)
    return found, row_faults, unusable


def _read_texts(column: TypedColumn, batch: RowBatch, faults: Faults) -> Values:
    at = column.position
    try:
        items: list[Any] = batch.texts(at) if column.type is str else batch.cells_or_nulls(at)
    except UnicodeDecodeError:
        written = batch.cells_or_nulls(at)
        items = [None if cell is None else _decoded(cell) for cell in written]
        faults |= {row: NOT_UTF8 for row, item in enumerate(items) if item is None and written[row]}
    if nulls := column.field.column_format.nulls:
        classes, _ = batch.classify(at, column.field.reader())
        cells = batch.cells(at)
        for row in rows_with(classes, MISSING):
            if "" in nulls or cells[row].decode(errors="replace").strip(SPACES):
                items[row] = None
                faults.pop(row, None)
    return Values(column, items)


def _decoded(cell: bytes) -> str | None:
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return None


def _truth(nulls: tuple[str, ...], cell: bytes) -> bool | Fault | None:
    if (text := _decoded(cell)) is None:
        return NOT_UTF8
    if families([text], nulls) == ["missing"]:
        return None
    return TRUTHS.get(text.strip(SPACES).lower(), NOT_A_TRUTH)


def _read_truths(
    column: TypedColumn, truths: dict[bytes, Any], batch: RowBatch, faults: Faults
) -> Values:
    items = list(map(truths.__getitem__, batch.cells(column.position)))
    for row, item in enumerate(items if Fault in set(map(type, items)) else ()):
        if isinstance(item, Fault):
            faults[row], items[row] = item, None
    return Values(column, items)


def _read_values(
    reader: SplitReader,
    column: TypedColumn,
    cell_reader: CellReader,
    batch: RowBatch,
    faults: Faults,
) -> Values:
    cells = CellColumn(batch, column.position, cell_reader)
    is_moment = column.type in (date, datetime)
    conversion = Conversion.FLOAT if column.type is float else Conversion.INTEGER
    classes, statuses, packed, offsets = cells.convert(
        Conversion.MICROSECONDS if is_moment else conversion
    )
    if is_moment:  # only dates can call for a warning
        location = partial(example, reader.source, batch, column.position)
        reader.profile(column.number).add(bytes(classes), b"", location)
    bad = list(rows_with(statuses, CellStatus.BAD))
    texts = batch.cells(column.position) if bad else []
    for row in bad:
        is_text = _decoded(texts[row]) is not None
        faults[row] = column.field.fault(classes[row]) if is_text else NOT_UTF8
        statuses[row] = CellStatus.MISSING
    if is_moment:
        return DateValues(column, statuses, packed, offsets)
    large = list(rows_with(statuses, CellStatus.TOO_LARGE)) if column.type is int else []
    statuses = statuses.replace(bytes([CellStatus.TOO_LARGE]), bytes([CellStatus.READ]))
    spellings = cells.spellings() if large or column.type is Decimal else []
    if column.type is Decimal:
        return DecimalValues(column, statuses, spellings)
    numbers = NumberValues(column, statuses, packed)
    return _with_large(numbers, {row: spellings[row] for row in large}, faults)


def _with_large(numbers: NumberValues, spellings: dict[int, str], faults: Faults) -> Values:
    """Fills in the integers that the kernel left. One past 64 bits makes the column objects."""
    larger = {}
    for row, spelling in spellings.items():
        if isinstance(integer := _integer(Decimal(spelling)), Fault):
            faults[row], numbers.statuses[row] = integer, CellStatus.MISSING
        elif -(1 << 63) <= integer < 1 << 63:
            numbers.view[row] = integer
        else:
            larger[row] = integer
    if not larger:
        return numbers
    items = [larger.get(row, item) for row, item in enumerate(numbers.as_list())]
    return Values(numbers.column, items)


def _integer(number: Decimal) -> int | Fault:
    if number and number.adjusted() >= MAX_INTEGER_DIGITS:
        return Fault(f"has over {MAX_INTEGER_DIGITS:,} digits", "read it as a Decimal")
    is_whole = number.is_finite() and number == number.to_integral_value()
    return int(number) if is_whole else Fault("is not a whole number", "correct it")
