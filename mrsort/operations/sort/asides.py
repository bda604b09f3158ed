"""Comment lines and a footer, which `sort` keeps though they are not rows.

Each line is a record whose key is below every row's, or above. So the stable sort puts them in
their place and in their order, however many they are.
"""

from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from mrsort._kernel.block import Block, Blocks
from mrsort.keys.codec import ABOVE_ROWS, BELOW_ROWS
from mrsort.shuffle.collector import Collector


class Aside(NamedTuple):
    key: bytes
    name: str  # of its file under --split. Readers of a directory skip such names


COMMENTS, FOOTER = Aside(BELOW_ROWS, "_comments"), Aside(ABOVE_ROWS, "_footer")
Sections = Iterator[tuple[Aside | None, Blocks]]  # None marks the rows' section


class AsideCollector(NamedTuple):
    """Gives comment and footer lines to the collector, as records."""

    collector: Collector
    partitions: int
    terminator: bytes  # of the input's lines
    line_end: bytes  # of the output's

    def add(self, aside: Aside, text: bytes) -> None:
        if not text:
            return
        end = self.terminator if self.line_end.endswith(self.terminator) else self.line_end
        lines = [line + end for line in text.split(self.terminator)[:-1]]
        block = Block.frame([[bytearray(aside.key)] * len(lines)], lines, group_fields=1)
        partition = array("I", [self.partitions - 1 if aside is FOOTER else 0])
        self.collector.add(block, len(lines), partition.tobytes() * len(lines))


def sections(blocks: Blocks) -> Sections:
    """Divides sorted records into comments, rows and footer. Read each section to its end before
    taking the next."""

    def pieces() -> Iterator[tuple[Aside | None, Block]]:
        for block in blocks:
            comments, rest = block.split_at(block.seek(COMMENTS.key, past_equal=True))
            rows, footer = rest.split_before(FOOTER.key)
            parts = [(COMMENTS, comments), (None, rows), (FOOTER, footer)]
            yield from filter(itemgetter(1), parts) if comments or footer else [(None, block)]

    for aside, of_section in groupby(pieces(), itemgetter(0)):
        yield aside, map(itemgetter(1), of_section)
