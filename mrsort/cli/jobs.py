import click

from mrsort.cli.command import Command
from mrsort.errors import Error


@click.command("jobs", cls=Command)
def command() -> None:
    """List the jobs that are built in or installed."""
    from mrsort.operations.run.loading import load_job, named_jobs

    names = sorted(named_jobs())
    for name in names:
        try:
            about = (load_job(name).__doc__ or "").strip().partition("\n")[0]
        except Error as error:
            about = f"(cannot be loaded: {str(error).splitlines()[-1]})"
        click.echo(f"{name:<{max(map(len, names))}}  {about}".rstrip())
