"""Finds the keys that make a partition heavy, from the samples that map tasks take of spills."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mrsort.job_record import HeavyKey, PartitionSize
from mrsort.keys.codec import KeyCodec
from mrsort.shuffle.ranges import Range
from mrsort.shuffle.samples import PARTITION_SIZE, Samples

HEAVY_PARTITION = 1.25  # times the mean, in rows or in bytes
HEAVY_KEY = 0.1  # of its partition's rows
MIN_SAMPLES = 3  # fewer may be chance
MAX_TEXT = 100  # characters of a field


class FrequentGroup(NamedTuple):
    partition: int
    group: bytes
    rows: int  # an estimate


def frequent_groups(runs: Iterable[Samples], parts: Sequence[Range]) -> list[FrequentGroup]:
    """Largest first. `parts` has the first range of each part, or nothing if groups are hashed."""
    samples, rows = Counter[bytes](), Counter[bytes]()
    for run in runs:
        for key, count in Counter(run.keys).items():
            samples[key] += count
            rows[key] += count * run.step
    frequent = [(key, count) for key, count in rows.most_common() if samples[key] >= MIN_SAMPLES]
    if parts:
        lows = [each.low.key for each in parts if each.low]
        return [FrequentGroup(bisect_right(lows, key), key, count) for key, count in frequent]
    return [
        FrequentGroup(int.from_bytes(key[:PARTITION_SIZE]), key[PARTITION_SIZE:], count)
        for key, count in frequent
    ]


def name_heavy_keys(
    partitions: Sequence[PartitionSize], groups: Iterable[FrequentGroup], codec: KeyCodec
) -> None:
    """Adds `heavy_keys` to each partition that is well above the mean."""
    from mrsort.keys.decoding import decode_group

    max_rows = HEAVY_PARTITION * sum(each["rows"] for each in partitions) / len(partitions)
    max_bytes = HEAVY_PARTITION * sum(each["bytes"] for each in partitions) / len(partitions)
    for number, group, rows in groups:
        partition = partitions[number]
        is_heavy = partition["rows"] > max_rows or partition["bytes"] > max_bytes
        if is_heavy and rows >= HEAVY_KEY * partition["rows"]:
            key = [text[:MAX_TEXT] for text in decode_group(group, codec)]
            if key or not codec.group_fields:  # with none, all rows are one group
                heavy = HeavyKey(key=key, rows=min(rows, partition["rows"]))
                partition.setdefault("heavy_keys", []).append(heavy)
