"""`mrsort.diff`: both tables go through one sort, which brings each key's two rows together."""

from collections.abc import Iterable
from functools import partial
from typing import Unpack

from mrsort.formats.options import File, as_paths
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed
from mrsort.operations.diff.plan import DiffPlan
from mrsort.operations.diff.shape import shape_rows
from mrsort.operations.table_run import open_run
from mrsort.operations.target import Compress, Format, checked_target
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments
from mrsort.tables.key_specs import TableSpec, open_tables


def diff(
    old: File | Iterable[File],
    new: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    *,
    ignore: KeySpecs = (),
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Compares two tables, as `mrsort diff` does. With no `output`, rows go to standard output.

    The record's counters of the group `Diff` say what differs.
    """
    shown = stated_options(locals())
    specs = [TableSpec(as_paths(old), listed(keys)), TableSpec(as_paths(new))]
    paths = [*specs[0].paths, *specs[1].paths]
    target, ignore = checked_target(output, paths, reducers, format, compress), listed(ignore)
    with open_run("diff", paths, target, options, (specs, ignore), shown) as run:
        tables = old_table, new_table = open_tables(
            run.inference, specs, by_every_column=False, by_first_names=True
        )
        written = run.choose_format(tables)
        run.complete_columns(tables, written)
        shape = shape_rows(old_table, new_table, ignore, written, run.inputs)
        files = [source.name for source in run.inputs.sources]
        return run.execute(
            partial(DiffPlan, tables=tables, files=files, shape=shape, parts=target.parts)
        )
