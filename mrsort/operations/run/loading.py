"""Finds the job that the user named, checks it, and makes a fresh instance for each task."""

import copy
import importlib
import importlib.util
import inspect
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any, Self, cast

from mrsort.errors import DataWarning, Error, quote
from mrsort.job import Job, defines
from mrsort.operations.run.errors import ENGINE, reporting_job_errors, shown

BUILT_IN = {
    "delay-count": "mrsort.jobs.delay_count:DelayCount",
    "delay-count-text": "mrsort.jobs.delay_count_text:DelayCountText",
    "word-count": "mrsort.jobs.word_count:WordCount",
}
# What other frameworks call a job's members.
OTHER_NAMES = {
    "mapper": "map",
    "combiner": "combine",
    "partitioner": "partition",
    "reducer": "reduce",
    "groupby": "group_by",
    "teardown": "cleanup",
}

JobSpec = str | os.PathLike[str] | type[Job] | Job
_loaded_for_jobs: set[str] = set()  # modules


def named_jobs() -> dict[str, str]:
    """The `module:Class` of each job that is built in or installed."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group="mrsort.jobs")} | BUILT_IN


def load_job(name: str) -> type[Job]:
    spec = BUILT_IN.get(name, name)
    if not spec.endswith(".py") and ":" not in spec:
        known = named_jobs()
        if name not in known:
            raise Error(
                f"there is no job {quote(name)}",
                remedy=f"give FILE.py, MODULE:CLASS, or one of {', '.join(sorted(known))}",
            )
        spec = known[name]
    location, _, class_name = spec.rpartition(":")
    if spec.endswith(".py") or not location:
        location, class_name = spec, ""
    with reporting_job_errors(lambda: f"{location}: the job cannot be loaded"):
        before = set(sys.modules)
        module = _load_file(location) if location.endswith(".py") else _load_module(location)
    _loaded_for_jobs.update(sys.modules.keys() - before)
    jobs = {
        attribute: value
        for attribute, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Job) and value is not Job
    }
    if class_name in jobs:
        return jobs[class_name]
    own = {job for job in jobs.values() if job.__module__ == module.__name__}
    runnable = {job for job in own if job.map is not Job.map or job.map_batch is not Job.map_batch}
    if not class_name and len(runnable or own) == 1:
        return (runnable or own).pop()
    if not jobs:
        raise Error(f"{location}: defines no job", remedy="write a subclass of mrsort.Job there")
    problem = f"has no job {quote(class_name)}" if class_name else "defines several jobs"
    raise Error(
        f"{location}: {problem}",
        remedy=f"give {' or '.join(f'{location}:{each}' for each in jobs)}",
    )


def _load_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise Error(
            f"{path}: there is no such file", remedy="give the job's file before the inputs"
        )
    folder, file = os.path.split(os.path.abspath(path))
    # The prefix keeps a job in csv.py or random.py from standing in for that module.
    spec = importlib.util.spec_from_file_location(f"_job_{file[:-3]}", os.path.join(folder, file))
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if folder not in sys.path:
        sys.path.append(folder)
    with open(path, "rb") as source:
        exec(compile(source.read(), str(spec.origin), "exec"), vars(module))
    return module


def _load_module(name: str) -> ModuleType:
    if name.partition(".")[0] != "mrsort" and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as absent:
        if not f"{name}.".startswith(f"{absent.name}."):
            raise
        raise Error(
            f"there is no module {quote(name)}", remedy="install it, or give FILE.py"
        ) from None


class JobMaker:
    def __init__(self, job: JobSpec, params: Mapping[str, Any], *, combiner: bool) -> None:
        named = os.fspath(job) if isinstance(job, str | os.PathLike) else ""
        self._original: Any = load_job(named) if named else job
        self._class = self._original if isinstance(self._original, type) else type(self._original)
        if not issubclass(self._class, Job):
            raise Error(
                f"{shown(job)} is not a job", remedy="give a subclass of mrsort.Job, or its name"
            )
        self._spec = named
        self.name, self.params = named or self._class.__name__, params
        self.sample = sample = self.make()
        self.outputs = [sample.outputs] if isinstance(sample.outputs, str) else list(sample.outputs)
        self.combines = combiner and sample.combine is not None
        self._check(sample)

    def make(self) -> Job:
        """No task sees what another did to its instance."""
        with reporting_job_errors(lambda: "the job cannot be made"):
            job: Job = (
                self._class() if self._original is self._class else copy.deepcopy(self._original)
            )
        if job.params is Job.params:
            job.params = dict(self.params)
        return job

    def _check(self, job: Job) -> None:
        for other, own in OTHER_NAMES.items():
            if hasattr(job, other) and not defines(job, own):
                message = f"the job has `{other}`, which mrsort does not use; name it `{own}`"
                warnings.warn(message, DataWarning, stacklevel=4)
        if inspect.isgeneratorfunction(job.setup):
            raise Error(
                "the job's setup yields", remedy="yield from map, reduce or cleanup instead"
            )
        if not defines(job, "map") and not defines(job, "map_batch"):
            raise Error(
                f"the job {self._class.__name__} has no map", remedy="define map or map_batch"
            )
        if job.group_by is not None and (type(job.group_by) is not int or job.group_by < 0):
            raise Error(
                f"the job's group_by is {shown(job.group_by)}",
                remedy="give the number of leading key fields that make a group",
            )
        if job.combine is not None and not callable(job.combine):
            raise Error("the job's combine cannot be called", remedy="give a method, or mrsort.SUM")
        for name in self.outputs:
            if name == "part" or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_]{0,199}", str(name)):
                raise Error(
                    f"the job has an output named {shown(name)}",
                    remedy="use ASCII letters, digits and inner underscores, and not 'part'",
                )

    def own_modules(self) -> list[str]:
        """The job's module and those beside it, unless they are installed."""
        home = os.path.dirname(
            getattr(sys.modules.get(self._class.__module__), "__file__", "") or ""
        )
        elsewhere = (ENGINE, sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib")
        files = {
            name: getattr(module, "__dict__", {}).get("__file__")
            for name, module in sys.modules.copy().items()  # another thread may be importing
        }
        return [
            name
            for name, file in files.items()
            if home and str(file).startswith(home + os.sep) and not str(file).startswith(elsewhere)
        ]

    def user_objects(self) -> list[object]:
        return [self._original, self.params, self.sample]

    def by_name(self, modules: Iterable[str]) -> Self | None:
        """A copy that loads the job again. The program may have changed a module of its own."""
        if not self._spec or not _loaded_for_jobs.issuperset(modules):
            return None
        other: Any = copy.copy(self)
        other._original = other._class = _LoadedOnArrival(self._spec)
        return cast(Self, other)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sample": None}


class _LoadedOnArrival:
    def __init__(self, spec: str) -> None:
        self._spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        return load_job, (self._spec,)
