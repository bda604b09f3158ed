from typing import Any

import click

from mrsort.cli.command import Command, paths, section
from mrsort.cli.options import aggregate_option, as_keywords, key_option, table_options
from mrsort.runtime.garbage import loading_for_good

HINTS = {
    **dict.fromkeys(("-g", "--by", "--group-by"), "give the keys with -k"),
    **dict.fromkeys(("-f", "--agg"), "give each aggregate as in -a sum:COLUMN"),
    "--count": "give -a count",
    "--top": "pipe it into mrsort sort --top",
}

PARAMETERS = [
    paths("inputs", "[INPUT]...", nargs=-1),
    *section("Grouping", key_option("A column to group by"), aggregate_option()),
    *table_options(),
]


@click.command("group", cls=Command, params=PARAMETERS, hints=HINTS)
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Write one row for each key, with counts, sums or medians.

    With no key, the input is one group. Missing cells are ignored, and sums are exact.

    \b
    Examples:
      mrsort group -k city -a count -a total=sum:amount sales.csv
      mrsort group -k carrier,month -a median:dep_delay -a p90:dep_delay flights.csv

    A FUNCTION is one of these. NAME= before it names its column.

    \b
      count, count:COLUMN, distinct:COLUMN
      sum:COLUMN, mean:COLUMN, stddev:COLUMN, median:COLUMN, p90:COLUMN and any other pN
      min:COLUMN, max:COLUMN, first:COLUMN, last:COLUMN
    """
    with loading_for_good():
        from mrsort.operations.group import group

    group(inputs or "-", **as_keywords(**options))
