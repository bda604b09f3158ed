"""`mrsort.sort`: turns its options into a plan and an output."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, Unpack

from xxhash import xxh3_64_intdigest

from mrsort.errors import Error
from mrsort.formats.options import File, as_path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.keys.grammar import KeySpecs, listed, parse_keys
from mrsort.operations.rereading import execute_keyed
from mrsort.operations.sort.check import CheckPlan
from mrsort.operations.sort.plan import SortPlan
from mrsort.operations.sort.request import Request
from mrsort.operations.sort.shape import shape_rows
from mrsort.operations.target import Compress, Format, Target, checked_target
from mrsort.outputs.base import Output
from mrsort.outputs.names import has_no_path
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, RunOptions, checked_parts, checked_top, run_options
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.resume import Invocation, resumable
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.key_specs import TableSpec, open_tables
from mrsort.tables.sources import Inputs


def sort(
    inputs: File | Iterable[File],
    output: File | None = None,
    keys: KeySpecs = (),
    *,
    group_by: KeySpecs = (),
    secondary: bool = False,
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
    running, path = run_options(options), as_path(output)
    letters = {"n": numeric, "h": human_numeric, "r": reverse, "f": ignore_case}
    defaults = [letter for letter, wanted in letters.items() if wanted]
    group_by = listed(group_by)
    groups, specs = parse_keys(group_by, defaults), group_by + listed(keys)
    given = parse_keys(specs, defaults)
    if seed is not None and not shuffle:
        raise Error("--seed is for a random order", remedy="give it with --shuffle")
    if check and running.resume:
        raise Error("-c sorts nothing, so it has no work to keep", remedy="leave out --resume")
    request = Request(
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
        parts=checked_parts(reducers),
        to_directory=path.endswith("/") or reducers is not None or partial or split,
        keeps_bad_rows=options.get("bad_rows") == "keep",
        has_asides=bool(options.get("comment") or options.get("skip_footer")),
    )
    request.refuse_conflicts(path, has_keys=bool(specs))
    paths, input_settings = as_paths(inputs), input_options(options)
    target = checked_target(path, paths, format, compress, lines=lines)
    stated = (request._replace(seed=None), shuffle, specs, defaults, target.settings)
    invocation = Invocation(paths, path, (stated, input_settings.settings), seed=seed)
    with (
        Stats("sort", running, paths, path, input_settings.rejects) as stats,
        resumable(stats, invocation),
        Inputs(input_settings, running.temp_dir) as opened,
        _open_output(target, request, running) as destination,
    ):
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        (table,) = open_tables(
            inference,
            [TableSpec(paths, specs)],
            defaults=defaults,
            lines=lines,
            keep_lines=True,
            exact_keys=request.group_fields if hive else 0,
            by_every_column=not shuffle,
        )
        if shuffle and seed is None:
            seed = stats.kept.seed if stats.kept else int.from_bytes(os.urandom(4))
            request = request._replace(seed=_mixed(seed))
            opened.diagnostics.add_once("--shuffle", f"to get this order again, give --seed {seed}")
            opened.diagnostics.announce()
        if not check:
            written = target.choose_format(table.sources(opened), opened)
            target.set_compression(destination, written)
            shape = shape_rows(request, table, written, opened, running)

        def make_plan(fields: Sequence[Field]) -> AnyPlan:
            fields = fields or [Field(key) for key in given]  # the input is empty
            if check:
                return CheckPlan(request, table, fields)
            plan = SortPlan(request, table, fields, shape, opened)
            if shape.is_indexed:
                destination.describe(plan.sorting())
            return plan

        return execute_keyed(make_plan, inference, destination, stats)


def _mixed(seed: int) -> int:
    return xxh3_64_intdigest(b"%d" % seed)


def _open_output(target: Target, request: Request, running: RunOptions) -> Output:
    if request.check:
        return Output()
    if not request.to_directory:
        return open_single(target.path, target.suffixes, running.temp_dir)
    if has_no_path(target.path):
        raise Error("--reducers, --partial and --split write a directory", remedy="name it with -o")
    from mrsort.outputs.group_files import GroupFilesOutput, HiveOutput
    from mrsort.outputs.index import IndexedOutput

    kind = HiveOutput if request.hive else GroupFilesOutput if request.split else IndexedOutput
    return kind(
        target.path,
        overwrite=running.overwrite,
        suffixes=target.suffixes,
        temp_dir=running.temp_dir,
    )
