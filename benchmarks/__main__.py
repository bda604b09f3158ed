"""Runs the benchmarks: python -m benchmarks [CASE]... It needs about 35 GB of disk for them all."""

import os
import re
import shutil
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.cases import CASES, DATA, Case
from benchmarks.cluster import running_cluster
from benchmarks.generate import generate
from benchmarks.measure import ROOT, fingerprint, peak_memory, seconds
from benchmarks.results import HEAD, KEY_HEAD, Result, chart

PAGE = ROOT / "docs" / "performance.md"
BASELINE = "an integer key"


def needs(case: Case) -> set[str]:
    return places_in(case.ours, case.baseline, *case.others.values())


def places_in(*commands: str) -> set[str]:
    return set(re.findall(r"\{(\w+)\}", " ".join(commands)))


def head_of(case: Case) -> str:
    return KEY_HEAD if case.baseline else HEAD


def compare(case: Case, places: dict[str, str], rounds: int) -> Result:
    """The tools take turns, and each round begins with another, so that none always follows one."""
    output = Path(places["out"])
    lines = {"": case.ours, **case.others, BASELINE: case.baseline}
    commands = {name: line.format(**places) for name, line in lines.items() if line}
    names, times, prints = list(commands), dict[str, list[float]](), {}

    def clear() -> None:
        shutil.rmtree(output.parent, ignore_errors=True)
        output.parent.mkdir()

    # A round that is not timed checks the outputs, and finds mrsort's memory.
    memory = 0
    for name in names if case.check else [""]:
        clear()
        peak = peak_memory(commands[name])
        memory = memory if name or case.name in ("start", "cluster") else peak
        prints[name] = fingerprint(output, case.check) if case.check else ()
    if places_in(case.baseline) != places_in(case.ours):  # its rows are others
        prints.pop(BASELINE, None)
    if len(set(prints.values())) > 1:
        sys.exit(f"{case.name}: the outputs differ: {prints}")
    for turn in range(rounds * (7 if case.name == "start" else 1)):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            clear()
            times.setdefault(name, []).append(seconds(commands[name]))
    clear()
    medians = {name: statistics.median(times[name]) for name in names}
    ours, baseline = medians.pop(""), medians.pop(BASELINE, 0)
    return Result(case, ours, medians, memory, baseline)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(["keys", *(case.name for case in CASES)]))
@click.option("--scale", default=1.0, help="Of the data's size.")
@click.option("--rounds", default=3, help="Timed runs of each tool.")
@click.option("--data", type=Path, help="Keep the generated files in this folder.")
@click.option("--write", is_flag=True, help="Put the results in docs/performance.md.")
def main(names: tuple[str, ...], scale: float, rounds: int, data: Path | None, write: bool) -> None:
    """`keys` stands for all the cases that time a spelling of keys."""
    keys = [case.name for case in CASES if case.baseline and "keys" in names]
    cases, results = [case for case in CASES if case.name in (*names, *keys) or not names], []
    with tempfile.TemporaryDirectory() as folder:
        places = {
            name: f"{data or folder}/{kind}-{rows * scale:.0f}"
            for name, (kind, rows) in DATA.items()
        }
        places["out"] = f"{folder}/output/file"
        for at, case in enumerate(cases):
            for name in needs(case) & DATA.keys():
                kind, rows = DATA[name]
                if not os.path.exists(places[name]):
                    generate(kind, max(min(rows, 100), int(rows * scale)), Path(places[name]))
            os.sync()
            with ExitStack() as stack:
                if "cluster" in needs(case):
                    places["cluster"] = stack.enter_context(running_cluster(Path(folder))).address
                results.append(compare(case, places, rounds))
            if not at or head_of(case) != head_of(cases[at - 1]):
                print(head_of(case))
            print(results[-1].row(), flush=True)
            for name in needs(case).difference(*map(needs, cases[at + 1 :])) & DATA.keys():
                if not data:
                    os.unlink(places[name])
    for head in {head_of(case) for case in cases if write}:
        rows = [result.row() for result in results if head_of(result.case) == head]
        before, _, rest = PAGE.read_text().partition(head)
        PAGE.write_text(before + "\n".join([head, *rows]) + rest[rest.index("\n\n") :])
        if head == HEAD:
            PAGE.with_suffix(".svg").write_text(chart(results))


main()
