"""`mrsort.join`: both sides go through one sort, which brings each key's rows together."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, Unpack

from mrsort.errors import Error, quote
from mrsort.formats.options import File, as_path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed
from mrsort.operations.join.plan import JoinPlan
from mrsort.operations.join.shape import KINDS, shape_rows
from mrsort.operations.rereading import execute_keyed
from mrsort.operations.target import Compress, Format, checked_target, complete_columns
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.names import has_no_path
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.key_specs import TableSpec, check_keys, open_tables
from mrsort.tables.sources import Inputs


def join(
    left: File | Iterable[File],
    right: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    *,
    right_keys: KeySpecs = (),
    how: Literal["inner", "left", "right", "full", "anti"] = "inner",
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Joins two tables, as `mrsort join` does. With no `output`, rows go to standard output."""
    running, path, parts = run_options(options), as_path(output), checked_parts(reducers)
    if how not in KINDS:
        raise Error(f"--how is {quote(how)}", remedy=f"give one of {', '.join(KINDS)}")
    if has_no_path(path) and reducers is not None:
        raise Error("--reducers writes a directory", remedy="name it with -o")
    sides = [
        TableSpec(as_paths(left), listed(keys)),
        TableSpec(as_paths(right), listed(right_keys)),
    ]
    if not sides[0].keys:
        raise Error("a join needs a key", remedy="name the column with -k")
    check_keys(sides)
    both, input_settings = [*sides[0].paths, *sides[1].paths], input_options(options)
    target = checked_target(path, both, format, compress)
    with (
        Stats("join", running, both, path, input_settings.rejects) as stats,
        Inputs(input_settings, running.temp_dir) as opened,
        DirectoryOutput(path, overwrite=running.overwrite, suffixes=target.suffixes)
        if path.endswith("/") or reducers is not None
        else open_single(path, target.suffixes) as destination,
    ):
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        tables = left_table, right_table = open_tables(inference, sides)
        # An empty file has no columns, and no format.
        written = target.choose_format(
            left_table.sources(opened) or right_table.sources(opened), opened
        )
        target.set_compression(destination, written)
        complete_columns(tables, written, opened, running, rebuilds=True)
        shape = shape_rows(left_table, right_table, KINDS[how], written, opened)
        names = [", ".join(side.paths) for side in sides]
        make_plan = partial(
            JoinPlan,
            left_table,
            right_table,
            names=names,
            kind=KINDS[how],
            shape=shape,
            parts=parts,
        )
        return execute_keyed(make_plan, inference, destination, stats)
