"""The types of Hadoop's `aggregate` package: how each reads, folds and reports its values."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import repeat
from operator import add
from typing import NamedTuple

from mrsort.operations.stream.java import parse_double, parse_long, show_double, string_order

Partials = Iterable[bytes]


class Aggregator(NamedTuple):
    """A value is read as an item and a partial result. Each item's partials are folded into one,
    and those are reported. Only the types that distinguish values have more than one item."""

    name: str
    expected: str  # what a value must be, for a message
    read: Callable[[bytes], tuple[bytes, bytes]]  # raises ValueError
    fold: Callable[[Partials], bytes]
    report: Callable[[Partials], bytes] = b"".join


def _read_long(value: bytes) -> tuple[bytes, bytes]:
    return b"", b"%d" % parse_long(value)


def _read_double(value: bytes) -> tuple[bytes, bytes]:
    return b"", b"%r" % parse_double(value)


def _read_string(value: bytes) -> tuple[bytes, bytes]:
    return b"", value


def _read_occurrences(value: bytes) -> tuple[bytes, bytes]:
    item, tab, count = value.rpartition(b"\t")
    return (item, b"%d" % parse_long(count)) if tab else (value, b"1")


def _add_longs(partials: Partials) -> bytes:
    return b"%d" % sum(map(int, partials))


def _add_doubles(numbers: Iterable[float]) -> float:
    """One by one, as Java does. From Python 3.12, `sum` rounds differently."""
    return reduce(add, numbers, 0.0)


def _report_histogram(counts: Partials) -> bytes:
    """The number of items, then the least, median, greatest, mean and deviation of their counts."""
    tally = sorted(Counter(map(int, counts)).items())  # n lines have about √(2n) distinct counts
    items, passed = sum(times for _, times in tally), 0
    median = next(count for count, times in tally if (passed := passed + times) > items // 2)
    mean = float(sum(count * times for count, times in tally)) / items
    squares = _add_doubles(
        each for count, times in tally for each in repeat((count - mean) * (count - mean), times)
    )
    spread = (show_double(mean), show_double(math.sqrt(squares / items)))
    return b"%d\t%d\t%d\t%d\t%b\t%b" % (items, tally[0][0], median, tally[-1][0], *spread)


WHOLE = "a whole number of 64 bits, with no spaces"
LONG_VALUE_SUM = Aggregator("LongValueSum", WHOLE, _read_long, _add_longs)
AGGREGATORS = (
    LONG_VALUE_SUM,
    Aggregator("LongValueMax", WHOLE, _read_long, lambda partials: max(partials, key=int)),
    Aggregator("LongValueMin", WHOLE, _read_long, lambda partials: min(partials, key=int)),
    Aggregator(
        "DoubleValueSum",
        "a number",
        _read_double,
        fold=lambda partials: b"%r" % _add_doubles(map(float, partials)),
        report=lambda partials: show_double(float(b"".join(partials))),
    ),
    Aggregator("StringValueMax", "text", _read_string, lambda each: max(each, key=string_order)),
    Aggregator("StringValueMin", "text", _read_string, lambda each: min(each, key=string_order)),
    Aggregator(
        "UniqValueCount",
        "text",
        read=lambda value: (value, b""),
        fold=lambda _: b"",
        report=lambda partials: b"%d" % sum(1 for _ in partials),
    ),
    Aggregator(
        "ValueHistogram",
        "text, or text, a tab and a whole number",
        _read_occurrences,
        _add_longs,
        _report_histogram,
    ),
)
