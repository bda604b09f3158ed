"""Records whose value is several slots, as in `slots.h`, and what is found from sorted ones."""

from array import array
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.block import Block, Sorter
from mrsort._kernel.series import Series

_IS_NEW_GROUP = bytes(start == native.NEW_GROUP for start in range(256))


class SlotKind(IntEnum):
    VERBATIM = native.SLOT_VERBATIM
    FIRST = native.SLOT_FIRST
    LAST = native.SLOT_LAST
    SUM = native.SLOT_SUM
    COUNT = native.SLOT_COUNT
    MIN = native.SLOT_MIN
    MAX = native.SLOT_MAX


class Zip:
    """Records to be given slots: first their own value, then one from each series."""

    def __init__(self, keyed: Block, slots: Iterable[tuple[SlotKind, Series | Block]]) -> None:
        self._for_kernel = keyed.data, tuple((kind, values.data) for kind, values in slots)

    def write(self, into: Sorter | None = None) -> Block:
        """Returns the records, or stages them in the sorter."""
        return Block(native.zip_slots(into.for_kernel if into else None, self._for_kernel))

    def combine(self, into: Sorter, start: int, max_size: int) -> tuple[int, int, int]:
        """Folds records, from `start` on, into a sorter of one partition that gets no others.

        Returns how many fitted, how many had new keys, and the bytes added."""
        taken, new, size, into.memory = into.for_kernel.combine(start, max_size, self._for_kernel)
        return taken, new, size


def extend_keys(keyed: Block, cells: Series, ordering: int) -> Block:
    return Block(native.extend_keys(keyed.data, cells.data, ordering))


class Unzipped(NamedTuple):
    slots: list[Series]
    key_starts: bytes  # for each record, not 0 if its key is new

    @property
    def group_starts(self) -> bytes:
        return self.key_starts.translate(_IS_NEW_GROUP)


class Unzipper:
    """Takes sorted blocks apart into series. `only_groups` keeps just each group's own record."""

    def __init__(self, slots: int, *, only_groups: bool = False) -> None:
        self._slots, self._only_groups, self._last = slots, only_groups, b""

    def __call__(self, block: Block) -> Unzipped:
        found, starts, self._last = native.unzip_slots(
            block.data, self._slots, self._only_groups, self._last
        )
        return Unzipped([Series(each, len(starts)) for each in found], starts)


class Statistic(IntEnum):
    LOWER_SHARE = native.LOWER_SHARE
    UPPER_SHARE = native.UPPER_SHARE
    DISTINCT_VALUES = native.DISTINCT_VALUES


class OrderStatistic(NamedTuple):
    """The first members of the struct in `ranks.h`."""

    ordering: int
    statistic: Statistic
    fraction: int
    scale: int


class RankFollower:
    """Finds order statistics, which must be sorted, as folded blocks stream past."""

    def __init__(self, ranks: Iterable[OrderStatistic]) -> None:
        self._ranks = b"".join(array("Q", [*rank, 0, 0, 0]).tobytes() for rank in ranks)

    def __call__(self, block: Block) -> list[Series]:
        """For each rank, the results that this block completes."""
        if not self._ranks:
            return []
        found, self._ranks = native.follow_ranks(block.data, self._ranks)
        return [Series(each, Block(each).measure().records) for each in found]
