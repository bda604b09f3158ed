"""`mrsort.stream`: runs mappers and reducers in any language, as Hadoop Streaming does."""

import os
from collections.abc import Iterable, Mapping
from typing import Unpack

from mrsort.errors import Error
from mrsort.formats.csv.sniffing import ReadSpec
from mrsort.formats.options import Path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.operations.stream.environment import Environment
from mrsort.operations.stream.paths import files_by_alias, input_files, local_path
from mrsort.operations.stream.plan import Commands, StreamPlan
from mrsort.operations.stream.properties import Properties
from mrsort.operations.stream.settings import Settings, command_of
from mrsort.operations.stream.splitting import keep_empty_files, split_size
from mrsort.operations.stream.unsupported import refuse_unsupported, warn_of_ignored
from mrsort.outputs.directory import open_parts
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.stats import Stats
from mrsort.tables.sources import Inputs


def stream(
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    mapper: str | None = None,
    combiner: str | None = None,
    reducer: str | None = None,
    reducers: int | None = None,
    partitioner: str | None = None,
    properties: Mapping[str, object] | None = None,
    environment: Mapping[str, str] | None = None,
    files: Path | Iterable[Path] = (),
    lazy_output: bool = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Runs shell commands as a job, as `mrsort stream` does.

    An input may be a list or a pattern, as for `-input`. A file may be `PATH#ALIAS`.
    """
    running, job = run_options(options), Properties(properties or {})
    refuse_unsupported(job)
    if reducer == "NONE":
        reducer, reducers = None, 0
    settings = Settings(job, partitioner, reducers)
    checked_parts(settings.reducers, least=0)
    given = (combiner, reducer)
    aggregates = bool(settings.reducers) and (reducer or "").lower() == "aggregate"
    if aggregates or not settings.reducers:  # as in Hadoop, aggregate brings its own combiner
        combiner = reducer = None
    output = local_path(os.fspath(output))
    linked = files_by_alias([*settings.files, *as_paths(files)])
    commands = Commands(
        command_of(mapper, "mapper", linked),
        command_of(combiner, "combiner", linked),
        command_of(reducer, "reducer", linked),
        linked,
        Environment(settings, output, environment or {}),
        aggregates,
    )
    paths = as_paths(inputs)
    try:
        paths = input_files(
            paths, recursive=settings.recursive, skip_folders=settings.skips_folders
        )
    except Error:
        with Stats("stream", running, paths, output):
            raise
    with (
        Stats("stream", running, paths, output) as stats,
        open_parts(output, settings.compression, overwrite=running.overwrite) as destination,
        Inputs(input_options(options)) as opened,
    ):
        warn_of_ignored(settings, given, opened.diagnostics)
        for _ in opened.add(paths, ReadSpec(lines=True)):
            pass
        keep_empty_files(opened)
        plan = StreamPlan(commands, settings, opened.options.max_row_size, lazy=lazy_output)
        stats.options = running._replace(split_size=split_size(job, plan, opened, running))
        return execute(plan, opened, destination, stats)
