"""`mrsort.join`: both sides go through one sort, which brings each key's rows together."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Literal, Unpack

from mrsort.errors import Error, plural, quote
from mrsort.formats.csv.sniffing import ReadSpec
from mrsort.formats.options import Path, as_paths, input_options
from mrsort.job_record import JobRecord
from mrsort.keys.grammar import Key, KeySpecs, listed, parse_keys
from mrsort.operations.join.plan import KINDS, JoinPlan
from mrsort.operations.rereading import execute_keyed
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.names import written_formats
from mrsort.outputs.single import open_single
from mrsort.runtime.options import Arguments, checked_parts, run_options
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed_files import KeyedFiles, with_listed_values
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
    paths, specs = (as_paths(left), as_paths(right)), (listed(keys), listed(right_keys))
    # One such as `24h` may yet be a name, with no modifier, so those wait for the headers.
    plain = [str(spec) for spec in chain(*specs)]
    _shared_keys(*_parse_both(specs, plain, plain))
    both, input_settings = [*paths[0], *paths[1]], input_options(options)
    with (
        Stats("join", running, both, path, input_settings.rejects) as stats,
        Inputs(input_settings) as opened,
        DirectoryOutput(path, overwrite=running.overwrite)
        if path.endswith("/") or reducers is not None
        else open_single(path, written_formats(both, lines=False)) as destination,
    ):
        inference = TypeInference(opened, running.temp_dir, may_reread=True)
        sides = (KeyedFiles(), KeyedFiles())
        _read_first_rows(sides, opened, inference, paths, specs)
        names = (", ".join(paths[0]), ", ".join(paths[1]))
        make_plan = partial(JoinPlan, *sides, names=names, kind=KINDS[how], parts=parts)
        return execute_keyed(make_plan, inference, opened, destination, stats)


def _read_first_rows(
    sides: Sequence[KeyedFiles],
    inputs: Inputs,
    inference: TypeInference,
    paths: Sequence[list[str]],
    specs: Sequence[KeySpecs],
) -> None:
    """What a key such as `1h` means depends on both headers, so those are read first."""
    read_specs = [ReadSpec([key.column for key in keys]) for keys in _parse_both(specs, None, None)]
    files = [side.read(inputs, paths[at], read_specs[at]) for at, side in enumerate(sides)]
    firsts = [list(islice(each, 1)) for each in files]
    both = _parse_both(specs, *(side.layout.names for side in sides))
    for key in with_listed_values(_shared_keys(*both), inputs.options):
        inference.declare(key, inputs.options.date_format)
    for side, keys, first, rest in zip(sides, both, firsts, files, strict=True):
        if first:
            side.choose_keys([key.column for key in keys], inputs.diagnostics)
        for source, sample in chain(first, rest):
            inference.add(source, sample, dict(enumerate(side.keys_in(source))))


def _parse_both(
    specs: Sequence[KeySpecs], left_names: Sequence[str] | None, right_names: Sequence[str] | None
) -> tuple[list[Key], list[Key]]:
    if on_right := parse_keys(specs[1], names=right_names):
        return parse_keys(specs[0], names=left_names), on_right
    names = None if left_names is None else (*left_names, *(right_names or ()))
    return parse_keys(specs[0], names=names), parse_keys(specs[0], names=names)


def _shared_keys(on_left: list[Key], on_right: list[Key]) -> list[Key]:
    """Both sides must be read one way, so a modifier on either holds for both."""
    if not on_left:
        raise Error("a join needs a key", remedy="name the column with -k")
    if len(on_left) != len(on_right):
        raise Error(
            f"the left has {plural(len(on_left), 'key')} and the right {len(on_right)}",
            remedy="give --right-key once for each -k",
        )
    shared = []
    for left, right in zip(on_left, on_right, strict=True):
        plain, renamed = Key(left.column), right._replace(column=left.column)
        if len({left, renamed} - {plain}) > 1:
            raise Error(
                f"the keys {quote(left.column)} and {quote(right.column)} have different modifiers",
                remedy="give them on -k alone, or if one side has ISO dates, give the other's "
                "format to --date-format",
            )
        shared.append(renamed if left == plain else left)
    return shared
