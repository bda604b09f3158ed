"""Describes the public interface, one fact to a line, and adds new facts to the stored list.

python -m tests.interface

Each fact is one thing that a program may rely on, so an addition to the interface only adds lines.
"""

import inspect
import typing
from importlib.metadata import entry_points
from itertools import combinations
from pathlib import Path

import click
from click.testing import CliRunner

import mrsort
import mrsort.testing
from mrsort.cli.main import mrsort as cli

STORED = Path(__file__).parent / "stored" / "interface.txt"
SPECIAL_METHODS = {"__contains__", "__getitem__", "__iter__", "__len__", "__next__"}
REQUIRES = " requires only: "


def stored_facts():
    return set(STORED.read_text(encoding="utf-8").splitlines())


def current_facts():
    return {*library_facts(), *command_facts("mrsort", cli), *job_facts()}


def broken_facts(stored, current):
    """A function may come to require fewer arguments. Every other fact must stay as it is."""
    required = dict(fact.split(REQUIRES) for fact in current if REQUIRES in fact)

    def is_relaxed(fact):
        name, _, before = fact.partition(REQUIRES)
        return name in required and set(required[name].split()) <= {*before.split(), "nothing"}

    return sorted(fact for fact in stored - current if not is_relaxed(fact))


def library_facts():
    for module in (mrsort, mrsort.testing):
        for member in dir(module) if module is mrsort else module.__all__:
            name, value = f"{module.__name__}.{member}", getattr(module, member)
            yield f"{name} exists"
            if typing.is_typeddict(value):
                yield from key_facts(name, value)
            elif inspect.isclass(value):
                yield from class_facts(name, value)
            elif inspect.isfunction(value):
                yield from parameter_facts(name, value)
    for attribute in filter(is_public, vars(mrsort.DataError("file", 1, "problem"))):
        yield f"mrsort.DataError.{attribute} exists"


def is_public(name):
    return not name.startswith("_") or name in SPECIAL_METHODS


def key_facts(name, record):
    for key, hint in typing.get_type_hints(record).items():
        yield f"{name} may have the key {key}"
        if key in record.__required_keys__:
            yield f"{name} always has the key {key}"
        for inner in filter(typing.is_typeddict, (hint, *typing.get_args(hint))):
            yield from key_facts(f"{name}.{key}", inner)


def class_facts(name, cls):
    for base in cls.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in mrsort.__all__:
            yield f"{name} is a subclass of {base.__name__}"
    ours = [base for base in cls.__mro__ if base.__module__.startswith("mrsort")]
    members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    if members & {"__init__", "__new__"} and typing.Protocol not in cls.__bases__:
        yield from parameter_facts(name, cls)
    for member in filter(is_public, members):
        yield f"{name}.{member} exists"
        value = getattr(cls, member, NotImplemented)
        if inspect.isfunction(value) and member not in SPECIAL_METHODS:
            yield from parameter_facts(f"{name}.{member}", value, is_method=True)
        elif value is None or isinstance(value, int | str | tuple | dict):
            yield f"{name}.{member} defaults to {value!r}"


def parameter_facts(name, function, *, is_method=False):
    parameters = list(inspect.signature(function).parameters.values())[1 if is_method else 0 :]
    required = []
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{name} takes any number of arguments from position {position}"
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(typing.get_type_hints(function)[parameter.name])
            yield from (f"{name} takes {key} by keyword" for key in typing.get_type_hints(options))
            required += options.__required_keys__
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} at position {position}"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name} takes {parameter.name} by keyword"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            yield f"{name} takes {parameter.name} with the default {parameter.default!r}"
    yield f"{name}{REQUIRES}{' '.join(sorted(required)) or 'nothing'}"


def command_facts(name, command, parent=None):
    yield f"{name} is a command"
    context = click.Context(command, parent, **command.context_settings)
    parameters = command.get_params(context)
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        yield f"{name} takes an argument at position {position}"
        if argument.nargs == -1:
            yield f"{name} takes any number of arguments from position {position}"
    for option in parameters:
        if isinstance(option, click.Option):
            yield from (f"{name} {fact}" for fact in option_facts(option))
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            below = command.get_command(context, child)
            yield from command_facts(f"{name} {child}", below, context)


def option_facts(option):
    for aliases in (option.opts, option.secondary_opts):
        yield from (f"{a} is the same as {b}" for a, b in combinations(sorted(aliases), 2))
        for flag in aliases:
            yield f"{flag} takes {'no' if option.is_flag or option.count else 'a'} value"
            if option.multiple:
                yield f"{flag} may be repeated"
            if isinstance(option.type, click.Choice):
                yield from (f"{flag} accepts {choice}" for choice in option.type.choices)


def job_facts():
    listing = CliRunner().invoke(cli, ["jobs"], catch_exceptions=False).stdout
    installed = entry_points(group="mrsort.jobs")
    plugins = {entry.name for entry in installed if not entry.module.startswith("mrsort.")}
    for name in {line.split()[0] for line in listing.splitlines()} - plugins:
        yield f"mrsort run {name} is a built-in job"


if __name__ == "__main__":
    facts = sorted(stored_facts() | current_facts())
    STORED.write_text("".join(f"{fact}\n" for fact in facts), encoding="utf-8")
