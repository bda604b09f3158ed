"""Arrays in and out of `map_batch`. This is the only part of a run that needs NumPy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from math import prod
from typing import Any

import numpy as np

from mrsort.errors import Error, quote
from mrsort.inputs.typed import Values
from mrsort.job import Pair
from mrsort.keys.values import Descending

Array = np.ndarray[Any, Any]


class ColumnBatch:
    def __init__(self, columns: Mapping[str, Values], rows: int) -> None:
        self._columns, self._rows = columns, rows
        self._arrays: dict[str, np.ma.MaskedArray[Any, Any]] = {}

    def __getitem__(self, name: str) -> np.ma.MaskedArray[Any, Any]:
        if name not in self._arrays:
            if name not in self._columns:
                raise Error(f"the batch has no column {quote(str(name))}; add it to `columns`")
            self._arrays[name] = self._columns[name].as_array()
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return self._rows


class _Column:
    """An array, or a scalar that stands for one."""

    def __init__(self, given: Any) -> None:
        self.descending = type(given) is Descending
        self.content = given.value if self.descending else given
        if isinstance(self.content, list):
            self.content = np.fromiter(self.content, object)
        self.is_array = isinstance(self.content, np.ndarray) and self.content.ndim > 0
        if self.is_array and self.content.dtype.kind == "M" and "ns" in self.content.dtype.name:
            self.content = self.content.astype("datetime64[us]")  # or it would list as integers
        if isinstance(self.content, np.generic | np.ndarray) and not self.is_array:
            self.content = self.content.tolist()

    def items(self, rows: int) -> Iterable[Any]:
        return self.marked(self.content.tolist() if self.is_array else repeat(self.content, rows))

    def marked(self, items: Iterable[Any]) -> Iterable[Any]:
        return map(Descending, items) if self.descending else items

    def integers(self) -> Array | None:
        is_whole = self.is_array and self.content.dtype.kind == "i"
        return np.asarray(self.content) if is_whole and not np.ma.is_masked(self.content) else None

    def coded(self, rows: int) -> tuple[Array | int, Sequence[Any]]:
        """The distinct items, and for each row the position of its own among them."""
        if not self.is_array:
            return 0, [self.content]
        if (numbers := self.integers()) is not None:
            least, most = int(numbers.min()), int(numbers.max())
            if most - least < rows:
                return numbers.astype(np.intp, copy=False) - least, range(least, most + 1)
        items = self.content.tolist()
        codes = {item: code for code, item in enumerate(dict.fromkeys(items))}
        return np.fromiter(map(codes.__getitem__, items), np.intp, rows), list(codes)


class Emission:
    """The arguments of one `ctx.emit`. If all are scalars, they stand for `batch_rows` rows."""

    def __init__(self, key_columns: Any, values: Any, batch_rows: int) -> None:
        self._tuple_key = isinstance(key_columns, tuple) or _holds_columns(key_columns)
        self._tuple_value = isinstance(values, tuple)
        self._keys = [_Column(each) for each in (key_columns if self._tuple_key else [key_columns])]
        self._values = [_Column(each) for each in (values if self._tuple_value else [values])]
        lengths = {len(each.content) for each in self._keys + self._values if each.is_array}
        if len(lengths) > 1:
            sizes = " and ".join(f"{length:,}" for length in sorted(lengths))
            raise Error(f"ctx.emit was given arrays of {sizes} rows; give arrays of one length")
        self.rows = lengths.pop() if lengths else batch_rows

    def pairs(self) -> Iterator[Pair]:
        keys = _rows([each.items(self.rows) for each in self._keys], as_tuples=self._tuple_key)
        values = _rows(
            [each.items(self.rows) for each in self._values], as_tuples=self._tuple_value
        )
        return zip(keys, values, strict=True)

    def summed(self) -> list[Pair] | None:
        """One pair for each key, if the values are integers and the keys are few."""
        if self._tuple_value or not self.rows:
            return None
        value, amounts = self._values[0].content, self._values[0].integers()
        if amounts is None and type(value) is not int:
            return None
        if amounts is not None and max(int(amounts.max()), -int(amounts.min())) * self.rows >> 63:
            return None
        try:
            coded = [column.coded(self.rows) for column in self._keys]
        except TypeError:  # a key that is no key, which the usual path reports
            return None
        sizes = [len(distinct) for _, distinct in coded]
        if prod(sizes) > 4 * self.rows:
            return None
        codes = np.zeros(self.rows, np.intp)
        for (column_codes, _), size in zip(coded, sizes, strict=True):
            if size > 1:
                codes *= size
                codes += column_codes
        counts = np.bincount(codes)
        present = np.flatnonzero(counts)
        if amounts is None:
            totals = [count * value for count in counts[present].tolist()]
        else:
            sums = np.zeros(len(counts), np.int64)
            np.add.at(sums, codes, amounts)
            totals = sums[present].tolist()
        fields = [
            column.marked(map(distinct.__getitem__, places.tolist()))
            for column, (_, distinct), places in zip(
                self._keys, coded, np.unravel_index(present, sizes), strict=True
            )
        ]
        return list(zip(_rows(fields, as_tuples=self._tuple_key), totals, strict=True))


def _holds_columns(given: Any) -> bool:
    """A list of arrays is several columns, and a list of scalars is one."""
    if not isinstance(given, list):
        return False
    inner = (item.value if type(item) is Descending else item for item in given[:100])
    return any(isinstance(item, np.ndarray | list) for item in inner)


def _rows(columns: Sequence[Iterable[Any]], *, as_tuples: bool) -> Iterable[Any]:
    return zip(*columns, strict=True) if as_tuples else columns[0]
