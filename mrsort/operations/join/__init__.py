"""`mrsort.join`: both sides go through one sort, which brings each key's rows together."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Literal, Unpack

from mrsort.errors import Error, quote
from mrsort.formats.options import Path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed
from mrsort.operations.join.plan import KINDS, JoinPlan
from mrsort.operations.rereading import execute_keyed
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.names import fitting_suffixes
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.key_specs import TableSpec, check_keys, open_tables
from mrsort.tables.sources import Inputs


def join(
    left: Path | Iterable[Path],
    right: Path | Iterable[Path],
    output: Path | None = None,
    keys: KeySpecs = (),
    *,
    right_keys: KeySpecs = (),
    how: Literal["inner", "left", "right", "full", "anti"] = "inner",
    reducers: int | None = None,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Joins two tables, as `mrsort join` does. With no `output`, rows go to standard output."""
    running, path, parts = run_options(options), os.fspath(output or "-"), checked_parts(reducers)
    if how not in KINDS:
        raise Error(f"--how is {quote(how)}", remedy=f"give one of {', '.join(KINDS)}")
    if path == "-" and reducers is not None:
        raise Error("--reducers writes a directory", remedy="name it with -o")
    sides = [
        TableSpec(as_paths(left), listed(keys)),
        TableSpec(as_paths(right), listed(right_keys)),
    ]
    if not sides[0].keys:
        raise Error("a join needs a key", remedy="name the column with -k")
    check_keys(sides)
    both, input_settings = [*sides[0].paths, *sides[1].paths], input_options(options)
    with (
        Stats("join", running, both, path, input_settings.rejects) as stats,
        Inputs(input_settings) as opened,
        DirectoryOutput(path, overwrite=running.overwrite)
        if path.endswith("/") or reducers is not None
        else open_single(path, fitting_suffixes(both, lines=False)) as destination,
    ):
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        left_table, right_table = open_tables(inference, sides)
        names = [", ".join(side.paths) for side in sides]
        make_plan = partial(
            JoinPlan, left_table, right_table, names=names, kind=KINDS[how], parts=parts
        )
        return execute_keyed(make_plan, inference, destination, stats)
