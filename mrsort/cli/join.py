from typing import Any

import click

from mrsort.cli.command import Command, choice, option, paths, section
from mrsort.cli.options import as_keywords, key_option, table_options
from mrsort.runtime.garbage import loading_for_good

HINTS = {
    "-1": "give the left's key with -k",
    "-2": "give the right's key with --right-key",
    "-c": "give the key with -k",
    "--on": "give the key with -k",
    "--left-key": "give the left's key with -k",
    "-a": "give --how left, right or full",
    "-v": "give --how anti",
    "-i": "give -k COLUMN:nocase",
    "--outer": "give --how full",
    **{f"--{how}": f"give --how {how}" for how in ("left", "right", "full", "semi", "anti")},
}

PARAMETERS = [
    paths("left", "LEFT"),
    paths("right", "RIGHT"),
    *section(
        "Join",
        key_option("A column to join on"),
        option("--right-key right_keys", "KEY", "Its name in RIGHT, if another.", multiple=True),
        choice("--how", "inner|left|right|full|semi|anti", "Default: inner.", default="inner"),
        option("--suffix", "TEXT", "Add it to RIGHT's column names that LEFT has too."),
        option("--asof", "KEY", "Match the latest row of RIGHT at or before this KEY."),
        option("--right-asof", "KEY", "Its name in RIGHT, if another."),
    ),
    *table_options(),
]


@click.command("join", cls=Command, params=PARAMETERS, hints=HINTS)
def command(**options: Any) -> None:
    """Join two tables on a key. Neither need be sorted.

    It writes the left's columns, then the right's without its key, in key order.

    \b
    Examples:
      mrsort join orders.csv customers.csv -k customer --right-key id
      mrsort join new.csv seen.csv -k id --how anti
      mrsort join trades.csv quotes.csv -k symbol --asof time --suffix _quote
    """
    with loading_for_good():
        from mrsort.operations.join import join

    join(**as_keywords(**options))
