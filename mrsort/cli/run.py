from typing import Any

import click
from click.shell_completion import CompletionItem

from mrsort.cli.counters import show_counters
from mrsort.cli.options import (
    Command,
    assignments,
    choice,
    compress_options,
    flag,
    input_options,
    option,
    paths,
    run_options,
    section,
)
from mrsort.errors import Error
from mrsort.runtime.garbage import loading_for_good


def _complete_job(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    from mrsort.operations.run.loading import named_jobs

    names = [CompletionItem(name) for name in sorted(named_jobs()) if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


PARAMETERS = [
    click.Argument(["job"], shell_complete=_complete_job),
    paths("locations", "INPUT... OUTPUT", nargs=-1),
    *section(
        "Job",
        option("-D params", "NAME=VALUE", "A parameter.", multiple=True, callback=assignments),
        option("--reducers", "N", "Partitions; 0 is map-only. Default: 1.", type=int),
        flag("--total", "Make the parts, in name order, one sorted whole."),
        flag("--no-combiner", "Do not run the job's combiner."),
        choice(
            "--format",
            "text|lines|csv|tsv|jsonl|msgpack|parquet",
            "Of the output. Default: text.",
            default="text",
        ),
        *compress_options(),
        flag("--lazy-output", "Make no empty part files."),
    ),
    *input_options(),
    *run_options(),
]


@click.command("run", cls=Command, params=PARAMETERS)
def command(
    job: str, locations: tuple[str, ...], no_combiner: bool, codec: Any, quiet: bool, **options: Any
) -> None:
    """Run a MapReduce job that is built in, or written in Python.

    JOB is a name from `mrsort jobs`, FILE.py[:CLASS] or MODULE:CLASS. For a job with named inputs,
    an INPUT is NAME=PATH. OUTPUT is a new directory, or - for standard output.

    \b
    Examples:
      mrsort run delay-count flights/ out/
      mrsort run visits.py clicks.csv - -D gap=600
      mrsort run join.py planes=planes.csv flights=flights/ out/ --format csv
    """
    with loading_for_good():
        from mrsort.operations.run import run

    if len(locations) < 2:
        raise Error(
            "a job needs an input and an output", remedy="give both, with - for a standard stream"
        )
    options["compress"] = codec or options["compress"]
    job_record = run(
        job, locations[:-1], locations[-1], combiner=not no_combiner, progress=not quiet, **options
    )
    if not quiet:
        show_counters(job_record)
