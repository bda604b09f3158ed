"""What sort, group, window, join and diff share: tables go in, and one table comes out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mrsort.counters import REDUCE_OUTPUT_RECORDS
from mrsort.formats.options import input_options
from mrsort.formats.output import TableFormat
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.operations.rereading import execute_keyed
from mrsort.operations.target import Target
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import part_name
from mrsort.runtime.options import Arguments, RunOptions, run_options
from mrsort.runtime.plan import AnyPlan, TaskContext
from mrsort.runtime.resume import Invocation, resumable
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs, Source


class TableRun(NamedTuple):
    """A run whose output is open, and whose inputs are ready for `open_tables`."""

    inference: TypeInference
    target: Target
    destination: Output
    stats: Stats

    @property
    def inputs(self) -> Inputs:
        return self.inference.inputs

    def choose_format(self, tables: Sequence[RowTable]) -> TableFormat:
        """The output's format. An empty file has none, so the first other table decides."""
        sources = next(filter(None, (table.sources(self.inputs) for table in tables)), [])
        written = self.target.choose_format(sources, self.inputs)
        self.target.set_compression(self.destination, written)
        return written

    def complete_columns(
        self, tables: Sequence[RowTable], written: TableFormat, *, rebuilds: bool = True
    ) -> None:
        """Surveys the text inputs whose columns or types must all be known before a row is written.

        An operation that `rebuilds` rows makes every one from its cells, so it needs all the
        members of JSON Lines even when it writes JSON Lines.
        """
        inputs = self.inputs

        def to_survey(table: RowTable) -> list[Source]:
            sources = table.sources(inputs)
            keeps_lines = all(
                each.schema.is_open and table.keeps_rows(each, written) for each in sources
            )
            if keeps_lines and not rebuilds:
                return []
            texts = [each for each in sources if not each.format.is_columnar]
            return [each for each in texts if written.has_types or each.schema.is_open]

        unsurveyed = list(map(to_survey, tables))
        if not any(unsurveyed):
            return
        from mrsort.operations.survey import survey

        survey(unsurveyed, inputs, self.stats.options, typed=written.has_footer)
        for table, surveyed in zip(tables, unsurveyed, strict=True):
            if table.first and surveyed:
                table.first = inputs.sources[table.first.number]
                for source in table.sources(inputs):
                    table.match(source, inputs)

    def execute(self, make_plan: Callable[[Sequence[Field]], AnyPlan]) -> JobRecord:
        """`make_plan` takes the keys' fields. It is called again if their formats prove wrong."""
        return execute_keyed(make_plan, self.inference, self.destination, self.stats)


@contextmanager
def open_run(
    name: str,
    paths: Sequence[str],
    target: Target,
    options: Arguments,
    settings: object,
    shown: dict[str, str],
    *,
    open_output: Callable[[Target, RunOptions], Output] = Target.open,
    seed: int | None = None,
) -> Iterator[TableRun]:
    """`settings` has the operation's own options. A run resumes only if their repr is the same.
    `shown` are all the options, for the job record."""
    running, input_settings = run_options(options), input_options(options)
    stated = (settings, target.settings, input_settings.settings)
    stats = Stats(name, running, paths, target.path, input_settings.rejects)
    stats.describe(paths, shown)
    with (
        stats,
        resumable(stats, Invocation(paths, target.path, stated, seed=seed)),
        Inputs(input_settings, running.temp_dir) as inputs,
        open_output(target, running) as destination,
    ):
        inference = TypeInference(inputs, may_reread=True)
        yield TableRun(inference, target, destination, stats)


def write_part(context: TaskContext, header: bytes, rows: Iterable[tuple[bytes, int]]) -> None:
    """Writes a reduce task's share of its part. `rows` yields bytes and their row count."""
    name = part_name(context.number)
    context.files.write(name, header if context.begins_part else b"")
    for data, count in rows:
        context.files.write(name, data)
        context.counters.add(REDUCE_OUTPUT_RECORDS, count)
