import random

import pytest

KEYS = {
    "skewed": lambda chance, n: int(chance.paretovariate(0.7)),
    "one key": lambda chance, n: 1,
    "sorted": lambda chance, n: n,
    "one long key": lambda chance, n: "k" * 300,
}


@pytest.mark.parametrize("source", ["in.csv", "--split-size 20K < <(cat in.csv)"])
@pytest.mark.parametrize("reducers", [3, 40])
@pytest.mark.parametrize("shape", KEYS)
def test_total_parts_are_within_a_fifth_of_their_mean(sh, shape, reducers, source):
    chance, rows = random.Random(1), 20_000
    sh.write("in.csv", "k,n\n" + "".join(f"{KEYS[shape](chance, n)},{n}\n" for n in range(rows)))
    sh(f"mrsort sort -k k --reducers {reducers} -o out {source}")
    sizes = [len(path.read_bytes().splitlines()) - 1 for path in (sh / "out").glob("part-*")]
    assert len(sizes) == reducers
    assert all(0.8 <= size * reducers / rows <= 1.2 for size in sizes), sizes
