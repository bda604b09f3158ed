from contextlib import suppress
from typing import Any

import click

from mrsort.cli.command import Command, option, paths, section
from mrsort.cli.options import as_keywords, key_option, table_options
from mrsort.errors import plural
from mrsort.runtime.garbage import loading_for_good

HINTS = {
    **dict.fromkeys(("--on", "--by", "--primary-key"), "give the key with -k"),
    **dict.fromkeys(("-x", "--exclude", "--ignore-columns"), "give --ignore COLUMNS"),
    "--brief": "give -o /dev/null, and look at the exit status",
}

PARAMETERS = [
    paths("old", "OLD"),
    paths("new", "NEW"),
    *section(
        "Diff",
        key_option("A column that identifies a row"),
        option("--ignore", "COLUMNS", "Do not compare these columns.", multiple=True),
    ),
    *table_options(),
]


@click.command("diff", cls=Command, params=PARAMETERS, hints=HINTS)
def command(**options: Any) -> int:
    """Write the rows that differ between two tables; exit 1 if any do.

    The order of rows and columns, quoting, separators and line ends do not count. With no key,
    whole rows are compared.

    \b
    Examples:
      mrsort diff yesterday.csv today.csv -k id
      mrsort diff old.parquet new.parquet -k id --ignore updated_at -o changes.csv
    """
    with loading_for_good():
        from mrsort.operations.diff import diff
        from mrsort.operations.diff.plan import DIFF

    counts = diff(**as_keywords(**options))["counters"][DIFF]
    if not options["quiet"]:
        parts = [f"{counts[name]:,} {name}" for name in ("removed", "added", "changed")]
        with suppress(OSError):  # the output is in place, so the run has not failed
            click.echo(
                f"mrsort: {', '.join(parts)}, {plural(counts['same'], 'row')} the same", err=True
            )
    return int(any(count for name, count in counts.items() if name != "same"))
