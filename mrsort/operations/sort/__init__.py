"""`mrsort.sort`: turns its options into a plan and an output."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, Unpack

from xxhash import xxh3_64_intdigest

from mrsort.errors import Error
from mrsort.formats.options import File, as_paths
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.keys.grammar import KeySpecs, listed, parse_keys
from mrsort.operations.sort.check import CheckPlan
from mrsort.operations.sort.mode import SortMode
from mrsort.operations.sort.plan import SortPlan
from mrsort.operations.sort.shape import shape_rows
from mrsort.operations.table_run import TableRun, open_run
from mrsort.operations.target import Compress, Format, checked_target
from mrsort.runtime.arguments import stated_options
from mrsort.runtime.options import Arguments, checked_top
from mrsort.runtime.plan import AnyPlan
from mrsort.tables.key_specs import TableSpec, open_tables


def sort(
    inputs: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    *,
    group_by: KeySpecs = (),
    secondary: bool = False,
    total: bool = False,
    partial: bool = False,
    top: int | None = None,
    unique: bool = False,
    keep: Literal["first", "last"] | None = None,
    count: bool = False,
    duplicates: bool = False,
    keep_order: bool = False,
    shuffle: bool = False,
    seed: int | None = None,
    split: bool = False,
    hive: bool = False,
    merge: bool = False,
    check: bool = False,
    lines: bool = False,
    numeric: bool = False,
    human_numeric: bool = False,
    reverse: bool = False,
    ignore_case: bool = False,
    reducers: int | None = None,
    format: Format | None = None,
    compress: Compress = False,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Sorts tables, as `mrsort sort` does. Each argument is the option of the same name.

    With no `output`, the rows go to standard output. `check` raises NotSortedError.
    """
    shown = stated_options(locals())
    paths = as_paths(inputs)
    target = checked_target(output, paths, reducers, format, compress, lines=lines)
    letters = {"n": numeric, "h": human_numeric, "r": reverse, "f": ignore_case}
    defaults = [letter for letter, is_given in letters.items() if is_given]
    group_by = listed(group_by)
    groups, specs = parse_keys(group_by, defaults), group_by + listed(keys)
    given = parse_keys(specs, defaults)
    if total and (partial or split):
        raise Error(
            "--total, --partial and --split are three ways to make files", remedy="give one of them"
        )
    if seed is not None and not shuffle:
        raise Error("--seed is for a random order", remedy="give it with --shuffle")
    if check and options.get("resume"):
        raise Error("-c sorts nothing, so it has no work to keep", remedy="leave out --resume")
    mode = SortMode(
        group_fields=len(groups) or int(secondary or split),
        partial=partial,
        top=checked_top(top),
        keep=keep or ("first" if unique else ""),
        counts=count,
        duplicates=duplicates,
        keeps_order=keep_order,
        seed=_mixed(seed or 0) if shuffle else None,
        split=split,
        hive=hive,
        merge=merge,
        check=check,
        parts=target.parts,
        to_directory=target.is_directory or partial or split,
        keeps_bad_rows=options.get("bad_rows") == "keep",
        has_asides=bool(options.get("comment") or options.get("skip_footer")),
    )
    mode.refuse_conflicts(target.path, has_keys=bool(specs))
    settings = (mode._replace(seed=None), shuffle, specs, defaults)
    with open_run(
        "sort", paths, target, options, settings, shown, open_output=mode.open_output, seed=seed
    ) as run:
        (table,) = open_tables(
            run.inference,
            [TableSpec(paths, specs)],
            defaults=defaults,
            lines=lines,
            keep_lines=True,
            exact_keys=mode.group_fields if hive else 0,
            by_every_column=not shuffle,
        )
        if shuffle and seed is None:
            mode = mode._replace(seed=_mixed(_draw_seed(run)))
        if not check:
            shape = shape_rows(mode, table, run.choose_format([table]), run)

        def make_plan(fields: Sequence[Field]) -> AnyPlan:
            fields = fields or [Field(key) for key in given]  # the input is empty
            if check:
                return CheckPlan(mode, table, fields)
            plan = SortPlan(mode, table, fields, shape, run.inputs)
            if shape.is_indexed:
                run.destination.describe(plan.sorting())
            return plan

        return run.execute(make_plan)


def _draw_seed(run: TableRun) -> int:
    """A seed for `--shuffle`, which the user is given. A run that resumes keeps its first."""
    kept, diagnostics = run.stats.kept, run.inputs.diagnostics
    seed = kept.seed if kept else int.from_bytes(os.urandom(4))
    diagnostics.add_once("--shuffle", f"to get this order again, give --seed {seed}")
    diagnostics.announce()
    return seed


def _mixed(seed: int) -> int:
    """Any integer as 64 bits, so that seeds which are close give unrelated orders."""
    return xxh3_64_intdigest(b"%d" % seed)
