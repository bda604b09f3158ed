"""From the names that users give to the stores that hold them, and to files."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mrsort.errors import Error, unreadable
from mrsort.storage.base import OUTPUT_REMEDY, Store
from mrsort.storage.local import Folder

LOCAL = Folder("", "", OUTPUT_REMEDY)
STORES: dict[str, Store] = {"": LOCAL}  # by a URL's scheme


class Url(NamedTuple):
    scheme: str
    authority: str | None  # None after a single slash, which is what pathlib makes of two
    path: str


def parse_url(text: str) -> Url | None:
    match = ":/" in text and re.match(r"([A-Za-z][A-Za-z0-9+.-]+):(?://([^/]*)|(?=/))", text)
    if not match or (match[2] is None and os.path.isdir(match[0])):
        return None
    return Url(match[1], match[2], text[match.end() :])


def store_of(path: str) -> Store:
    """What no other store claims can only be a local file."""
    url = parse_url(path)
    return STORES.get(url.scheme if url else "", LOCAL)


def refuse_unknown_store(output: str) -> None:
    if (url := parse_url(output)) and url.scheme not in STORES:
        problem = f"{url.scheme}:// is a URL, and mrsort writes only mounted files"
        raise Error(problem, remedy="give a path")


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


class ListedFile(NamedTuple):
    path: str
    folders: tuple[str, ...] = ()  # that it lies in, below the one that was named


def list_folder(path: str) -> list[str] | None:
    """In name order, without those that begin with _ or a dot. None if it is not a folder."""
    try:
        names = None if path == "-" else store_of(path).list(path)
    except OSError as cause:
        raise unreadable(path, cause) from None
    return None if names is None else [name for name in sorted(names) if not is_hidden(name)]


def list_files(paths: Iterable[str]) -> list[ListedFile]:
    """A folder stands for its files, to any depth."""
    return [file for path in paths for file in _files_at(path, (), set())]


def _files_at(path: str, names: tuple[str, ...], above: set[str]) -> Iterator[ListedFile]:
    if (below := list_folder(path)) is None:
        yield ListedFile(path, names[:-1])
        return
    if (real := os.path.realpath(path)) in above:
        raise Error(f"{path}: leads back to a folder that it is in", remedy="remove that link")
    for name in below:
        yield from _files_at(os.path.join(path, name), (*names, name), above | {real})
