"""Sorted blocks to a job's groups: for its reducer, and for its combiner."""

from collections.abc import Callable, Iterable, Iterator
from functools import cmp_to_key
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from mrsort._kernel import native as kernel
from mrsort.errors import Error
from mrsort.job import MAX, MIN, SUM, Fold, Job, Pair, defines
from mrsort.operations.run.mistakes import blaming_job, shown
from mrsort.operations.run.payload import Lot, frozen, pack, unpack_block, unpack_key
from mrsort.shuffle import combine
from mrsort.shuffle.order import Blocks, ByteOrder, ComparatorOrder

KERNEL_FOLDS = {SUM: kernel.FOLD_SUM, MIN: kernel.FOLD_MIN, MAX: kernel.FOLD_MAX}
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
                    f"the job's {name} gave {result} for {shown(a)} and {shown(b)}; "
                    "return a number below 0, 0 or above 0, as `(a > b) - (a < b)` does"
                )
            return 1 if result > 0 else -1 if result < 0 else 0
        except Exception:
            with blaming_job(lambda: f"the job's {name} failed on {shown(a)} and {shown(b)}"):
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


def groups(job: Job, blocks: Blocks) -> Iterator[Iterator[Pair]]:
    """Each group's pairs. Whatever is left unread of one is passed over."""
    fields = job.group_by
    if defines(job, "compare_groups"):
        return _runs(pairs_of(blocks), _guarded(job.compare_groups, "compare_groups"))
    if defines(job, "compare") and fields is None:
        return _runs(pairs_of(blocks), _guarded(job.compare, "compare"))
    if defines(job, "compare") and fields is not None:
        return map(second, groupby(pairs_of(blocks), lambda pair: leading_fields(pair[0], fields)))
    labelled = chain.from_iterable(
        zip(kernel.parts(block, kernel.PART_GROUP), map(swapped, unpack_block(block)), strict=True)
        for block in blocks
    )
    return (map(second, members) for _, members in groupby(labelled, first))


def _runs(pairs: Iterable[Pair], compare: Callable[[Any, Any], int]) -> Iterator[Iterator[Pair]]:
    """As in Hadoop, each key is compared with the one before it."""
    number, previous = 0, None

    def group_number(pair: Pair) -> int:
        nonlocal number, previous
        if not number or compare(previous, pair[0]):
            number += 1
        previous = pair[0]
        return number

    return map(second, groupby(pairs, group_number))


class Combiner:
    """Leaves fewer records for each full key, and keeps them in order."""

    def __init__(self, job: Job, block_size: int) -> None:
        self._combine, self._block_size = job.combine, block_size
        self._has_byte_keys = not defines(job, "compare")

    def __call__(self, blocks: Blocks) -> Iterator[bytes]:
        if self._has_byte_keys and isinstance(self._combine, Fold):
            kind = KERNEL_FOLDS[self._combine]
            return combine.fold(blocks, kind, lambda block: b"".join(self._in_python([block])))
        return self._in_python(blocks)

    def _labelled(self, block: bytes) -> Iterator[tuple[Any, Pair]]:
        records = unpack_block(block)
        keys = kernel.parts(block, kernel.PART_KEY)
        group_sizes = map(len, kernel.parts(block, kernel.PART_GROUP))
        same = keys if self._has_byte_keys else map(second, records)
        return zip(zip(keys, group_sizes, same, strict=True), records, strict=True)

    def _in_python(self, blocks: Blocks) -> Iterator[bytes]:
        combined, lot = self._combined(blocks), Lot(self._block_size)
        while records := list(islice(combined, lot.count)):
            heads, tails, keys, values = map(list, zip(*records, strict=True))
            block = kernel.frame([heads, tails], pack(keys, values), 1)
            lot.learn(len(records), len(block))
            yield block

    def _combined(self, blocks: Blocks) -> Iterator[tuple[bytearray, bytearray, Any, Any]]:
        key, labelled = None, chain.from_iterable(map(self._labelled, blocks))
        with blaming_job(lambda: f"the job's combine failed at the key {shown(key)}"):
            for (encoded, group_size, _), members in groupby(labelled, first):
                records = map(second, members)
                value, key = next(records)
                head, tail = bytearray(encoded[:group_size]), bytearray(encoded[group_size:])
                for combined in self._combine(key, chain([value], map(first, records))) or ():
                    yield head, tail, key, frozen(combined)
