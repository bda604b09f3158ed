"""Where each partial result lies in a group's records.

A group has a record of its own, whose slots are its key's cells and then the folded partials. For
each column that is ranked, each value has a record too, whose key extends the group's.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from mrsort._kernel.slots import OrderStatistic, SlotKind, Statistic
from mrsort.keys.grammar import Key
from mrsort.operations.functions.base import Form
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.operands import SeriesSpec
from mrsort.operations.functions.shape import ResultColumn, ResultShape
from mrsort.operations.group.aggregates import Aggregate, Folded, Ranked


class SlotSpec(NamedTuple):
    kind: SlotKind
    series: SeriesSpec


ROWS = SlotSpec(SlotKind.COUNT, SeriesSpec(Form.ONE))


class SlotLayout:
    def __init__(self, calls: Sequence[Call[Aggregate]], shape: ResultShape) -> None:
        functions = [
            (call.function().partials, column, call.key)
            for call, column in zip(calls, shape.results, strict=True)
        ]
        # For each ranked column, by the series of its keys: the slots that `ranks.h` expects.
        self.orderings: dict[SeriesSpec, list[SlotSpec]] = {}
        for partials, column, _ in functions:
            for ranked in (each for each in partials if isinstance(each, Ranked)):
                slots = self.orderings.setdefault(shape.series_spec(Form.KEY, column), [ROWS])
                if ranked.statistic is not Statistic.DISTINCT_VALUES:
                    number = shape.series_spec(Form.NUMBER, column)
                    slots[1:] = [SlotSpec(SlotKind.VERBATIM, number)]
        numbers = {key: number for number, key in enumerate(self.orderings)}

        def locate(
            partial: Folded | Ranked, column: ResultColumn, key: Key | None
        ) -> SlotSpec | OrderStatistic:
            if isinstance(partial, Ranked):
                return OrderStatistic(numbers[shape.series_spec(Form.KEY, column)], *partial)
            return SlotSpec(partial.kind, shape.series_spec(partial.form, column)) if key else ROWS

        # For each function, where its partials are.
        self.partials = [
            [locate(each, column, key) for each in partials] for partials, column, key in functions
        ]
        counts = [SlotSpec(SlotKind.COUNT, key) for key in self.orderings]
        every = list(chain(counts, *self.partials))
        self.slots = [each for each in dict.fromkeys(every) if isinstance(each, SlotSpec)]
        self.ranks = sorted({each for each in every if isinstance(each, OrderStatistic)})

    @property
    def series_specs(self) -> list[SeriesSpec]:
        return [slot.series for slot in chain(self.slots, *self.orderings.values())]
