import re
from itertools import islice
from typing import Any

import click

from mrsort.cli.command import Command, assignments, flag, option, path, section
from mrsort.cli.counters import show_counters
from mrsort.cli.options import (
    as_keywords,
    compress_options,
    line_options,
    overwrite_option,
    run_options,
)
from mrsort.errors import Error, quote
from mrsort.runtime.garbage import loading_for_good

PAIRS: dict[str, Any] = {"multiple": True, "callback": assignments}
PARAMETERS = [
    *section(
        "Hadoop Streaming",
        path(
            "-input inputs",
            "PATH",
            "An input or a pattern; repeat it for more.",
            multiple=True,
            required=True,
        ),
        path("-output", "DIR", "A new directory, or - for stdout.", required=True),
        option("-mapper", "COMMAND", "Default: pass the lines through."),
        option("-combiner", "COMMAND", "Runs on each spill."),
        option("-reducer", "COMMAND", "Or aggregate, or NONE for map-only. Default: pass through."),
        option("-numReduceTasks --reducers reducers", "N", "0 is map-only. Default: 1.", type=int),
        option("-partitioner", "CLASS", "KeyFieldBasedPartitioner or HashPartitioner."),
        option("-D -jobconf properties", "NAME=VALUE", "A Hadoop property.", **PAIRS),
        option("-cmdenv environment", "NAME=VALUE", "A variable for the commands.", **PAIRS),
        path("-file single_files", "FILE", "Link it in the commands' folder.", multiple=True),
        path("-files -cacheFile file_lists", "A,B#ALIAS", "The same, for several.", multiple=True),
        flag("-lazyOutput --lazy-output lazy_output", "Make no empty part files."),
        overwrite_option(),
        *compress_options(),
        option("-inputformat", "CLASS"),
        option("-outputformat", "CLASS"),
        option("-io", "text"),
        option("-fs -dfs file_system", "local"),
        option("-jt job_tracker", "local"),
        flag("-verbose"),
    ),
    *section("Input", *line_options()),
    *run_options(),
]
HINTS = {
    **dict.fromkeys(("-o", "--output"), "give -output"),
    "-archives": "unpack it, and give the folder to -files",
    "-cacheArchive": "unpack it, and give the folder to -files",
    "-libjars": "there is no Java here, so leave it out",
    "-inputreader": "the mapper reads lines, so put each record on one",
    "-conf": "give its properties with -D",
    "-additionalconfspec": "give its properties with -D",
    "-mapdebug": "a failed command's standard error is shown, so leave it out",
    "-reducedebug": "a failed command's standard error is shown, so leave it out",
    "-background": "end the command line with &",
    "-tokenCacheFile": "a store's credentials come from the environment, so leave it out",
}
TAKE_SEVERAL = ("-input", "-file", "-cacheFile")


class StreamCommand(Command):
    """Reads Hadoop's flags: whole words after one dash, of which some take several values."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        is_flag = {name: each.is_flag for each in options for name in each.opts}
        spelled: list[str] = []
        words, last = iter(args), ""
        for word in words:
            if word.startswith("-"):
                last = word
                if not ctx.resilient_parsing:
                    self._refuse_unknown(ctx, word.partition("=")[0], list(is_flag))
            elif last in TAKE_SEVERAL:
                spelled.append(last)
            spelled.append(word)
            if is_flag.get(word) is False:
                spelled += islice(words, 1)
        return super().parse_args(ctx, spelled)

    def _refuse_unknown(self, ctx: click.Context, word: str, known: list[str]) -> None:
        """click would take it for a run of one-letter options, and name only the first."""
        if word in self.hints:
            raise click.UsageError(f"there is no {word}; {self.hints[word]}", ctx)
        if re.fullmatch("-[A-Za-z]{2,}", word) and word not in known and word[:2] not in known:
            raise click.NoSuchOption(word, possibilities=known, ctx=ctx)


@click.command("stream", cls=StreamCommand, params=PARAMETERS, hints=HINTS)
def command(
    inputs: tuple[str, ...],
    output: str,
    single_files: tuple[str, ...],
    file_lists: tuple[str, ...],
    inputformat: str | None,
    outputformat: str | None,
    io: str | None,
    file_system: str | None,
    job_tracker: str | None,
    verbose: bool,
    **options: Any,
) -> None:
    """Run shell commands as a job, as Hadoop Streaming does.

    \b
    Examples:
      mrsort stream -input books/ -output out/ -mapper 'tr -s " " "\\n"' -reducer 'uniq -c'
      mrsort stream -files map.py,sum.py -input in/ -output out/ -mapper map.py -reducer sum.py
    """
    with loading_for_good():
        from mrsort.operations.stream import stream
        from mrsort.operations.stream.java import java_class

    java_class(inputformat, "input format", "TextInputFormat")
    java_class(outputformat, "output format", "TextOutputFormat")
    _accept_only("-io", io, "text")
    _accept_only("-fs", file_system, "local", "file:///", "file:/")
    _accept_only("-jt", job_tracker, "local")
    files = [*single_files, *(file for listed in file_lists for file in listed.split(","))]
    job_record = stream(inputs, output, files=files, **as_keywords(**options))
    if not options["quiet"]:
        show_counters(job_record)


def _accept_only(name: str, given: str | None, *accepted: str) -> None:
    if given is not None and given.lower() not in accepted:
        problem = f"{name} is {quote(given)}, which mrsort does not support"
        raise Error(problem, remedy=f"give {accepted[0]}, or leave it out")
