"""`mrsort.group`: one row for each key, with aggregates of its rows."""

from collections.abc import Iterable
from typing import Unpack

from mrsort.formats.options import File, as_paths
from mrsort.formats.output import RowPart
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed, parse_keys
from mrsort.operations.functions.grammar import CallSpecs, parse_calls
from mrsort.operations.functions.shape import operands_of, shape_results
from mrsort.operations.group.aggregates import AGGREGATES
from mrsort.operations.group.plan import GroupPlan
from mrsort.operations.table_run import open_run
from mrsort.operations.target import Compress, Format, are_all_json, checked_target
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments
from mrsort.tables.key_specs import TableSpec, open_tables


def group(
    inputs: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    aggregates: CallSpecs = (),
    *,
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Aggregates a table, as `mrsort group` does. With no `output`, rows go to standard output."""
    shown = stated_options(locals())
    calls = parse_calls(aggregates, AGGREGATES)
    spec = TableSpec(as_paths(inputs), listed(keys), operands_of(calls))
    given = parse_keys(spec.keys)
    target = checked_target(output, spec.paths, reducers, format, compress)
    with open_run("group", spec.paths, target, options, (spec, calls), shown) as run:
        (table,) = open_tables(run.inference, [spec], by_every_column=False)
        written = run.choose_format([table])
        # The output has only the cells that were named, which JSON takes from JSON as they are.
        is_all_json = are_all_json(table.sources(run.inputs))
        if written.has_footer or (written.has_types and not is_all_json):
            run.complete_columns([table], written)
        lead = RowPart(table.key_columns[: len(given)], ends_row=False, is_row=False)
        shape = shape_results(run, table, lead, calls, written)
        header = written.bom + (shape.header if table.first or not given else b"")
        shape = shape._replace(header=header)
        return run.execute(
            lambda fields: GroupPlan(
                fields, table, calls, shape, target.parts, has_keys=bool(given)
            )
        )
