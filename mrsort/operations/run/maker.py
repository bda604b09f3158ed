"""Takes a job or a pipeline apart into its steps, and makes fresh instances for each task."""

import copy
import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar, cast

from mrsort.errors import Error
from mrsort.job import Job, Pipeline
from mrsort.operations.run.checks import check_job, check_pipeline, names_of
from mrsort.operations.run.errors import ENGINE, reporting_job_errors, shown
from mrsort.operations.run.loading import (
    JobSpec,
    class_of,
    load_job,
    loaded_for_jobs,
    named_inputs,
)

T = TypeVar("T", Job, Pipeline)
MAX_STEPS, MAX_NESTING = 1000, 50


def instance_of(original: type[T] | T, params: Mapping[str, Any]) -> T:
    """A fresh instance, so that no task sees what another did to its own."""
    with reporting_job_errors(lambda: "the job cannot be made"):
        made = original() if isinstance(original, type) else copy.deepcopy(original)
    if made.params is Job.params or made.params is Pipeline.params:
        made.params = dict(params)
    return made


class _Origin(NamedTuple):
    """Stands for a job that was loaded by name, and is unpickled as that job."""

    spec: str
    params: Mapping[str, Any]
    step: int  # from 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_step, tuple(self)


def _load_step(spec: str, params: Mapping[str, Any], step: int) -> type[Job] | Job:
    return list(_steps_of(load_job(spec), params))[step]


class JobMaker:
    """Makes the instances of one step's job. `sample` is one to inspect, which runs no task."""

    def __init__(self, original: type[Job] | Job, origin: _Origin, *, combiner: bool) -> None:
        self._original, self._origin = original, origin
        self.name, self.params = class_of(original).__name__, origin.params
        self.sample = sample = self.make()
        self.readers = {
            str(name): instance_of(each, self.params) for name, each in named_inputs(sample).items()
        }
        check_job(sample, self.readers, is_first=not origin.step)
        jobs = (sample, *self.readers.values())
        self.outputs = list(dict.fromkeys(name for job in jobs for name in names_of(job.outputs)))
        self.output_columns = names_of(sample.output_columns)
        self.combines = combiner and sample.combine is not None

    def make(self) -> Job:
        return instance_of(self._original, self.params)

    def make_reader(self, job: Job, input_name: str) -> Job:
        """The instance that maps the named input of `job`, or `job` itself for no name."""
        inputs = {str(name): each for name, each in named_inputs(job).items()}
        return instance_of(inputs[input_name], self.params) if input_name else job

    def own_modules(self) -> list[str]:
        return modules_beside([self.sample, *self.readers.values()])

    def user_objects(self) -> list[object]:
        return [self._original, self.params, self.sample, *self.readers.values()]

    def by_name(self, modules: Iterable[str]) -> Self | None:
        """A copy that loads the job again when it is unpickled. None if one of `modules` was not
        imported by loading the job, since the program may have changed it."""
        if not self._origin.spec or not loaded_for_jobs.issuperset(modules):
            return None
        other: Any = copy.copy(self)
        other._original = self._origin
        return cast(Self, other)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sample": None, "readers": {}, "_origin": None}


def modules_beside(jobs: Iterable[object]) -> list[str]:
    """The names of the jobs' modules and of those in their folders, unless they are installed."""
    modules = (sys.modules.get(class_of(job).__module__) for job in jobs)
    files = filter(None, (getattr(module, "__file__", "") for module in modules))
    homes = tuple(os.path.dirname(file) + os.sep for file in files if os.path.dirname(file))
    elsewhere = (ENGINE, sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib")
    loaded = {
        name: str(getattr(module, "__dict__", {}).get("__file__"))
        for name, module in sys.modules.copy().items()  # another thread may be importing
    }
    return [
        name
        for name, file in loaded.items()
        if file.startswith(homes) and not file.startswith(elsewhere)
    ]


class LoadedJob(NamedTuple):
    name: str
    original: object
    is_named: bool  # it was loaded by name, so its source file defines all of it
    steps: list[JobMaker]

    @property
    def is_pipeline(self) -> bool:
        return issubclass(class_of(self.original), Pipeline)


def load(job: JobSpec, params: Mapping[str, Any], *, combiner: bool) -> LoadedJob:
    spec = os.fspath(job) if isinstance(job, str | os.PathLike) else ""
    original = load_job(spec) if spec else job
    steps = []
    for number, step in enumerate(_steps_of(original, params)):
        if number == MAX_STEPS:
            raise Error(f"the pipeline has over {MAX_STEPS:,} steps", remedy="run it in parts")
        steps.append(JobMaker(step, _Origin(spec, params, number), combiner=combiner))
    loaded = LoadedJob(spec or class_of(original).__name__, original, bool(spec), steps)
    if loaded.is_pipeline and (columns := getattr(original, "output_columns", ())):
        steps[-1].output_columns = names_of(columns)
    return loaded


def _steps_of(
    original: Any, params: Mapping[str, Any], within: tuple[type, ...] = ()
) -> Iterator[type[Job] | Job]:
    """Yields the jobs of a pipeline, with any inner pipeline flattened, or else the job itself."""
    kind = class_of(original)
    if issubclass(kind, Job):
        yield original
        return
    if not issubclass(kind, Pipeline):
        place = f", among the steps of {within[-1].__name__}," if within else ""
        remedy = "give a subclass of mrsort.Job" + ("" if within else ", or its name")
        raise Error(f"{shown(original)}{place} is not a job", remedy=remedy)
    if len(within) == MAX_NESTING:
        raise Error(f"the pipeline {kind.__name__} holds itself", remedy="give it an end")
    pipeline = instance_of(original, params)
    with reporting_job_errors(lambda: f"the steps of {kind.__name__} failed"):
        given = pipeline.steps() if inspect.ismethod(pipeline.steps) else pipeline.steps
        steps = list(islice(given, MAX_STEPS + 1)) if isinstance(given, Iterable) else [given]
    check_pipeline(pipeline, steps)
    for step in steps:
        yield from _steps_of(step, params, (*within, kind))
