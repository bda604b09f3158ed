"""Finds whether a run is the one that left some work, and if not, what has changed."""

import os
from collections.abc import Iterable, Mapping

from xxhash import xxh3_128, xxh3_128_hexdigest

import mrsort
from mrsort.errors import Error
from mrsort.outputs.single import is_stream
from mrsort.runtime.resume import Invocation
from mrsort.sizes import MB
from mrsort.storage.input_file import is_descriptor
from mrsort.storage.listing import list_files
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import real_name, store_of
from mrsort.storage.streams import STANDARD_INPUT

VERSION = "the version of mrsort"
Fingerprint = dict[str, str]  # digests, by what a message calls each thing


def identity_of(name: str, invocation: Invocation) -> bytes:
    """What a run's kept folder is named after: its output, or its inputs if that is a stream."""
    to_stream = is_stream(invocation.output) and not os.path.isdir(invocation.output)
    places = invocation.inputs if to_stream else [invocation.output]
    return ascii([name, to_stream, *map(real_name, places)]).encode()


def refuse_pipes(paths: Iterable[str]) -> None:
    """Call it before the inputs are opened, since opening a pipe may wait for a writer."""
    for path, _ in list_files(paths):
        if (
            isinstance(path, OpenFile)
            or is_descriptor(path)
            or store_of(path).kind(path) == "other"
        ):
            raise not_a_file(STANDARD_INPUT if path == "-" else path)


def not_a_file(name: str) -> Error:
    problem = f"{name}: a pipe or an open file cannot be read again, so it cannot be resumed"
    return Error(problem, remedy="save it and give the file's name, or leave out --resume")


def fingerprint_of(invocation: Invocation, keys: object) -> Fingerprint:
    """Digests of all that the result depends on. That includes the parsed `keys`, since an order
    may come from a file."""
    files = [file.path for file in list_files(invocation.inputs)]
    return {
        VERSION: mrsort.__version__,
        "the list of inputs": _digest([(path, real_name(path)) for path in files]),
        **{f"the input {path}": _digest(store_of(path).stamp(path)) for path in files},
        **invocation.code(),
        "an option": _digest(invocation.options),
        "the order of a key": _digest(keys),
    }


def what_changed(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """The name of the first thing that differs, if any. A module that only one of the runs had
    imported is no change."""
    return next((name for name, digest in new.items() if old.get(name, digest) != digest), "")


def _digest(value: object) -> str:
    return xxh3_128_hexdigest(ascii(value).encode())


def digests_of_files(paths: Mapping[str, str]) -> Fingerprint:
    """Digests of a job's files, by names that do not depend on where they are. A folder stands for
    all of its files."""
    found = {}
    for name, given in paths.items():
        digest = xxh3_128()
        for path in filter(os.path.isfile, (each.path for each in list_files([given]))):
            digest.update(os.fsencode(f"{path.removeprefix(given)}:{os.path.getsize(path)}:"))
            with open(path, "rb") as file:
                while chunk := file.read(MB):
                    digest.update(chunk)
        found[f"the job's file {name}"] = digest.hexdigest()
    return found
