"""The `mrsort` command, and the one place where errors become messages and exit statuses."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from mrsort import __version__
from mrsort.errors import DataWarning, Error, JobError, NotSortedError, printable
from mrsort.runtime.garbage import tune_garbage_collection
from mrsort.runtime.stopping import Stopped, stop_on_signals

COMMANDS = (
    "sort",
    "group",
    "window",
    "join",
    "diff",
    "lookup",
    "run",
    "jobs",
    "stream",
    "report",
    "inspect",
)
# A command that has its own -h, as sort does, keeps it.
SETTINGS = {"max_content_width": 100, "help_option_names": ["-h", "--help"]}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"mrsort.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as cause:  # which click would turn into the status 1
            _say_notes(cause)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            raise Stopped(signal.SIGPIPE) from None


@click.group(cls=LazyGroup, context_settings=SETTINGS)
@click.version_option(__version__, message="mrsort %(version)s")
def mrsort() -> None:
    """Sort, aggregate, join, compare and run MapReduce jobs on tables that are too big for memory.

    \b
    Examples:
      mrsort sort -k city -k amount:desc sales.csv -o sorted.csv
      mrsort group -k city -a count -a sum:amount sales.csv
      mrsort join orders.csv customers.csv -k customer
      mrsort run delay-count flights/ out/

    `mrsort COMMAND --help` has a command's options.
    """


def main() -> NoReturn:
    stop_on_signals()
    tune_garbage_collection()
    # NumPy would start a thread for each core, in a process that is about to fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.simplefilter("always", DataWarning)
    warnings.showwarning = _show_warning
    try:
        sys.exit(_run())
    except Stopped as stop:
        number = stop.args[0]
        _say_notes(stop)
    if number == signal.SIGINT and os.isatty(2):
        # A shell stops a loop only for a command that really died of Ctrl-C.
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
    sys.exit(128 + number)


def _run() -> int:
    try:
        status = mrsort.main(prog_name="mrsort", standalone_mode=False)
        return int(status or 0)
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
    except click.UsageError as usage:
        command = usage.ctx.command_path if usage.ctx else "mrsort"
        _say(f"{usage.format_message().rstrip('.')}; see `{command} --help`")
    except Error as error:
        is_from_job = isinstance(error, JobError) or type(error).__module__ != Error.__module__
        _say(str(error), keep_lines=is_from_job)
        _say_notes(error)
        return 1 if isinstance(error, NotSortedError) else 2
    except MemoryError as cause:
        _say("ran out of memory; lower --memory or -j")
        _say_notes(cause)
    except OSError as cause:
        _say(str(cause))
        _say_notes(cause)
    return 2


def _say_notes(failure: BaseException) -> None:
    for note in getattr(failure, "__notes__", ()):
        _say(note)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say(f"warning: {message}")


def _say(text: str, *, keep_lines: bool = False) -> None:
    with suppress(OSError):
        click.echo(f"mrsort: {printable(text, keep_lines=keep_lines)}", err=True)
