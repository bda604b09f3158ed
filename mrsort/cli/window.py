from typing import Any

import click

from mrsort.cli.command import Command, paths, section
from mrsort.cli.options import (
    aggregate_option,
    as_keywords,
    group_by_option,
    key_option,
    table_options,
    top_option,
)
from mrsort.runtime.garbage import loading_for_good

HINTS = {
    **dict.fromkeys(
        ("-g", "--by", "--partition-by", "--secondary"), "give the group with --group-by"
    ),
    "--order-by": "give the keys with -k",
}

PARAMETERS = [
    paths("inputs", "[INPUT]...", nargs=-1),
    *section(
        "Window",
        group_by_option(),
        key_option("A column to sort by"),
        aggregate_option(),
        top_option(),
    ),
    *table_options(),
]


@click.command("window", cls=Command, params=PARAMETERS, hints=HINTS)
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Add ranks, running sums or neighbouring values to each row.

    \b
    Examples:
      mrsort window --group-by city -k day -a row_number -a cumsum:amount sales.csv
      mrsort window --group-by user -k time -a visit=session:time:30m clicks.csv

    A FUNCTION is one of these, and starts again with each group. NAME= before it names its column.

    \b
      row_number, rank, dense_rank
      lag:COLUMN[:N], lead:COLUMN[:N], delta:COLUMN
      cumsum:COLUMN, rolling_mean:COLUMN:N, session:COLUMN:GAP
    """
    with loading_for_good():
        from mrsort.operations.window import window

    window(inputs or "-", **as_keywords(**options))
