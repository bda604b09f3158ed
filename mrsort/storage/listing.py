"""Expands the paths that users give into the files that they stand for."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mrsort.errors import Error, unreadable
from mrsort.storage.paths import map_requests, store_of


def refuse_incomplete(path: str) -> None:
    """Raises if an output directory was left unfinished, which only a distant one can be."""
    if (store := store_of(path)).is_distant and not store.file_stamp(path):
        from mrsort.storage.objects import listing

        listing.refuse_incomplete(store, path)


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


class ListedFile(NamedTuple):
    path: str
    folders: tuple[str, ...] = ()  # between the folder that was named and the file


def list_folder(path: str) -> list[str] | None:
    """A folder's sorted names, without hidden ones. None if it is not a folder."""
    try:
        names = None if path == "-" else store_of(path).list(path)
    except OSError as cause:
        raise unreadable(path, cause) from None
    return None if names is None else [name for name in sorted(names) if not is_hidden(name)]


def list_files(paths: Iterable[str]) -> list[ListedFile]:
    """Expands each folder to its files at any depth, and each pattern in a URL to its matches."""
    paths = list(paths)
    are_distant = any(store_of(path).is_distant for path in paths)
    return [
        file for each in map_requests(_files_of, paths, are_distant=are_distant) for file in each
    ]


def _files_of(path: str) -> list[ListedFile]:
    if not (store := store_of(path)).is_distant:
        return list(_files_at(path, (), set()))
    from mrsort.storage.objects.listing import objects_at

    return objects_at(store, path)


def _files_at(path: str, names: tuple[str, ...], above: set[str]) -> Iterator[ListedFile]:
    if (below := list_folder(path)) is None:
        yield ListedFile(path, names[:-1])
        return
    if (real := os.path.realpath(path)) in above:
        raise Error(f"{path}: leads back to a folder that it is in", remedy="remove that link")
    for name in below:
        yield from _files_at(os.path.join(path, name), (*names, name), above | {real})
