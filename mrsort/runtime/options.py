"""What the user says about how to run."""

import os
from typing import Any, NamedTuple, TypedDict

from mrsort.errors import Error
from mrsort.formats.options import InputArguments, Path
from mrsort.runtime.machine import available_memory, usable_cpus
from mrsort.sizes import GB, parse_size
from mrsort.storage.paths import checked_path, store_of
from mrsort.storage.workspace import local_temp_dir

MAX_PARTS = 100_000  # they are numbered with five digits
MAX_TOP = 10**17  # more rows than any group has, and few enough for the kernel to count


class RunArguments(TypedDict, total=False):
    """The keyword arguments about running that every operation takes."""

    workers: int | None
    memory: int | str | None
    temp_dir: Path | None
    keep_temp: bool
    compress_temp: bool
    resume: bool
    split_size: int | str | None
    overwrite: bool
    stats: Path | None
    progress: bool
    attempts: int | None
    task_timeout: float | None
    fsync: bool
    cluster: Any


class Arguments(InputArguments, RunArguments, total=False):
    """The keyword arguments about input and about running."""


class RunOptions(NamedTuple):
    """`RunArguments`, checked and with their defaults filled in."""

    workers: int
    memory: int
    temp_dir: str
    keep_temp: bool
    compress_temp: bool
    resume: bool
    split_size: int | None
    overwrite: bool
    stats: str
    progress: bool
    attempts: int
    task_timeout: float | None
    fsync: bool
    cluster: Any
    supervised: bool  # tasks must run where they can be ended and tried again


def run_options(given: Arguments) -> RunOptions:
    if unknown := given.keys() - Arguments.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    for name in ("workers", "attempts", "task_timeout"):
        value: Any = given.get(name)
        if value is not None and not value > 0:
            raise Error(f"--{name.replace('_', '-')} is {value}", remedy="give a number above 0")
    memory, split_size = given.get("memory"), given.get("split_size")
    temp_dir = _checked_temp_dir(given)
    return RunOptions(
        workers=given.get("workers") or usable_cpus(),
        memory=_default_memory() if memory is None else parse_size(memory, "--memory"),
        temp_dir=temp_dir,
        keep_temp=given.get("keep_temp", False),
        compress_temp=given.get("compress_temp", False),
        resume=given.get("resume", False),
        split_size=None if split_size is None else parse_size(split_size, "--split-size"),
        overwrite=given.get("overwrite", False),
        stats=checked_path(given.get("stats") or ""),
        progress=given.get("progress", False),
        attempts=given.get("attempts") or 4,
        task_timeout=given.get("task_timeout"),
        fsync=given.get("fsync", False),
        cluster=given.get("cluster"),
        supervised=bool(given.get("task_timeout") or (given.get("attempts") or 1) > 1),
    )


def _default_memory() -> int:
    return min(GB, available_memory() // 4)


def _checked_temp_dir(given: Arguments) -> str:
    temp_dir = checked_path(given.get("temp_dir") or "")
    if store_of(temp_dir).is_distant:
        if given.get("resume"):
            problem = "--resume keeps its work on a disk, and not in an object store"
            raise Error(problem, remedy="give --temp-dir a folder")
    elif temp_dir and not os.path.isdir(temp_dir):
        raise Error(f"{temp_dir}: is not a directory", remedy="give --temp-dir one that exists")
    return temp_dir or local_temp_dir()


def checked_parts(reducers: int | None, minimum: int = 1) -> int:
    if reducers is not None and not minimum <= reducers <= MAX_PARTS:
        raise Error(
            f"--reducers is {reducers}", remedy=f"give a number from {minimum} to {MAX_PARTS:,}"
        )
    return 1 if reducers is None else reducers


def checked_top(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise Error(f"--top is {top}", remedy="give a number above 0")
    return top and min(top, MAX_TOP)
