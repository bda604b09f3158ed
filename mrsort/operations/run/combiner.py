"""Runs a job's combiner on sorted records: in the kernel for SUM, MIN and MAX, else in Python."""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.groups import FoldKind, fold
from mrsort.diagnostics import Diagnostics
from mrsort.formats.pairs.codec import frozen, frozen_key, packer
from mrsort.job import MAX, MIN, SUM, Fold, Job, Pair, defines
from mrsort.operations.run.errors import Latch, is_pair, reporting_job_errors, shown
from mrsort.operations.run.mistakes import hint_for_combine
from mrsort.operations.run.payload import RECORD_OVERHEAD, unpack_block
from mrsort.operations.run.watching import MAX_WATCHED, Watch

KERNEL_FOLDS = {SUM: FoldKind.SUM, MIN: FoldKind.MIN, MAX: FoldKind.MAX}
RETURNS_ONE = "it returned a text or a dict, and each item of that became a value; yield it instead"
YIELDS_PAIRS = "it yielded `(key, value)`, and that pair became the value; yield the value alone"
first, second = itemgetter(0), itemgetter(1)


class Combiner:
    """Combines the records of each full key into fewer, and keeps them in order."""

    def __init__(self, job: Job, block_size: int, diagnostics: Diagnostics) -> None:
        self._combine, self._block_size, self._diagnostics = job.combine, block_size, diagnostics
        self._has_byte_keys = not defines(job, "compare")

    def __call__(self, blocks: Blocks) -> Iterator[Block]:
        if self._has_byte_keys and isinstance(self._combine, Fold):
            kind = KERNEL_FOLDS[self._combine]
            return fold(blocks, kind, lambda block: Block.concatenate(self._in_python([block])))
        return self._in_python(blocks)

    def _labelled(self, block: Block) -> Iterator[tuple[Any, Pair]]:
        records = unpack_block(block)
        keys = block.keys()
        group_sizes = map(len, block.groups())
        same = keys if self._has_byte_keys else map(second, records)
        return zip(zip(keys, group_sizes, same, strict=True), records, strict=True)

    def _in_python(self, blocks: Blocks) -> Iterator[Block]:
        heads: list[bytearray] = []
        tails: list[bytearray] = []
        payloads, room = [], self._block_size
        for head, tail, payload in self._combined(blocks):
            heads.append(head)
            tails.append(tail)
            payloads.append(payload)
            room -= len(head) + len(tail) + len(payload) + RECORD_OVERHEAD
            if room < 0:
                yield Block.frame([heads, tails], payloads, group_fields=1)
                heads, tails, payloads, room = [], [], [], self._block_size
        if payloads:
            yield Block.frame([heads, tails], payloads, group_fields=1)

    def _combined(self, blocks: Blocks) -> Iterator[tuple[bytearray, bytearray, bytes]]:
        latch, watch, pack_one = Latch(), Watch(self._diagnostics, "combine", "values"), packer()
        key, labelled = None, chain.from_iterable(map(self._labelled, latch.guarding(blocks)))
        with reporting_job_errors(
            lambda: f"the job's combine failed at the key {shown(key)}", hint_for_combine
        ):
            for number, ((encoded, group_size, _), members) in enumerate(
                groupby(labelled, first), 1
            ):
                records = map(second, members)
                value, key = next(records)
                head, tail = bytearray(encoded[:group_size]), bytearray(encoded[group_size:])
                values: Iterator[Any] = chain([value], map(first, records))
                if is_watched := number <= MAX_WATCHED:
                    values = watch.begin(values)
                results = self._combine(key, values)
                if is_watched and isinstance(results, str | bytes | dict):
                    self._diagnostics.add_once("the job's combine", RETURNS_ONE)
                for combined in results or ():
                    yield head, tail, pack_one((frozen(combined), frozen_key(key)))
                    if is_watched and _holds_key(combined, key, value):
                        self._diagnostics.add_once("the job's combine", YIELDS_PAIRS)
            latch.check()


def _holds_key(combined: Any, key: Any, value: Any) -> bool:
    """Whether `combined` looks like `(key, value)`, though the input `value` had no such shape."""
    if type(combined) not in (tuple, list) or len(combined) != 2:
        return False
    if type(combined[0]) is not type(key) or combined[0] != key:
        return False
    if not is_pair(value):
        return True
    return isinstance(combined[1], tuple | list) and not isinstance(value[1], tuple | list)
