"""Takes cells from text to a format that has types. `convert.h` says what each name means."""

from collections.abc import Iterable
from enum import IntEnum, IntFlag
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.rows import Rows, WrittenCells

Nulls = tuple[bytes, ...]  # the cells of delimited text that are missing


class CellType(IntFlag):
    NONE = 0
    INTEGER = native.CELL_INTEGER
    WIDE_INTEGER = native.CELL_WIDE_INTEGER
    FLOAT = native.CELL_FLOAT
    THOUSANDS = native.CELL_THOUSANDS
    BOOLEAN = native.CELL_BOOLEAN
    DATE = native.CELL_DATE
    TIMESTAMP = native.CELL_TIMESTAMP
    UTC_TIMESTAMP = native.CELL_UTC_TIMESTAMP
    OBJECT = native.CELL_OBJECT
    ARRAY = native.CELL_ARRAY
    LONG_NUMBER = native.CELL_LONG_NUMBER
    MARKER = native.CELL_MARKER
    TEXT = native.CELL_TEXT


class Taking(IntEnum):
    NULL = native.TAKE_NULL
    TEXT = native.TAKE_TEXT
    LITERAL = native.TAKE_LITERAL
    WRITTEN = native.TAKE_WRITTEN
    FINITE = native.TAKE_FINITE
    OBJECT = native.TAKE_OBJECT
    ITEMS = native.TAKE_ITEMS


class Taken(NamedTuple):
    data: bytes
    bounds: bytes
    validity: bytes
    not_utf8: int


class Member(NamedTuple):
    column: int | None
    taking: Taking
    name: bytes


def cell_types(rows: Rows, column: int, nulls: Nulls = ()) -> CellType:
    return CellType(native.cell_types(rows.for_kernel, nulls, rows.selection.marks[column]))


def take_column(rows: Rows, column: int, taking: Taking, nulls: Nulls = ()) -> Taken:
    return Taken(*native.take_column(rows.for_kernel, nulls, rows.selection.marks[column], taking))


def take_members(
    rows: Rows, members: Iterable[Member], nulls: Nulls, *, opens: bool
) -> WrittenCells:
    marks = rows.selection.marks
    marked = tuple((0 if at is None else marks[at], taking, name) for at, taking, name in members)
    taken = Taken(*native.take_members(rows.for_kernel, nulls, marked, opens))
    return WrittenCells(taken.data, taken.bounds, taken.not_utf8)


def take_open_objects(rows: Rows, filler: bytes) -> WrittenCells:
    return WrittenCells(*native.take_open_objects(rows.for_kernel, filler)[:2])
