"""Warns of keys that a join matches, or fails to match, where its user would expect otherwise."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.groups import JoinSide, respelled_keys
from mrsort.diagnostics import Diagnostics
from mrsort.errors import quote
from mrsort.keys.cells import Field, families
from mrsort.keys.diagnostics import STATED_AS, shared_marker
from mrsort.keys.profile import ColumnProfile


class NearMisses:
    """Finds a left and a right key that have one value but differ in spelling, as 7 and 007 do.

    An encoded key is its value, its spellings, their size and its side. One value's keys may be
    divided between reduce tasks, so each task reports the keys of its first and last value to
    another instance in the main process.
    """

    def __init__(self) -> None:
        self.miss: tuple[bytes, bytes] | None = None  # the left's key and the right's
        self._first: list[bytes] = []
        self._value = b""
        self._keys: dict[bytes, None] = {}  # of that value

    def watching(self, blocks: Blocks) -> Iterator[Block]:
        for block in blocks:
            if not self.miss:
                self.add(respelled_keys(block))
            yield block

    def add(self, keys: Iterable[bytes]) -> None:
        for key in keys:
            if (value := key[: -2 - key[-2]]) != self._value:
                self._end_value()
                self._value = value
            self._keys[key] = None

    def _end_value(self) -> None:
        self._first, keys, self._keys = self._first or list(self._keys), self._keys, {}
        left, right = (
            {key[:-1]: key for key in keys if key[-1] == side}
            for side in (JoinSide.LEFT, JoinSide.RIGHT)
        )
        for own, other in permutations((left, right)):
            if not self.miss and other and (unmatched := own.keys() - other.keys()):
                pair = own[min(unmatched)], other[min(other)]
                self.miss = pair if own is left else pair[::-1]

    def report(self) -> list[bytes]:
        """The keys that the main process needs: the near miss, or those at the range's ends."""
        last = list(self._keys)
        self._end_value()
        return list(self.miss) if self.miss else self._first + last

    def warn(self, fields: Sequence[Field], sides: Sequence[str], diagnostics: Diagnostics) -> None:
        self._end_value()
        if not self.miss:
            return
        pairs = zip(*map(_spellings, self.miss), strict=True)
        left, right = next(pair for pair in pairs if pair[0] != pair[1])
        (family,) = families([left], ())
        untyped = [field for field in fields if not field.key.type]
        named = [field for field in untyped if field.column_format.kind == family] or untyped
        stated = STATED_AS.get(family) or STATED_AS.get(named[0].column_format.kind, "num")
        columns = " or ".join(quote(field.key.column) for field in named)
        diagnostics.add(
            "near misses",
            sides[0],
            f"{quote(left)} does not match {quote(right)} in {sides[1]}, since they are spelled "
            f"differently; to match by value, give {columns} the type :{stated}, or give it :text "
            "to match as written",
        )


def _spellings(key: bytes) -> list[str]:
    """The key's cells as they were written. Each is encoded as a tag, its bytes and a 0."""
    fields = key[-2 - key[-2] : -2].split(b"\0")[:-1]
    return [field[1:].decode(errors="surrogateescape") for field in fields]


def warn_of_matching_markers(
    fields: Sequence[Field], sides: Sequence[Mapping[int, ColumnProfile]], diagnostics: Diagnostics
) -> None:
    """Warns if a marker such as NA is on both sides. In an untyped key it is text, since it may be
    Namibia, so it matches."""
    for at, field in enumerate(fields):
        if field.key.type or not all(at in profiles for profiles in sides):
            continue
        if cell := shared_marker(field.key, *(profiles[at] for profiles in sides)):
            stated = STATED_AS.get(field.column_format.kind)
            by_type = f" or the type :{stated}" if stated else ""
            diagnostics.add(
                f"matching markers {at}",
                cell.location,
                f"{quote(cell.text)} is in {quote(field.key.column)} on both sides, and matches "
                f"as any text does; if it means a missing cell, give --null {quote(cell.text)}"
                f"{by_type}, or else give the key :text",
            )
