"""How many reducers each of a job's steps has, and how keys are shared among them."""

import warnings
from collections.abc import Mapping
from typing import Any

from mrsort.errors import DataWarning, Error, quote
from mrsort.job import Job, defines
from mrsort.operations.run.maker import LoadedJob
from mrsort.runtime.options import MAX_PARTS, checked_parts
from mrsort.shuffle.collector import Shuffle

REDUCES = ("mapreduce.job.reduces", "mapred.reduce.tasks")


def checked_reducers(reducers: int | None, params: Mapping[str, Any], *, total: bool) -> int:
    if reducers is None and (name := next((each for each in REDUCES if each in params), "")):
        text = str(params[name]).strip()
        if not (text.isdecimal() and len(text) < 10 and int(text) <= MAX_PARTS):
            remedy = f"give a whole number from 0 to {MAX_PARTS:,}"
            raise Error(f"{name} is {quote(text)}", remedy=remedy)
        reducers = int(text)
    if total and reducers == 0:
        raise Error(
            "--total orders the reducers' parts, and there are none", remedy="give one or more"
        )
    return checked_parts(reducers, minimum=0)


def shuffles_of(job: LoadedJob, parts: int, *, total: bool) -> list[Shuffle]:
    """Only the last step may go without reducers, or have its parts in order."""
    shuffles = [Shuffle(max(1, parts))] * (len(job.steps) - 1)
    shuffles.append(Shuffle(parts, ranged=total, grouped=total))
    for maker, shuffle in zip(job.steps, shuffles, strict=True):
        if parts > 1 and (message := _why_one_reducer(maker.sample, shuffle)):
            warnings.warn(message, DataWarning, stacklevel=3)
    return shuffles


def has_unhashable_groups(job: Job) -> bool:
    """Only its own partitioner can know which keys a grouping comparator will put together."""
    return defines(job, "compare_groups") and job.group_by is None and not defines(job, "partition")


def has_ranges(job: Job) -> bool:
    """Whether the bytes of its keys give their order, and show where groups end."""
    has_own_groups = defines(job, "compare_groups") and job.group_by is None
    return not (has_own_groups or defines(job, "compare"))


def _why_one_reducer(job: Job, shuffle: Shuffle) -> str:
    if shuffle.ranged and not has_ranges(job):
        comparator = "compare" if defines(job, "compare") else "compare_groups"
        return (
            f"--total cannot cut keys that the job's {comparator} judges, so one reducer gets "
            "every record; use mrsort.desc and group_by to spread them"
        )
    if has_unhashable_groups(job):
        return (
            "the job has compare_groups and no partition, so one reducer gets every record; "
            "define partition to spread them"
        )
    return ""
