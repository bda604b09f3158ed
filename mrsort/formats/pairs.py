"""A job's output records as lines: Hadoop's text, CSV or JSON."""

import json
import math
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from mrsort.errors import Error
from mrsort.keys.values import Descending, from_numpy, is_numpy_scalar

needs_quotes = re.compile(r'[,\t\r\n]|\A"').search
needs_csv_quotes = re.compile(r'[,"\r\n]').search


def as_text(value: Any) -> str:
    """One cell, before any quoting."""
    if type(value) in (int, float, bool) or isinstance(value, Decimal):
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
    """JSON has only text for a dict's keys, and no number for NaN or infinity."""
    if isinstance(value, dict):
        return {as_text(key): _within_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_within_json, value))
    if is_numpy_scalar(value) or type(value) is Descending:
        return _within_json(_simpler(value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _cells(item: Any, is_unsafe: Callable[[str], object]) -> str:
    if type(item) is int:
        return str(item)
    cells = []
    for field in item if isinstance(item, tuple) else (item,):
        text = field if type(field) is str else as_text(field)
        cells.append('"' + text.replace('"', '""') + '"' if is_unsafe(text) else text)
    return ",".join(cells)


def text_line(key: Any, value: Any) -> str:
    start = _cells(key, needs_quotes)
    return f"{start}\n" if value is None else f"{start}\t{_cells(value, needs_quotes)}\n"


def csv_line(key: Any, value: Any) -> str:
    start = _cells(key, needs_csv_quotes)
    return f"{start}\n" if value is None else f"{start},{_cells(value, needs_csv_quotes)}\n"


def json_line(key: Any, value: Any) -> str:
    return _json({"key": key, "value": value}) + "\n"


LINE_FORMATS = {"text": text_line, "csv": csv_line, "jsonl": json_line}
