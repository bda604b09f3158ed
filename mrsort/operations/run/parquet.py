"""Turns a job's typed pairs into Parquet. It takes two passes, since any record may change a
type."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, cast

from mrsort.errors import quote
from mrsort.formats.options import InputOptions
from mrsort.formats.pairs.input import PairBatch, PairsFormat
from mrsort.formats.pairs.lines import as_row
from mrsort.formats.pairs.types import ValueType, type_of
from mrsort.formats.registry import parquet_of_values
from mrsort.operations.run.writers import MAIN, HeldFile
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import output_of, read_fragment
from mrsort.outputs.held import hold
from mrsort.runtime.engine import run_plan
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.runtime.stats import Stats
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.tables.reader import SplitReader
from mrsort.tables.sources import Inputs

UNNAMED = ("key", "value")


class OutputTable(NamedTuple):
    """The files that have one schema."""

    output: str  # empty for all the computed paths
    columns: tuple[str, ...]


Types = dict[str, ValueType]


def _columns(reader: SplitReader, table: OutputTable, size: int) -> Iterator[list[Sequence[Any]]]:
    for batch in reader.batches((), size):
        rows: Sequence[tuple[Any, ...]] = cast(PairBatch, batch).pairs()
        if table.columns:
            rows = [as_row(key, value, len(table.columns)) for key, value in rows]
        if rows:
            yield list(zip(*rows, strict=True))
        reader.mapped(batch.count)


class _TypeSurveyPlan(Plan[tuple[OutputTable, Types], None]):
    shuffle = Shuffle(parts=0)

    def __init__(self, tables: Sequence[OutputTable]) -> None:
        self._tables = tables
        self.types = {each: dict.fromkeys(each.columns or UNNAMED, ValueType()) for each in tables}

    def map(
        self, reader: SplitReader, collector: Collector, context: TaskContext
    ) -> tuple[OutputTable, Types]:
        table = self._tables[reader.source.number]
        types = dict.fromkeys(table.columns or UNNAMED, ValueType())
        for columns in _columns(reader, table, context.budget.chunk):
            for name, values in zip(types, columns, strict=True):
                types[name] |= type_of(values)
        return table, types

    def mapped(self, summary: tuple[OutputTable, Types]) -> None:
        table, types = summary
        for name, each in types.items():
            self.types[table][name] |= each


class _WritingPlan(Plan[None, None]):
    shuffle = Shuffle(parts=0)
    min_split_size = 1 << 62  # a file has one writer

    def __init__(
        self, tables: Sequence[OutputTable], types: dict[OutputTable, Types], codec: str
    ) -> None:
        self._tables, self._types, self._codec = tables, types, codec

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> None:
        table = self._tables[reader.source.number]
        parquet_of_values().write_values(
            partial(context.files.write, reader.source.name),
            self._types[table],
            _columns(reader, table, context.budget.chunk),
            self._codec,
        )


def convert(held: Sequence[HeldFile], output: Output, codec: str, stats: Stats) -> None:
    """Writes the held files to `output` as Parquet. Its tasks are not the job's, so they stay out
    of the job record."""
    inputs, tables = Inputs(InputOptions()), list[OutputTable]()
    for store, fragment, layout in _whole_files(held, is_one=output.is_stream):
        inputs.add_known(
            fragment.name, store, fragment.stored, PairsFormat(fragment.name), fragment.size
        )
        name = output_of(fragment.name)
        is_own = name in layout.outputs or (name == MAIN and not layout.columns)
        tables.append(OutputTable(name if is_own else "", tuple(layout.columns_of(name))))
    survey = _TypeSurveyPlan(tables)
    run_plan(survey, inputs, Output(), Output(), stats.apart(), None)
    for table, types in survey.types.items():
        for path in chain.from_iterable(each.texts(name) for name, each in types.items()):
            problem = f"{quote(path)} is written as text, since no other type holds all its values"
            inputs.diagnostics.add_once(table.output or output.name, problem)
    writing = stats.apart()
    run_plan(_WritingPlan(tables, survey.types, codec), inputs, output, Output(), writing, None)
    stats.job_record["warnings"] += writing.job_record["warnings"]


def _whole_files(held: Sequence[HeldFile], *, is_one: bool) -> Iterator[HeldFile]:
    by_name: dict[str, list[HeldFile]] = {}
    for each in held:
        by_name.setdefault("" if is_one else each.fragment.name, []).append(each)
    for first, *others in by_name.values():
        if others:
            chunks = (read_fragment(each.store, each.fragment) for each in (first, *others))
            first = first._replace(
                fragment=hold(first.store, first.fragment, chain.from_iterable(chunks))
            )
        yield first
