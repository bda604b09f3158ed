"""What a lookup asks for, as keys."""

from collections.abc import Sequence

from mrsort._kernel.dialect import BARE_CELLS
from mrsort.errors import Error, plural, quote
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec, encode_missing
from mrsort.keys.column_format import family_of
from mrsort.outputs.index import Sorting

Value = str | int | float


class Query:
    """The keys to find, as an interval of the leading fields' encodings."""

    def __init__(
        self, sorting: Sorting, values: Sequence[Value], low: Value | None, high: Value | None
    ) -> None:
        cells, fields = [_as_cell(value) for value in values], sorting.fields
        self._stored_as = sorting.format.dialect if sorting.format.dialect.has_nulls else BARE_CELLS
        self._ranged = (low, high) != (None, None)
        depth = len(cells) + 1 if self._ranged else len(cells)
        if not 0 < depth <= len(fields):
            names = ", ".join(field.key.column for field in fields)
            raise Error(
                f"the directory is sorted by {plural(len(fields), 'key')} ({names})",
                remedy="give a value for each leading key that must match, and --from or --to for "
                "the next",
            )
        # A group's spellings come before the fields that follow it, as they did in the sort.
        group = sorting.group_fields if depth > sorting.group_fields else 0
        self.codec = KeyCodec(fields[:depth], group, group)
        self.exact_codec = KeyCodec(fields[: len(cells)], 0, len(cells))
        self.exact = self._key(self.exact_codec, cells)
        self._prefix = self._key(self.codec._replace(fields=fields[: len(cells)]), cells)
        self._missing = self._prefix + encode_missing(fields[depth - 1])
        if fields[depth - 1].key.type == "line":
            self._missing = b"\n"  # which no line is
        for end in (low, high):
            _refuse_other_kind(fields[depth - 1], end)
        self._low, self._high = (
            None if end is None else self._key(self.codec, [*cells, _as_cell(end)])
            for end in (low, high)
        )
        if not self._ranged:
            self._low = self._high = self._prefix
        elif self._low and self._high and fields[depth - 1].key.descending:
            self._low, self._high = sorted((self._low, self._high))

    def _key(self, codec: KeyCodec, cells: Sequence[bytes]) -> bytes:
        key, fault = codec.encode(cells)
        if fault:
            raise Error(fault.problem, remedy="give a value like those in the rows")
        return key

    def key_of(self, cells: Sequence[bytes]) -> bytes:
        """Encodes key cells as the index stores them."""
        return self.codec.encode(cells, self._stored_as)[0]

    def is_after(self, key: bytes) -> bool:
        """Whether all of the interval comes after `key`."""
        return key < (self._low or self._prefix)

    def is_before(self, key: bytes) -> bool:
        """Whether all of the interval comes before `key`."""
        return key[: len(self._prefix)] > self._prefix if self._high is None else key > self._high

    def holds(self, key: bytes) -> bool:
        is_outside = self.is_after(key) or self.is_before(key)
        return not is_outside and not (self._ranged and key == self._missing)


def _refuse_other_kind(field: Field, end: Value | None) -> None:
    """Refuses a bound such as 2025 or 2024-03 for an untyped column of dates. It would be read as a
    number or as text, and so lie beyond every date."""
    kind = field.column_format.kind
    if end is None or field.key.type or kind not in ("date", "time") or not str(end)[:1].isdigit():
        return
    if family_of(field.reader().classify(_as_cell(end))) != kind:
        problem = f"{quote(str(end))} in {quote(field.key.column)} is not a {kind}"
        raise Error(problem, remedy="give a value like those in the rows")


def _as_cell(value: Value) -> bytes:
    return str(value).encode(errors="surrogateescape")
