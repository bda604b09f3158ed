"""Divides the sorted whole into ranges, with no pass over the input to sample it.

Each spill hands the main process a few evenly spaced keys. A cut is one of those: a key, the run
that it came from and its position there. Runs before that one give their equal keys to the range
below the cut, and runs after it to the range above, so one repeated key can be divided and ties
still keep their order. An operation that groups samples groups, and cuts only before one.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from mrsort._kernel import native as kernel
from mrsort.shuffle.spill import Index, Segment, Spill, read_block, read_index
from mrsort.storage import Store

LONGEST_SAMPLE = 2048
BEFORE_ALL_RUNS = -1


class Cut(NamedTuple):
    key: bytes
    run: int = BEFORE_ALL_RUNS
    position: int = 0


class Range(NamedTuple):
    """Records of one partition, from `low` up to but not including `high`. None is the end."""

    partition: int = 0
    low: Cut | None = None
    high: Cut | None = None


class Sampler:
    """Keeps every `step`th key of one spill, and doubles the step when it has too many."""

    def __init__(self, parts: int, map_number: int, name: str, *, grouped: bool) -> None:
        # Runs err independently, so later ones need fewer samples for the same balance.
        self._most = int(32 * max(parts, 4) / (map_number + 1) ** 0.5) + 4
        self._phase = xxh3_64_intdigest(name.encode())
        self._part = kernel.PART_GROUP if grouped else kernel.PART_KEY
        self._seen = 0
        self.step = 1
        self.keys: dict[int, bytes] = {}

    def add(self, block: bytes, count: int) -> None:
        while self._seen + count > self._most * self.step:
            self.step *= 2
            self.keys = {at: key for at, key in self.keys.items() if self._skip_from(at) == 0}
        skip = self._skip_from(self._seen)
        wanted = len(range(skip, count, self.step))  # often none, and then the block is not read
        for at, key in enumerate(kernel.parts(block, self._part, skip, self.step, wanted)):
            self.keys[self._seen + skip + at * self.step] = key[: LONGEST_SAMPLE + 1]
        self._seen += count

    def _skip_from(self, position: int) -> int:
        return (self._phase - position) % self.step


class Samples(NamedTuple):
    step: int
    keys: dict[int, bytes]  # by position


def choose_ranges(samples: Iterable[Samples], count: int, *, grouped: bool) -> list[Range]:
    """`count` ranges with about as many records each. Any that must be empty come last."""
    candidates = sorted(
        (Cut(key) if grouped or len(key) > LONGEST_SAMPLE else Cut(key, run, position), step)
        for run, (step, keys) in enumerate(samples)
        for position, key in keys.items()
    )
    places: list[Cut] = []
    below: list[int] = []
    total = 0
    for cut, weight in candidates:
        if not places or cut != places[-1]:
            places.append(cut)
            below.append(total)
        total += weight
    cuts: list[Cut | None] = [None]
    at = 0
    while len(cuts) < count and at + 1 < len(places):
        # What is left is shared anew, so that one huge group does not starve the ranges after it.
        target = below[at] + (total - below[at]) / (count - len(cuts) + 1)
        above = min(max(bisect_left(below, target), at + 1), len(places) - 1)
        nearer_below = above - 1 > at and target - below[above - 1] < below[above] - target
        at = above - nearer_below
        cuts.append(places[at])
    ranges = [Range(0, low, high) for low, high in zip(cuts, [*cuts[1:], None], strict=True)]
    return ranges + [Range(partition=1)] * (count - len(ranges))


class Share(NamedTuple):
    """The part of each run that lies in a range, in run order."""

    segments: list[Segment]
    values_before: int  # the bytes of all values below the range
    spent: dict[str, int]  # in each spill, the offset below which no later range reads


class _Place(NamedTuple):
    block: int
    offset: int | None  # in the block's records. None is their end
    values_before: int


def find_share(store: Store, spills: Sequence[Spill], wanted: Range) -> Share:
    segments, before, spent = [], 0, {}
    for run, spill in enumerate(spills):
        index = read_index(store, spill.name)
        if not (blocks := index.blocks_of(wanted.partition)):
            continue
        low = _Place(blocks[0], 0, index.values_before[blocks[0]])
        high = _Place(blocks[-1], None, index.values_before[blocks[-1] + 1])
        if wanted.low:
            low = _locate(store, spill, index, run, wanted.low)
        if wanted.high:
            high = _locate(store, spill, index, run, wanted.high)
        before += low.values_before
        spent[spill.name] = index.offsets[high.block]
        if low != high:
            start, stop = index.offsets[low.block], index.offsets[high.block + 1]
            segments.append(Segment(spill, start, stop, low.offset or 0, high.offset))
    return Share(segments, before, spent)


def _locate(store: Store, spill: Spill, index: Index, run: int, cut: Cut) -> _Place:
    """The first record that is not below the cut."""
    past_equal, most = run <= cut.run, spill.records
    if run == cut.run:
        number = bisect_right(index.records_before, cut.position) - 1
        most = cut.position - index.records_before[number]
    else:
        number = (bisect_right if past_equal else bisect_left)(index.first_keys, cut.key) - 1
    if number < 0:
        return _Place(0, 0, 0)
    block = read_block(store, spill, index.offsets[number])
    offset = kernel.seek(block, cut.key, past_equal, most)
    return _Place(number, offset, index.values_before[number] + kernel.measure(block[:offset])[2])
