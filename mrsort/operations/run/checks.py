"""Refuses a job that cannot run, and warns of members that will not do what was meant."""

import inspect
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set

from mrsort.errors import DataWarning, Error, quote
from mrsort.job import Job, Pipeline, defines
from mrsort.operations.run.errors import shown
from mrsort.operations.run.mistakes import returns_and_yields, takes_a_line

# What other frameworks call a job's members.
OTHER_NAMES = {
    "mapper": "map",
    "combiner": "combine",
    "partitioner": "partition",
    "reducer": "reduce",
    "groupby": "group_by",
    "teardown": "cleanup",
    **dict.fromkeys(("mapper_init", "reducer_init"), "setup"),
    **dict.fromkeys(("mapper_final", "reducer_final"), "cleanup"),
}
OF_STEPS = [
    name for name in vars(Job) if name[0] != "_" and name not in ("params", "output_columns")
]


def names_of(member: str | Iterable[object] | None) -> list[str]:
    if isinstance(member, str):
        return [member]
    return list(map(str, member)) if isinstance(member, Iterable) else []


def has_map(job: Job) -> bool:
    return defines(job, "map") or defines(job, "map_batch")


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=6)


def check_job(job: Job, readers: Mapping[str, Job], *, is_first: bool) -> None:
    """Checks a job and its `readers`, which are the jobs of its named inputs."""
    for each in (job, *readers.values()):
        _check_members(each, reads_files=is_first)
    for name, reader in readers.items():
        if not name or "=" in name:
            raise Error(f"the job has an input named {quote(name)}", remedy="give a word with no =")
        if defines(reader, "reduce") and type(reader).reduce is not type(job).reduce:
            _warn(f"the job of the input {quote(name)} has a reduce, but only its map is used")
    if not is_first:
        _check_later_step(job, has_inputs=bool(readers))
    if job.group_by is not None and (type(job.group_by) is not int or job.group_by < 0):
        raise Error(
            f"the job's group_by is {shown(job.group_by)}",
            remedy="give the number of leading key fields that make a group",
        )
    if job.combine is not None and not callable(job.combine):
        raise Error("the job's combine cannot be called", remedy="give a method, or mrsort.SUM")


def _check_members(job: Job, *, reads_files: bool) -> None:
    for other, own in OTHER_NAMES.items():
        if hasattr(job, other) and not defines(job, own):
            _warn(f"the job has `{other}`, which mrsort does not use; name it `{own}`")
    if inspect.ismethod(getattr(job, "steps", None)):
        _warn("the job has `steps`, which mrsort uses only in a subclass of mrsort.Pipeline")
    if inspect.isgeneratorfunction(job.setup):
        raise Error("the job's setup yields", remedy="yield from map, reduce or cleanup instead")
    for method in ("map", "combine", "reduce", "cleanup"):
        if returns_and_yields(getattr(job, method)):
            _warn(f"the job's {method} yields, so the pair that it returns is lost; yield that too")
    if reads_files and takes_a_line(job):
        _warn(
            "the job's map takes `line`, but gets each row of a table as a dict; "
            "for lines of text, add `lines = True`"
        )
    for name in names_of(job.outputs):
        if name == "part" or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_]{0,199}", name):
            raise Error(
                f"the job has an output named {shown(name)}",
                remedy="use ASCII letters, digits and inner underscores, and not 'part'",
            )


def _check_later_step(job: Job, *, has_inputs: bool) -> None:
    step = f"the step {type(job).__name__}"
    if has_inputs:
        raise Error(
            f"{step} has inputs, but only a first step can",
            remedy="write the steps before it with --format msgpack, and make that one of them",
        )
    check_reads_pairs(job, step)


def check_reads_pairs(job: Job, subject: str) -> None:
    if defines(job, "map_batch") and not defines(job, "map"):
        problem = f"{subject} gets `(key, value)` pairs, which map_batch does not take"
        raise Error(problem, remedy="define `map(self, pair, ctx)`")
    if has_map(job) and (job.lines or job.columns is not None):
        unused = "lines" if job.lines else "columns"
        _warn(f"{subject} gets `(key, value)` pairs, so its `{unused}` has no effect")


def check_pipeline(pipeline: Pipeline, steps: Sequence[object]) -> None:
    name = f"the pipeline {type(pipeline).__name__}"
    if not steps:
        raise Error(f"{name} has no steps", remedy="give it jobs, as in `steps = (First, Second)`")
    if isinstance(pipeline.steps, Set):
        raise Error(f"{name} has a set of steps, which has no order", remedy="give a tuple")
    if member := next((each for each in OF_STEPS if hasattr(pipeline, each)), ""):
        raise Error(f"{name} has `{member}`, which only a job can", remedy="move it to a step")


def check_output_columns(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        problem = f"the job's output_columns have {quote(repeated[0])} twice"
        raise Error(problem, remedy="give each its own name")
