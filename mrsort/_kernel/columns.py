"""A column of some rows as numbers or moments, for a job or an aggregate."""

from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.rows import CellReader, Rows

NO_OFFSET, MAX_PLACES = native.NO_OFFSET, native.MAX_PLACES


class Conversion(IntEnum):
    INTEGER = native.TO_INTEGER
    FLOAT = native.TO_FLOAT
    MICROSECONDS = native.TO_MICROSECONDS


class CellStatus(IntEnum):
    READ = native.CELL_READ
    MISSING = native.CELL_MISSING
    BAD = native.CELL_BAD
    TOO_LARGE = native.CELL_TOO_LARGE


class Converted(NamedTuple):
    classes: bytearray
    statuses: bytearray
    values: bytearray  # of 64 bits
    offsets: bytearray  # of each moment's clock, in seconds and 32 bits


class DecimalColumn(NamedTuple):
    """A column as exact numbers. A date or a time is its seconds."""

    series: bytes
    classes: bytes
    sketch: bytes
    too_long: int  # the first row, from 1, that has more than MAX_PLACES on a side of its point


class CellColumn:
    def __init__(self, rows: Rows, column: int, reader: CellReader) -> None:
        self._native = (rows.for_kernel, rows.selection.marks[column], reader)

    def convert(self, conversion: Conversion) -> Converted:
        return Converted(*native.convert(self._native, conversion))

    def decimals(self) -> DecimalColumn:
        return DecimalColumn(*native.decimals(self._native))

    def spellings(self) -> list[str]:
        """Each cell's number as Decimal reads it, or else 0."""
        return native.spellings(self._native).decode().split()


def iso_timestamps(microseconds: bytes, offsets: bytes) -> list[str]:
    """Converted moments as text. With no offsets, only the dates."""
    return native.timestamps(microseconds, offsets).decode().split()


def as_dicts(columns: dict[str, list[object]], rows: int) -> list[dict[str, object]]:
    return native.dicts(list(columns), list(columns.values()), rows)
