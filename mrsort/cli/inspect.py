import click

from mrsort.cli.command import Command, option, paths, section
from mrsort.errors import printable

PARAMETERS = [
    paths("file", "FILE"),
    *section(
        "Options",
        option("-n --records", "N", "How many to show.", type=click.IntRange(0), default=5),
    ),
]


@click.command("inspect", cls=Command, params=PARAMETERS)
def command(file: str, records: int) -> None:
    """Show what a spill file or an index holds.

    \b
    Examples:
      mrsort inspect sorted/_index
      mrsort inspect /tmp/mrsort-*/map-00000-0.spill    # after a run with --keep-temp
    """
    from mrsort.viewers.inspection import describe

    for line in describe(file, records):
        click.echo(printable(line))
