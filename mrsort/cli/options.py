"""The options that commands share, and help that shows options in sections."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from mrsort.runtime.garbage import loading_for_good


class Option(click.Option):
    section = "Options"


class Command(click.Command):
    """`hints` say what to type in place of a flag from another tool."""

    def __init__(self, *args: Any, hints: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.hints = hints or {}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as unknown:
            if hint := self.hints.get(unknown.option_name):
                raise click.UsageError(f"there is no {unknown.option_name}; {hint}", ctx) from None
            raise

    def sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.params:
            if isinstance(parameter, Option) and (record := parameter.get_help_record(ctx)):
                found.setdefault(parameter.section, []).append(record)
        return found

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, records in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=28)


def section(title: str, *options: Option) -> list[click.Parameter]:
    for each in options:
        each.section = title
    return list(options)


def option(names: str, metavar: str, text: str = "", **settings: Any) -> Option:
    """With no `text`, it is hidden."""
    return Option(names.split(), metavar=metavar, help=text, hidden=not text, **settings)


def flag(names: str, text: str = "") -> Option:
    return Option(names.split(), is_flag=True, default=False, help=text, hidden=not text)


def path(names: str, metavar: str, text: str = "", **settings: Any) -> Option:
    return option(
        names, metavar, text, type=click.Path(readable=False, allow_dash=True), **settings
    )


def choice(names: str, choices: str, text: str, **settings: Any) -> Option:
    return option(names, choices, text, type=click.Choice(choices.split("|")), **settings)


def paths(name: str, metavar: str, **settings: Any) -> click.Argument:
    kind = click.Path(readable=False, allow_dash=True)
    return click.Argument([name], metavar=metavar, type=kind, **settings)


def assignments(_: click.Context, parameter: click.Parameter, given: list[str]) -> dict[str, str]:
    for text in given:
        if "=" not in text[1:]:
            raise click.UsageError(f"{parameter.opts[0]} {text} lacks a value; give NAME=VALUE")
    return dict(text.split("=", 1) for text in given)


def _load_dask(ctx: click.Context, _: click.Parameter, address: str | None) -> str | None:
    """Dask loads and exits in half the time if the garbage collector never walks its modules."""
    if address and not ctx.resilient_parsing:
        with loading_for_good():
            import_module("mrsort.runtime.executors.cluster")
    return address


def line_options() -> list[Option]:
    return [
        option("--comment", "PREFIX", "Lines that begin so are not rows."),
        option("--skip-footer", "N", "The number of lines below the rows.", type=int),
        option("--encoding", "NAME", "Such as cp1252 or utf-16. Default: UTF-8."),
        option("--max-row-size", "SIZE", "Refuse a longer row. Default: 64M."),
    ]


def input_options() -> list[click.Parameter]:
    return section(
        "Input",
        choice("--input-format", "csv|jsonl|parquet", "Default: detected, by content and name."),
        option(
            "-t -d --delimiter --field-separator",
            "TEXT",
            r"The separator, such as ';', '::', '\001', tab or blanks. Default: detected.",
        ),
        option("--quote", "CHAR|none", 'What encloses a cell. Default: ".'),
        option("--escape", "CHAR", "The byte after it is text, as in a database's dump."),
        Option(
            ["--header/--no-header", " /-H"], default=None, help="Whether there is a row of names."
        ),
        option("--names", "A,B,C", "Names for the columns of a file with no header."),
        option("--skip", "N", "The number of lines above the header.", type=int),
        option("--decimal", "MARK", "The decimal mark, . or , where numbers read two ways."),
        option("--date-format", "FORMAT", "As for strptime, where dates read two ways."),
        option("--null", "TEXT", "A cell that means missing; repeat it for more.", multiple=True),
        choice("--bad-rows", "error|keep|skip", "What to do with a bad row. Default: error."),
        path("--rejects", "FILE", "Collect the bad rows there."),
        *line_options(),
    )


def format_option() -> Option:
    return choice(
        "--format",
        "csv|tsv|jsonl|parquet",
        "Of the output. Default: as its name says, or as the first input.",
    )


def compress_options() -> list[Option]:
    return [
        flag("--compress", "Compress the output, with gzip."),
        choice("--codec", "gz|bz2|xz|zst", "Compress the output with this instead."),
    ]


def table_options() -> list[click.Parameter]:
    """Of the commands that make a new table."""
    output = section(
        "Output",
        path("-o --output", "OUT", "A file, or a directory if it ends in /. Default: stdout."),
        option("--reducers", "N", "The number of parts of a directory.", type=int),
        format_option(),
        *compress_options(),
    )
    return [*output, *input_options(), *run_options()]


def as_keywords(codec: str | None, quiet: bool, **options: Any) -> dict[str, Any]:
    """Those options, as the library takes them."""
    return options | {"compress": codec or options["compress"], "progress": not quiet}


def run_options() -> list[click.Parameter]:
    return section(
        "Running",
        option("-j --workers --parallel", "N", "Processes. Default: the usable CPUs.", type=int),
        option(
            "-S --memory --buffer-size",
            "SIZE",
            "For all workers' buffers, such as 256M. Default: 1G, or a quarter of what is free.",
        ),
        path(
            "-T --temp-dir",
            "DIR",
            "Where spills go: a folder, or s3://BUCKET/PREFIX. Default: TMPDIR.",
        ),
        flag("--keep-temp", "Leave the spills there."),
        flag("--compress-temp", "Compress the spills, for a disk that is small or slow."),
        flag("--resume", "Keep finished work there, and go on from any that was kept."),
        option("--split-size", "SIZE", "Bytes of input for each map task."),
        flag("--overwrite", "Replace an output directory that holds only what mrsort wrote."),
        path("--stats", "FILE", "Write the job record there, as JSON, even on failure."),
        flag("-q --quiet", "No progress, counters or notes."),
        option("--attempts", "N", "Tries for each task. Default: 4.", type=int),
        option("--task-timeout", "SECONDS", "End and retry a task that takes longer.", type=float),
        flag("--fsync", "Sync all output to disk before finishing."),
        option("--cluster", "ADDRESS", "Run the tasks on this Dask cluster.", callback=_load_dask),
    )
