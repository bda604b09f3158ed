"""Runs the benchmarks: python -m benchmarks [CASE]... It needs about 25 GB of disk for them all."""

import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks import released
from benchmarks.cases import CASES, DATA, UPLOAD, Case
from benchmarks.cluster import running_cluster
from benchmarks.generate import generate
from benchmarks.measure import (
    ENVIRONMENT,
    ROOT,
    Timing,
    evict,
    fingerprint,
    machine,
    peak_memory,
    timed,
)
from benchmarks.results import HEADS, Result, chart, with_machine, with_table
from benchmarks.store import BUCKET, RunningStore, running_store, weed_program

PAGE = ROOT / "docs" / "performance.md"
BASELINE = "an integer key"
SLOW = 12  # seconds. Another tool that takes so long is timed only once, unless a goal names it


def needs(case: Case) -> set[str]:
    found = places_in(case.ours, case.baseline, *case.others.values())
    return found | places_in(UPLOAD) if "store" in found else found


def places_in(*commands: str) -> set[str]:
    return set(re.findall(r"\{(\w+)\}", " ".join(commands)))


def requests_in(stats: Path) -> int:
    return int(json.loads(stats.read_text())["counters"]["Object Store"]["Requests"])


def compare(
    case: Case, places: dict[str, str], rounds: int, store: RunningStore | None
) -> Result | None:
    """The tools take turns, and each round begins with another, so that none always follows one."""
    output = Path(places["out"])
    lines = {"": case.ours, **case.others, BASELINE: case.baseline}
    commands = {name: line.format(**places) for name, line in lines.items() if line}
    times, prints = {name: list[Timing]() for name in commands}, {}

    def prepare() -> None:
        shutil.rmtree(output.parent, ignore_errors=True)
        output.parent.mkdir()
        if store:
            store.client.delete_object(Bucket=BUCKET, Key="out.csv")
        for name in needs(case) & DATA.keys() if case.is_on_disk else ():
            evict(places[name])

    # A first round checks the outputs, and finds mrsort's memory.
    memory = requests = 0
    for name in commands if case.check or not rounds else [""]:
        prepare()
        if not name:
            memory = peak_memory(commands[name])
            requests = requests_in(output.with_suffix(".json")) if store else 0
        elif (timing := timed(commands[name])).elapsed > SLOW and not (
            store or name in case.rivals
        ):
            times[name].append(timing)
        if case.check and case.check.fetch:
            timed(case.check.fetch.format(**places))
        prints[name] = fingerprint(output, case.check) if case.check else ()
    if places_in(case.baseline) != places_in(case.ours):  # its rows are others
        prints.pop(BASELINE, None)
    if len(set(prints.values())) > 1:
        sys.exit(f"{case.name}: the outputs differ: {prints}")
    names = [name for name in commands if not times[name]]
    for turn in range(rounds * (7 if case.name == "start" else 1)):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            prepare()
            times[name].append(timed(commands[name]))
    prepare()
    if not rounds:
        return None
    medians = {
        name: Timing(*map(statistics.median, zip(*times[name], strict=True))) for name in times
    }
    ours, elapsed = medians.pop(""), {name: each.elapsed for name, each in medians.items()}
    baseline = elapsed.pop(BASELINE, 0)
    return Result(
        case, ours, elapsed, 0 if case.name in ("start", "cluster") else memory, baseline, requests
    )


def write_page(results: list[Result]) -> None:
    page = with_machine(PAGE.read_text(), machine())
    for table in HEADS:
        shown = [result for result in results if result.case.table == table]
        page = with_table(page, shown)
        if table == "peers":
            PAGE.with_suffix(".svg").write_text(chart(shown))
    PAGE.write_text(page)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*HEADS, *(case.name for case in CASES)]))
@click.option("--scale", default=1.0, help="Of the data's size.")
@click.option(
    "--rounds", default=3, help="Timed runs of each tool. With 0, outputs are only checked."
)
@click.option("--data", type=Path, help="Keep the generated files in this folder.")
@click.option("--write", is_flag=True, help="Put a whole run's results in docs/performance.md.")
def main(names: tuple[str, ...], scale: float, rounds: int, data: Path | None, write: bool) -> None:
    """A name is that of a case, or of a table, such as peers or keys."""
    cases = [case for case in CASES if not names or {case.name, case.table} & set(names)]
    if not released.is_in_history():
        print(f"Git has no commit {released.COMMIT} here, so it is not timed.", file=sys.stderr)
        cases = [case for case in cases if "released" not in needs(case)]
    if not weed_program():
        print("No object store is timed without `make seaweedfs`.", file=sys.stderr)
        cases = [case for case in cases if "store" not in needs(case)]
    if write and (len(cases) < len(CASES) or scale != 1 or not rounds):
        raise click.UsageError("the page's figures come from one run of every case, at full size")
    results = []
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        places = {
            name: f"{data or folder}/{rows * scale:.0f}-{kind}"
            for name, (kind, rows) in DATA.items()
        }
        places["out"] = f"{folder}/output/file"
        for at, case in enumerate(cases):
            for name in needs(case) & DATA.keys():
                kind, rows = DATA[name]
                if not os.path.exists(places[name]):
                    generate(kind, max(min(rows, 100), int(rows * scale)), Path(places[name]))
            if "released" in needs(case) - places.keys():
                places["released"] = released.build(Path(folder))
            os.sync()
            with ExitStack() as stack:
                if "cluster" in needs(case):
                    places["cluster"] = stack.enter_context(running_cluster(Path(folder))).address
                store = None
                if "store" in needs(case):
                    store = stack.enter_context(running_store(Path(folder)))
                    ENVIRONMENT.update(store.environment)
                    places["store"] = f"s3://{BUCKET}"
                    timed(UPLOAD.format(**places))
                result = compare(case, places, rounds, store)
            if result:
                results.append(result)
                if not at or case.table != cases[at - 1].table:
                    print(HEADS[case.table])
            print(result.row() if result else f"{case.name} runs", flush=True)
            for name in needs(case).difference(*map(needs, cases[at + 1 :])) & DATA.keys():
                if not data:
                    (shutil.rmtree if os.path.isdir(places[name]) else os.unlink)(places[name])
    if write:
        write_page(results)


main()
