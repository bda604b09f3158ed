"""Runs a job on a few rows in the calling process, for its tests."""

import copy
import csv
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mrsort.formats.options import input_options
from mrsort.formats.pairs import as_text
from mrsort.job import Pair
from mrsort.keys.values import plain
from mrsort.operations.run.columns import open_job_table
from mrsort.operations.run.loading import JobMaker, JobSpec
from mrsort.operations.run.plan import JobPlan
from mrsort.operations.run.sinks import MAIN, Sink
from mrsort.outputs.base import Output
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.plan import TaskContext
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs

__all__ = ["Result", "run"]


class Result(list[Pair]):
    """The main output's `(key, value)` pairs."""

    outputs: dict[str, list[Pair]]
    counters: dict[str, dict[str, int]]


class _Capture:
    format = ""

    def __init__(self, outputs: Sequence[str]) -> None:
        self.pairs: dict[str, list[Pair]] = {name: [] for name in (MAIN, *outputs)}

    def open(
        self, context: TaskContext, phase: str, outputs: Sequence[str], *, has_main: bool
    ) -> Sink:
        return self

    def write(self, output: str, key: Any, value: Any) -> None:
        self.pairs[output].append(copy.deepcopy((plain(key), value)))

    def flush(self) -> None:
        pass


def run(
    job: JobSpec,
    rows: Iterable[Mapping[str, Any]] | Iterable[str],
    *,
    params: Mapping[str, Any] | None = None,
    reducers: int = 1,
    combiner: bool = True,
) -> Result:
    """`rows` are dicts, or strings for a job with `lines = True`. They go through the real engine,
    so each cell is parsed as the job's `columns` say."""
    maker = JobMaker(job, params or {}, combiner=combiner)
    capture = _Capture(maker.outputs)
    options = Arguments(
        workers=1, delimiter=",", decimal=".", header=not maker.sample.lines, skip=0
    )
    reading = input_options(options)._replace(keeps_repeats=True, input_format="csv")
    with tempfile.TemporaryDirectory() as folder, Inputs(reading, folder) as inputs:
        path = os.path.join(folder, "rows")
        _save(list(rows), path, lines=maker.sample.lines)
        inference = TypeInference(inputs, folder, may_reread=False)
        columns = open_job_table(maker.sample, inference, [path], run_options(options))
        plan = JobPlan(maker, columns, capture, checked_parts(reducers, minimum=0))
        stats = Stats(maker.name, run_options(options), [path], "-")
        job_record = execute(plan, inputs, Output(), stats, inference)
    result = Result(capture.pairs.pop(MAIN))
    result.outputs, result.counters = capture.pairs, job_record["counters"]
    return result


def _save(rows: list[Any], path: str, *, lines: bool) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        if lines:
            file.writelines(f"{row}\n" for row in rows)
            return
        names = list({name: None for row in rows for name in row})
        cells = ([as_text(row.get(name)) for name in names] for row in rows)
        csv.writer(file).writerows([names, *cells])
