"""Says which of a job's named inputs each file belongs to."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mrsort.errors import Error, quote
from mrsort.formats.options import File, as_paths
from mrsort.operations.run.checks import has_map
from mrsort.operations.run.maker import JobMaker
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import checked_path, parse_url

JobInputs = File | Iterable[File] | Mapping[str, File | Iterable[File]]


class NamedPath(NamedTuple):
    name: str  # empty for one that the job maps itself
    path: str


def given_paths(inputs: JobInputs) -> list[NamedPath]:
    """The inputs as they were given. NAME=PATH is not split until the job is loaded."""
    if isinstance(inputs, Mapping) and not all(each is None for each in inputs.values()):
        files: Mapping[Any, Any] = inputs
        return [NamedPath(str(name), path) for name in files for path in as_paths(files[name])]
    return [NamedPath("", path) for path in as_paths(inputs)]


def possible_paths(given: Iterable[NamedPath]) -> Iterator[str]:
    """Every path that the inputs may turn out to name, which `--stats` must not replace."""
    for name, path in given:
        yield path
        if (
            not name
            and not isinstance(path, OpenFile)
            and not parse_url(path)
            and (rest := path.partition("=")[2])
        ):
            yield checked_path(rest)


def named_paths(inputs: JobInputs, given: list[NamedPath], maker: JobMaker) -> list[NamedPath]:
    """The inputs with NAME=PATH split, and checked against the job's names."""
    names, maps_itself = list(maker.readers), has_map(maker.sample)
    usage = " ".join(f"{name}=PATH" for name in names)
    found = [each if each.name else _split(each.path, names) for each in given]
    for name, path in found:
        is_path = "=" not in path or os.path.exists(path) or parse_url(path)
        if not name and names and not (maps_itself and is_path):
            raise Error(f"{path}: does not begin with the name of an input", remedy=f"give {usage}")
        if name and name not in names:
            remedy = f"give {', '.join(map(quote, names))}" if names else "give it only paths"
            raise Error(f"the job has no input named {quote(name)}", remedy=remedy)
        if name and not path:
            raise Error(f"{name}= lacks a path", remedy=f"give {name}=PATH, with no space")
    stated = {name for name, _ in found}.union(inputs if isinstance(inputs, Mapping) else ())
    if (lacking := [name for name in names if name not in stated]) and not maps_itself:
        raise Error(f"the job's input {quote(lacking[0])} is not given", remedy=f"give {usage}")
    return found


def refuse_input_as_output(output: str, maker: JobMaker) -> None:
    if _split(output, list(maker.readers)).name:
        problem = f"{output}: names an input, but is in the output's place"
        raise Error(problem, remedy="give the output last, or - for standard output")


def _split(path: str, names: list[str]) -> NamedPath:
    name, sign, rest = path.partition("=")
    is_named = sign and name in names and not isinstance(path, OpenFile)
    return NamedPath(name, checked_path(rest)) if is_named else NamedPath("", path)
