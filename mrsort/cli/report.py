import click

from mrsort.cli.command import Command, path, paths, section

PARAMETERS = [
    paths("source", "DIR|FILE"),
    *section("Options", path("-o --output", "FILE", "The page. Default: stdout.", default="-")),
]


@click.command("report", cls=Command, params=PARAMETERS)
def command(source: str, output: str) -> None:
    """Draw a run as one HTML page: its tasks, partitions and counters.

    It reads an output directory, or a file that --stats wrote.

    \b
    Example:
      mrsort report out/ -o report.html
    """
    from mrsort.viewers.report import report

    report(source, output)
