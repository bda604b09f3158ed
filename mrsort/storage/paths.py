"""Resolves the paths and URLs that users give to the stores that hold them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeVar

from mrsort.errors import Error
from mrsort.storage.base import Store
from mrsort.storage.errors import OUTPUT_REMEDY
from mrsort.storage.local import Folder, scratch_folder
from mrsort.storage.open_files import OpenFile

T = TypeVar("T")
R = TypeVar("R")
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
    url = None if isinstance(path, OpenFile) else parse_url(path)
    scheme = url.scheme.lower() if url else ""
    if scheme not in STORES:
        from mrsort.storage.objects.store import ObjectStore, client_of

        client_of(scheme)  # raises if the scheme cannot be used
        STORES[scheme] = ObjectStore(scheme)
    return STORES[scheme]


def checked_path(given: "str | os.PathLike[str]") -> str:
    """Normalises a user's name to a local path or a URL. Raises if its store cannot be used."""
    if not (url := parse_url(path := os.fspath(given))):
        return path
    scheme = url.scheme.lower()
    if scheme == "file":
        from urllib.parse import unquote

        return path if os.path.lexists(path := file_url_path(url)) else unquote(path)
    rest = url.path[1:] if url.authority is None else url.authority + url.path
    # A name is repeated in messages and in records. A secret key may have a slash in it.
    if re.match(r"[^/:]*:(?!\d+/)[^@]*@", rest) or (
        scheme in ("http", "https") and re.search(r"\?|^[^/]*@", rest)
    ):
        raise Error(
            f"a URL of {scheme}:// holds a password or a query, which may be a secret",
            remedy="give credentials in the environment, or pipe the file in",
        )
    store_of(path := f"{scheme}://{rest}")
    return path


def file_url_path(url: Url) -> str:
    if url.authority not in (None, "", "localhost") or not url.path:
        raise Error(
            f"file://{url.authority or ''}: is not this machine", remedy="give file:///PATH"
        )
    return url.path


def real_name(path: str) -> str:
    """A canonical name for a file, with symbolic links and aliases of schemes resolved."""
    if url := parse_url(path):
        return re.sub("^s3[an]$", "s3", url.scheme) + f"://{url.authority}{url.path.rstrip('/')}"
    return os.path.realpath(path)


def parent_folders(name: str) -> Iterator[str]:
    """The folders that a name lies in: `a` and `a/b` for `a/b/c`."""
    return (name[:at] for at, each in enumerate(name) if each == "/")


def open_scratch(
    temp_dir: str, *, keep: bool, is_scarce: bool = False
) -> AbstractContextManager[Store]:
    if (store := store_of(temp_dir)).is_distant:
        return store.scratch(temp_dir, keep=keep, is_scarce=is_scarce)
    return scratch_folder(temp_dir, keep=keep, is_scarce=is_scarce)


def map_requests(
    function: Callable[[T], R], items: Sequence[T], *, are_distant: bool
) -> Iterator[R]:
    """As `map`, but in parallel if each call waits for a distant store."""
    if not are_distant or len(items) < 2:
        return map(function, items)
    from mrsort.storage.parallel import in_parallel

    return in_parallel(function, items)
