"""`mrsort.window`: a secondary sort that adds columns to each row, from the rows around it."""

from collections.abc import Iterable
from functools import partial
from typing import Unpack

from mrsort.errors import Error
from mrsort.formats.options import File, as_paths
from mrsort.formats.output import RowPart
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed, parse_keys
from mrsort.operations.functions.grammar import CallSpecs, parse_calls
from mrsort.operations.functions.shape import operands_of, shape_results
from mrsort.operations.table_run import Wanted, open_run
from mrsort.operations.target import Compress, Format
from mrsort.operations.window.functions import WINDOW_FUNCTIONS
from mrsort.operations.window.plan import Window, WindowPlan
from mrsort.runtime.options import Arguments
from mrsort.tables.key_specs import TableSpec, open_tables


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
    if top is not None and top < 1:
        raise Error(f"--top is {top}", remedy="give a number above 0")
    calls, group_by = parse_calls(aggregates, WINDOW_FUNCTIONS), listed(group_by)
    spec = TableSpec(as_paths(inputs), group_by + listed(keys), operands_of(calls))
    wanted = Window(
        len(parse_keys(group_by)), len(parse_keys(spec.keys)), top and min(top, 10**17), calls
    )
    with open_run("window", spec.paths, Wanted(output, reducers, format, compress), options) as run:
        (table,) = open_tables(run.inference, [spec], by_every_column=False)
        written = run.choose_format([table])
        run.complete_columns([table], written)
        lead = RowPart(table.columns_for(written, run.inputs), ends_row=False)
        shape = shape_results(run, table, lead, calls, written)
        above = written.preamble.removesuffix(written.header)
        shape = shape._replace(header=above + (shape.header if table.schema.has_header else b""))
        return run.execute(
            partial(WindowPlan, table=table, window=wanted, shape=shape, parts=run.parts)
        )
