"""`mrsort.run`: runs a job that is written in Python."""

import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack

from mrsort.errors import DataWarning, Error, quote
from mrsort.formats.options import File, as_path, as_paths, input_options
from mrsort.formats.pairs import LINE_FORMATS
from mrsort.job_record import JobRecord
from mrsort.operations.run.columns import open_job_table
from mrsort.operations.run.emitter import has_unhashable_groups
from mrsort.operations.run.loading import JobMaker, JobSpec
from mrsort.operations.run.plan import JobPlan
from mrsort.operations.run.sinks import LineWriting
from mrsort.outputs.directory import open_parts
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.stats import Stats
from mrsort.stdout import printing_to_stderr
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs


def run(
    job: JobSpec,
    inputs: File | Iterable[File],
    output: File,
    *,
    params: Mapping[str, Any] | None = None,
    reducers: int | None = None,
    format: Literal["text", "csv", "jsonl"] = "text",
    compress: bool | Literal["gz", "bz2", "xz", "zst"] = False,
    lazy_output: bool = False,
    combiner: bool = True,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Runs a job, as `mrsort run` does. `job` is a Job, its class, or a name as JOB takes it.

    `output` is a new directory, an open file, or `-` for standard output.
    """
    running, parts = run_options(options), checked_parts(reducers, minimum=0)
    if format not in LINE_FORMATS:
        raise Error(f"--format is {quote(format)}", remedy=f"give one of {', '.join(LINE_FORMATS)}")
    compression = "gz" if compress is True else compress or ""
    paths, path, input_settings = as_paths(inputs), as_path(output), input_options(options)
    with Stats("run", running, paths, path, input_settings.rejects) as stats:
        bystanders = threading.enumerate() if path == "-" else None
        maker = _load(job, params or {}, parts, combiner=combiner)
        with (
            open_parts(path, compression, overwrite=running.overwrite) as destination,
            Inputs(input_settings, running.temp_dir) as opened,
            printing_to_stderr(bystanders),
        ):
            writing = LineWriting(format, destination.is_stream, lazy_output)
            inference = TypeInference(opened, running.temp_dir, may_reread=False)
            columns = open_job_table(maker.sample, inference, paths, running)
            plan = JobPlan(maker, columns, writing, parts)
            return execute(plan, opened, destination, stats, inference)


def _load(job: JobSpec, params: Mapping[str, Any], parts: int, *, combiner: bool) -> JobMaker:
    with printing_to_stderr():
        maker = JobMaker(job, params, combiner=combiner)
    if parts > 1 and has_unhashable_groups(maker.sample):
        message = "the job has compare_groups and no partition, so one reducer gets every record"
        warnings.warn(f"{message}; define partition to spread them", DataWarning, stacklevel=3)
    return maker
