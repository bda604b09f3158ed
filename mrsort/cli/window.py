from typing import Any

import click

from mrsort.cli.options import Command, as_keywords, option, paths, section, table_options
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
        option(
            "--group-by", "COLUMNS", "Each function starts again with each group.", multiple=True
        ),
        option("-k --key keys", "KEY", "Orders a group's rows; repeat it for more.", multiple=True),
        option(
            "-a --aggregate aggregates",
            "FUNCTION",
            "A column to add; repeat it for more.",
            multiple=True,
        ),
        option("--top", "N", "The first N rows of each group, or of the whole.", type=int),
    ),
    *table_options(),
]


@click.command("window", cls=Command, params=PARAMETERS, hints=HINTS)
def command(inputs: tuple[str, ...], **options: Any) -> None:
    """Sort, and add ranks, running sums or neighbours' cells to each row.

    \b
    Examples:
      mrsort window --group-by city -k day -a row_number -a cumsum:amount sales.csv
      mrsort window --group-by user -k time -a visit=session:time:30m clicks.csv

    A FUNCTION is one of these, with NAME= before it to name its column.

    \b
      row_number, rank, dense_rank
      lag:COLUMN[:N], lead:COLUMN[:N], delta:COLUMN
      cumsum:COLUMN, rolling_mean:COLUMN:N, session:COLUMN:GAP
    """
    with loading_for_good():
        from mrsort.operations.window import window

    window(inputs or "-", **as_keywords(**options))
