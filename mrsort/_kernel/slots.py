"""Records whose value is several slots, as in `slots.h`, and what is found from sorted ones."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.block import Block, Sorter
from mrsort._kernel.series import Series

_IS_NEW_GROUP = bytes(start == native.NEW_GROUP for start in range(256))


class SlotKind(IntEnum):
    AS_IT_IS = native.SLOT_AS_IT_IS
    FIRST = native.SLOT_FIRST
    LAST = native.SLOT_LAST
    SUM = native.SLOT_SUM
    COUNT = native.SLOT_COUNT
    LEAST = native.SLOT_LEAST
    GREATEST = native.SLOT_GREATEST


class Zip:
    """Records whose values are to be their first slots, and those the others."""

    def __init__(self, keyed: Block, slots: Iterable[tuple[SlotKind, Series | Block]]) -> None:
        self._for_kernel = keyed.data, tuple((kind, values.data) for kind, values in slots)

    def write(self, into: Sorter | None = None) -> Block:
        """As an encoder does."""
        return Block(native.zip_slots(into.for_kernel if into else None, self._for_kernel))

    def combine(self, into: Sorter) -> int:
        """For a sorter of one partition, which is given nothing else. Each is folded into any that
        has its key. Returns how many were."""
        folded, into.memory = into.for_kernel.combine(self._for_kernel)
        return folded


def extend_keys(keyed: Block, cells: Series, ordering: int) -> Block:
    return Block(native.extend_keys(keyed.data, cells.data, ordering))


class Unzipped(NamedTuple):
    slots: list[Series]
    key_starts: bytes  # for each record, not 0 if its key is new

    @property
    def group_starts(self) -> bytes:
        return self.key_starts.translate(_IS_NEW_GROUP)


class Unzipper:
    """Of sorted blocks, in their order. Under `only_groups`, records that have an order are left
    out."""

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


class RankRequest(NamedTuple):
    """As in `ranks.h`."""

    statistic: Statistic
    ordering: int
    count_slot: int
    fraction: int
    scale: int


class RankFollower:
    """Of folded blocks, in their order."""

    def __init__(self, request: RankRequest) -> None:
        self._request, self._progress = request, (0, 0, 0)

    def __call__(self, block: Block) -> Series:
        """For each group that this block settles."""
        data, count, self._progress = native.follow_ranks(block.data, self._request, self._progress)
        return Series(data, count)
