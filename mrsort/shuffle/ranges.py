"""Divides the sorted whole into ranges, with no pass over the input to sample it.

Each spill hands the main process a few evenly spaced keys. A bound is one of those: a key, the run
that it came from and its position there. Runs before that one give their equal keys to the range
below the bound, and runs after it to the range above, so one repeated key can be divided and ties
still keep their order. An operation that groups samples groups, and cuts only before one.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mrsort.shuffle.samples import MAX_SAMPLE, Samples
from mrsort.shuffle.spill import Segment, Spill, SpillIndex, read_block, read_index
from mrsort.storage.base import Store

BEFORE_ALL_RUNS = -1


class Bound(NamedTuple):
    key: bytes
    run: int = BEFORE_ALL_RUNS
    position: int = 0


class Range(NamedTuple):
    """Records of one partition, from `low` up to but not including `high`. None is the end."""

    partition: int = 0
    low: Bound | None = None
    high: Bound | None = None


def _candidates(run: int, samples: Samples, *, grouped: bool) -> Iterator[tuple[Bound, int]]:
    """In order, each with the records that it stands for. A truncated key has no position."""
    for at, key in enumerate(samples.keys):
        is_exact = not grouped and len(key) < MAX_SAMPLE
        position = samples.start + at * samples.step
        yield Bound(key, run, position) if is_exact else Bound(key), samples.step


def _ranked_bounds(runs: Sequence[Samples], *, grouped: bool) -> Iterator[tuple[Bound, int]]:
    """Each distinct bound in order, and the records below it."""
    last, below = None, 0
    for bound, weight in heapq.merge(
        *(_candidates(*run, grouped=grouped) for run in enumerate(runs))
    ):
        if bound != last:
            yield bound, below
        last, below = bound, below + weight


def choose_ranges(runs: Sequence[Samples], count: int, *, grouped: bool) -> list[Range]:
    """`count` ranges with about as many records each. Any that must be empty come last."""
    total = sum(samples.step * len(samples.keys) for samples in runs)
    candidates = _ranked_bounds(runs, grouped=grouped)
    bounds: list[Bound | None] = [None]
    next(candidates, None)  # nothing is below the first
    ranked, done = next(candidates, None), 0
    while ranked and len(bounds) < count:
        # What is left is shared anew, so that one huge group does not starve the ranges after it.
        target = done + (total - done) / (count - len(bounds) + 1)
        bound, below = ranked
        while (ranked := next(candidates, None)) and ranked[1] - target <= target - below:
            bound, below = ranked
        bounds.append(bound)
        done = below
    ranges = [Range(0, low, high) for low, high in zip(bounds, [*bounds[1:], None], strict=True)]
    return ranges + [Range(partition=1)] * (count - len(ranges))


class RangeSegments(NamedTuple):
    """The part of each run that lies in a range, in run order."""

    segments: list[Segment]
    values_before: int  # the bytes of all values below the range
    spent: dict[str, int]  # in each spill, the offset below which no later range reads


class _Position(NamedTuple):
    block: int
    offset: int | None  # in the block's records. None is their end
    values_before: int


def find_segments(store: Store, spills: Sequence[Spill], wanted: Range) -> RangeSegments:
    segments, before, spent = [], 0, {}
    for run, spill in enumerate(spills):
        index = read_index(store, spill.name)
        if not (blocks := index.blocks_of(wanted.partition)):
            continue
        low = _Position(blocks[0], 0, index.values_before[blocks[0]])
        high = _Position(blocks[-1], None, index.values_before[blocks[-1] + 1])
        if wanted.low:
            low = _locate(store, spill, index, run, wanted.low)
        if wanted.high:
            high = _locate(store, spill, index, run, wanted.high)
        before += low.values_before
        spent[spill.name] = index.offsets[high.block]
        if low != high:
            start, stop = index.offsets[low.block], index.offsets[high.block + 1]
            segments.append(Segment(spill, start, stop, low.offset or 0, high.offset))
    return RangeSegments(segments, before, spent)


def _locate(store: Store, spill: Spill, index: SpillIndex, run: int, bound: Bound) -> _Position:
    """The first record that is not below the bound."""
    past_equal, limit = run <= bound.run, spill.records
    if run == bound.run:
        number = bisect_right(index.records_before, bound.position) - 1
        limit = bound.position - index.records_before[number]
    else:
        number = (bisect_right if past_equal else bisect_left)(index.first_keys, bound.key) - 1
    if number < 0:
        return _Position(0, 0, 0)
    block = read_block(store, spill, index.offsets[number])
    offset = block.seek(bound.key, past_equal=past_equal, limit=limit)
    below, _ = block.split_at(offset)
    return _Position(number, offset, index.values_before[number] + below.measure().value_bytes)
