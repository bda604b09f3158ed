"""Finds the job or the pipeline that the user named."""

import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Collection, Mapping, Sequence
from types import ModuleType

from mrsort.errors import DataWarning, Error, printable, quote
from mrsort.job import Job, Pipeline
from mrsort.operations.run.errors import reporting_job_errors

BUILT_IN = {
    "delay-count": "mrsort.jobs.delay_count:DelayCount",
    "delay-count-text": "mrsort.jobs.delay_count_text:DelayCountText",
    "word-count": "mrsort.jobs.word_count:WordCount",
}
FILE_MODULE = "_job_"  # keeps a job in csv.py or random.py from standing in for that module

Runnable = type[Job] | Job | type[Pipeline] | Pipeline
JobSpec = str | os.PathLike[str] | Runnable
loaded_for_jobs: set[str] = set()  # modules


def named_jobs() -> dict[str, str]:
    """The `module:Class` of each job that is built in or installed."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group="mrsort.jobs")} | BUILT_IN


def load_job(name: str) -> type[Job] | type[Pipeline]:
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
    loaded_for_jobs.update(sys.modules.keys() - before)
    jobs = {
        attribute: value
        for attribute, value in vars(module).items()
        if isinstance(value, type)
        and issubclass(value, Job | Pipeline)
        and value not in (Job, Pipeline)
    }
    if class_name in jobs:
        return jobs[class_name]
    own = {job for job in jobs.values() if job.__module__ == module.__name__}
    unused = {job for job in own if not any(_uses(other, job) for other in own - {job})}
    meant = set(filter(_can_start, unused)) or unused
    if not class_name and len(meant) == 1:
        _warn_of_unused(chosen := meant.pop(), unused, location)
        return chosen
    if not jobs:
        raise Error(f"{location}: defines no job", remedy="write a subclass of mrsort.Job there")
    problem = f"has no job {quote(class_name)}" if class_name else "defines several jobs"
    raise Error(
        f"{location}: {problem}",
        remedy=f"give {' or '.join(f'{location}:{each}' for each in jobs)}",
    )


def class_of(job: object) -> type:
    return job if isinstance(job, type) else type(job)


def named_inputs(job: object) -> Mapping[str, type[Job] | Job]:
    """The job's `inputs`, if that is a mapping of jobs. A job may have another use for the name."""
    inputs = getattr(job, "inputs", None)
    if isinstance(inputs, Mapping) and all(issubclass(class_of(v), Job) for v in inputs.values()):
        return inputs
    return {}


def _warn_of_unused(chosen: type, unused: Collection[type], location: str) -> None:
    """Warns of the file's other jobs, such as a second step that no pipeline names."""
    bases = {base for job in unused for base in job.__mro__[1:]}
    for name in sorted(job.__name__ for job in unused if job is not chosen and job not in bases):
        message = (
            f"{location}: only {chosen.__name__} is run, and {name} is not; to chain jobs, name "
            f"them in the `steps` of a mrsort.Pipeline, or else give {location}:{chosen.__name__}"
        )
        warnings.warn(printable(message), DataWarning, stacklevel=5)


def _can_start(job: type[Job] | type[Pipeline]) -> bool:
    if issubclass(job, Pipeline):
        return bool(job.steps)
    return job.map is not Job.map or job.map_batch is not Job.map_batch or bool(named_inputs(job))


def _uses(user: type[Job] | type[Pipeline], job: type) -> bool:
    """Whether `job` is a step or an input of `user`, or a base class of one. Steps that a method
    computes may be any job."""
    if issubclass(user, Pipeline) and not isinstance(user.steps, Sequence):
        return issubclass(job, Job)
    used = user.steps if issubclass(user, Pipeline) else named_inputs(user).values()
    return any(issubclass(class_of(each), job) for each in used)


def _load_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise Error(
            f"{path}: there is no such file", remedy="give the job's file before the inputs"
        )
    folder, file = os.path.split(os.path.abspath(path))
    spec = importlib.util.spec_from_file_location(
        FILE_MODULE + file[:-3], os.path.join(folder, file)
    )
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
