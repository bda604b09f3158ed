"""From the names that users give to the stores that hold them, and to files."""

import os
import re
from collections.abc import Iterable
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


def list_files(paths: Iterable[str]) -> list[str]:
    """A directory stands for its files in name order, without those that begin with _ or a dot."""
    files = []
    for path in paths:
        try:
            names = None if path == "-" else store_of(path).list(path)
        except OSError as cause:
            raise unreadable(path, cause) from None
        if names is None:
            files.append(path)
        else:
            files += [os.path.join(path, name) for name in sorted(names) if not is_hidden(name)]
    return files
