"""`mrsort.stream`: runs mappers and reducers in any language, as Hadoop Streaming does."""

import os
from collections.abc import Iterable, Mapping
from typing import Unpack

from mrsort.errors import Error, quote
from mrsort.inputs.layout import Want
from mrsort.inputs.options import Path, as_paths, input_options
from mrsort.inputs.sources import Inputs
from mrsort.operations.stream.plan import Commands, StreamPlan
from mrsort.operations.stream.settings import Settings, command_of, local_path
from mrsort.outputs.directory import open_parts
from mrsort.record import JobRecord
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, checked_parts, run_options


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
    """Runs shell commands as a job, as `mrsort stream` does. A file may be `PATH#ALIAS`."""
    running, linked = run_options(options), _by_alias(as_paths(files))
    if reducer == "NONE":
        reducer, reducers = None, 0
    settings = Settings(properties or {}, partitioner, reducers)
    checked_parts(settings.reducers, least=0)
    commands = Commands(
        command_of(mapper, "mapper", linked),
        command_of(combiner, "combiner", linked),
        command_of(reducer, "reducer", linked),
        linked,
        environment or {},
    )
    with (
        open_parts(os.fspath(output), "", overwrite=running.overwrite) as destination,
        Inputs(input_options(options)) as opened,
    ):
        for _ in opened.add(inputs, Want(lines=True)):
            pass
        plan = StreamPlan(commands, settings, opened.options.max_row_size, lazy=lazy_output)
        return execute(plan, opened, destination, running)


def _by_alias(files: Iterable[str]) -> dict[str, str]:
    linked: dict[str, str] = {}
    for file in files:
        path, _, alias = (file, "", "") if os.path.exists(file) else file.partition("#")
        path = local_path(path)
        if not os.path.exists(path):
            raise Error(f"{path}: there is no such file; check -file and -files")
        alias = alias or os.path.basename(os.path.abspath(path))
        if "/" in alias or alias in (".", ".."):
            raise Error(f"the alias {quote(alias)} is a path; give a plain file name after the #")
        if not os.path.samefile(linked.setdefault(alias, path), path):
            raise Error(f"two files are named {quote(alias)}; give one an alias, as PATH#ALIAS")
    return linked
