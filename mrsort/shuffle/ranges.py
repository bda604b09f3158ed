"""Divides the sorted whole into ranges, with no pass over the input to sample it.

Each spill hands the main process a few evenly spaced keys. A bound is one of those: a key, the run
that it came from and its position there. Runs before that one give their equal keys to the range
below the bound, and runs after it to the range above, so one repeated key can be divided and ties
still keep their order. An operation that groups samples groups, and cuts only before one.
"""

import heapq
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mrsort._kernel.block import MergeOutput
from mrsort.shuffle.samples import MAX_SAMPLE, Samples
from mrsort.shuffle.spill import Cut, Segment, Spill, SpillIndex, read_block, read_index
from mrsort.storage.base import Store

BEFORE_ALL_RUNS = NO_CUT = -1
SPAN = struct.Struct("<4q")

# For each spill by name, the offset below which no later range reads.
Spent = dict[str, int]


class Bound(NamedTuple):
    """A place in the sorted whole. Among equal keys, it is before that position of that run."""

    key: bytes
    run: int = BEFORE_ALL_RUNS
    position: int = 0


class Range(NamedTuple):
    """Records of one partition, from `low` up to but not including `high`. None is the end."""

    partition: int = 0
    low: Bound | None = None
    high: Bound | None = None


def _candidates(run: int, samples: Samples, *, grouped: bool) -> Iterator[tuple[Bound, int]]:
    """A run's samples as bounds, each with the number of records that it stands for. A group or a
    truncated key has no position."""
    for at, key in enumerate(samples.keys):
        is_exact = not grouped and len(key) < MAX_SAMPLE
        position = samples.start + at * samples.step
        yield Bound(key, run, position) if is_exact else Bound(key), samples.step


def _ranked_bounds(runs: Sequence[Samples], *, grouped: bool) -> Iterator[tuple[Bound, int]]:
    """Each distinct bound in order, and the records below it."""
    last, below = None, 0
    by_run = (_candidates(run, samples, grouped=grouped) for run, samples in enumerate(runs))
    for bound, weight in heapq.merge(*by_run):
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
    spent: Spent


def find_segments(
    store: Store,
    spills: Sequence[Spill],
    key_range: Range,
    rows: MergeOutput,
    spans: bytes | None = None,
) -> RangeSegments:
    """Finds a range in each spill, by the spill's index. Given the `spans` that `pack_span` made
    of every spill, it reads nothing, and finds only the segments."""
    if spans is not None:
        found = enumerate(zip(spills, SPAN.iter_unpack(spans), strict=True))
        segments = [_segment(spill, run, key_range, _Span(*span)) for run, (spill, span) in found]
        return RangeSegments([each for each in segments if each.start < each.stop], 0, {})
    segments, before, spent = [], 0, {}
    for run, spill in enumerate(spills):
        index = read_index(store, spill.name)
        blocks, span = _find_span(index, run, key_range)
        if not blocks:
            continue
        segments.append(segment := _segment(spill, run, key_range, span))
        before += index.bytes_before[blocks[0]]
        if segment.begin:
            block = read_block(store, spill, segment.start)
            before += block.split_at(segment.begin.offset_in(block))[0].measure().output_bytes(rows)
        spent[spill.name] = index.offsets[blocks[-1]]
    return RangeSegments(segments, before, spent)


class _Span(NamedTuple):
    """A segment in numbers alone. The limits are those of its cuts."""

    start: int = 0
    stop: int = 0
    begin_limit: int = NO_CUT
    end_limit: int = NO_CUT


def pack_span(index: SpillIndex, run: int, key_range: Range) -> bytes:
    """Where a range lies in one spill, in few enough bytes to send with a task."""
    return SPAN.pack(*_find_span(index, run, key_range)[1])


def _find_span(index: SpillIndex, run: int, key_range: Range) -> tuple[range, _Span]:
    """The numbers of the blocks that hold a range, and its span."""
    if not (blocks := index.blocks_of(key_range.partition)):
        return blocks, _Span()
    first, begin = _locate(index, run, key_range.low) if key_range.low else (blocks[0], NO_CUT)
    last, end = _locate(index, run, key_range.high) if key_range.high else (blocks[-1], NO_CUT)
    blocks = range(max(first, 0), last + 1)
    return blocks, _Span(index.offsets[blocks.start], index.offsets[blocks.stop], begin, end)


def _locate(index: SpillIndex, run: int, bound: Bound) -> tuple[int, int]:
    """The block with the last record that is below the bound, or -1, and the limit of its cut."""
    limit = index.records_before[-1]
    if run == bound.run:
        number = bisect_right(index.records_before, bound.position) - 1
        limit = bound.position - index.records_before[number]
    else:
        number = (bisect_right if run < bound.run else bisect_left)(index.first_keys, bound.key) - 1
    return number, limit if number >= 0 else NO_CUT


def _segment(spill: Spill, run: int, key_range: Range, span: _Span) -> Segment:
    def cut(bound: Bound | None, limit: int) -> Cut | None:
        return Cut(bound.key, run <= bound.run, limit) if bound and limit != NO_CUT else None

    begin, end = cut(key_range.low, span.begin_limit), cut(key_range.high, span.end_limit)
    return Segment(spill, span.start, span.stop, begin, end)
