"""Recognizes the mistakes that a first job tends to have, and says what to write instead."""

import dis
import inspect
import re
import traceback
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import Any

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.job import Job, defines
from mrsort.operations.run.errors import is_pair, shown

MAX_NAMES_SHOWN = 20
ADD_LINES = "for lines of text, add `lines = True` to the job"


def returns_and_yields(method: object) -> bool:
    """Whether it is a generator with a `return key, value`."""
    code = getattr(method, "__code__", None)
    if not code or not inspect.isgeneratorfunction(method):
        return False
    return any(
        last.opname == "BUILD_TUPLE" and last.arg == 2 and step.opname == "RETURN_VALUE"
        for last, step in pairwise(dis.get_instructions(code))
    )


def takes_a_line(job: Job) -> bool:
    code = getattr(job.map, "__code__", None)
    is_table = not job.lines and job.columns is None and defines(job, "map")
    return bool(code and is_table and code.co_varnames[1:2] == ("line",))


def checking_returns(
    method: Callable[..., Any], name: str, diagnostics: Diagnostics
) -> Callable[..., Any]:
    """Wraps a method that does not yield. It may return an iterable of pairs, but not one pair."""
    if inspect.isgeneratorfunction(method):
        return method

    def checked(*arguments: Any) -> Any:
        result = method(*arguments)
        if result is None or (type(result) is list and (len(result) != 2 or is_pair(result[0]))):
            return result
        if isinstance(result, tuple) and len(result) == 2 and all(map(is_pair, result)):
            diagnostics.add_once(
                f"the job's {name}",
                "it returned a tuple of two pairs, and each became a record; if they are a key and "
                "its value, write `yield` for `return`, and if not, return a list",
            )
        elif result and not _may_hold_pairs(result):
            raise Error(
                f"the job's {name} returned {shown(result)}",
                remedy="write `yield key, value`, and not `return`",
            )
        return result

    return checked


def _may_hold_pairs(result: object) -> bool:
    if isinstance(result, tuple | list | dict):
        return all(map(is_pair, result))
    return not isinstance(result, str | bytes) and (
        isinstance(result, Iterable) or hasattr(result, "__getitem__")
    )


def hint_for(failure: BaseException, row: object, header: Collection[str], job: Job) -> str:
    """Advice on an exception that `map` raised for `row`. Empty if there is none."""
    frames = (frame for frame, _ in traceback.walk_tb(failure.__traceback__))
    own = [frame for frame in frames if any(each is row for each in frame.f_locals.values())]
    text = str(failure)
    is_of_context = isinstance(failure, AttributeError) and not hasattr(str, failure.name or "")
    if "JobContext" in text and not is_of_context:
        return "map takes a row or a pair, and then the context: `def map(self, row, ctx)`"
    if type(row) is tuple and re.search("tuple indices|'tuple' object", text):
        return "a step's map gets a pair of the step before; write `key, value = pair`"
    if type(row) is str and "string indices" in text:
        return "with `lines = True`, a row is one string; for cells by name, leave that out"
    if type(row) is not dict:
        return ""
    if isinstance(failure, KeyError) and failure.args and type(name := failure.args[0]) is str:
        is_of_row = name in header or any(name in frame.f_code.co_consts for frame in own)
        return _lacking_column(name, row, header, job) if is_of_row and name not in row else ""
    if isinstance(failure, AttributeError) and failure.name in (*row, *header):
        return f"a row is a dict; write `row[{failure.name!r}]`" if failure.obj is row else ""
    if job.columns is None and _is_use_as_text(failure, row):
        return f"map gets each row of a table as a dict of its cells; {ADD_LINES}"
    return ""


def hint_for_reduce(failure: BaseException) -> str:
    if not isinstance(failure, TypeError | Error):
        return ""
    if re.search("operand type.* 'tuple'|between instances of .*'tuple'", str(failure)):
        return "`records` has `(key, value)` pairs; for the values alone, use `records.values()`"
    is_of_stream = re.search("(Records|Watched|map)(' has no len|' object is not|;)", str(failure))
    return "`records` and its values stream; for a list, write `list(...)`" if is_of_stream else ""


def hint_for_combine(failure: BaseException) -> str:
    if re.search("operand type.* 'int' and 'str'", str(failure)):
        return "a cell is text, unless the job's `columns` give it a type such as int"
    is_returned = re.search("'(int|float|decimal.Decimal)' object is not iterable", str(failure))
    return "combine yields its values; write `yield`, and not `return`" if is_returned else ""


def _is_use_as_text(failure: BaseException, row: object) -> bool:
    if isinstance(failure, AttributeError):
        return failure.obj is row and hasattr(str, failure.name or "")
    if isinstance(failure, KeyError):
        return any(isinstance(each, int | slice) for each in failure.args)
    words = r"\b(dict|slice)\b" if isinstance(failure, TypeError) else "unsupported type dict"
    return bool(re.search(words, str(failure)))


def _lacking_column(name: str, row: Collection[str], header: Collection[str], job: Job) -> str:
    def listed(names: Collection[str]) -> str:
        some = [quote(str(each)) for each in names][:MAX_NAMES_SHOWN]
        return ", ".join(some) + (" and more" if len(names) > len(some) else "")

    if job.columns is None:
        return f"the row has no {quote(name)}; the file's columns are {listed(row)}"
    problem = f"{quote(name)} is not in the job's `columns`, which has {listed(row) or 'none'}"
    if own := next((each for each in row if str(each).lower() == name.lower()), None):
        return f"{problem}; write it as there, {quote(own)}"
    if name in header:
        return f"{problem}; add it there, with its type"
    return f"{problem}, or in the file, which has {listed(header)}"
