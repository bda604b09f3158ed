"""`mrsort.join`: both sides go through one sort, which brings each key's rows together."""

import os
from collections.abc import Iterable
from typing import Literal, Unpack

from mrsort.errors import Error, plural, quote
from mrsort.inputs.keyed import KeyEvidence
from mrsort.inputs.layout import Want
from mrsort.inputs.options import Path, input_options
from mrsort.inputs.sources import Inputs
from mrsort.keys.grammar import Key, KeySpecs, parse_keys
from mrsort.operations.join.plan import KINDS, JoinPlan
from mrsort.operations.keyed_files import KeyedFiles
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.single import open_single
from mrsort.record import JobRecord
from mrsort.runtime.engine import execute
from mrsort.runtime.options import Arguments, checked_parts, run_options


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
        raise Error(f"--how is {quote(how)}; give one of {', '.join(KINDS)}")
    if path == "-" and reducers is not None:
        raise Error("--reducers writes a directory; name it with -o")
    on_left = parse_keys(keys)
    on_right = parse_keys(right_keys) or on_left
    shared = _shared_keys(on_left, on_right)
    with (
        Inputs(input_options(options)) as opened,
        DirectoryOutput(path, overwrite=running.overwrite)
        if path.endswith("/") or reducers is not None
        else open_single(path) as destination,
    ):
        evidence, sides = KeyEvidence(shared, opened.options), (KeyedFiles(), KeyedFiles())
        for files, paths, side_keys in zip(sides, (left, right), (on_left, on_right), strict=True):
            columns = [key.column for key in side_keys]
            for source, sample in files.read(opened, paths, Want(columns)):
                files.choose_keys(columns)
                evidence.add(source, sample, files.keys_in(source))
        plan = JoinPlan(*sides, evidence.fields(opened.findings), KINDS[how], parts)
        return execute(plan, opened, destination, running)


def _shared_keys(on_left: list[Key], on_right: list[Key]) -> list[Key]:
    """Both sides must be read one way, so a modifier on either holds for both."""
    if not on_left:
        raise Error("a join needs a key; name the column with -k")
    if len(on_left) != len(on_right):
        raise Error(
            f"the left has {plural(len(on_left), 'key')} and the right {len(on_right)}; "
            "give --right-key once for each -k"
        )
    shared = []
    for left, right in zip(on_left, on_right, strict=True):
        plain, renamed = Key(left.column), right._replace(column=left.column)
        if len({left, renamed} - {plain}) > 1:
            raise Error(
                f"the keys {quote(left.column)} and {quote(right.column)} have different "
                "modifiers; give them on -k alone, and one side's date format to --date-format"
            )
        shared.append(renamed if left == plain else left)
    return shared
