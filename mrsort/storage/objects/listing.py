"""From a URL to the objects that it names: one, those under a prefix, or those of a pattern."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial

from mrsort.errors import AccessRefusedError, Error
from mrsort.storage.base import JOB_RECORD, SUCCESS, Store
from mrsort.storage.listing import ListedFile, is_hidden
from mrsort.storage.parallel import for_each
from mrsort.storage.paths import parent_folders


def objects_at(store: Store, url: str) -> list[ListedFile]:
    """The files that a URL names, in the order that a local folder would give. It is taken as a
    pattern only if no object or folder has that name."""
    if store.file_stamp(url):
        return [ListedFile(url)]
    folder = url.removesuffix("/") + "/"
    if found := store.files_below(folder):
        _refuse_incomplete_above(store, folder)
        return _visible_files(folder, found)
    if not glob.has_magic(url.partition("://")[2].partition("/")[2]):
        if store.stamp(folder):
            return []
        raise Error(f"{url}: cannot read: No such file or directory")
    return objects_matching(store, [url], url)


def objects_matching(store: Store, patterns: Iterable[str], shown: str) -> list[ListedFile]:
    """The files that match shell patterns, with `**` for any depth. Hidden names are left out."""
    if not (matches := _outermost({url for each in patterns for url in _glob(store, each)})):
        raise Error(f"{shown}: matches no file", remedy="check the pattern")
    folders = {url.removesuffix("/").rpartition("/")[0] + "/" for url in matches}
    for_each(partial(refuse_incomplete, store), folders)
    for_each(partial(_refuse_incomplete_above, store), folders)
    return [
        file
        for match in sorted(matches, key=lambda url: url.split("/"))
        for file in (
            _visible_files(match, store.files_below(match))
            if match.endswith("/")
            else [ListedFile(match)]
        )
    ]


def _visible_files(folder: str, found: Collection[str]) -> list[ListedFile]:
    names, files = set(found), []
    for parts in sorted(name.split("/") for name in found):
        if any(map(is_hidden, parts[:-1])):
            continue
        within = "".join(f"{part}/" for part in parts[:-1])
        if parts[-1] == JOB_RECORD and within + SUCCESS not in names:
            raise _incomplete(folder + within)
        if not is_hidden(parts[-1]):
            files.append(ListedFile(folder + within + parts[-1], tuple(parts[:-1])))
    return files


def _outermost(found: set[str]) -> list[str]:
    """Drops the matches that lie inside a folder that also matches."""
    return [
        url
        for url in found
        if found.isdisjoint(f"{folder}/" for folder in parent_folders(url[:-1]))
    ]


def _glob(store: Store, pattern: str) -> Iterator[str]:
    """The URLs that match a pattern. Those of folders end in a slash."""
    parts = pattern.split("/")
    last = max(3, len(parts) - (2 if pattern.endswith("/") else 1))
    fixed = next((at for at in range(3, last) if glob.has_magic(parts[at])), last)
    return _matches(store, "/".join(parts[:fixed]) + "/", parts[fixed:] or [""])


def _matches(store: Store, folder: str, parts: list[str]) -> Iterator[str]:
    part, *rest = parts
    if not part:
        yield from _matches(store, folder, rest) if rest else [folder]
        return
    if part == "**":
        yield from _matches(store, folder, rest or ["*"])
    start = re.split(r"[*?[]", part)[0]
    for name in store.children(folder, start):
        is_stated = rest and is_hidden(start)
        if fnmatchcase(name.removesuffix("/"), part) and (is_stated or not is_hidden(name)):
            if not rest:
                yield folder + name
            elif name.endswith("/"):
                yield from _matches(store, folder + name, parts if part == "**" else rest)


def refuse_incomplete(store: Store, folder: str) -> None:
    """Raises if mrsort began to write the folder, and did not finish."""
    folder = folder.removesuffix("/") + "/"
    if store.file_stamp(folder + JOB_RECORD) and not store.file_stamp(folder + SUCCESS):
        raise _incomplete(folder)


def _refuse_incomplete_above(store: Store, folder: str) -> None:
    """Checks the directory that a Hive partition, such as `year=2024/`, belongs to."""
    above, _, name = folder.removesuffix("/").rpartition("/")
    if "=" in name:
        with suppress(AccessRefusedError):
            refuse_incomplete(store, above)
        _refuse_incomplete_above(store, above)


def _incomplete(folder: str) -> Error:
    problem = f"{folder}: has no {SUCCESS}, so the run that wrote it has not finished"
    return Error(problem, remedy="wait for that run, or run it again with --overwrite")
