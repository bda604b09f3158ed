"""How much work goes in a task. docs/cluster.md works these rules through for 10 TB."""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort.runtime.plan import AnyPlan
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.spill import Spill
from mrsort.sizes import GB, KB, MB
from mrsort.tables.sources import Source

SPLIT = 16 * MB
MIN_READ = MB  # from each run, by each range, which also reads two blocks at its edges
RANGE = 32 * MB
MIN_MERGE_CHUNK = 8 * KB
DISTANT_SCALE = 4  # of ranges in an object store
MIN_DISTANT_READ = 256 * KB  # even if workers are left idle
CLUSTER_SCALE = 2  # tasks there are this many times as large, since each costs more to start


class Division(NamedTuple):
    """How a plan's work is cut into tasks."""

    split_size: int
    files_per_task: int
    workers: int  # that its ranges are meant for
    scale: int  # of its tasks' sizes
    samples: int  # bytes of the sampled keys that its ranges are chosen from
    is_distant: bool = False  # its spills are in an object store


def split_size(
    plan: AnyPlan,
    total: int | None,
    budget: Budget,
    workers: int,
    scale: int,
    *,
    is_distant: bool = False,
) -> int:
    """The default size of a split, for `total` bytes of input, which a pipe does not know. One
    that fits the processor's cache sorts fastest, but each is one more run to merge."""
    limit = budget.buffer // 2
    if is_distant and plan.runs == "kernel":  # each run costs every range a request
        best = 4 * SPLIT if total is None else max(SPLIT, total // (2 * workers))
    elif total is None:
        best = SPLIT
    elif plan.runs != "kernel":
        best, limit = total // _enough_tasks(plan, workers), 8 * SPLIT
    elif plan.combines_early:
        best, limit = max(SPLIT, total // (8 * workers)), min(8 * SPLIT, budget.buffer)
    else:
        best = max(SPLIT, min(scale * SPLIT, total // _enough_tasks(plan, workers)), total // 128)
    return max(MB, min(best, limit))


def _enough_tasks(plan: AnyPlan, workers: int) -> int:
    """The map tasks that spread the work evenly. Users' code is slow enough to be worth more."""
    return 4 * workers if plan.runs == "kernel" else max(16, 4 * workers)


def fitted_budget(plan: AnyPlan, share: int, total: int | None) -> Budget:
    """A worker's budget, tuned to the size of the input. Larger blocks take fewer calls, and a run
    that fits the processor's cache sorts faster. But a merge holds one block of each run, so both
    are only for input that makes few runs."""
    budget = Budget(share)
    if total is None or plan.runs != "kernel" or total > 32 * budget.buffer:
        return budget
    makes_few = plan.combines_early or (total <= 8 * budget.buffer and total <= GB)
    max_run = 2 * SPLIT if makes_few else budget.max_run
    return Budget(share, 2 * budget.max_block, max_run)


def files_per_task(plan: AnyPlan, files: int, workers: int, *, is_timed: bool) -> int:
    """The most small files that may share a map task. None do if a command must get each by itself,
    if a time limit would have to cover them all, or if a check must report a row out of order
    before any later file's error."""
    if plan.runs == "commands" or is_timed or (plan.checks_order and not plan.shuffle.parts):
        return 1
    return max(1, files // _enough_tasks(plan, workers))


def merge_chunk(budget: Budget, inputs: int) -> int:
    """How much of each sorted input a merge reads at a time. That is held four times over: as
    rows, as their offsets, and twice as records."""
    ample, most = budget.buffer // (8 * inputs or 1), budget.buffer // (4 * inputs or 1)
    return max(MIN_MERGE_CHUNK, min(max(ample, 128 * KB), most, 512 * KB))


def decompressors_fit(sources: Sequence[Source], budget: Budget) -> bool:
    """Whether all the compressed inputs can be open at once. Each takes a window, which is no
    larger than its text."""
    sizes = [each.stamp.size for each in sources if each.stamp and not each.direct]
    windows = sum(min(10 * size + 256 * KB, 8 * MB) for size in sizes)
    return len(sizes) <= 16 or windows <= budget.share


def maps_ahead(slots: int) -> int:
    """How many map tasks may be begun and not yet taken. Their results hold samples while they
    wait, and with one worker there is no slower task to wait for."""
    return 8 * slots if slots > 1 else 2


def ranges_per_part(plan: AnyPlan, division: Division, spills: Sequence[Spill]) -> int:
    """Enough to keep the workers busy, but not so many that each reads crumbs of every run."""
    parts, workers = plan.shuffle.parts, division.workers
    if not plan.shuffle.ranged or not plan.output_format.can_concatenate:
        return 1
    if plan.runs != "kernel":  # a reducer of the user's sees all of its part
        return 1
    if parts >= 2 * workers:
        return 1
    return -(-range_count(division, spills) // parts)


def range_count(division: Division, spills: Sequence[Spill]) -> int:
    """How many ranges to cut the spills into. As a rule, each worker gets the same number."""
    workers, scale = division.workers, division.scale
    total = sum(spill.record_bytes for spill in spills)
    size = max(scale * RANGE, len(spills) * MIN_READ)
    if not division.is_distant:
        return workers * max(1, round(total / size / workers))
    count = workers * max(1, round(total / (DISTANT_SCALE * size) / workers))
    return max(1, min(count, total // (max(1, len(spills)) * MIN_DISTANT_READ)))
