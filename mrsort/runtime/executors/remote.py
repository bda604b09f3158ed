"""What runs on a cluster's workers.

Dask cannot stop a running thread, so an attempt watches scratch, and stops itself once its note
there is gone, or the folder, or in an object store the mark that the run is going on.
"""

import os
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from mrsort.errors import Error, Fault, TaskFailedError
from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, Task, perform
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory, release_buffers
from mrsort.storage.base import RUNNING, Store

LOOK_EVERY, ASK_EVERY = 0.2, 1.0  # seconds, for a folder and for an object store
NOTE = "attempt-"


class Need(NamedTuple):
    """A file or a folder that every worker must see."""

    store: Store
    name: str
    shown: str

    def lack(self) -> Fault | None:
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


def note_of(attempt_id: int) -> str:
    return f"{NOTE}{attempt_id}"


class Holder:
    """Keeps the config as bytes between workers, and opens it once on each."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._config: RunConfig | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Holder, (self._pickled,)

    def open(self) -> RunConfig:
        if not self._config:
            keep_freed_memory()
            self._config = pickle.loads(self._pickled)
        return self._config

    def __del__(self) -> None:
        release_buffers()


class RemoteAttempt:
    """As a plain object, it keeps Dask from looking into the task's tuples."""

    def __init__(
        self, attempt_id: int, task: Task[Any], budget: Budget, *, is_timed: bool, keeps_temp: bool
    ) -> None:
        self._task, self._budget, self._keeps_temp = task, budget, keeps_temp
        self._note = note_of(attempt_id) if is_timed else ""

    @property
    def kind(self) -> str:
        return self._task.kind

    @property
    def number(self) -> int:
        return self._task.number

    def __call__(self, holder: Holder) -> tuple[str, Outcome]:
        from distributed import get_worker

        config = holder.open()._replace(budget=self._budget)
        outcome = perform(config, self, Reporter(self._watcher(config.scratch), lambda _: False))
        return get_worker().address, outcome.portable(pickle.dumps)

    def run(self, config: RunConfig, reporter: Reporter) -> object:
        scratch = config.scratch
        if scratch.is_distant:
            _check_wanted(scratch, RUNNING)
        try:
            if self._note:
                scratch.create(self._note).finish()
            return self._task.run(config, reporter)
        finally:
            with suppress(Error):  # the client may have cleared it before this attempt's last write
                if scratch.is_distant and not self._keeps_temp and not scratch.file_stamp(RUNNING):
                    scratch.clear()

    def _watcher(self, scratch: Store) -> Callable[[int], None]:
        watched = self._note or (RUNNING if scratch.is_distant else "")
        seconds = ASK_EVERY if scratch.is_distant else LOOK_EVERY
        due = time.monotonic() + (seconds if scratch.is_distant else 0)

        def watch(_: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                _check_wanted(scratch, watched)
                due = time.monotonic() + seconds

        return watch


def _check_wanted(scratch: Store, watched: str) -> None:
    if not scratch.stamp(watched):
        raise TaskFailedError("it was called off, or cannot see --temp-dir")
