import re
import sys

import click

from mrsort.cli.command import Command, flag, option, paths, section
from mrsort.runtime.garbage import loading_for_good

PARAMETERS = [
    paths("directory", "DIR"),
    click.Argument(["values"], metavar="[VALUE]...", nargs=-1),
    *section(
        "Options",
        option("--from low", "VALUE", "The first value of a range of the next key."),
        option("--to high", "VALUE", "The last value of that range."),
        flag("-q --quiet"),
    ),
]
# A value may begin with a minus, as -5 and -5h do.
SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command("lookup", cls=Command, params=PARAMETERS, context_settings=SETTINGS)
def command(
    directory: str, values: tuple[str, ...], low: str | None, high: str | None, quiet: bool
) -> int:
    """Print the rows of a sorted directory that have a key.

    There is a VALUE for each leading key. It exits with 1 if no row is found.

    \b
    Examples:
      mrsort sort -k Distance flights.csv -o by-distance/
      mrsort lookup by-distance/ 337
      mrsort lookup by-distance/ --from 300 --to 400
    """
    with loading_for_good():
        from mrsort.operations.lookup import print_lookup

    for value in values if "--" not in sys.argv else ():
        if re.match("--?[A-Za-z]", value):
            raise click.NoSuchOption(value, ctx=click.get_current_context())
    return 0 if print_lookup(directory, values, low, high) else 1
