from typing import Any

import click
from click.shell_completion import CompletionItem

from mrsort.cli.command import Command, advanced, assignments, choice, flag, option, paths, section
from mrsort.cli.counters import show_counters
from mrsort.cli.options import (
    as_keywords,
    compress_options,
    input_options,
    overwrite_option,
    run_options,
)
from mrsort.errors import Error
from mrsort.runtime.garbage import loading_for_good

HINTS = dict.fromkeys(("-o", "--output"), "give the output last, after the inputs")


def _complete_job(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    from mrsort.operations.run.loading import named_jobs

    names = [CompletionItem(name) for name in sorted(named_jobs()) if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


PARAMETERS = [
    click.Argument(["job"], shell_complete=_complete_job),
    paths("locations", "INPUT... OUTPUT", nargs=-1),
    *section(
        "Job",
        option(
            "-D params",
            "NAME=VALUE",
            "A parameter of the job.",
            multiple=True,
            callback=assignments,
        ),
        option("--reducers", "N", "The number of part files; 0 is map-only. Default: 1.", type=int),
        flag("--total", "Make the parts, in name order, one sorted whole."),
        *advanced(flag("--no-combiner", "Do not run the job's combiner.")),
    ),
    *section(
        "Output",
        choice(
            "--format",
            "text|lines|csv|tsv|jsonl|msgpack|parquet",
            "The output's format. Default: text, which is KEY, a tab and VALUE.",
            default="text",
        ),
        overwrite_option(),
        *compress_options(),
        *advanced(flag("--lazy-output", "Make no empty part files.")),
    ),
    *input_options(),
    *run_options(),
]


@click.command("run", cls=Command, params=PARAMETERS, hints=HINTS)
def command(job: str, locations: tuple[str, ...], no_combiner: bool, **options: Any) -> None:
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
    *inputs, output = locations
    job_record = run(job, inputs, output, combiner=not no_combiner, **as_keywords(**options))
    if not options["quiet"]:
        show_counters(job_record)
