"""Writes a job's output records as lines: Hadoop's text, CSV or JSON."""

import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from mrsort.errors import Error
from mrsort.keys.values import Descending, from_numpy, is_numpy_scalar
from mrsort.operations.run.errors import Latch
from mrsort.outputs.fragments import part_name
from mrsort.runtime.plan import TaskContext

MAIN = "part"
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


FORMATS = {"text": text_line, "csv": csv_line, "jsonl": json_line}


class Sink(Protocol):
    """Takes one task's output records."""

    def write(self, output: str, key: Any, value: Any) -> None: ...
    def flush(self) -> None: ...


class Writing(Protocol):
    """Opens a sink for each task. `has_main` is whether the task writes the main output."""

    @property
    def format(self) -> str: ...
    def open(
        self, context: TaskContext, phase: str, outputs: Sequence[str], *, has_main: bool
    ) -> Sink: ...


class LineWriting(NamedTuple):
    format: str
    to_stream: bool
    lazy: bool

    def open(
        self, context: TaskContext, phase: str, outputs: Sequence[str], *, has_main: bool
    ) -> Sink:
        if has_main and not self.lazy and not self.to_stream:
            context.files.write(part_name(context.number, MAIN, phase), b"")
        return _LineSink(self, context, phase, tagged=self.to_stream and bool(outputs))


class _LineSink:
    def __init__(
        self, writing: LineWriting, context: TaskContext, phase: str, *, tagged: bool
    ) -> None:
        self._line, self._context = FORMATS[writing.format], context
        self._phase, self._tagged = phase, tagged
        self._errors = "backslashreplace" if writing.format == "jsonl" else "surrogateescape"
        self._lines: dict[str, list[str]] = {}
        self._room, self._latch = context.budget.chunk, Latch()

    def write(self, output: str, key: Any, value: Any) -> None:
        line = self._line(key, value)
        if self._tagged:
            output, line = MAIN, f"{output}\t{line}"
        self._lines.setdefault(output, []).append(line)
        self._room -= len(line) + 50
        if self._room < 0:
            self.flush()

    def flush(self) -> None:
        held, self._lines, self._room = self._lines, {}, self._context.budget.chunk
        with self._latch:
            for output, lines in held.items():
                data = self._encode("".join(lines))
                self._context.files.write(
                    part_name(self._context.number, output, self._phase), data
                )

    def _encode(self, text: str) -> bytes:
        try:
            return text.encode(errors=self._errors)
        except UnicodeEncodeError as cause:
            half = text[cause.start]
            raise Error(
                f"the job wrote the lone surrogate {half!r}, which UTF-8 cannot hold",
                remedy="remove it, or give --format jsonl",
            ) from None
