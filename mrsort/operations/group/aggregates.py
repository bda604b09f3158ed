"""The functions of `group`. Each names the partial results that it is made of, and finishes them.

Partials are folded on the map side, and functions that need the same one share it.
"""

from typing import NamedTuple

from mrsort._kernel.series import ONE, Quotient, Series
from mrsort._kernel.slots import SlotKind, Statistic
from mrsort.keys.grammar import CELL
from mrsort.operations.functions.base import Form, Function, ResultKind

MAX_PERCENT_PLACES = 12


class Folded(NamedTuple):
    """A partial result that is folded row by row, as a sum is."""

    kind: SlotKind
    form: Form


class Ranked(NamedTuple):
    """A partial result that is found from the column's values, which a secondary sort orders."""

    statistic: Statistic
    fraction: int = 0  # as digits, of which `scale` follow the point
    scale: int = 0


NUMBERS = Folded(SlotKind.COUNT, Form.NUMBER)
TOTAL = Folded(SlotKind.SUM, Form.NUMBER)
SQUARES = Folded(SlotKind.SUM, Form.SQUARE)


class Aggregate(Function):
    partials: tuple[Folded | Ranked, ...]

    def finish(self, partials: list[Series]) -> Series | Quotient:
        """The results for some groups. Each series has one value for each group."""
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
    """The sample standard deviation. Exact sums lose no digits, so the one-pass formula is safe."""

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
