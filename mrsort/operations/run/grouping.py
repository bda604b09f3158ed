"""The order of a job's keys, and the groups that its reducer gets from sorted blocks."""

from collections.abc import Callable, Iterable, Iterator
from functools import cmp_to_key
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from mrsort._kernel.block import Blocks
from mrsort.errors import Error
from mrsort.job import Job, Pair, defines
from mrsort.operations.run.errors import Latch, reporting_job_errors, shown
from mrsort.operations.run.payload import unpack_block, unpack_key
from mrsort.shuffle.order import ByteOrder, ComparatorOrder

first, second, swapped = itemgetter(0), itemgetter(1), itemgetter(1, 0)


def order_of(job: Job) -> ByteOrder:
    if not defines(job, "compare"):
        return ByteOrder()
    comparable = cmp_to_key(_guarded(job.compare, "compare"))
    return ComparatorOrder(lambda payload: comparable(unpack_key(payload)))


def _guarded(compare: Callable[[Any, Any], int], name: str) -> Callable[[Any, Any], int]:
    def guarded(a: Any, b: Any) -> int:
        try:
            result = compare(a, b)
            if type(result) is bool and not _is_consistent(compare, name, a, b):
                raise Error(
                    f"the job's {name} gave {result} for {shown(a)} and {shown(b)}",
                    remedy="return a number below 0, 0 or above 0, as `(a > b) - (a < b)` does",
                )
            return 1 if result > 0 else -1 if result < 0 else 0
        except Exception:
            with reporting_job_errors(
                lambda: f"the job's {name} failed on {shown(a)} and {shown(b)}"
            ):
                raise

    return guarded


def _is_consistent(compare: Callable[[Any, Any], int], name: str, a: Any, b: Any) -> bool:
    """`a > b` is no order and `a == b` inverts the groups, but `a != b` will do for groups."""
    if name == "compare_groups":
        return not compare(a, a)
    return compare(b, a) < 0 if compare(a, b) else not compare(b, a)


def pairs_of(blocks: Blocks) -> Iterator[Pair]:
    return map(swapped, chain.from_iterable(map(unpack_block, blocks)))


def leading_fields(key: Any, count: int) -> tuple[Any, ...]:
    return (key if isinstance(key, tuple) else (key,))[:count]


def groups(job: Job, blocks: Blocks, latch: Latch) -> Iterator[Iterator[Pair]]:
    """Yields each group's pairs, and skips whatever is left unread of one. The job's code drives
    the reading, so `latch` keeps any failure."""
    fields, blocks = job.group_by, latch.guarding(blocks)
    if defines(job, "compare_groups"):
        return _runs(pairs_of(blocks), _guarded(job.compare_groups, "compare_groups"), latch)
    if defines(job, "compare") and fields is None:
        return _runs(pairs_of(blocks), _guarded(job.compare, "compare"), latch)
    if defines(job, "compare") and fields is not None:
        return map(second, groupby(pairs_of(blocks), lambda pair: leading_fields(pair[0], fields)))
    labelled = chain.from_iterable(
        zip(block.groups(), map(swapped, unpack_block(block)), strict=True) for block in blocks
    )
    return (map(second, members) for _, members in groupby(labelled, first))


def _runs(
    pairs: Iterable[Pair], compare: Callable[[Any, Any], int], latch: Latch
) -> Iterator[Iterator[Pair]]:
    """Groups keys that compare equal. As in Hadoop, each is compared with the one before it."""
    number, previous = 0, None

    def group_number(pair: Pair) -> int:
        nonlocal number, previous
        try:
            if not number or compare(previous, pair[0]):
                number += 1
        except Exception as failure:
            latch.keep(failure)
            raise
        previous = pair[0]
        return number

    return map(second, groupby(pairs, group_number))
