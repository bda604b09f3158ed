"""Times whole commands, watches their memory, and tells whether their outputs agree."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
from xxhash import xxh3_64

from benchmarks.cases import Check

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def _start(command: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(["bash", "-eo", "pipefail", "-c", command], cwd=ROOT, env=ENVIRONMENT)


def seconds(command: str) -> float:
    start = time.perf_counter()
    if _start(command).wait():
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start


def peak_memory(command: str) -> int:
    """The highest PSS, summed over its processes. Looking slows it down, so this is not timed."""
    process, peak = _start(command), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [psutil.Process(process.pid)]
            family += family[0].children(recursive=True)
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return peak


def fingerprint(path: Path, check: Check) -> tuple[int, ...]:
    if not check.ordered:
        return (xxh3_64(b"".join(sorted(path.read_bytes().splitlines(True)))).intdigest(),)
    if not check.keys:
        digest = xxh3_64()
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        return (digest.intdigest(),)
    table = pl.scan_csv(path, infer_schema=False)
    # GNU sort takes NA for 0, which is let pass, so those rows' places are not compared.
    keys = table.select(check.keys).filter(pl.all_horizontal(pl.all() != "NA")).with_row_index()
    sums = [keys, table] if check.rows else [keys]
    queries = [each.select(pl.struct(pl.all()).hash().sum()) for each in sums]
    return tuple(query.collect(engine="streaming").item() for query in queries)
