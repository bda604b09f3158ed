"""Writes sample_data/flights/: python -m benchmarks.sample NYCFLIGHTS13_FLIGHTS_CSV."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.generate import SEED, flights

FOLDER = Path(__file__).parent.parent / "sample_data" / "flights"
EVERY = 100

if __name__ == "__main__":
    header, *rows = Path(sys.argv[1]).read_bytes().splitlines(keepends=True)
    (FOLDER / "nycflights13-slice.csv").write_bytes(header + b"".join(rows[::EVERY]))
    random = np.random.default_rng(SEED)
    for year in (1987, 1988, 1989):
        table = flights(random, 1000, [year]).sort("Month", "DayofMonth", maintain_order=True)
        table.write_csv(FOLDER / f"generated-{year}.csv", null_value="NA")
