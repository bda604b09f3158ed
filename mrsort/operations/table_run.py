"""What join, group, window and diff have in common: tables go in, and one new table comes out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mrsort.counters import REDUCE_OUTPUT_RECORDS
from mrsort.errors import Error
from mrsort.formats.options import File, as_path, input_options
from mrsort.formats.output import TableFormat
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.operations.rereading import execute_keyed
from mrsort.operations.target import Compress, Format, Target, checked_target, complete_columns
from mrsort.outputs.base import Output
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.fragments import part_name
from mrsort.outputs.names import has_no_path
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.plan import AnyPlan, TaskContext
from mrsort.runtime.resume import Invocation, resumable
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs


class Wanted(NamedTuple):
    """The output, as the caller gave it."""

    output: File | None
    reducers: int | None
    format: Format | None
    compress: Compress


class TableRun(NamedTuple):
    inference: TypeInference
    target: Target
    destination: Output
    stats: Stats
    parts: int

    @property
    def inputs(self) -> Inputs:
        return self.inference.inputs

    def choose_format(self, tables: Sequence[RowTable]) -> TableFormat:
        """By the first table that is not an empty file, which has no columns and no format."""
        sources = next(filter(None, (table.sources(self.inputs) for table in tables)), [])
        written = self.target.choose_format(sources, self.inputs)
        self.target.set_compression(self.destination, written)
        return written

    def complete_columns(self, tables: Sequence[RowTable], written: TableFormat) -> None:
        complete_columns(tables, written, self.inputs, self.stats.options, rebuilds=True)

    def execute(self, make_plan: Callable[[Sequence[Field]], AnyPlan]) -> JobRecord:
        return execute_keyed(make_plan, self.inference, self.destination, self.stats)


@contextmanager
def open_run(
    name: str, paths: Sequence[str], wanted: Wanted, options: Arguments, settings: object
) -> Iterator[TableRun]:
    """`settings` has the operation's own options, as `Invocation` wants them."""
    running, path = run_options(options), as_path(wanted.output)
    parts, input_settings = checked_parts(wanted.reducers), input_options(options)
    if has_no_path(path) and wanted.reducers is not None:
        raise Error("--reducers writes a directory", remedy="name it with -o")
    target = checked_target(path, paths, wanted.format, wanted.compress)
    invocation = Invocation(
        paths, path, (settings, wanted.reducers, target.settings, input_settings.settings)
    )
    with (
        Stats(name, running, paths, path, input_settings.rejects) as stats,
        resumable(stats, invocation),
        Inputs(input_settings, running.temp_dir) as opened,
        DirectoryOutput(
            path, overwrite=running.overwrite, suffixes=target.suffixes, temp_dir=running.temp_dir
        )
        if path.endswith("/") or wanted.reducers is not None
        else open_single(path, target.suffixes, running.temp_dir) as destination,
    ):
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        yield TableRun(inference, target, destination, stats, parts)


def write_part(context: TaskContext, header: bytes, rows: Iterable[tuple[bytes, int]]) -> None:
    """`rows` come some at a time, with how many they are."""
    name = part_name(context.number)
    context.files.write(name, header if context.begins_part else b"")
    for data, count in rows:
        context.files.write(name, data)
        context.counters.add(REDUCE_OUTPUT_RECORDS, count)
