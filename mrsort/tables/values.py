"""A job's typed column of one batch, as a list for `map` or an array for `map_batch`."""

from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from mrsort._kernel.columns import NO_OFFSET, CellStatus, iso_timestamps
from mrsort.keys.cells import Field
from mrsort.keys.grammar import Key

if TYPE_CHECKING:
    from numpy.ma import MaskedArray

DAY = 86_400_000_000  # in microseconds


class TypedColumn(NamedTuple):
    name: str  # in the file, for messages
    position: int
    type: type
    required: bool = False
    field: Field = Field(Key(""))
    number: int = -1  # of the field, among those whose column formats are inferred


class Values:
    """One column of a batch, as Python objects."""

    def __init__(self, column: TypedColumn, items: list[Any]) -> None:
        self.column, self.items = column, items

    def missing_rows(self) -> list[int]:
        empty = ("", b"", None)
        return [row for row, item in enumerate(self.items) if item in empty]

    def as_list(self) -> list[Any]:
        return self.items

    def as_array(self) -> "MaskedArray[Any, Any]":
        import numpy as np

        kind, objects = self.column.type, np.fromiter(self.items, object, len(self.items))
        may_lack = kind not in (str, bytes) or None in self.items
        mask = np.equal(objects, np.array(None)) if may_lack else False
        return np.ma.masked_array(objects.astype(bool) if kind is bool else objects, mask)


class ConvertedValues(Values):
    """A column as the kernel wrote it. Each status is READ, which is 0, or MISSING."""

    def __init__(self, column: TypedColumn, statuses: bytearray) -> None:
        self.column, self.statuses = column, statuses

    def missing_rows(self) -> list[int]:
        return list(rows_with(self.statuses, CellStatus.MISSING))

    def as_list(self) -> list[Any]:
        items = self._objects()
        for row in self.missing_rows():
            items[row] = None
        return items

    def as_array(self) -> "MaskedArray[Any, Any]":
        import numpy as np

        return np.ma.masked_array(self._array(), np.frombuffer(self.statuses, bool))

    def _objects(self) -> list[Any]:
        raise NotImplementedError

    def _array(self) -> Any:
        import numpy as np

        return np.fromiter(self.as_list(), object, len(self.statuses))


class NumberValues(ConvertedValues):
    """64-bit integers or floats."""

    def __init__(self, column: TypedColumn, statuses: bytearray, packed: bytearray) -> None:
        super().__init__(column, statuses)
        self.view: Any = memoryview(packed).cast("d" if column.type is float else "q")

    def _objects(self) -> list[Any]:
        return self.view.tolist()  # type: ignore[no-any-return]

    def _array(self) -> Any:
        import numpy as np

        return np.asarray(self.view)


class DecimalValues(ConvertedValues):
    def __init__(self, column: TypedColumn, statuses: bytearray, spellings: list[str]) -> None:
        super().__init__(column, statuses)
        self._spellings = spellings

    def _objects(self) -> list[Any]:
        return list(map(Decimal, self._spellings))


class DateValues(ConvertedValues):
    """Microseconds from 1970 on each cell's own clock, and that clock's offset in seconds."""

    def __init__(
        self, column: TypedColumn, statuses: bytearray, packed: bytearray, offsets: bytearray
    ) -> None:
        super().__init__(column, statuses)
        self._clocks, self._offsets = memoryview(packed).cast("q"), memoryview(offsets).cast("i")

    def _objects(self) -> list[Any]:
        """Goes through ISO text, which Python parses several times as fast as it converts
        numbers."""
        kind, offsets = (date, b"") if self.column.type is date else (datetime, self._offsets)
        texts = iso_timestamps(bytes(self._clocks), bytes(offsets))
        return list(map(kind.fromisoformat, texts))

    def _array(self) -> Any:
        import numpy as np

        clocks, offsets = np.asarray(self._clocks), np.asarray(self._offsets, np.int64)
        if self.column.type is date:
            moments = (clocks // DAY).view("datetime64[D]")
        else:
            offsets[offsets == NO_OFFSET] = 0
            moments = (clocks - offsets * 1_000_000).view("datetime64[us]")
        moments[np.frombuffer(self.statuses, bool)] = "NaT"
        return moments


def rows_with(statuses: bytes | bytearray, status: int) -> Iterator[int]:
    row = statuses.find(status)
    while row >= 0:
        yield row
        row = statuses.find(status, row + 1)
