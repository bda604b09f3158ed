"""Finds a job's columns in each input, and decides how each is read."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args

from mrsort.errors import Error, quote
from mrsort.formats.base import SAMPLE_ROWS, ReadSpec, Sample
from mrsort.formats.columns import find_columns
from mrsort.formats.options import InputOptions
from mrsort.job import Column, Job
from mrsort.keys.cells import Field, fits_date_format
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.date_formats import is_date_format
from mrsort.keys.grammar import Key
from mrsort.operations.run.checks import check_reads_pairs, has_map
from mrsort.operations.run.errors import reporting_job_errors, shown
from mrsort.operations.run.inputs import NamedPath
from mrsort.operations.run.maker import JobMaker
from mrsort.runtime.options import RunOptions
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed import KeyColumn, KeyedTable
from mrsort.tables.sources import Inputs, Source
from mrsort.tables.typed import STATED_AS
from mrsort.tables.values import TypedColumn

LINE = "line"

Columns = dict[Any, TypedColumn]  # by the job's own name for each


class MapInput(NamedTuple):
    """How a job's map reads one source."""

    input_name: str = ""
    columns: Columns | None = None  # unless it holds typed pairs


def open_job_inputs(
    maker: JobMaker, inference: TypeInference, paths: Iterable[NamedPath], running: RunOptions
) -> dict[int, MapInput]:
    """Opens the first step's inputs. The result is keyed by each source's number."""
    tables = [
        _open_table(maker.readers.get(name, maker.sample), name, some, inference, running)
        for name, some in groupby(paths, itemgetter(0))
    ]
    inference.guess()
    return {
        number: each for table in tables for number, each in table.map_inputs(inference).items()
    }


def _open_table(
    job: Job, name: str, paths: Iterable[NamedPath], inference: TypeInference, running: RunOptions
) -> "_JobTable":
    table = _JobTable(job, name, inference, [path for _, path in paths])
    table.resolve(inference, is_required=False)
    inputs = inference.inputs
    sources = [inputs.sources[number] for number in table.columns]
    if job.columns is None and (sources := [each for each in sources if each.schema.is_open]):
        from mrsort.operations.survey import survey

        survey([sources], inputs, running, typed=False)  # for the members of later lines
        for source in sources:
            table.find_columns(inputs.sources[source.number], inputs.options)
    return table


class _JobTable(KeyedTable):
    """One of a job's inputs, as a table whose keys are its typed columns. A column is read the same
    way in every file, except that a date format holds only for the files that it fits."""

    def __init__(
        self, job: Job, input_name: str, inference: TypeInference, paths: Iterable[str]
    ) -> None:
        is_fixed = not job.lines and job.columns is not None and not callable(job.columns)
        names = [str(column.name) for column in _specs(job.columns).values()] if is_fixed else []
        super().__init__(inference, paths, ReadSpec(names, job.lines, takes_pairs=True))
        self.columns: dict[int, Columns] = {}
        self._identities: dict[tuple[int, Any], Hashable] = {}  # by source and own name
        self._job, self._input_name, self._of_pairs = job, input_name, list[int]()

    def map_inputs(self, inference: TypeInference) -> dict[int, MapInput]:
        """By source number. Call it once `inference` has guessed the columns' formats."""
        for (number, own_name), identity in self._identities.items():
            columns, at = self.columns[number], inference.numbers[identity]
            columns[own_name] = columns[own_name]._replace(number=at, field=inference.fields[at])
        every = dict.fromkeys(self._of_pairs) | self.columns
        return {number: MapInput(self._input_name, columns) for number, columns in every.items()}

    def find_columns(self, source: Source, options: InputOptions) -> dict[Any, Column]:
        schema, found = source.schema, _locate(self._job, source)
        as_text = Field(Key(""), ColumnFormat(nulls=() if self._job.lines else options.nulls))
        columns = self.columns[source.number] = {}
        for own_name, (spec, position) in found.items():
            name = schema.names[position] if schema.has_header else str(own_name)
            columns[own_name] = TypedColumn(name, position, spec.type, spec.required, as_text)
        return {own_name: spec for own_name, (spec, _) in found.items()}

    def locate(self, inputs: Inputs, source: Source, sample: Sample) -> Iterator[KeyColumn]:
        if source.format.holds_pairs:
            if not self._of_pairs:
                check_reads_pairs(self._job, f"from {source.name}, the job")
            self._of_pairs.append(source.number)
            return
        if not has_map(self._job):
            problem = f"the job {type(self._job).__name__} has no map"
            raise Error(problem, remedy="define map or map_batch")
        options, specs = inputs.options, self.find_columns(source, inputs.options)
        columns = self.columns[source.number]
        if source.format.dialect.is_json:
            self.members.add(source, sample, (column.position for column in columns.values()))
        for own_name, spec in specs.items():
            name, position = columns[own_name][:2]
            if stated := STATED_AS[spec.type]:
                formats = (options.date_format, spec.date_format) if stated == "date" else ()
                date_format = _fitting_format(formats, sample, position)
                identity = self._input_name, own_name, stated, date_format
                self._identities[source.number, own_name] = identity
                yield KeyColumn(identity, Key(name, stated), position, date_format)


def _fitting_format(formats: Iterable[str], sample: Sample, position: int) -> str:
    for each in filter(is_date_format, filter(None, formats)):
        if fits_date_format(sample.scan([position], SAMPLE_ROWS), position, each):
            return each
    return ""


def _locate(job: Job, source: Source) -> dict[Any, tuple[Column, int]]:
    header = source.schema.names
    if job.lines:
        return {LINE: (Column(str), 0)}
    declared = job.columns
    if callable(declared):
        with reporting_job_errors(lambda: f"{source.name}: the job's columns failed"):
            declared = declared([header[at] for at in source.schema.columns])
    if declared is None:
        # A name that is repeated goes by its number the second time, so that no cell is hidden.
        everything: dict[Any, tuple[Column, int]] = {}
        for at in source.schema.columns:
            name = header[at]
            everything[str(at + 1) if name in everything else name] = (Column(str), at)
        return everything
    specs = _specs(declared)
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
