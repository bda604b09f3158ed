"""The functions of `group`. Each names the partial results that it is made of, and finishes them.

Partials are folded on the map side, and functions that want the same one share it.
"""

from typing import NamedTuple

from mrsort._kernel.series import ONE, Quotient, Series
from mrsort._kernel.slots import SlotKind, Statistic
from mrsort.keys.grammar import CELL
from mrsort.operations.functions.base import Form, Function, ResultKind

MAX_PERCENT_PLACES = 12


class Folded(NamedTuple):
    kind: SlotKind
    form: Form


class Ranked(NamedTuple):
    """Is found from the column's values in their order, which a secondary sort gives."""

    statistic: Statistic
    fraction: int = 0  # as digits, of which `scale` follow the point
    scale: int = 0


NUMBERS = Folded(SlotKind.COUNT, Form.NUMBER)
TOTAL = Folded(SlotKind.SUM, Form.NUMBER)
SQUARES = Folded(SlotKind.SUM, Form.SQUARE)


class Aggregate(Function):
    partials: tuple[Folded | Ranked, ...]

    def finish(self, partials: list[Series]) -> Series | Quotient:
        """Each series has a value for each of some groups."""
        return partials[0]


class Count(Aggregate):
    reads, needs_column, result = CELL, False, ResultKind.COUNT
    partials = (Folded(SlotKind.COUNT, Form.KEY),)


class Distinct(Aggregate):
    reads, result = CELL, ResultKind.COUNT
    partials = (Ranked(Statistic.DISTINCT_VALUES),)


class Sum(Aggregate):
    result = ResultKind.EXACT
    partials = (TOTAL,)


class Mean(Aggregate):
    partials = (TOTAL, NUMBERS)

    def finish(self, partials: list[Series]) -> Quotient:
        total, count = partials
        return total / count


class Stddev(Aggregate):
    """Exact sums cannot cancel, so the formula of one pass is safe."""

    partials = (TOTAL, SQUARES, NUMBERS)

    def finish(self, partials: list[Series]) -> Quotient:
        total, squares, count = partials
        return ((count * squares - total * total) / (count * (count - ONE))).square_root()


class Percentile(Aggregate):
    def __init__(self, name: str, argument: str) -> None:
        whole, _, places = ("50" if name == "median" else name[1:]).partition(".")
        if not whole.isdigit() or float(f"{whole}.{places}") > 100 or places[MAX_PERCENT_PLACES:]:
            raise ValueError("with a percentile from 0 to 100")
        shares = Statistic.LOWER_SHARE, Statistic.UPPER_SHARE
        self.partials = tuple(Ranked(each, int(whole + places), len(places) + 2) for each in shares)

    def finish(self, partials: list[Series]) -> Quotient:
        lower, upper = partials
        return (lower + upper) / ONE


class Min(Aggregate):
    reads, result = "", ResultKind.CELL
    partials = (Folded(SlotKind.MIN, Form.KEYED_CELL),)


class Max(Min):
    partials = (Folded(SlotKind.MAX, Form.KEYED_CELL),)


class First(Aggregate):
    reads, result = CELL, ResultKind.CELL
    partials = (Folded(SlotKind.FIRST, Form.KEYED_CELL),)


class Last(First):
    partials = (Folded(SlotKind.LAST, Form.KEYED_CELL),)


AGGREGATES: dict[str, type[Aggregate]] = {
    "count": Count,
    "distinct": Distinct,
    "sum": Sum,
    "mean": Mean,
    "stddev": Stddev,
    "median": Percentile,
    "pN": Percentile,
    "min": Min,
    "max": Max,
    "first": First,
    "last": Last,
}
