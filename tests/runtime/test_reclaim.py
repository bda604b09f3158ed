import random

import pytest

from mrsort.runtime.reclaim import MOST_CALLS_A_SPILL, STEP, Reclaimer
from mrsort.shuffle.spill import Spill
from mrsort.storage import Folder


@pytest.mark.parametrize("steps", [4, 100])
def test_only_what_was_read_is_freed_and_in_few_calls(tmp_path, steps):
    calls = []

    class Watched(Folder):
        def discard(self, name, start, stop):
            calls.append((start, stop))
            super().discard(name, start, stop)

    data = random.Random(steps).randbytes(steps * STEP)
    (tmp_path / "s").write_bytes(data)
    spills = [Spill("s", len(data), 1, 1)]
    reclaimer = Reclaimer(Watched(str(tmp_path), "", ""), spills, lambda: None)
    for offset in range(0, len(data), STEP - 7):
        reclaimer.free({"s": offset})
        with (tmp_path / "s").open("rb") as file:
            assert file.read(STEP) == data[:STEP]
            file.seek(offset)
            assert file.read(STEP) == data[offset : offset + STEP]
    assert 1 <= len(calls) <= MOST_CALLS_A_SPILL
