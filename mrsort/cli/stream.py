import glob
import os
from typing import Any

import click

from mrsort.cli.counters import show_counters
from mrsort.cli.options import (
    Command,
    assignments,
    flag,
    line_options,
    option,
    path,
    run_options,
    section,
)

PAIRS: dict[str, Any] = {"multiple": True, "callback": assignments}
PARAMETERS = [
    *section(
        "Hadoop Streaming",
        path(
            "-input inputs", "PATH", "An input; repeat it for more.", multiple=True, required=True
        ),
        path("-output", "DIR", "A new directory, or - for stdout.", required=True),
        option("-mapper", "COMMAND", "Default: pass the lines through."),
        option("-combiner", "COMMAND", "Runs on each spill."),
        option("-reducer", "COMMAND", "Default: pass the lines through. NONE is map-only."),
        option("-numReduceTasks --reducers reducers", "N", "0 is map-only. Default: 1.", type=int),
        option("-partitioner", "CLASS", "KeyFieldBasedPartitioner or HashPartitioner."),
        option("-D -jobconf properties", "NAME=VALUE", "A Hadoop property.", **PAIRS),
        option("-cmdenv environment", "NAME=VALUE", "A variable for the commands.", **PAIRS),
        path("-file single_files", "FILE", "Link it in the commands' folder.", multiple=True),
        path("-files file_lists", "A,B#ALIAS", "The same, for several.", multiple=True),
        flag("-lazyOutput --lazy-output lazy_output", "Make no empty part files."),
        option("-inputformat", "CLASS"),
        option("-outputformat", "CLASS"),
        flag("-verbose"),
    ),
    *section("Input", *line_options()),
    *run_options(),
]
HINTS = {
    "-archives": "unpack it, and give the folder to -files",
    "-libjars": "there is no Java here",
}


class StreamCommand(Command):
    """As in Hadoop, -input and -file take several values, such as a shell's pattern gives."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            if spelled[-2:-1] in (["-input"], ["-file"]) and not word.startswith("-"):
                spelled.append(spelled[-2])
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@click.command("stream", cls=StreamCommand, params=PARAMETERS, hints=HINTS)
def command(
    inputs: tuple[str, ...],
    output: str,
    single_files: tuple[str, ...],
    file_lists: tuple[str, ...],
    inputformat: str | None,
    outputformat: str | None,
    verbose: bool,
    quiet: bool,
    **options: Any,
) -> None:
    """Run shell commands as a job, as Hadoop Streaming does.

    \b
    Examples:
      mrsort stream -input books/ -output out/ -mapper 'tr -s " " "\\n"' -reducer 'uniq -c'
      mrsort stream -files map.py,sum.py -input in/ -output out/ -mapper map.py -reducer sum.py
    """
    from mrsort.operations.stream import stream
    from mrsort.operations.stream.settings import java_class, local_path

    java_class(inputformat, "input format", "TextInputFormat")
    java_class(outputformat, "output format", "TextOutputFormat")
    files = [*single_files, *(file for listed in file_lists for file in listed.split(","))]
    found = [each for pattern in inputs for each in _expand(local_path(pattern))]
    record = stream(found, local_path(output), files=files, progress=not quiet, **options)
    if not quiet:
        show_counters(record)


def _expand(given: str) -> list[str]:
    """Hadoop takes lists and patterns in -input."""
    if os.path.lexists(given):
        return [given]
    found = []
    for pattern in given.split(","):
        matches = sorted(glob.glob(pattern))
        found += [each for each in matches if not os.path.basename(each).startswith("_")] or [
            pattern
        ]
    return found
