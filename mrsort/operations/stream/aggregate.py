"""`-reducer aggregate`: combines and reduces lines of `TYPE:ID`, a tab and a value.

A record's group is the line's key and its type, and its sort key goes on with the value's item.
So the shuffle brings equal items together, and no type holds a group's values in memory. A
record's value is the type's number in a byte (never a line end), the ID, a line end and a partial
result.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter

from mrsort._kernel.block import Block, Blocks
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.operations.stream.aggregators import AGGREGATORS, LONG_VALUE_SUM
from mrsort.operations.stream.framing import Framer, Pairs
from mrsort.operations.stream.java import as_long

TYPE_NUMBERS = {each.name.lower().encode(): number for number, each in enumerate(AGGREGATORS)}


class AggregateFramer(Framer):
    def records(self, pairs: Pairs) -> Block:
        types, items, values = [], [], []
        for key, value in zip(pairs.keys, pairs.values(), strict=True):
            type_name, colon, identifier = key.partition(b":")
            number = TYPE_NUMBERS.get(type_name.lower())
            if number is None or not colon:
                raise Error(
                    f"aggregate got the key {quote(key)}",
                    remedy="make the mapper write TYPE:ID, a tab and a value, where TYPE is one "
                    f"of {', '.join(each.name for each in AGGREGATORS)}",
                )
            try:
                item, partial = AGGREGATORS[number].read(value)
            except ValueError:
                raise Error(
                    f"aggregate got the value {quote(value)} for {quote(key)}",
                    remedy=f"make the mapper write {AGGREGATORS[number].expected}",
                ) from None
            types.append(number)
            items.append(item)
            values.append(b"%c%b\n%b" % (number, identifier, partial))
        return Block.frame([self.sort_keys(pairs.keys), types, items], values, group_fields=2)


def _folded(blocks: Blocks) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The group, sort key and value of one record for each item."""
    records = chain.from_iterable(
        zip(block.groups(), block.keys(), block.values(), strict=True) for block in blocks
    )
    for key, equals in groupby(records, itemgetter(1)):
        group, _, value = first = next(equals)
        partials = (each.partition(b"\n")[2] for _, _, each in chain([first], equals))
        label = value[: value.index(b"\n") + 1]
        yield group, key, label + AGGREGATORS[value[0]].fold(partials)


def combine(blocks: Blocks) -> Iterator[Block]:
    for group, key, value in _folded(blocks):
        yield Block.frame(
            [[bytearray(group)], [bytearray(key[len(group) :])]], [value], group_fields=1
        )


def reports(blocks: Blocks, joint: bytes, diagnostics: Diagnostics) -> Iterator[bytes]:
    """A line for each group."""
    for _, items in groupby(_folded(blocks), itemgetter(0)):
        values = map(itemgetter(2), items)
        first = next(values)
        aggregator, identifier = AGGREGATORS[first[0]], first[1:].partition(b"\n")[0]
        report = aggregator.report(each.partition(b"\n")[2] for each in chain([first], values))
        if aggregator is LONG_VALUE_SUM and (wrapped := as_long(int(report))) != int(report):
            problem = f"its sum of {int(report)} wraps around, as in Hadoop; use DoubleValueSum"
            diagnostics.add("sums past 64 bits", quote(identifier), problem)
            report = b"%d" % wrapped
        yield b"%b%b%b\n" % (identifier, joint, report)
