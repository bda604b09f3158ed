"""Times whole commands, watches their memory, and checks that their outputs agree."""

import os
import platform
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
from xopen import xopen
from xxhash import xxh3_64

from benchmarks.cases import Check

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def _start(command: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(["bash", "-eo", "pipefail", "-c", command], cwd=ROOT, env=ENVIRONMENT)


class Timing(NamedTuple):
    """In seconds."""

    elapsed: float
    first_process: float  # CPU time, as is the next
    all_processes: float


def timed(command: str) -> Timing:
    start, process = time.perf_counter(), _start(command)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # so that it can still be looked at
    elapsed, used = time.perf_counter() - start, psutil.Process(process.pid).cpu_times()
    if process.wait():
        sys.exit(f"failed: {command}")
    own = used.user + used.system
    return Timing(elapsed, own, own + used.children_user + used.children_system)


def evict(path: str) -> None:
    """Drops a file from the page cache, so that it is next read from the disk."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def machine() -> str:
    """Describes this machine and the peers. A virtual one may give only its model's numbers."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {name.strip(): value.strip() for name, _, value in (at.partition(":") for at in lines)}
    processor = "{model name} (family {cpu family}, model {model})".format_map(
        defaultdict(lambda: "unknown", facts)
    )
    tools = [
        f"{name} {version(name)}"
        for name in ("chdb-core", "polars", "duckdb", "pyarrow", "mrjob", "dask")
    ]
    gnu = subprocess.check_output(["sort", "--version"], text=True).splitlines()[0].split()[-1]
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of {processor}, with "
        f"{psutil.virtual_memory().total >> 30} GB of memory, Python {platform.python_version()}, "
        f"{', '.join(tools)} and GNU sort {gnu}."
    )


def peak_memory(command: str) -> int:
    """The highest PSS, summed over a command's processes. Polling is slow, so this is not timed."""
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
    """Hashes what `check` says that two outputs must have in common."""
    if check.suffix:
        with xopen(f"{path}{check.suffix}", "rb") as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    if not check.ordered:
        return (pl.scan_lines(path).select(pl.first().hash().sum()).collect().item(),)
    if not check.keys:
        digest = xxh3_64()
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        return (digest.intdigest(),)
    is_named = isinstance(check.keys[0], str)
    readers = {
        "csv": partial(pl.scan_csv, infer_schema=False, has_header=is_named),
        "jsonl": partial(pl.scan_ndjson, infer_schema_length=None),
        "parquet": pl.scan_parquet,
    }
    table = readers[check.format](path).cast(pl.String)
    # GNU sort takes NA for 0, which is tolerated, so those rows' places are not compared.
    keys = table.select(check.keys if is_named else pl.nth(check.keys))
    keys = keys.filter(pl.all_horizontal(pl.all() != "NA")).with_row_index()
    sums = [keys, table] if check.rows else [keys]
    queries = [each.select(pl.struct(pl.all()).hash().sum()) for each in sums]
    return tuple(query.collect(engine="streaming").item() for query in queries)
