"""Finds a job's columns in each input, and settles how each is read."""

from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, get_args

from mrsort._kernel import native as kernel
from mrsort.errors import Error, quote
from mrsort.formats.columns import find_columns
from mrsort.formats.csv.sample import SAMPLE_ROWS, Sample
from mrsort.formats.csv.sniffing import ReadSpec
from mrsort.formats.options import Path
from mrsort.job import Column, Job
from mrsort.keys.cells import Field
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.date_formats import is_date_format
from mrsort.keys.grammar import Key
from mrsort.operations.run.errors import reporting_job_errors, shown
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs, Source
from mrsort.tables.typed import STATED_AS
from mrsort.tables.values import TypedColumn

LINE = "line"

Columns = dict[Any, TypedColumn]  # by the job's own name for each


def read_first_rows(
    job: Job, inputs: Inputs, inference: TypeInference, paths: Path | Iterable[Path]
) -> dict[int, Columns]:
    """Each source's columns, by its number. A column has one format in all the inputs that have
    it, but that a date format holds only for those that it fits."""
    is_fixed = not job.lines and job.columns is not None and not callable(job.columns)
    names = [str(column.name) for column in _specs(job.columns).values()] if is_fixed else []
    as_text = Field(Key(""), ColumnFormat(nulls=() if job.lines else inputs.options.nulls))
    numbers: dict[tuple[Any, str, str], int] = {}
    found: dict[int, Columns] = {}
    for source, sample in inputs.add(paths, ReadSpec(names, job.lines)):
        columns = found[source.number] = {}
        for own_name, (spec, position) in _locate(job, source).items():
            name = source.layout.names[position] if source.layout.header else str(own_name)
            columns[own_name] = TypedColumn(name, position, spec.type, spec.required, as_text)
            if not (stated := STATED_AS[spec.type]):
                continue
            formats = (inputs.options.date_format, spec.date_format) if stated == "date" else ()
            date_format = _fitting_format(formats, sample, position)
            if (identity := (own_name, stated, date_format)) not in numbers:
                numbers[identity] = inference.declare(Key(name, stated), date_format)
            columns[own_name] = columns[own_name]._replace(number=numbers[identity])
        inference.add(source, sample, {each.number: each.position for each in columns.values()})
    inference.guess()
    for columns in found.values():
        for own_name, column in columns.items():
            if STATED_AS[column.type]:
                columns[own_name] = column._replace(field=inference.fields[column.number])
    return found


def _fitting_format(formats: Iterable[str], sample: Sample, position: int) -> str:
    """The first that fits any of the first rows, or that none of them rules out."""
    known = [each for each in formats if each and is_date_format(each)]
    for each in known:
        reader = Field(Key("", "date"), ColumnFormat(date_format=each)).reader()
        classes, _ = kernel.classes(sample.scan([position], SAMPLE_ROWS).column(position, reader))
        if kernel.KIND_FORMATTED in classes or max(classes, default=0) < kernel.KIND_WORD:
            return each
    return ""


def _locate(job: Job, source: Source) -> dict[Any, tuple[Column, int]]:
    header = source.layout.names
    if job.lines:
        return {LINE: (Column(str), 0)}
    wanted = job.columns
    if callable(wanted):
        with reporting_job_errors(lambda: f"{source.name}: the job's columns failed"):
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
            f"the job's columns are {shown(columns)}",
            remedy="give names and types, as in {'id': int}",
        )
    specs = {}
    for name, given in columns.items():
        spec = given if isinstance(given, Column) else Column(given)
        kinds = set(get_args(spec.type)) - {NoneType} if isinstance(spec.type, UnionType) else ()
        kind = next(iter(kinds)) if len(kinds) == 1 else spec.type
        if not isinstance(kind, type) or kind not in STATED_AS:
            raise Error(
                f"the job's column {quote(str(name))} has the type {shown(kind)}",
                remedy=f"use one of {', '.join(each.__name__ for each in STATED_AS)}",
            )
        specs[name] = spec._replace(type=kind, name=name if spec.name is None else spec.name)
    return specs
