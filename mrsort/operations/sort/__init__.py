"""`mrsort.sort`: turns its options into a plan and an output."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, Unpack

from mrsort.errors import Error
from mrsort.formats.csv.sniffing import ReadSpec
from mrsort.formats.options import Path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.keys.grammar import Key, KeySpecs, listed, modified, parse_keys
from mrsort.operations.rereading import execute_keyed
from mrsort.operations.sort.check import CheckPlan
from mrsort.operations.sort.plan import SortPlan
from mrsort.operations.sort.request import Request
from mrsort.outputs.base import Output
from mrsort.outputs.names import written_formats
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.plan import Plan
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed_files import KeyedFiles, with_listed_values
from mrsort.tables.sources import Inputs


def sort(
    inputs: Path | Iterable[Path],
    output: Path | None = None,
    keys: KeySpecs = (),
    *,
    group_by: KeySpecs = (),
    secondary: bool = False,
    partial: bool = False,
    top: int | None = None,
    unique: bool = False,
    keep: Literal["first", "last"] | None = None,
    count: bool = False,
    split: bool = False,
    merge: bool = False,
    check: bool = False,
    lines: bool = False,
    numeric: bool = False,
    human_numeric: bool = False,
    reverse: bool = False,
    ignore_case: bool = False,
    reducers: int | None = None,
    **options: Unpack[Arguments],
) -> JobRecord:
    """Sorts CSV files, as `mrsort sort` does. Each argument is the option of the same name.

    With no `output`, the rows go to standard output. `check` raises NotSortedError.
    """
    running, path = run_options(options), os.fspath(output or "-")
    letters = {"n": numeric, "h": human_numeric, "r": reverse, "f": ignore_case}
    defaults = [letter for letter, wanted in letters.items() if wanted]
    group_by = listed(group_by)
    groups, specs = parse_keys(group_by, defaults), group_by + listed(keys)
    given = parse_keys(specs, defaults)
    request = Request(
        group_fields=len(groups) or int(secondary or split),
        partial=partial,
        top=top,
        keep=keep or ("first" if unique else ""),
        counts=count,
        split=split,
        merge=merge,
        check=check,
        parts=checked_parts(reducers),
        to_directory=path.endswith("/") or reducers is not None or partial or split,
    )
    request.refuse_conflicts(path)
    paths, input_settings = as_paths(inputs), input_options(options)
    formats = written_formats(paths, lines=lines)
    with (
        Stats("sort", running, paths, path, input_settings.rejects) as stats,
        Inputs(input_settings) as opened,
        _open_output(path, request, formats, overwrite=running.overwrite) as destination,
    ):
        files = KeyedFiles()
        read_spec = ReadSpec([key.column for key in given], lines, keep_mark=lines and not given)
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        _read_first_rows(files, opened, inference, paths, read_spec, specs, defaults)

        def make_plan(fields: Sequence[Field]) -> Plan:
            fields = fields or [Field(key) for key in given]  # the input is empty
            if check:
                return CheckPlan(request, files, fields)
            plan = SortPlan(request, files, fields)
            plan.describe_to(destination)
            return plan

        return execute_keyed(make_plan, inference, opened, destination, stats)


def _open_output(path: str, request: Request, formats: set[str], *, overwrite: bool) -> Output:
    if request.check:
        return Output()
    if not request.to_directory:
        return open_single(path, formats)
    if path == "-":
        raise Error("--reducers, --partial and --split write a directory", remedy="name it with -o")
    from mrsort.outputs.group_files import GroupFilesOutput
    from mrsort.outputs.index import IndexedOutput

    return (GroupFilesOutput if request.split else IndexedOutput)(path, overwrite=overwrite)


def _read_first_rows(
    files: KeyedFiles,
    inputs: Inputs,
    inference: TypeInference,
    paths: Path | Iterable[Path],
    read_spec: ReadSpec,
    specs: KeySpecs,
    defaults: list[str],
) -> None:
    for source, sample in files.read(inputs, paths, read_spec):
        if not inference.fields:
            names = source.layout.names
            keys = with_listed_values(parse_keys(specs, defaults, names), inputs.options)
            files.choose_keys([key.column for key in keys], inputs.diagnostics)
            if not keys and read_spec.lines:
                keys = [_whole_line(defaults, has_nulls=bool(inputs.options.nulls))]
            for key in keys or [modified(name, defaults) for name in names]:
                inference.declare(key, inputs.options.date_format)
        inference.add(source, sample, dict(enumerate(files.keys_in(source))))


def _whole_line(defaults: list[str], *, has_nulls: bool) -> Key:
    """It is read as GNU sort reads it."""
    key = modified("line", defaults)
    if key.type:
        return key._replace(type=f"leading {key.type}")
    return key._replace(type="bytes" if defaults or has_nulls else "line")
