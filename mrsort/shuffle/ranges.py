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

from mrsort._kernel.block import MergeOutput
from mrsort.shuffle.samples import MAX_SAMPLE, Samples
from mrsort.shuffle.spill import Cut, Segment, Spill, SpillIndex, read_block, read_index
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
    bytes_before: int  # of all the rows below the range
    spent: dict[str, int]  # in each spill, the offset below which no later range reads


def find_segments(
    store: Store, spills: Sequence[Spill], wanted: Range, rows: MergeOutput
) -> RangeSegments:
    segments, before, spent = [], 0, {}
    for run, spill in enumerate(spills):
        index = read_index(store, spill.name)
        if not (blocks := index.blocks_of(wanted.partition)):
            continue
        first, start = _locate(index, run, wanted.low) if wanted.low else (blocks[0], None)
        last, end = _locate(index, run, wanted.high) if wanted.high else (blocks[-1], None)
        if last < 0:
            continue
        first, skip = max(first, 0), 0
        before += index.bytes_before[first]
        if start:
            block = read_block(store, spill, index.offsets[first])
            skip = start.offset_in(block)
            before += block.split_at(skip)[0].measure().output_bytes(rows)
        spent[spill.name] = index.offsets[last]
        segments.append(Segment(spill, index.offsets[first], index.offsets[last + 1], skip, end))
    return RangeSegments(segments, before, spent)


def _locate(index: SpillIndex, run: int, bound: Bound) -> tuple[int, Cut | None]:
    """The block with the last record that is below the bound, or -1, and where in it that ends."""
    past_equal, limit = run <= bound.run, index.records_before[-1]
    if run == bound.run:
        number = bisect_right(index.records_before, bound.position) - 1
        limit = bound.position - index.records_before[number]
    else:
        number = (bisect_right if past_equal else bisect_left)(index.first_keys, bound.key) - 1
    return number, Cut(bound.key, past_equal, limit) if number >= 0 else None
