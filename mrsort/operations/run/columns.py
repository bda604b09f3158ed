"""Finds a job's columns in each input, and settles how each is read."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, get_args

from mrsort.errors import Error, quote
from mrsort.inputs.columns import find_columns
from mrsort.inputs.layout import Want
from mrsort.inputs.options import InputOptions, Path
from mrsort.inputs.sample import Sample
from mrsort.inputs.sources import Inputs, Source
from mrsort.inputs.typed import STATED_AS, TypedColumn
from mrsort.job import Column, Job
from mrsort.keys.dates import read_formatted
from mrsort.keys.reading import SPACES, Evidence
from mrsort.operations.run.mistakes import blaming_job, shown

LINE = "line"

Columns = dict[Any, TypedColumn]  # by the job's own name for each


def read_first_rows(job: Job, inputs: Inputs, paths: Path | Iterable[Path]) -> dict[int, Columns]:
    """Each source's columns, by its number."""
    is_fixed = not job.lines and job.columns is not None and not callable(job.columns)
    names = [str(column.name) for column in _specs(job.columns).values()] if is_fixed else []
    readings = _Readings(inputs.options)
    found: dict[int, Columns] = {}
    for source, sample in inputs.add(paths, Want(names, job.lines)):
        columns = found[source.number] = {}
        for own_name, (spec, position) in _locate(job, source).items():
            name = source.layout.names[position] if source.layout.header else str(own_name)
            columns[own_name] = TypedColumn(name, position, spec.type, required=spec.required)
            readings.add(source, sample, own_name, columns[own_name], spec.date_format)
    for number, own_name, evidence in readings.users:
        found[number][own_name] = found[number][own_name]._replace(reading=evidence.settle())
    return found


def _locate(job: Job, source: Source) -> dict[Any, tuple[Column, int]]:
    header = source.layout.names
    if job.lines:
        return {LINE: (Column(str), 0)}
    wanted = job.columns
    if callable(wanted):
        with blaming_job(lambda: f"{source.name}: the job's columns failed"):
            wanted = wanted(list(header))
    if wanted is None:
        # A name that is repeated goes by its number the second time, so that no cell is hidden.
        everything: dict[Any, tuple[Column, int]] = {}
        for at, name in enumerate(header):
            everything[str(at + 1) if name in everything else name] = (Column(str), at)
        return everything
    specs = _specs(wanted)
    positions = find_columns([str(spec.name) for spec in specs.values()], header, source.name)
    return dict(zip(specs, zip(specs.values(), positions, strict=True), strict=True))


def _specs(columns: Any) -> dict[Any, Column]:
    if not isinstance(columns, Mapping):
        raise Error(
            f"the job's columns are {shown(columns)}; give names and types, as in {{'id': int}}"
        )
    specs = {}
    for name, given in columns.items():
        spec = given if isinstance(given, Column) else Column(given)
        kinds = set(get_args(spec.type)) - {NoneType} if isinstance(spec.type, UnionType) else ()
        kind = next(iter(kinds)) if len(kinds) == 1 else spec.type
        if not isinstance(kind, type) or kind not in STATED_AS:
            raise Error(
                f"the job's column {quote(str(name))} has the type {shown(kind)}; "
                f"use one of {', '.join(each.__name__ for each in STATED_AS)}"
            )
        specs[name] = spec._replace(type=kind, name=name if spec.name is None else spec.name)
    return specs


class _Readings:
    """One body of evidence for each column, from all the inputs that have it."""

    def __init__(self, options: InputOptions) -> None:
        self.users: list[tuple[int, Any, Evidence]] = []
        self._options = options
        self._evidence: dict[tuple[Any, str, str], Evidence] = {}

    def add(
        self, source: Source, sample: Sample, own_name: Any, column: TypedColumn, hint: str
    ) -> None:
        if not (stated := STATED_AS[column.type]):
            return
        cells = sample.column(column.position)
        formats = (self._options.date_format, hint) if column.type in (date, datetime) else ()
        fitting = (
            each
            for each in formats
            if each and any(read_formatted(cell.strip(SPACES), each) for cell in cells)
        )
        date_format = next(fitting, "")
        evidence = self._evidence.setdefault(
            (own_name, stated, date_format),
            Evidence(column.name, stated, self._options.decimal, date_format),
        )
        evidence.add(source.name, cells, sample.decimal_cells, sample.dialect.separator)
        self.users.append((source.number, own_name, evidence))
