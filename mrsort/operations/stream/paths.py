"""Hadoop's ways to name files: URIs, lists and patterns."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from mrsort.errors import Error
from mrsort.storage.listing import is_hidden, list_folder
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import checked_path, file_url_path, parse_url, store_of

# An escaped character, a character class, or any other one character.
pattern_tokens = re.compile(r"\\.|\[[!^]?\]?(?:\\.|[^]\\])*\]|.", re.DOTALL).findall


def hadoop_path(given: str) -> str:
    """As `checked_path`, but Hadoop escapes nothing in a `file:` URI."""
    if not (url := parse_url(given)) or url.scheme.lower() != "file":
        return checked_path(given)
    path = file_url_path(url)
    is_escaped = not os.path.lexists(path) and os.path.lexists(unquote(path))
    return unquote(path) if is_escaped else path


def input_files(inputs: Iterable[str], *, recursive: bool, skip_folders: bool) -> list[str]:
    """`recursive` and `skip_folders` say what becomes of a folder within an input folder."""
    files: list[str] = []
    for given in inputs:
        if isinstance(given, OpenFile):
            files.append(given)
            continue
        for pattern in [given] if os.path.lexists(given) else _alternatives(pattern_tokens(given)):
            if store_of(pattern := hadoop_path(pattern)).is_distant:
                files += _objects(pattern, recursive, skip_folders)
                continue
            for path in _matches(pattern):
                is_folder = path != "-" and os.path.isdir(path)
                files += _listed(path, recursive, skip_folders) if is_folder else [path]
    return files


def _alternatives(tokens: Iterable[str]) -> list[str]:
    """Splits a pattern at the commas that are outside all braces."""
    parts, depth = [""], 0
    for token in tokens:
        depth += (token == "{") - (token == "}" and depth > 0)
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _matches(pattern: str) -> list[str]:
    if not pattern:
        raise Error("-input has an empty name", remedy="remove the spare comma, or name a file")
    if os.path.lexists(pattern) or not re.search(r"[*?[{\\]", pattern):
        return [pattern]
    found = {
        path
        for tokens in _without_braces(pattern_tokens(pattern))
        for path in glob.glob("".join(map(_as_python_glob, tokens)), include_hidden=True)
        if not is_hidden(os.path.basename(path.rstrip("/")))
    }
    if not found:
        raise Error(f"{pattern!r}: matches no file", remedy="check -input")
    return sorted(found)


def _objects(pattern: str, recursive: bool, skip_folders: bool) -> Iterator[str]:
    from mrsort.storage.objects.listing import objects_at, objects_matching

    store = store_of(pattern)
    if re.search(r"[*?[{\\]", pattern) and not store.stamp(pattern):
        choices = _without_braces(pattern_tokens(pattern))
        files = objects_matching(
            store, ["".join(map(_as_python_glob, each)) for each in choices], pattern
        )
    else:
        files = objects_at(store, pattern)
    for path, folders in files:
        if recursive or not folders:
            yield path
        elif not skip_folders:
            raise _folder_in_folder(path.rsplit("/", len(folders))[0])


def _without_braces(tokens: list[str]) -> Iterator[list[str]]:
    if "{" not in tokens:
        yield tokens
        return
    start, depth = tokens.index("{"), 0
    for stop in range(start, len(tokens)):
        depth += (tokens[stop] == "{") - (tokens[stop] == "}")
        if not depth:
            for choice in _alternatives(tokens[start + 1 : stop]):
                yield from _without_braces(
                    [*tokens[:start], *pattern_tokens(choice), *tokens[stop + 1 :]]
                )
            return
    raise Error(
        f"{''.join(tokens)!r}: a brace is not closed", remedy="close it, or write it as \\{"
    )


def _as_python_glob(token: str) -> str:
    if token.startswith("\\"):
        return glob.escape(token[-1])
    return re.sub(r"\\(.)", r"\1", re.sub(r"^\[\^", "[!", token))


def _listed(folder: str, recursive: bool, skip_folders: bool) -> Iterator[str]:
    for name in list_folder(folder) or ():
        path = os.path.join(folder, name)
        if not os.path.isdir(path):
            yield path
        elif recursive:
            yield from _listed(path, recursive, skip_folders)
        elif not skip_folders:
            raise _folder_in_folder(path)


def _folder_in_folder(path: str) -> Error:
    return Error(
        f"{path!r}: is a folder in an input folder",
        remedy="name it as an input, or give -D "
        "mapreduce.input.fileinputformat.input.dir.recursive=true",
    )
