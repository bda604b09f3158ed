"""Arrays in and out of `map_batch`. This is the only part of a run that needs NumPy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from mrsort.errors import Error, quote
from mrsort.job import Pair
from mrsort.keys.values import Descending, from_numpy
from mrsort.tables.values import Values


class ColumnBatch:
    def __init__(self, columns: Mapping[str, Values], rows: int) -> None:
        self._columns, self._rows = columns, rows
        self._arrays: dict[str, np.ma.MaskedArray[Any, Any]] = {}

    def __getitem__(self, name: str) -> np.ma.MaskedArray[Any, Any]:
        if name not in self._arrays:
            if name not in self._columns:
                raise Error(
                    f"the batch has no column {quote(str(name))}", remedy="add it to `columns`"
                )
            self._arrays[name] = self._columns[name].as_array()
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return self._rows


class Emitted:
    """One column that was given to `ctx.emit`: an array, or a scalar that stands for one."""

    def __init__(self, given: Any) -> None:
        self.descending = type(given) is Descending
        self.content = given.value if self.descending else given
        if isinstance(self.content, list):
            self.content = np.fromiter(self.content, object)
        self.is_array = isinstance(self.content, np.ndarray) and self.content.ndim > 0
        if isinstance(self.content, np.generic | np.ndarray) and not self.is_array:
            self.content = from_numpy(self.content)

    def items(self, rows: int) -> Iterable[Any]:
        return self.marked(
            from_numpy(self.content) if self.is_array else repeat(self.content, rows)
        )

    def marked(self, items: Iterable[Any]) -> Iterable[Any]:
        return map(Descending, items) if self.descending else items


class Emission:
    """The arguments of one `ctx.emit`. If all are scalars, they stand for `batch_rows` rows."""

    def __init__(self, key_columns: Any, values: Any, batch_rows: int) -> None:
        self.has_tuple_keys = isinstance(key_columns, tuple) or _holds_columns(key_columns)
        self._tuple_value = isinstance(values, tuple)
        self.keys = [
            Emitted(each) for each in (key_columns if self.has_tuple_keys else [key_columns])
        ]
        self._values = [Emitted(each) for each in (values if self._tuple_value else [values])]
        lengths = {len(each.content) for each in self.keys + self._values if each.is_array}
        if len(lengths) > 1:
            sizes = " and ".join(f"{length:,}" for length in sorted(lengths))
            raise Error(
                f"ctx.emit was given arrays of {sizes} rows", remedy="give arrays of one length"
            )
        self.rows = lengths.pop() if lengths else batch_rows

    @property
    def only_value(self) -> Emitted | None:
        return None if self._tuple_value else self._values[0]

    def pairs(self) -> Iterator[Pair]:
        keys = as_rows([each.items(self.rows) for each in self.keys], as_tuples=self.has_tuple_keys)
        values = as_rows(
            [each.items(self.rows) for each in self._values], as_tuples=self._tuple_value
        )
        return zip(keys, values, strict=True)


def _holds_columns(given: Any) -> bool:
    """A list of arrays is several columns, and a list of scalars is one."""
    if not isinstance(given, list):
        return False
    inner = (item.value if type(item) is Descending else item for item in given[:100])
    return any(isinstance(item, np.ndarray | list) for item in inner)


def as_rows(columns: Sequence[Iterable[Any]], *, as_tuples: bool) -> Iterable[Any]:
    return zip(*columns, strict=True) if as_tuples else columns[0]
