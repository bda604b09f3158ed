"""`mrsort.sorted`: the shuffle's spills and merge, for objects that the caller's process yields."""

from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar, Unpack, cast

from mrsort._kernel.block import Block, MergeOutput
from mrsort.counters import Counters
from mrsort.errors import Error
from mrsort.formats.pairs.codec import SCALARS, frozen, packer
from mrsort.keys.values import FieldKinds, frame_keys
from mrsort.operations.run.payload import RECORD_OVERHEAD, unpack_block
from mrsort.runtime.options import Arguments, RunArguments, RunOptions, run_options
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import Merge
from mrsort.shuffle.order import ByteOrder
from mrsort.shuffle.ranges import Range, find_segments
from mrsort.storage.paths import open_scratch
from mrsort.storage.workspace import sweep

T = TypeVar("T")
FIRST_BLOCK = 8  # records, until some have shown the size of their keys
INVERTED = bytes(reversed(range(256)))


def sorted(
    iterable: Iterable[T],
    key: Callable[[T], Any] | None = None,
    reverse: bool = False,
    **running: Unpack[RunArguments],
) -> Generator[T, None, None]:
    """Yields copies of any number of objects in stable order, within `memory`.

    Keys and objects are of the types that a job may yield. Nothing is read until the first is asked
    for, and its temporary files go when it ends, is closed or is dropped.
    """
    if unknown := running.keys() - RunArguments.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    options = run_options(cast(Arguments, running))
    for name in ("cluster", "stats", "resume"):
        if running.get(name):
            raise Error(f"sorted has no tasks, so it takes no {name}", remedy="leave it out")
    return _sorted(iter(iterable), key, options, reverse=reverse)


def _sorted(
    items: Iterator[T], key: Callable[[T], Any] | None, options: RunOptions, *, reverse: bool
) -> Generator[T, None, None]:
    budget, counters = Budget(options.memory), Counters()
    sweep(options.temp_dir)
    with open_scratch(
        options.temp_dir, keep=options.keep_temp, is_scarce=options.compress_temp
    ) as scratch:
        collector = Collector(0, Shuffle(), budget, scratch, counters)
        for block, count in _records(items, key, budget.chunk):
            collector.add(_reversed(block) if reverse else block, count)
        collector.flush()
        spills, ledger, merged = collector.spills, collector.ledger, 0
        del collector  # and its buffer
        ledger.check_maps(None)
        runs = find_segments(scratch, spills, Range(), MergeOutput.VALUES).segments
        for step in Merge(scratch, budget, counters, "reduce").steps(runs, ByteOrder()):
            merged += step.records
            for item, _ in unpack_block(Block(step.data)):
                yield item
        ledger.check_reduces(merged)


def _records(
    items: Iterator[T], key: Callable[[T], Any] | None, size: int
) -> Iterator[tuple[Block, int]]:
    """Blocks of records, with their counts. Each item is packed at once, since the iterable may
    change it later."""
    kinds, pack_one, count = FieldKinds(), packer(), FIRST_BLOCK
    while True:
        keys, payloads, room = [], [], size
        for item in islice(items, count):
            keys.append(key(item) if key else item)
            payload = pack_one((item if type(item) in SCALARS else frozen(item), None))
            payloads.append(payload)
            if (room := room - len(payload) - RECORD_OVERHEAD) < 0:
                break
        if not keys:
            return
        block = frame_keys(keys, payloads, 0, kinds)
        count = 1 + min(4 * len(keys), size * len(keys) // len(block.data))
        yield block, len(keys)


def _reversed(block: Block) -> Block:
    """The same records with keys that sort the other way. The added byte puts a key after the
    longer ones that begin with it."""
    ascending = block.keys()
    keys = [bytearray(key.translate(INVERTED) + b"\xff") for key in ascending]
    return Block.frame([keys], block.values(), group_fields=0)
