import math
import random
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from mrsort.runtime.reclaim import MAX_CALLS_PER_SPILL, STEP, Reclaimer
from mrsort.shuffle.spill import Spill
from mrsort.storage.local import Folder


def at_once(store):
    """A scheduler that runs each chore here, as it is added."""
    config = SimpleNamespace(scratch=store)
    return SimpleNamespace(add_chore=lambda task, then: then(task.run(config, None)))


@pytest.mark.parametrize("steps", [4, 100])
def test_only_what_was_read_is_freed_and_in_few_calls(tmp_path, steps):
    calls = []

    class Watched(Folder):
        def discard(self, name, start, stop):
            calls.append((start, stop))
            return super().discard(name, start, stop)

    data = random.Random(steps).randbytes(steps * STEP)
    (tmp_path / "s").write_bytes(data)
    spills = [Spill("s", len(data), 1, 1)]
    reclaimer = Reclaimer(spills, at_once(Watched(str(tmp_path), "", "")))
    for offset in range(0, len(data), STEP - 7):
        reclaimer.free({"s": offset})
        with (tmp_path / "s").open("rb") as file:
            assert file.read(STEP) == data[:STEP]
            file.seek(offset)
            assert file.read(STEP) == data[offset : offset + STEP]
    assert 1 <= len(calls) <= MAX_CALLS_PER_SPILL


def can_punch_holes(folder):
    (folder / "probe").write_bytes(b"x" * STEP)
    punch = ["fallocate", "--punch-hole", "--length", str(STEP), folder / "probe"]
    return shutil.which("fallocate") and not subprocess.run(punch, capture_output=True).returncode


def test_the_space_of_what_was_read_is_given_back(tmp_path, monkeypatch):
    if not can_punch_holes(tmp_path):
        pytest.skip("this file system cannot free part of a file")
    monkeypatch.setattr("mrsort.runtime.reclaim.MAX_SECONDS_PER_GB", math.inf)
    spill, size = tmp_path / "s", 40 * STEP
    spill.write_bytes(random.Random(0).randbytes(size))
    reclaimer = Reclaimer([Spill("s", size, 1, 1)], at_once(Folder(str(tmp_path), "", "")))
    for read in (10 * STEP, 30 * STEP):
        reclaimer.free({"s": read})
        assert 512 * spill.stat().st_blocks <= size - read + 2 * STEP
