"""Reads `-a [NAME=]FUNCTION[:COLUMN[:ARGUMENT]][:TYPE]`."""

import re
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from mrsort.errors import Error, quote
from mrsort.keys.grammar import QUANTITY, QUANTITY_TYPES, Key, modified
from mrsort.operations.functions.base import Function

F = TypeVar("F", bound=Function)
CallSpecs = str | Iterable[str]

# What other tools call them.
SYNONYMS = {
    **dict.fromkeys(("avg", "average"), "mean"),
    **dict.fromkeys(("std", "sd", "stddev_samp"), "stddev"),
    **dict.fromkeys(("nunique", "n_unique", "count_distinct", "distinct_count"), "distinct"),
    **dict.fromkeys(("percentile", "quantile"), "p90"),
    "total": "sum",
    "diff": "delta",
    "shift": "lag",
    "rsum": "cumsum",
    "sum": "cumsum",
}
STATED_TYPES = {"num": {"num", "size"}, QUANTITY: QUANTITY_TYPES}


class Call(NamedTuple, Generic[F]):
    """One `-a` option, parsed."""

    name: str  # of its column in the output, if that was given
    function_name: str
    kind: type[F]
    key: Key | None
    argument: str

    def function(self) -> F:
        return self.kind(self.function_name, self.argument)


def parse_calls(specs: CallSpecs, functions: Mapping[str, type[F]]) -> list[Call[F]]:
    """In the keys of `functions`, N stands for any number, so `pN` matches `p90`."""
    calls = [_parse(spec, functions) for spec in ([specs] if isinstance(specs, str) else specs)]
    if not calls:
        raise Error("there is nothing to compute", remedy=f"give -a {next(iter(functions))}")
    return calls


def _parse(spec: str, functions: Mapping[str, type[F]]) -> Call[F]:
    if any(name in functions for name in re.findall(r"(?<!\\),(\w+)(?::|\Z)", spec)):
        raise Error(f"-a {spec} has several functions", remedy="give each its own -a")
    head, *words = re.split(r"(?<!\\):", spec)
    name, _, function_name = head.rpartition("=")
    kind = functions.get(re.sub(r"[0-9]+(\.[0-9]+)?\Z", "N", function_name))
    if not kind:
        problem = f"-a {spec}: there is no function {quote(function_name)}"
        raise Error(problem, remedy=_hint(function_name, functions))
    column = re.sub(r"\\([,:\\])", r"\1", words.pop(0)) if words else None
    argument = words.pop(0) if words and kind.argument else ""
    usage = function_name + (":COLUMN" if kind.reads is not None else "")
    usage += re.sub(r"(\w+)", r":\1", kind.argument)
    if column == "" or (kind.needs_column if column is None else kind.reads is None):
        problem = "takes no column" if kind.reads is None else "lacks a column"
        raise Error(f"-a {spec} {problem}", remedy=f"give {usage}")
    key = None if column is None else _key(spec, column, words, kind.reads or "")
    call = Call(name.replace("\\:", ":"), function_name, kind, key, argument)
    try:
        call.function()
    except ValueError as expected:
        raise Error(f"-a {spec} cannot be read", remedy=f"give {usage}, {expected}") from None
    return call


def _key(spec: str, column: str, words: list[str], usual: str) -> Key:
    """The key that reads the function's column. As in any key, `date=` or `order=` takes the rest
    of the text."""
    key = modified(column, re.findall(r"(?:date|order)=.*|[^:]+", ":".join(words), re.DOTALL))
    if key.descending or key.nulls_first:
        raise Error(f"-a {spec} has an order, which only a key can have", remedy="give it to -k")
    if key.type and key.type not in (allowed := STATED_TYPES.get(usual, {key.type})):
        problem = f"-a {spec} cannot be computed on the type {key.type}"
        raise Error(problem, remedy=f"give {' or '.join(sorted(allowed))}, or no type")
    return key if key.type else key._replace(type=usual)


def _hint(name: str, functions: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = [each.replace("N", "90") for each in functions]
    if "," in name:
        return "give each function its own -a"
    if called := re.fullmatch(r"(\w+)\((.*)\)", name):
        return f"write {quote(':'.join(filter(None, [called[1].lower(), called[2].strip('*')])))}"
    meant = SYNONYMS.get(name.lower(), "")
    if nearest := [meant] if meant in known else get_close_matches(name.lower(), known, n=1):
        return f"did you mean {quote(nearest[0])}?"
    return f"give one of {', '.join(known)}"
