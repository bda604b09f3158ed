"""`mrsort.window`: a secondary sort that adds columns to each row, from the rows around it."""

from collections.abc import Iterable
from functools import partial
from typing import Unpack

from mrsort.errors import quote
from mrsort.formats.options import File, as_paths
from mrsort.formats.output import RowPart
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import Key, KeySpecs, listed, parse_keys
from mrsort.operations.functions.grammar import CallSpecs, parse_calls
from mrsort.operations.functions.shape import ResultShape, operands_of, shape_results
from mrsort.operations.table_run import open_run
from mrsort.operations.target import Compress, Format, checked_target
from mrsort.operations.window.functions import WINDOW_FUNCTIONS, Session
from mrsort.operations.window.plan import Window, WindowPlan
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments, checked_top
from mrsort.tables.key_specs import TableSpec, open_tables
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs


def window(
    inputs: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    aggregates: CallSpecs = (),
    *,
    group_by: KeySpecs = (),
    top: int | None = None,
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Adds columns to a table, as `mrsort window` does. With no `output`, rows go to standard
    output."""
    shown = stated_options(locals())
    calls, group_by = parse_calls(aggregates, WINDOW_FUNCTIONS), listed(group_by)
    spec = TableSpec(as_paths(inputs), group_by + listed(keys), operands_of(calls))
    group_fields, given = len(parse_keys(group_by)), parse_keys(spec.keys)
    definition = Window(group_fields, len(given), checked_top(top), calls)
    target = checked_target(output, spec.paths, reducers, format, compress)
    with open_run("window", spec.paths, target, options, (spec, definition), shown) as run:
        (table,) = open_tables(run.inference, [spec], by_every_column=False)
        written = run.choose_format([table])
        run.complete_columns([table], written)
        lead = RowPart(table.columns_for(written, run.inputs), ends_row=False)
        shape = shape_results(run, table, lead, calls, written)
        _warn_of_falling_sessions(table, definition, given, shape, run.inputs)
        above = written.preamble.removesuffix(written.header)
        shape = shape._replace(header=above + (shape.header if table.schema.has_header else b""))
        return run.execute(
            partial(WindowPlan, table=table, window=definition, shape=shape, parts=target.parts)
        )


def _warn_of_falling_sessions(
    table: RowTable, definition: Window, keys: list[Key], shape: ResultShape, inputs: Inputs
) -> None:
    at = definition.group_fields
    if not (table.first and keys[at:] and keys[at].descending):
        return
    for call, column in zip(definition.calls, shape.results, strict=True):
        if call.kind is Session and table.key_columns[column.field] == table.key_columns[at]:
            problem = f"{quote(keys[at].column)} descends, so it never rises by a session's gap"
            inputs.diagnostics.add_once(table.first.name, f"{problem}; leave out :desc")
