"""Where each partial result lies in a group's records.

A group has a record of its own, whose slots are its key's cells and then the folded partials. For
each column that is ranked, each value has a record too, whose key goes on from the group's.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from mrsort._kernel.slots import OrderStatistic, SlotKind, Statistic
from mrsort.keys.grammar import Key
from mrsort.operations.functions.base import Form
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.operands import Need
from mrsort.operations.functions.shape import ResultColumn, Shape
from mrsort.operations.group.aggregates import Aggregate, Folded, Ranked


class Slot(NamedTuple):
    kind: SlotKind
    need: Need


ROWS = Slot(SlotKind.COUNT, Need(Form.ONE))


class Layout:
    def __init__(self, calls: Sequence[Call[Aggregate]], shape: Shape) -> None:
        wanted = [
            (call.function().partials, column, call.key)
            for call, column in zip(calls, shape.results, strict=True)
        ]
        # By the keys that each is in the order of, the slots that `ranks.h` wants of its records.
        self.orderings: dict[Need, list[Slot]] = {}
        for partials, column, _ in wanted:
            for ranked in (each for each in partials if isinstance(each, Ranked)):
                slots = self.orderings.setdefault(shape.need(Form.KEY, column), [ROWS])
                if ranked.statistic is not Statistic.DISTINCT_VALUES:
                    slots[1:] = [Slot(SlotKind.VERBATIM, shape.need(Form.NUMBER, column))]
        numbers = {key: number for number, key in enumerate(self.orderings)}

        def place(
            partial: Folded | Ranked, column: ResultColumn, key: Key | None
        ) -> Slot | OrderStatistic:
            if isinstance(partial, Ranked):
                return OrderStatistic(numbers[shape.need(Form.KEY, column)], *partial)
            return Slot(partial.kind, shape.need(partial.form, column)) if key else ROWS

        # For each function, where its partials are.
        self.partials = [
            [place(each, column, key) for each in partials] for partials, column, key in wanted
        ]
        every = [Slot(SlotKind.COUNT, key) for key in self.orderings] + list(chain(*self.partials))
        self.slots = [each for each in dict.fromkeys(every) if isinstance(each, Slot)]
        self.ranks = sorted({each for each in every if isinstance(each, OrderStatistic)})

    @property
    def needs(self) -> list[Need]:
        return [slot.need for slot in chain(self.slots, *self.orderings.values())]
