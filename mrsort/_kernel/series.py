"""A series is one column of some rows: exact numbers, or cells as the output has them.

Each operation is one loop of the kernel's, so a function that is written with them runs no Python
for a row. `decimal.h` says what becomes of missing numbers.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.block import ALL, Block
from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Rows, Selection

_ONE_CELL = Selection([0], 1)


class Series:
    """A value for each row. A constant holds one, and matches any length."""

    __slots__ = ("count", "data")

    def __init__(self, data: bytes = b"", count: int = 0) -> None:
        self.data, self.count = data, count

    @staticmethod
    def of(value: bytes, count: int = 1) -> "Series":
        """One value, `count` times."""
        return Series(Block.without_keys([value]).data * count, count)

    @staticmethod
    def constant(value: bytes) -> "Series":
        return Series(Series.of(value).data, ALL)

    @staticmethod
    def number(digits: int, scale: int = 0) -> "Series":
        """A constant, of up to 18 digits. `scale` of them follow the point."""
        return Series.constant(native.small_decimal(digits, scale))

    @staticmethod
    def chosen(choices: Sequence["Series"], by: bytes) -> "Series":
        """For each byte, the one value of that choice."""
        values = [each.data for each in choices]
        return Series(b"".join(map(values.__getitem__, by)), len(by))

    def __add__(self, other: "Series") -> "Series":
        return self._calculate(native.ADD, other)

    def __sub__(self, other: "Series") -> "Series":
        return self._calculate(native.SUBTRACT, other)

    def __mul__(self, other: "Series") -> "Series":
        return self._calculate(native.MULTIPLY, other)

    def __truediv__(self, counts: "Series") -> "Quotient":
        return Quotient(self, counts)

    def without(self, earlier: "Series") -> "Series":
        """For running sums: what has been added since `earlier`."""
        return self._calculate(native.WITHDRAW, earlier)

    def exceeds(self, other: "Series") -> "Series":
        return self._calculate(native.EXCEEDS, other)

    def is_present(self) -> "Series":
        """1 for each number, and 0 where it is missing."""
        return ONE.exceeds(self * ZERO)

    def _calculate(self, operation: int, other: "Series") -> "Series":
        count = min(self.count, other.count)
        return Series(native.calculate(operation, self.data, other.data, count), count)

    def where(self, mask: "Series") -> "Series":
        """Missing wherever the mask is 0."""
        return Series(native.where(self.data, mask.data, self.count), self.count)

    def split(self, count: int) -> tuple["Series", "Series"]:
        if count >= self.count:
            return self, Series()
        offset = Block(self.data).seek(b"", past_equal=True, limit=count)
        return Series(self.data[:offset], count), Series(self.data[offset:], self.count - count)

    def as_rows(self, dialect: Dialect) -> Rows:
        """The values as rows of one cell each."""
        return Rows(self.data, native.series_rows(self.data), _ONE_CELL, dialect)


ZERO, ONE, MISSING = Series.number(0), Series.number(1), Series.constant(b"")


class Quotient(NamedTuple):
    """A division that waits until it is written, so that it is rounded only once."""

    dividend: Series
    divisor: Series
    is_root: bool = False

    def square_root(self) -> "Quotient":
        return self._replace(is_root=True)


class Spellings(NamedTuple):
    mark: bytes
    infinity: bytes
    nan: bytes
    prefix: bytes = b""  # of every cell

    @property
    def characters(self) -> bytes:
        return b"0123456789e+-" + self.mark + self.infinity + self.nan


def number_texts(numbers: Series | Quotient, spellings: Spellings) -> Series:
    values, divisor, is_root = (
        Quotient(numbers, Series()) if isinstance(numbers, Series) else numbers
    )
    texts = native.number_texts(values.data, divisor.data, is_root, values.count, spellings)
    return Series(texts, values.count)


class RunningSum:
    """A sum that carries over between calls. It is missing until a number is added."""

    def __init__(self) -> None:
        self._total = b""

    def __call__(self, values: Series, restarts: bytes) -> Series:
        """`restarts` has a byte for each row, which is not 0 where the sum starts again."""
        data, self._total = native.running_sum(values.data, restarts, self._total)
        return Series(data, len(restarts))


def write_columns(
    columns: Sequence[Series], missing: Sequence[bytes], end: bytes, mask: Series = ONE
) -> tuple[bytes, int]:
    """The rows for which the mask is not 0, and how many they are."""
    given = tuple(zip([each.data for each in columns], missing, strict=True))
    return native.write_columns(given, end, mask.data, min(each.count for each in columns))
