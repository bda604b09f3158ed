"""Adds up what `map_batch` emits under SUM, before any of it becomes a record.

Each key column is numbered by its distinct items, which makes each key a cell of a small grid.
Batches that have the same grid add to the same totals.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from mrsort.counters import COMBINE_INPUT_RECORDS, MAP_OUTPUT_BYTES, MAP_OUTPUT_RECORDS, Counters
from mrsort.keys.values import Descending, from_numpy
from mrsort.operations.run.batches import Emission, Emitted, as_rows
from mrsort.operations.run.emitter import Emitter

Array = np.ndarray[Any, Any]
Grid = tuple[bool, tuple[tuple[bool, Sequence[Any]], ...]]  # tuple keys or not, and each axis
CELL_BYTES = 64
WIDTH_BOUNDS = np.array([-(2**31), -(2**15), -128, -32, 128, 2**8, 2**16, 2**32])
EXTRA_WIDTHS = np.array([8, 4, 2, 1, 0, 1, 2, 4, 8])


class Sums:
    def __init__(self, emitter: Emitter, counters: Counters, size: int) -> None:
        self._emitter, self._counters, self._max_cells = emitter, counters, size // CELL_BYTES
        self._grids: dict[Grid, Array] = {}  # each cell's rows, and their total
        self._cells = self._max_total = 0

    def add(self, emission: Emission) -> bool:
        """Adds the emission to the totals. Returns False, and does nothing, unless the values are
        integers and the keys are few."""
        value, rows = emission.only_value, emission.rows
        if not value or not rows:
            return False
        amounts = value.content if type(value.content) is int else _integers(value)
        if amounts is None:
            return False
        lowest, highest = int(np.min(amounts)), int(np.max(amounts))
        max_total = max(highest, -lowest) * rows
        try:
            coded = [_coded(column, rows) for column in emission.keys]
            axes = zip(emission.keys, coded, strict=True)
            grid = (
                emission.has_tuple_keys,
                tuple((key.descending, items) for key, (_, items) in axes),
            )
            is_new = grid not in self._grids
        except TypeError:  # a key that is no key, which the usual path reports
            return False
        cells = prod(len(items) for _, items in coded)
        if cells > 4 * rows or max_total >> 62:
            return False
        codes = np.zeros(rows, np.intp)
        for column_codes, items in coded:
            if len(items) > 1:
                codes *= len(items)
                codes += column_codes
        if is_new:
            self._grids[grid] = np.zeros((2, cells), np.int64)
            self._cells += cells + sum(_text_size(items) for _, items in coded) // CELL_BYTES
        counts, totals = self._grids[grid]
        counts += (added := np.bincount(codes, minlength=cells))
        if value.is_array:
            np.add.at(totals, codes, amounts)
        else:
            totals += added * amounts
        if lowest < WIDTH_BOUNDS[3] or highest >= WIDTH_BOUNDS[4]:
            extra = _extra_bytes(amounts)
            self._counters.add(MAP_OUTPUT_BYTES, extra if value.is_array else extra * rows)
        self._max_total += max_total
        if self._cells > self._max_cells or self._max_total >> 62:
            self.flush()
        return True

    def flush(self) -> None:
        for (has_tuple_keys, axes), (counts, totals) in self._grids.items():
            present = np.flatnonzero(counts)
            coordinates = np.unravel_index(present, [len(items) for _, items in axes])
            fields = []
            for (descending, items), codes in zip(axes, coordinates, strict=True):
                field = map(items.__getitem__, codes.tolist())
                fields.append(map(Descending, field) if descending else field)
            keys = list(as_rows(fields, as_tuples=has_tuple_keys))
            self._emitter.add(zip(keys, totals[present].tolist(), strict=True))
            self._count_as_emitted(keys, counts[present], totals[present])
        self._grids, self._cells, self._max_total = {}, 0, 0

    def _count_as_emitted(self, keys: list[Any], counts: Array, totals: Array) -> None:
        """Corrects the counters, which are to count records before they were combined. The
        collector has seen only one for each key."""
        for counter in (MAP_OUTPUT_RECORDS, COMBINE_INPUT_RECORDS):
            self._counters.add(counter, int(counts.sum()) - len(keys))
        by_count = defaultdict(list)
        for at in np.flatnonzero(counts > 1).tolist():
            by_count[int(counts[at])].append(keys[at])
        size = sum((count - 1) * self._emitter.size_of(same) for count, same in by_count.items())
        self._counters.add(MAP_OUTPUT_BYTES, size - _extra_bytes(totals))


def _text_size(items: Sequence[Any]) -> int:
    if isinstance(items, range):
        return 0
    return sum(len(item) for item in items if isinstance(item, str | bytes))


def _extra_bytes(amounts: Array | int) -> int:
    """The bytes that the amounts take in msgpack, beyond one each."""
    return int(np.sum(EXTRA_WIDTHS[np.searchsorted(WIDTH_BOUNDS, amounts, side="right")]))


def _integers(column: Emitted) -> Array | None:
    is_whole = column.is_array and column.content.dtype.kind == "i"
    return np.asarray(column.content) if is_whole and not np.ma.is_masked(column.content) else None


def _coded(column: Emitted, rows: int) -> tuple[Array | int, Sequence[Any]]:
    """Dictionary-encodes a column. Returns each row's code, and the distinct items."""
    if not column.is_array:
        return 0, (column.content,)
    if (numbers := _integers(column)) is not None:
        lowest, highest = int(numbers.min()), int(numbers.max())
        if highest - lowest < rows:
            return numbers.astype(np.intp, copy=False) - lowest, range(lowest, highest + 1)
    items = from_numpy(column.content)
    codes = {item: code for code, item in enumerate(dict.fromkeys(items))}
    return np.fromiter(map(codes.__getitem__, items), np.intp, rows), tuple(codes)
