"""MapReduce's sort and shuffle, for tables that are too big for memory.

The names in `__all__`, `sorted` and `mrsort.testing.run` are the public interface. They load on
first use. `sorted` is not in `__all__`, so that `from mrsort import *` leaves Python's own alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mrsort import testing
    from mrsort.errors import DataError, DataWarning, Error, JobError, NotSortedError
    from mrsort.job import MAX, MIN, SUM, Batch, Column, Context, Job, Pipeline, Records
    from mrsort.job_record import JobRecord
    from mrsort.keys.values import desc
    from mrsort.operations.diff import diff
    from mrsort.operations.group import group
    from mrsort.operations.join import join
    from mrsort.operations.lookup import lookup
    from mrsort.operations.run import run
    from mrsort.operations.sort import sort
    from mrsort.operations.sorted import sorted as sorted
    from mrsort.operations.stream import stream
    from mrsort.operations.window import window

__version__ = "0.2.0"
__all__ = [
    "MAX",
    "MIN",
    "SUM",
    "Batch",
    "Column",
    "Context",
    "DataError",
    "DataWarning",
    "Error",
    "Job",
    "JobError",
    "JobRecord",
    "NotSortedError",
    "Pipeline",
    "Records",
    "desc",
    "diff",
    "group",
    "join",
    "lookup",
    "run",
    "sort",
    "stream",
    "testing",
    "window",
]

_HOMES = {
    "errors": ("DataError", "DataWarning", "Error", "JobError", "NotSortedError"),
    "job": ("MAX", "MIN", "SUM", "Batch", "Column", "Context", "Job", "Pipeline", "Records"),
    "keys.values": ("desc",),
    "job_record": ("JobRecord",),
    **{
        f"operations.{name}": (name,)
        for name in ("diff", "group", "join", "lookup", "run", "sort", "sorted", "stream", "window")
    },
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "testing":
            return import_module("mrsort.testing")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"mrsort.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'mrsort' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "sorted"]
