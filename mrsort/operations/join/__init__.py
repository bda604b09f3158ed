"""`mrsort.join`: both sides go through one sort, which brings each key's rows together."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, Unpack

from mrsort.errors import Error, quote
from mrsort.formats.options import File, as_paths
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import KeySpecs, listed, parse_keys
from mrsort.operations.join.plan import JoinPlan
from mrsort.operations.join.shape import KINDS, JoinKind, JoinTables, shape_rows
from mrsort.operations.table_run import open_run
from mrsort.operations.target import Compress, Format, checked_target
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments
from mrsort.tables.key_specs import TableSpec, check_keys, open_tables


def join(
    left: File | Iterable[File],
    right: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    *,
    right_keys: KeySpecs = (),
    how: Literal["inner", "left", "right", "full", "semi", "anti"] = "inner",
    asof: str | int | None = None,
    right_asof: str | int | None = None,
    suffix: str | None = None,
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Joins two tables, as `mrsort join` does. With no `output`, rows go to standard output."""
    shown = stated_options(locals())
    kind, keys, right_keys = _kind(how, asof, right_asof), listed(keys), listed(right_keys)
    if asof is not None:
        if right_keys or right_asof is not None:
            right_keys = [*(right_keys or keys), asof if right_asof is None else right_asof]
        keys.append(asof)
    if not keys:
        raise Error("a join needs a key", remedy="name the column with -k")
    specs = [TableSpec(as_paths(left), keys), TableSpec(as_paths(right), right_keys)]
    check_keys(specs)
    paths = [*specs[0].paths, *specs[1].paths]
    target = checked_target(output, paths, reducers, format, compress)
    with open_run("join", paths, target, options, (specs, kind, suffix), shown) as run:
        tables = left_table, right_table = open_tables(run.inference, specs)
        written = run.choose_format(tables)
        run.complete_columns(tables, written)
        shape = shape_rows(
            JoinTables(left_table, right_table, run.inputs), kind, written, suffix or ""
        )
        names = [", ".join(spec.paths) for spec in specs]
        return run.execute(
            partial(
                JoinPlan, tables=tables, names=names, kind=kind, shape=shape, parts=target.parts
            )
        )


def _kind(how: str, asof: str | int | None, right_asof: str | int | None) -> JoinKind:
    if how not in KINDS:
        raise Error(f"--how is {quote(how)}", remedy=f"give one of {', '.join(KINDS)}")
    if asof is None and right_asof is not None:
        raise Error("--right-asof is the right's name for a key", remedy="give --asof too")
    if asof is not None and how not in ("inner", "left"):
        raise Error(f"--asof does not go with --how {how}", remedy="give inner or left")
    if any(len(parse_keys(key)) > 1 for key in (asof, right_asof) if key is not None):
        raise Error("--asof takes one key", remedy="give those that must be equal with -k")
    return KINDS[how]._replace(as_of=asof is not None)
