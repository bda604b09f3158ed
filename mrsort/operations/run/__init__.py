"""`mrsort.run`: runs a job that is written in Python."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Unpack

from mrsort.errors import Error, quote
from mrsort.formats.options import File, as_path, input_options
from mrsort.formats.pairs.lines import LINE_FORMATS
from mrsort.formats.registry import parquet_of_values
from mrsort.job_record import JobRecord
from mrsort.operations.run.checks import check_output_columns
from mrsort.operations.run.inputs import (
    JobInputs,
    given_paths,
    named_paths,
    possible_paths,
    refuse_input_as_output,
)
from mrsort.operations.run.loading import JobSpec
from mrsort.operations.run.maker import LoadedJob, load
from mrsort.operations.run.partitioning import checked_reducers, shuffles_of
from mrsort.operations.run.pipeline import StepOptions, run_steps
from mrsort.operations.run.writers import FileWriterFactory, one_stream_only
from mrsort.operations.target import Compress
from mrsort.outputs.base import Output
from mrsort.outputs.directory import open_parts
from mrsort.outputs.names import checked_compression
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments, run_options
from mrsort.runtime.resume import Invocation, resumable
from mrsort.runtime.stats import Stats
from mrsort.stdout import printing_to_stderr
from mrsort.tables.sources import Inputs

FORMATS = (*LINE_FORMATS, "msgpack", "parquet")


def run(
    job: JobSpec,
    inputs: JobInputs,
    output: File,
    *,
    params: Mapping[str, Any] | None = None,
    reducers: int | None = None,
    total: bool = False,
    format: Literal["text", "lines", "csv", "tsv", "jsonl", "msgpack", "parquet"] = "text",
    compress: Compress = False,
    lazy_output: bool = False,
    combiner: bool = True,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Runs a job, as `mrsort run` does. `job` is a Job or a Pipeline, its class, or a name as JOB
    takes it. `inputs` may map the names of the job's inputs to their files.

    `output` is a new directory, an open file, or `-` for standard output.
    """
    shown = stated_options(locals())
    running, params = run_options(options), params or {}
    parts = checked_reducers(reducers, params, total=total)
    if format not in FORMATS:
        raise Error(f"--format is {quote(str(format))}", remedy=f"give one of {', '.join(FORMATS)}")
    compression = checked_compression(compress)
    codec = parquet_of_values().codec_for(compression) if format == "parquet" else ""
    given, path, input_settings = given_paths(inputs), as_path(output), input_options(options)
    with Stats("run", running, possible_paths(given), path, input_settings.rejects) as stats:
        stats.describe([f"{name}={path}" if name else path for name, path in given], shown)
        bystanders = threading.enumerate() if path == "-" else None
        with printing_to_stderr():
            loaded = load(job, params, combiner=combiner)
        refuse_input_as_output(path, loaded.steps[0])
        paths = named_paths(inputs, given, loaded.steps[0])
        shuffles = shuffles_of(loaded, parts, total=total)
        stated = (loaded.name, paths, parts, total, format, compression, lazy_output, combiner)
        invocation = Invocation(
            [each.path for each in paths],
            path,
            (stated, running.split_size, input_settings.settings),
            partial(_digests, loaded),
        )
        with (
            resumable(stats, invocation),
            open_parts(
                path,
                "" if codec else compression,
                overwrite=running.overwrite,
                suffixes=[format],
                temp_dir=running.temp_dir,
            ) as destination,
            Inputs(input_settings, running.temp_dir) as opened,
            printing_to_stderr(bystanders),
        ):
            factory = _writer_factory(loaded, format, destination, lazy=lazy_output)
            step_options = StepOptions(shuffles, factory, codec)
            return run_steps(loaded, paths, step_options, opened, destination, stats)


def _digests(job: LoadedJob) -> dict[str, str]:
    from mrsort.operations.run.digests import digests_of

    return digests_of(job)


def _writer_factory(
    job: LoadedJob, format: str, output: Output, *, lazy: bool
) -> FileWriterFactory:
    is_tagged = output.is_stream and any(maker.outputs for maker in job.steps)
    if is_tagged and format not in LINE_FORMATS:
        raise one_stream_only(format)
    for maker in job.steps if format not in ("text", "lines", "msgpack") else ():
        check_output_columns(maker.output_columns)
    return FileWriterFactory(format, lazy, output.is_stream, is_tagged)
