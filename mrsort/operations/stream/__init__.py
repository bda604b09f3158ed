"""`mrsort.stream`: runs mappers and reducers in any language, as Hadoop Streaming does."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Unpack

from mrsort.errors import Error
from mrsort.formats.base import ReadSpec
from mrsort.formats.options import File, Path, as_path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.operations.stream.environment import Environment
from mrsort.operations.stream.files import files_by_alias
from mrsort.operations.stream.paths import hadoop_path, input_files
from mrsort.operations.stream.plan import Commands, StreamPlan
from mrsort.operations.stream.properties import Properties
from mrsort.operations.stream.settings import Settings, command_of
from mrsort.operations.stream.splitting import min_split_size
from mrsort.operations.stream.unsupported import refuse_unsupported, warn_of_ignored
from mrsort.operations.target import Compress
from mrsort.outputs.directory import open_parts
from mrsort.outputs.names import checked_compression, has_no_path
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, run_options
from mrsort.runtime.resume import Invocation, resumable
from mrsort.runtime.stats import Stats
from mrsort.tables.sources import Inputs


def stream(
    inputs: File | Iterable[File],
    output: File,
    *,
    mapper: str | None = None,
    combiner: str | None = None,
    reducer: str | None = None,
    reducers: int | None = None,
    partitioner: str | None = None,
    properties: Mapping[str, object] | None = None,
    environment: Mapping[str, str] | None = None,
    files: Path | Iterable[Path] = (),
    compress: Compress = False,
    lazy_output: bool = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Runs shell commands as a job, as `mrsort stream` does.

    An input may be a list or a pattern, as for `-input`. A file may be `PATH#ALIAS`.
    """
    shown = stated_options(locals())
    running, job = run_options(options), Properties(properties or {})
    refuse_unsupported(job)
    if reducer == "NONE":
        reducer, reducers = None, 0
    settings = Settings(job, partitioner, reducers)
    compression = checked_compression(compress) or settings.compression
    given = (combiner, reducer)
    aggregates = bool(settings.reducers) and (reducer or "").lower() == "aggregate"
    if aggregates or not settings.reducers:  # as in Hadoop, aggregate brings its own combiner
        combiner = reducer = None
    output = (
        hadoop_path(os.fspath(output) or "-")
        if isinstance(output, str | os.PathLike)
        else as_path(output)
    )
    linked = files_by_alias([*settings.files, *as_paths(files, os.fspath)])
    commands = Commands(
        command_of(mapper, "mapper", linked),
        command_of(combiner, "combiner", linked),
        command_of(reducer, "reducer", linked),
        linked,
        Environment(settings, "-" if has_no_path(output) else output, environment or {}),
        aggregates,
    )
    patterns = as_paths(inputs, os.fspath)
    expand = partial(input_files, recursive=settings.recursive, skip_folders=settings.skips_folders)
    with Stats("stream", running, _as_far_as_known(patterns, expand), output) as stats:
        stats.describe(patterns, shown)
        paths, input_settings = expand(patterns), input_options(options)
        stated = (
            mapper,
            *given,
            partitioner,
            reducers,
            job.values,
            dict(environment or {}),
            linked,
            compression,
            lazy_output,
        )
        invocation = Invocation(
            paths,
            output,
            (stated, running.split_size, input_settings.settings),
            partial(_digests, commands, environment or {}),
        )
        with (
            resumable(stats, invocation),
            open_parts(
                output, compression, overwrite=running.overwrite, temp_dir=running.temp_dir
            ) as destination,
            Inputs(input_settings) as opened,
        ):
            warn_of_ignored(settings, given, opened.diagnostics)
            for _ in opened.add(paths, ReadSpec(lines=True, keep_empty=True)):
                pass
            plan = StreamPlan(commands, settings, opened.options.max_row_size, lazy=lazy_output)
            plan.min_split_size = min_split_size(job, opened.total_size(), running)
            return execute(plan, opened, destination, stats)


def _digests(commands: Commands, variables: Mapping[str, str]) -> dict[str, str]:
    from mrsort.operations.stream.digests import digests_of

    return digests_of(commands, variables)


def _as_far_as_known(
    patterns: list[str], expand: Callable[[list[str]], list[str]]
) -> Iterator[str]:
    """The inputs that `--stats` must not replace. A pattern that is wrong stands for itself, and is
    reported later."""
    for pattern in patterns:
        try:
            yield from expand([pattern])
        except Error:
            yield pattern
