"""Checks that a cluster's worker has the client's version of mrsort, and can see a run's files."""

import os
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import mrsort
from mrsort.errors import Error, Fault
from mrsort.storage.base import RUNNING, Store
from mrsort.storage.paths import parse_url
from mrsort.tables.sources import Source


class RequiredPath(NamedTuple):
    """A file or a folder that every worker must see."""

    store: Store
    name: str
    shown: str

    def fault(self) -> Fault | None:
        """Why this process cannot see it, if it cannot."""
        problem = f"cannot see {self.shown}"
        if not self.store.is_distant:
            remedy = "use storage that every worker has at the same path, or an object store"
            is_seen = os.access(self.store.local_path(self.name) or "", os.R_OK)
            return None if is_seen else Fault(problem, remedy)
        remedy = "give every worker the same endpoint, and credentials for it"
        try:
            return None if self.store.file_stamp(self.name) else Fault(problem, remedy)
        except Error as error:
            return Fault(f"{problem}: {error.reason or error}", f"there, {error.remedy or remedy}")


def required_paths(
    sources: Sequence[Source], scratch: Store, staging: Store | None
) -> list[RequiredPath]:
    """Where tasks write, every local input, and one input of each bucket."""
    paths: dict[object, RequiredPath] = {}
    for store, what in ((scratch, "--temp-dir"), (staging, "the output")):
        if store:
            name = RUNNING if store.is_distant else ""
            paths[what] = RequiredPath(store, name, f"{store.name} ({what})")
    for source in sources:
        store, path = source.store, source.path
        if path and store.is_distant and (url := parse_url(store.url(path))):
            paths.setdefault(url[:2], RequiredPath(store, path, source.name))
        elif path and store.local_path(path):
            paths[store.local_path(path)] = RequiredPath(store, path, source.name)
    return list(paths.values())


def make_check() -> Any:
    """The function to run on a worker. It returns the worker's version, and the first fault. As an
    inner function it is sent as code, so it runs even where there is no mrsort."""

    def check(version: str, paths: bytes) -> tuple[str, Any]:
        import mrsort

        if mrsort.__version__ != version:
            return mrsort.__version__, None
        return version, next(filter(None, (path.fault() for path in pickle.loads(paths))), None)

    async def check_in_thread(version: str, paths: bytes) -> tuple[str, Any]:
        import asyncio

        return await asyncio.to_thread(check, version, paths)

    return check_in_thread


def raise_if_unfit(worker: str, answer: Any) -> None:
    """`answer` is what the check returned or raised on that worker."""
    install = f"install mrsort {mrsort.__version__} there"
    if isinstance(answer, ImportError):
        raise Error(f"{worker} has no mrsort", remedy=install)
    if isinstance(answer, BaseException):
        problem = f"{worker} cannot run mrsort ({type(answer).__name__})"
        raise Error(problem, remedy="install it there again, on the client's version of Python")
    version, fault = answer
    if version != mrsort.__version__:
        raise Error(f"{worker} has mrsort {version}", remedy=install)
    if fault:
        raise Error(f"{worker} {fault.problem}", remedy=fault.remedy)
