"""Runs a job on a few rows in the calling process, for its tests."""

import copy
import csv
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from mrsort.errors import Error
from mrsort.formats.options import input_options
from mrsort.formats.pairs.blocks import END, HEADER, in_blocks
from mrsort.formats.pairs.codec import frozen, frozen_with_marks, packer
from mrsort.formats.pairs.lines import as_text
from mrsort.job import Job, Pair
from mrsort.keys.values import plain
from mrsort.operations.run.checks import has_map
from mrsort.operations.run.inputs import NamedPath, named_paths
from mrsort.operations.run.loading import JobSpec
from mrsort.operations.run.maker import JobMaker, load
from mrsort.operations.run.partitioning import shuffles_of
from mrsort.operations.run.pipeline import StepOptions, run_steps
from mrsort.operations.run.writers import MAIN, OutputColumns, RecordWriter
from mrsort.outputs.base import Output
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.plan import TaskContext
from mrsort.runtime.stats import Stats
from mrsort.tables.sources import Inputs

__all__ = ["Result", "run"]

Rows = Iterable[Mapping[str, Any]] | Iterable[str] | Iterable[Pair]


class Result(list[Pair]):
    """The main output's `(key, value)` pairs. `outputs` has the others, by name or by path."""

    outputs: dict[str, list[Pair]]
    counters: dict[str, dict[str, int]]


class _Capture:
    """A writer, and its own factory, that keeps the records in lists."""

    format = ""

    def __init__(self, outputs: Iterable[str]) -> None:
        self.pairs = defaultdict[str, list[Pair]](list, {name: [] for name in (MAIN, *outputs)})

    def open(
        self, context: TaskContext, phase: str, layout: OutputColumns, *, has_main: bool
    ) -> RecordWriter:
        return self

    def write(self, output: str, key: Any, value: Any) -> None:
        self.pairs[output].append(copy.deepcopy((plain(key), value)))

    def write_many(self, output: str, pairs: Iterator[Any]) -> tuple[int, tuple[Any, ...]]:
        return 0, tuple(islice(pairs, 1))

    def close(self) -> None:
        pass


def run(
    job: JobSpec,
    rows: Rows | Mapping[str, Rows],
    *,
    params: Mapping[str, Any] | None = None,
    reducers: int = 1,
    combiner: bool = True,
) -> Result:
    """`rows` are dicts, strings for a job with `lines = True`, or pairs for a later step alone. For
    named inputs, give a mapping of those. They go through the real engine, so each cell is parsed
    as the job's `columns` say."""
    loaded = load(job, params or {}, combiner=combiner)
    first = loaded.steps[0]
    shuffles = shuffles_of(loaded, checked_parts(reducers, minimum=0), total=False)
    capture = _Capture(name for maker in loaded.steps for name in maker.outputs)
    by_name = _by_name(rows, first)
    options = Arguments(workers=1, delimiter=",", decimal=".", skip=0)
    reading = input_options(options)._replace(has_own_header=True, input_format="csv")
    with tempfile.TemporaryDirectory() as folder, Inputs(reading, folder) as inputs:
        paths = [
            NamedPath(name, os.path.join(folder, "rows" + "_" * at))
            for at, name in enumerate(by_name)
        ]
        for name, path in named_paths(by_name, paths, first):
            _save(list(by_name[name]), path, first.readers.get(name, first.sample))
        stats = Stats(loaded.name, run_options(options), (), "-")
        job_record = run_steps(
            loaded, paths, StepOptions(shuffles, capture), inputs, Output(), stats
        )
    result = Result(capture.pairs.pop(MAIN))
    result.outputs, result.counters = dict(capture.pairs), job_record["counters"]
    return result


def _by_name(rows: Any, first: JobMaker) -> Mapping[str, Any]:
    if first.readers and isinstance(rows, Mapping):
        return rows
    if first.readers and not has_map(first.sample):
        raise Error("the job has named inputs", remedy="give a mapping from each name to its rows")
    if isinstance(rows, Mapping) and not first.sample.lines:
        raise Error("the rows are one mapping", remedy="give a list of them")
    return {"": rows}


def _save(rows: list[Any], path: str, job: Job) -> None:
    if rows and not job.lines and all(isinstance(row, tuple | list) for row in rows):
        packed = [packer()((frozen_with_marks(key), frozen(value))) for key, value in rows]
        with open(path, "wb") as binary:
            binary.write(HEADER + in_blocks(packed) + END)
        return
    with open(path, "w", encoding="utf-8", newline="") as file:
        if job.lines:
            file.writelines(f"{row}\n" for row in rows)
            return
        names = list({name: None for row in rows for name in row})
        cells = ([as_text(row.get(name)) for name in names] for row in rows)
        csv.writer(file).writerows([names, *cells])
