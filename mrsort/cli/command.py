"""What the commands are built from: click's options, in sections, and two lengths of help."""

import textwrap
from collections.abc import Mapping
from copy import copy
from typing import Any

import click

HELP_ALL = "--help-all"
NAMES_WIDTH = 20  # longer names have their text on the next line


class Option(click.Option):
    section = "Options"
    is_advanced = False  # `--help` gives only its name


Sections = dict[str, list[Option]]


class Command(click.Command):
    """`hints` say what to type in place of a flag from another tool."""

    def __init__(self, *args: Any, hints: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.hints = hints or {}
        self.params.append(
            click.Option(
                [HELP_ALL], is_flag=True, is_eager=True, expose_value=False, callback=_show_all_help
            )
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as unknown:
            if hint := self.hints.get(unknown.option_name):
                raise click.UsageError(f"there is no {unknown.option_name}; {hint}", ctx) from None
            raise

    def sections(self) -> Sections:
        found = Sections()
        for parameter in self.params:
            if isinstance(parameter, Option) and not parameter.hidden:
                found.setdefault(parameter.section, []).append(parameter)
        return found

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        explained, only_named = self.sections(), list[str]()
        if HELP_ALL not in ctx.meta:
            explained, only_named = _abridged(explained)
        for title, options in explained.items():
            records = filter(None, (each.get_help_record(ctx) for each in options))
            with formatter.section(title):
                rows = [(names.ljust(NAMES_WIDTH), text) for names, text in records]
                formatter.write_dl(rows, col_max=NAMES_WIDTH)
        if only_named:
            with formatter.section(f"More options, which {HELP_ALL} explains"):
                names = " ".join(only_named)
                for line in textwrap.wrap(names, formatter.width - 2, break_on_hyphens=False):
                    formatter.write_text(line)


def _abridged(sections: Sections) -> tuple[Sections, list[str]]:
    """The usual options, each under its first two names, and the names of all the rest."""
    usual, rest = Sections(), []
    for title, options in sections.items():
        for each in options:
            if each.is_advanced:
                rest.append(max(each.opts, key=len))
                continue
            short = copy(each)
            short.opts = each.opts[:2]
            usual.setdefault(title, []).append(short)
            rest += [alias for alias in each.opts[2:] if alias.startswith("--")]
    return usual, rest


def _show_all_help(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given and not ctx.resilient_parsing:
        ctx.meta[HELP_ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


def section(title: str, *options: Option) -> list[click.Parameter]:
    for each in options:
        each.section = title
    return list(options)


def advanced(*options: Option) -> list[Option]:
    for each in options:
        each.is_advanced = True
    return list(options)


def option(names: str, metavar: str, text: str = "", **settings: Any) -> Option:
    """With no `text`, it is hidden."""
    return Option(names.split(), metavar=metavar, help=text, hidden=not text, **settings)


def flag(names: str, text: str = "") -> Option:
    return Option(names.split(), is_flag=True, default=False, help=text, hidden=not text)


def path(names: str, metavar: str, text: str = "", **settings: Any) -> Option:
    return option(
        names, metavar, text, type=click.Path(readable=False, allow_dash=True), **settings
    )


def choice(names: str, choices: str, text: str, **settings: Any) -> Option:
    return option(names, choices, text, type=click.Choice(choices.split("|")), **settings)


def paths(name: str, metavar: str, **settings: Any) -> click.Argument:
    kind = click.Path(readable=False, allow_dash=True)
    return click.Argument([name], metavar=metavar, type=kind, **settings)


def assignments(_: click.Context, parameter: click.Parameter, given: list[str]) -> dict[str, str]:
    for text in given:
        if "=" not in text[1:]:
            raise click.UsageError(f"{parameter.opts[0]} {text} lacks a value; give NAME=VALUE")
    return dict(text.split("=", 1) for text in given)
