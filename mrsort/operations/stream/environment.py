"""The variables that a task's commands find in their environment."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import count

from mrsort.operations.stream.properties import OLD_NAMES
from mrsort.operations.stream.settings import REDUCES, Settings
from mrsort.storage.base import Store
from mrsort.storage.paths import store_of
from mrsort.tables.splits import Split


class Environment:
    """Makes each attempt's environment. `variables`, from -cmdenv, override all others."""

    def __init__(self, settings: Settings, output: str, variables: Mapping[str, str]) -> None:
        self._properties, self._variables = settings.properties, variables
        self._max_length = self._properties.number("stream.jobconf.truncate.limit", -1, minimum=-1)
        self._job = f"{time.time_ns() // 1_000_000}_{os.getpid() % 10_000:04}"
        self._of_job = {
            "mapreduce.job.name": "streamjob",
            **self._properties.values,
            "mapreduce.job.id": f"job_{self._job}",
            REDUCES: str(settings.reducers),
        }
        if output != "-":
            self._of_job["mapreduce.output.fileoutputformat.outputdir"] = _uri(output)

    def begin_attempt(self, number: int, split: Split | None, scratch: Store) -> dict[str, str]:
        """The environment of one more attempt at a map task, or with no `split` a reduce task."""
        task = f"{self._job}_{'m' if split else 'r'}_{number:06}"
        properties = {
            **self._of_job,
            "mapreduce.task.id": f"task_{task}",
            "mapreduce.task.attempt.id": _claim_attempt(task, scratch),
            "mapreduce.task.partition": str(number),
            "mapreduce.task.ismap": "true" if split else "false",
            **(_of_split(split) if split else {}),
        }
        environment = dict(os.environ)
        for name, value in properties.items():
            kept = value if self._max_length < 0 else value[: self._max_length]
            for spelling in (name, OLD_NAMES.get(name, name)):
                environment[re.sub("[^A-Za-z0-9]", "_", spelling)] = kept
        return {**environment, **self._of_phase("map" if split else "reduce"), **self._variables}

    def differs_by_phase(self) -> bool:
        return self._of_phase("map") != self._of_phase("reduce")

    def _of_phase(self, phase: str) -> dict[str, str]:
        """From `mapreduce.map.env=A=1,B=$HOME`, and from `mapreduce.map.env.A=1`."""
        name = f"mapreduce.{phase}.env"
        listed = self._properties.text(name, self._properties.text("mapred.child.env"))
        variables = dict(re.findall(r"(?:^|,)\s*(\w+)=([^,]*)", listed))
        for each, value in self._properties.values.items():
            if each.startswith(f"{name}."):
                variables[each.removeprefix(f"{name}.")] = value
        return {
            each: re.sub(r"\$(\w+)", lambda found: os.environ.get(found[1], ""), value)
            for each, value in variables.items()
        }


def _claim_attempt(task: str, scratch: Store) -> str:
    """The next free attempt ID. Each attempt leaves a mark in scratch for all machines to see."""
    attempts = (f"attempt_{task}_{number}" for number in count())
    while True:
        if folder := scratch.local_path(attempt := next(attempts)):
            with suppress(FileExistsError):
                os.mkdir(folder)
                return attempt
        elif not scratch.file_stamp(attempt):
            scratch.create(attempt).finish()
            return attempt


def _of_split(split: Split) -> dict[str, str]:
    source, mark = split.source, len(split.source.format.preamble)
    if split.stop is None:
        start, stop = 0, source.stamp.size if source.stamp else 0
    else:
        offset = mark + split.spool_start if split.spool else 0
        start, stop = offset + split.start, offset + split.stop
    if start == mark:  # mappers know a file's first split by its 0, byte order mark or not
        start = 0
    return {
        "mapreduce.map.input.file": _uri(source.path) if source.path else source.name,
        "mapreduce.map.input.start": str(start),
        "mapreduce.map.input.length": str(stop - start),
    }


def _uri(path: str) -> str:
    """Hadoop shows a path with its scheme, and with nothing escaped."""
    return path if store_of(path).is_distant else f"file:{os.path.abspath(path)}"
