"""A job's output records as lines: Hadoop's text, with quotes or without, CSV, TSV or JSON."""

import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from mrsort._kernel.pairs import PairForm
from mrsort.errors import Error, plural
from mrsort.keys.values import Descending, from_numpy, is_numpy_scalar

NUMBERS = (int, float, bool)
needs_quotes = re.compile(r'[,\t\r\n]|\A"').search
needs_csv_quotes = re.compile(r'[,"\r\n]').search
needs_tsv_quotes = re.compile(r'[\t"\r\n]').search
Line = Callable[[Any, Any], str]


def as_text(value: Any) -> str:
    """One cell, before any quoting."""
    if type(value) in NUMBERS or isinstance(value, Decimal):
        return str(value)
    if isinstance(value, str):
        return str.__str__(value)
    if value is None:
        return ""
    if isinstance(value, list | dict | tuple):
        return _json(value)
    return as_text(_simpler(value))


def _simpler(value: Any) -> Any:
    if type(value) is Descending:
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Decimal):
        return str(value)
    if is_numpy_scalar(value):
        return from_numpy(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    raise Error(
        f"the job wrote a record that holds the unsupported type {type(value).__name__}",
        remedy="turn it into a str, a number, a tuple, a list or a dict",
    )


_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_simpler).encode


def _json(value: Any) -> str:
    try:
        return _strict_json(value)
    except (TypeError, ValueError):
        return _strict_json(_within_json(value))


def _within_json(value: Any) -> Any:
    """Turns to text what JSON cannot hold: a dict's other keys, NaN and infinity."""
    if isinstance(value, dict):
        return {as_text(key): _within_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_within_json, value))
    if is_numpy_scalar(value) or type(value) is Descending:
        return _within_json(_simpler(value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _cells(item: Any, is_unsafe: Callable[[str], object], separator: str) -> str:
    if type(item) in NUMBERS or (type(item) is str and not is_unsafe(item)):
        return str(item)
    cells = []
    for field in item if isinstance(item, tuple) else (item,):
        text = field if type(field) is str else as_text(field)
        cells.append('"' + text.replace('"', '""') + '"' if is_unsafe(text) else text)
    return separator.join(cells)


class _Delimited(NamedTuple):
    separator: str
    before_value: str
    is_unsafe: Callable[[str], object] | None

    def writer(self) -> Line:
        separator, before_value, is_unsafe = self
        needs_quoting = is_unsafe or (lambda _: False)

        def line(key: Any, value: Any) -> str:
            start = _cells(key, needs_quoting, separator)
            if value is None:
                return f"{start}\n"
            return f"{start}{before_value}{_cells(value, needs_quoting, separator)}\n"

        return line


def _json_line(key: Any, value: Any) -> str:
    return _json({"key": key, "value": value}) + "\n"


DELIMITED = {
    "text": _Delimited(",", "\t", needs_quotes),
    "lines": _Delimited(",", "\t", None),
    "csv": _Delimited(",", ",", needs_csv_quotes),
    "tsv": _Delimited("\t", "\t", needs_tsv_quotes),
}
LINE_FORMATS = {name: each.writer() for name, each in DELIMITED.items()} | {"jsonl": _json_line}
HEADED_FORMATS = ("csv", "tsv")


def as_row(key: Any, value: Any, width: int) -> tuple[Any, ...]:
    """The key's fields and then the value's, as `width` cells. A value of None pads the row."""
    start = key if isinstance(key, tuple) else (key,)
    end = value if isinstance(value, tuple) else (value,)
    if len(row := (*start, *end)) == width:
        return row
    if value is None and len(start) <= width:
        return (*start, *[None] * (width - len(start)))
    if key is None and len(end) == width:
        return end
    raise Error(
        f"the job wrote a record of {plural(len(row) - (value is None), 'field')}, "
        f"and has {width} output_columns",
        remedy="name each field of the key and then each of the value, and write other records "
        "with ctx.write",
    )


def line_under(columns: Sequence[str], format: str) -> Line:
    """The function that writes a pair as a line, under the column names if there are any."""
    line, width = LINE_FORMATS[format], len(columns)

    def json_object(key: Any, value: Any) -> str:
        return _json(dict(zip(columns, as_row(key, value, width), strict=True))) + "\n"

    def delimited_row(key: Any, value: Any) -> str:
        text = line(as_row(key, value, width), None)
        return '""\n' if text == "\n" else text  # readers skip a blank line

    if columns and format in HEADED_FORMATS:
        return delimited_row
    return json_object if columns and format == "jsonl" else line


def kernel_form(columns: Sequence[str], format: str) -> PairForm | None:
    """The settings with which the kernel writes common pairs just as `line_under` would."""
    if format not in DELIMITED:
        return None
    separator, before_value, is_unsafe = DELIMITED[format]
    width = len(columns) if format in HEADED_FORMATS else 0
    return PairForm.line(separator, before_value, quotes=bool(is_unsafe), width=width)
