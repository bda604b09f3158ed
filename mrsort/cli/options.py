"""The options that commands share. Each is defined once, so it reads the same in all of them."""

from importlib import import_module
from typing import Any

import click

from mrsort.cli.command import Option, advanced, choice, flag, option, path, section
from mrsort.runtime.garbage import loading_for_good


def key_option(text: str) -> Option:
    return option("-k --key keys", "KEY", f"{text}; repeat it for more.", multiple=True)


def group_by_option() -> Option:
    text = "Group the rows by this; -k orders each group."
    return option("--group-by", "KEY", text, multiple=True)


def top_option() -> Option:
    return option("--top", "N", "Only the first N rows, of each group if any.", type=int)


def aggregate_option() -> Option:
    text = "A column to compute; repeat it for more."
    return option("-a --aggregate aggregates", "FUNCTION", text, multiple=True)


def overwrite_option() -> Option:
    return flag("--overwrite", "Replace a directory that mrsort wrote.")


def compress_options() -> list[Option]:
    return advanced(
        flag("--compress", "Compress the output with gzip."),
        choice("--codec", "gz|bz2|xz|zst", "Compress the output with this codec."),
    )


def output_options() -> list[click.Parameter]:
    """Of the commands that write a table."""
    return section(
        "Output",
        path("-o --output", "OUT", "A file, or a directory if it ends in /. Default: stdout."),
        overwrite_option(),
        *advanced(
            choice(
                "--format",
                "csv|tsv|jsonl|parquet",
                "The output's format. Default: from its name, or else the first input's.",
            ),
            option("--reducers", "N", "Write a directory of N part files.", type=int),
        ),
        *compress_options(),
    )


def line_options() -> list[Option]:
    return advanced(
        option("--comment", "PREFIX", "Lines that begin with PREFIX are comments."),
        option("--skip-footer", "N", "The number of lines below the last row.", type=int),
        option("--encoding", "NAME", "Such as cp1252 or utf-16. Default: UTF-8."),
        option("--max-row-size", "SIZE", "Refuse a longer row. Default: 64M."),
    )


def input_options() -> list[click.Parameter]:
    return section(
        "Input",
        option(
            "-t --delimiter -d --field-separator",
            "TEXT",
            r"The separator: ';', '::', '\001', tab, blanks... Default: detected.",
        ),
        Option(
            ["--header/--no-header", " /-H"],
            default=None,
            help="Whether the first row names the columns. Default: detected.",
        ),
        *advanced(
            choice("--input-format", "csv|jsonl|parquet", "Default: detected."),
            option("--quote", "CHAR|none", 'The quote character. Default: ".'),
            option("--escape", "CHAR", r"The escape character, such as \ in a database's dump."),
            option("--names", "A,B,C", "Names for the columns of a file with no header."),
            option("--skip", "N", "The number of lines above the header.", type=int),
            option("--decimal", "MARK", "The decimal mark, . or , where numbers are ambiguous."),
            option("--date-format", "FORMAT", "As for strptime, where dates are ambiguous."),
            option("--null", "TEXT", "A cell that means missing; repeat for more.", multiple=True),
            choice("--bad-rows", "error|keep|skip", "What to do with a bad row. Default: error."),
            path("--rejects", "FILE", "Write the bad rows to FILE."),
        ),
        *line_options(),
    )


def run_options() -> list[click.Parameter]:
    return section(
        "Running",
        option(
            "-S --memory --buffer-size",
            "SIZE",
            "For all buffers, such as 256M. Default: 1G, or a quarter of what is free.",
        ),
        path("-T --temp-dir", "DIR", "Where temporary files go. Default: TMPDIR."),
        option("-j --workers --parallel", "N", "Processes. Default: one a core.", type=int),
        flag("-q --quiet", "No progress, counters or notes."),
        *advanced(
            flag("--resume", "Keep finished work in --temp-dir, and go on from any that is there."),
            flag("--compress-temp", "Compress the temporary files, for a small or slow disk."),
            flag("--keep-temp", "Do not delete the temporary files."),
            path("--stats", "FILE", "Write the job record to FILE as JSON, even on failure."),
            option("--split-size", "SIZE", "Bytes of input for each map task."),
            option("--attempts", "N", "Tries for each task. Default: 4.", type=int),
            option("--task-timeout", "SECONDS", "Retry a task that takes longer.", type=float),
            flag("--fsync", "Sync the output to disk before finishing."),
            option("--cluster", "ADDRESS", "Run on this Dask cluster.", callback=_load_dask),
        ),
    )


def table_options() -> list[click.Parameter]:
    """All that the commands which write a table have in common."""
    return [*output_options(), *input_options(), *run_options()]


def as_keywords(codec: str | None, quiet: bool, **options: Any) -> dict[str, Any]:
    """The options as the library takes them."""
    return options | {"compress": codec or options["compress"], "progress": not quiet}


def _load_dask(ctx: click.Context, _: click.Parameter, address: str | None) -> str | None:
    """Dask loads and exits in half the time if the garbage collector never walks its modules."""
    if address and not ctx.resilient_parsing:
        with loading_for_good():
            import_module("mrsort.runtime.executors.cluster")
    return address
