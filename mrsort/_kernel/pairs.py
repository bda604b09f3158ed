"""The kernel's loops over what a job yields, and over what it is given back."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from mrsort._kernel import native

NEIGHBOURS = 8


class PairForm(NamedTuple):
    """How a pair is written: as msgpack, or as a line."""

    kind: int
    separator: int = 0
    before_value: int = 0
    width: int = 0  # that a line must have, if any

    @classmethod
    def line(cls, separator: str, before_value: str, *, quotes: bool, width: int) -> Self:
        kind = native.AS_QUOTED_LINE if quotes else native.AS_LINE
        return cls(kind, ord(separator), ord(before_value), width)

    def take(
        self,
        pairs: Iterator[Any],
        records: list[Any],
        keys: list[Any] | None = None,
        *,
        room: int,
        overhead: int,
    ) -> tuple[int, int, tuple[Any, ...]]:
        """Appends to the lists, until a pair is one for Python or the records are past `room`.
        Returns how many it took, their size with the `overhead` of each, and that pair, if any."""
        return native.take_pairs(pairs, self, records, keys, room, overhead)


KEY_FIRST, VALUE_FIRST = PairForm(native.KEY_FIRST), PairForm(native.VALUE_FIRST)  # in msgpack


def with_neighbours(left: tuple[Any, ...], pairs: Iterator[Any]) -> Iterator[Any]:
    """A pair that the kernel left to Python, and the next few, which are most often like it."""
    return chain(left, islice(pairs, NEIGHBOURS))


def unpack_values(
    data: bytes, count: int, restore: Callable[[int, bytes], object], *, lists: bool
) -> Sequence[Any]:
    """Unpacks exactly `count` values of msgpack, or raises ValueError. `restore` is given unknown
    extensions. Unless `lists`, an array outside any extension is a tuple."""
    return native.unpack(data, count, lists, restore)
