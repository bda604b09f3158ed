"""S3's limits, which the store of the other tests does not enforce."""

import errno
import os
import random
from contextlib import nullcontext

import pytest

from mrsort.counters import Counters
from mrsort.errors import Error, StoreError
from mrsort.runtime import sizing
from mrsort.runtime.plan import Plan
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.merge import Merge
from mrsort.shuffle.order import ByteOrder
from mrsort.shuffle.spill import Segment, Spill
from mrsort.sizes import GB, KB, MB
from mrsort.storage.base import write_whole
from mrsort.storage.memory import MemoryStore
from mrsort.storage.objects import multipart, retry
from mrsort.storage.objects.reader import read_in_order
from mrsort.storage.objects.store import ObjectStore


def test_the_parts_of_one_upload_hold_five_terabytes():
    sizes = list(map(multipart.part_size, range(10_000)))
    assert min(sizes) >= 5 * MB and max(sizes) <= 5 * GB and sum(sizes) > 5 * 1024 * GB


@pytest.mark.parametrize("seed", range(20))
def test_writes_and_copies_of_any_sizes_make_parts_that_s3_takes(monkeypatch, tmp_path, seed):
    """With bytes for megabytes."""
    for name, size in (("MIN_PART", 5), ("FIRST_PART", 8), ("COPIED_PART", 256)):
        monkeypatch.setattr(multipart, name, size)
    objects, parts, choose = {}, {}, random.Random(seed)

    def call(url, method, **given):
        if method == "upload_part":
            parts[given["PartNumber"]] = given["Body"]
        elif method == "upload_part_copy":
            first, last = map(int, given["CopySourceRange"].removeprefix("bytes=").split("-"))
            parts[given["PartNumber"]] = objects[given["CopySource"]["Key"]][first : last + 1]
        elif method == "complete_multipart_upload":
            listed = [parts[each["PartNumber"]] for each in given["MultipartUpload"]["Parts"]]
            assert all(len(part) >= 5 for part in listed[:-1])
            objects["out"] = b"".join(listed)
        return {"UploadId": "id", "ETag": "", "CopyPartResult": {"ETag": ""}}

    monkeypatch.setattr(multipart, "call", call)
    upload = multipart.MultipartUpload(
        "s3://b/out", str(tmp_path), lambda url, start, stop: objects[url[7:]][start:stop]
    )
    pieces = [choose.randbytes(choose.choice([0, 1, 4, 5, 7, 8, 9, 13, 600])) for _ in range(30)]
    for number, piece in enumerate(pieces):
        objects[str(number)] = piece
        upload.copy(f"s3://b/{number}", len(piece)) if choose.random() < 0.6 else upload.write(
            piece
        )
        if choose.random() < 0.3:
            upload.release_descriptor()
    upload.finish()
    assert (objects["out"], upload.size) == (b"".join(pieces), sum(map(len, pieces)))


@pytest.mark.parametrize("seed", range(20))
def test_a_reader_of_pieces_gives_any_range_even_past_the_end(seed):
    choose, store = random.Random(seed), MemoryStore()
    write_whole(store.create("f"), [data := choose.randbytes(500)])
    start, stop = sorted(choose.sample(range(501), 2))
    with read_in_order(
        store.open("f"), start, stop, choose.choice([1, 30, 999]), data[:start]
    ) as file:
        for _ in range(30):
            offset, size = choose.randrange(520), choose.randrange(200)
            assert file.read(offset, size) == data[offset : offset + size]


def test_the_waits_between_attempts_grow_and_then_end(monkeypatch):
    def throttled():
        raise retry.TransientError("the store fails")

    monkeypatch.setattr(retry.time, "sleep", (waits := []).append)
    with pytest.raises(StoreError, match="s3://b/k: the store fails, in 10 attempts"):
        retry.retrying("s3://b/k", "read", throttled)
    assert waits[:6] == sorted(waits[:6]) and 10 < sum(waits) < 30


def test_the_sizes_for_ten_terabytes_are_those_of_the_manual(monkeypatch):
    """No data moves: a merge is only planned, and its requests are counted."""
    plan, budget, total, requests = Plan(), Budget(2 * GB), 10 * 1024 * GB, []
    splits = total // sizing.split_size(plan, total, budget, 100, 2, is_distant=True)
    assert splits == 20_480

    def run_of(size):
        return Segment(Spill("", size, 0, 128 * KB), 0, size)

    def count_requests(store, run):
        requests.append(len(read_in_order(None, 0, run.stop, store.window)._span))

    def merge_to_disk(runs):
        list(merge._merged(runs, merge._order, 0))
        return run_of(sum(run.stop for run in runs))

    monkeypatch.setattr("mrsort.shuffle.merge.read_segment", count_requests)
    monkeypatch.setattr(ByteOrder, "merge", lambda *_: ())
    merge = Merge(ObjectStore("s3"), budget, Counters(), "reduce")
    monkeypatch.setattr(merge, "_merge_to_disk", merge_to_disk)
    segment = total * 117 // 100 // splits // 200 + 128 * KB
    list(merge.steps([run_of(segment)] * splits, ByteOrder()))
    assert merge.passes == 2 and splits < sum(requests) < 37_000


def test_a_full_disk_in_one_upload_does_not_misplace_anothers_bytes(monkeypatch, tmp_path):
    failing, other = (
        multipart.MultipartUpload(f"s3://b/{name}", str(tmp_path), None) for name in "ab"
    )
    real = os.pwrite

    def fill_up(descriptor, data, offset):
        real(descriptor, data[:3], offset)
        raise OSError(errno.ENOSPC, "full")

    for upload, data in ((other, b"first "), (failing, b"AAAAAAAA"), (other, b"second")):
        monkeypatch.setattr(os, "pwrite", fill_up if upload is failing else real)
        upload.write(data)
        with pytest.raises(Error, match="cannot write") if upload is failing else nullcontext():
            upload.release_descriptor()
    monkeypatch.setattr(
        multipart, "call", lambda url, method, **given: {"ETag": given["Body"].decode()}
    )
    other.finish()
    assert other.version == "first second"
