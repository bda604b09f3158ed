import os
import re
from typing import Any

import click

from mrsort.cli.command import Command, advanced, choice, flag, option, paths, section
from mrsort.cli.options import as_keywords, group_by_option, key_option, table_options, top_option
from mrsort.errors import Error, quote
from mrsort.runtime.garbage import loading_for_good

HINTS = {
    name: hint
    for names, hint in {
        "-V --version-sort --natural": "give -k COLUMN:natural",
        "-g --general-numeric-sort -N --numeric": "give -n, or -k COLUMN:num",
        "-M --month-sort": "give -k COLUMN:date=%b",
        "--sep --separator --ifs --fs --tabs --tsv": "give the separator with -t, as in -t tab",
        "-b --ignore-leading-blanks": "spaces around a cell are always ignored",
        "-i": "to ignore case, give -f",
        "-R --random-sort --random": "give --shuffle",
        "-C": "give -c",
        "-z --zero-terminated": "rows end in line ends, and a quoted cell may hold any byte",
        "-e": "give --encoding",
        "--columns --select --by --keys": "give each key with -k",
        "--desc --descending": "give -r, or -k COLUMN:desc",
        "--no-headers --no-header-row --implicit-csv-header": "give -H",
        "--head --limit": "give --top N",
        "--uniq --distinct": "give -u",
        "-D --repeated --all-repeated": "give --duplicates",
        "--sample": "give --shuffle --top N",
        "--temporary-directory": "give -T",
        "--csv --icsv --ocsv": "give --format csv, or leave it out",
        "--compress-program --batch-size": "leave it out; -S sets the memory",
    }.items()
    for name in names.split()
}

PARAMETERS = [
    paths("inputs", "[INPUT]...", nargs=-1),
    *section(
        "Sorting",
        key_option("A column to sort by"),
        flag("-r --reverse", "Sort in descending order."),
        flag("-u --unique", "One row for each key."),
        flag("--count", "Each distinct key, and how many rows have it."),
        group_by_option(),
        flag("--secondary", "Secondary sort: the first -k is the group."),
        top_option(),
        flag("--lines", "Sort plain lines, with no header or quoting."),
    ),
    *section(
        "As in GNU sort",
        *advanced(
            flag("-n --numeric-sort numeric", "Keys without modifiers are numbers."),
            flag("-h --human-numeric-sort human_numeric", "Keys without modifiers are sizes."),
            flag("-f --ignore-case", "Keys without modifiers ignore case."),
            flag("-m --merge", "Merge sorted inputs; a row out of order is an error."),
            flag("-c --check", "Only check the order; exit 1 if it is wrong."),
            flag("-s --stable", "Accepted, since every sort is stable."),
        ),
    ),
    *section(
        "Duplicates and samples",
        *advanced(
            choice("--keep", "first|last", "Which row -u keeps. Default: first."),
            flag("--duplicates", "Only the rows whose key occurs more than once."),
            flag("--keep-order", "Leave the rows of -u, --duplicates or --top in input order."),
            flag("--shuffle", "A random order, after any keys. With --top, a sample."),
            option("--seed", "N", "Repeat a --shuffle. Default: random, and printed.", type=int),
        ),
    ),
    *section(
        "Directories, for `mrsort lookup`",
        *advanced(
            flag("--total", "The parts, in name order, are one sorted whole. The default."),
            flag("--partial", "Partition by a hash of the key, and sort each part."),
            flag("--split", "A file for each group, VALUE.csv."),
            flag("--hive", "With --split, a folder for each group, NAME=VALUE/."),
        ),
    ),
    *table_options(),
]


class SortCommand(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Our -d takes a separator. GNU sort's is a flag, so ours would swallow what follows it."""
        given = list(args)
        rest = super().parse_args(ctx, args)
        taken = "" if ctx.resilient_parsing else ctx.params.get("delimiter") or ""
        for arg, following in zip(given, [*given[1:], ""], strict=False):
            if not taken or not (match := re.fullmatch("-[a-zA-Z]*?d(.*)", arg)):
                continue
            is_flags = match[1] == taken and re.fullmatch("[bcCdfghiMmnRrsuVz]+|k[0-9].*", taken)
            is_next = not match[1] and following == taken and re.fullmatch(r"-.+|.+[./].+", taken)
            if is_flags or is_next:
                raise click.UsageError(
                    f"-d gives the separator, here {quote(taken)}, and there is no dictionary "
                    "order as in GNU sort; leave -d out, or give the separator with -t",
                    ctx,
                )
        return rest


@click.command("sort", cls=SortCommand, params=PARAMETERS, hints=HINTS)
def command(inputs: tuple[str, ...], stable: bool, **options: Any) -> None:
    """Sort CSV, JSON Lines or Parquet, and leave every row as it was.

    \b
    Examples:
      mrsort sort -k city -k amount:desc sales.csv -o sorted.csv
      mrsort sort --group-by customer -k day:desc --top 1 orders/
      zcat log.csv.gz | mrsort sort -k user --count

    A KEY is a column's name or number. Numbers and dates are detected, and sort by value; text and
    then empty cells follow. With no key, all columns are keys. Add modifiers as in amount:num:desc.

    \b
      Order  desc, nocase, nulls-first, order=A/B/C, order=@FILE, locale=TAG
      Type   num, text, bytes, date, date=FORMAT, time, natural, size
    """
    with loading_for_good():
        from mrsort.operations.sort import sort

    has_key = options["keys"] or options["group_by"] or options["lines"]
    if options["human_numeric"] and not has_key:  # it may well be a call for help
        raise click.UsageError("-h sorts sizes such as 1.5M; give -k COLUMN:size, or --lines")
    absent = [
        name for name in inputs if name != "-" and ":/" not in name and not os.path.lexists(name)
    ]
    if absent and not options["keys"] and not os.path.splitext(absent[0])[1]:
        raise Error(
            f"{absent[0]}: there is no such file", remedy="if it is a column, give it with -k"
        )
    sort(inputs or "-", **as_keywords(**options))
