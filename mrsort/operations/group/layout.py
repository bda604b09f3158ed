"""Where each partial result lies in a group's records.

A group has a record of its own, whose slots are its key's cells and then the folded partials. For
each column that is ranked, each value has a record too, whose key goes on from the group's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel.slots import RankRequest, SlotKind, Statistic
from mrsort.operations.functions.base import Form
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.operands import Need
from mrsort.operations.functions.shape import ResultColumn, Shape
from mrsort.operations.group.aggregates import Aggregate, Folded, Ranked


class Slot(NamedTuple):
    kind: SlotKind
    need: Need


class Ordering(NamedTuple):
    key: Need
    slots: tuple[Slot, ...]  # as `ranks.h` wants them


ROWS = Slot(SlotKind.COUNT, Need(Form.ONE))


class Layout:
    def __init__(self, calls: Sequence[Call[Aggregate]], shape: Shape) -> None:
        self._shape = shape
        self.slots: dict[Slot, int] = {}  # and the number of each. The cells' is 0
        self.orderings: dict[Ordering, int] = {}
        # For each function, where its partials are.
        self.partials = [
            [self._place(each, call, column) for each in call.function().partials]
            for call, column in zip(calls, shape.results, strict=True)
        ]
        every = (each for partials in self.partials for each in partials)
        self.ranks = list(dict.fromkeys(each for each in every if isinstance(each, RankRequest)))

    @property
    def needs(self) -> list[Need]:
        slots = [*self.slots, *(slot for ordering in self.orderings for slot in ordering.slots)]
        return [slot.need for slot in slots] + [ordering.key for ordering in self.orderings]

    def _place(
        self, partial: Folded | Ranked, call: Call[Aggregate], column: ResultColumn
    ) -> Slot | RankRequest:
        need = self._shape.need
        if isinstance(partial, Folded):
            return self._add(
                Slot(partial.kind, need(partial.form if call.key else Form.ONE, column))
            )
        key, numbers = need(Form.KEY, column), Slot(SlotKind.AS_IT_IS, need(Form.NUMBER, column))
        is_distinct = partial.statistic is Statistic.DISTINCT_VALUES
        ordering = Ordering(key, (ROWS,) if is_distinct else (ROWS, numbers))
        number = self.orderings.setdefault(ordering, len(self.orderings))
        count = self.slots[self._add(Slot(SlotKind.COUNT, key))]
        return RankRequest(partial.statistic, number, count, partial.fraction, partial.scale)

    def _add(self, slot: Slot) -> Slot:
        self.slots.setdefault(slot, 1 + len(self.slots))
        return slot
