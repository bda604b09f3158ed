"""What runs on a cluster's workers.

Dask cannot stop a running thread. So an attempt runs in a thread of mrsort's own, while Dask's
watches the attempt's note in scratch. Once that is gone, Dask gets its thread back, whatever the
attempt does.
"""

import decimal
import os
import pickle
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, NamedTuple

from mrsort.errors import Error, Fault, TaskFailedError
from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, Task, perform
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory, release_buffers
from mrsort.storage.base import RUNNING, Store
from mrsort.storage.requests import Tally, counting, totals

LOOK_EVERY, ASK_EVERY = 0.2, 1.0  # seconds, for a folder and for an object store
GRACE = 0.5  # for an attempt to stop by itself
CALLED_OFF = "it was called off, or cannot see --temp-dir"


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


class _Stopped(BaseException):
    pass


class _Runner:
    """A thread with a copy of the config. A job's globals are then its own, as in a process."""

    def __init__(self, pickled: bytes) -> None:
        self.config: RunConfig
        self.config, decimals = pickle.loads(pickled)
        self._calls = SimpleQueue[tuple[Future[Outcome], Callable[[], Outcome]] | None]()
        self._thread = Thread(target=self._serve, args=[decimals], name="mrsort-task", daemon=True)
        self._thread.start()

    def start(self, call: Callable[[], Outcome]) -> Future[Outcome]:
        self._calls.put((future := Future[Outcome](), call))
        return future

    def _serve(self, decimals: decimal.Context) -> None:
        with suppress(_Stopped):
            while waiting := self._calls.get():
                future, call = waiting
                try:
                    decimal.setcontext(decimals)
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)

    def close(self) -> None:
        self._calls.put(None)

    def interrupt(self) -> None:
        """It takes effect when the thread next runs Python, which a hung one may never do."""
        import ctypes

        thread = ctypes.c_ulong(self._thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Stopped))
        self.close()


class Holder:
    """Keeps the config as bytes between workers, and the runners that have opened it on one."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._idle: list[_Runner] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Holder, (self._pickled,)

    def take(self) -> _Runner:
        with suppress(IndexError):
            return self._idle.pop()
        keep_freed_memory()
        return _Runner(self._pickled)

    def give_back(self, runner: _Runner) -> None:
        self._idle.append(runner)

    def __del__(self) -> None:
        for runner in self._idle:
            runner.close()
        release_buffers()


class RemoteAttempt:
    """As a plain object, it keeps Dask from looking into the task's tuples."""

    def __init__(self, note: str, task: Task[Any], budget: Budget, *, keeps_temp: bool) -> None:
        self._note, self._task, self._budget, self._keeps_temp = note, task, budget, keeps_temp
        self.kind, self.number = task.kind, task.number
        self._has_note = False

    def __call__(self, holder: Holder) -> tuple[str, Outcome]:
        from distributed import get_worker
        from distributed.utils import thread_state  # type: ignore[attr-defined]

        runner, worker, state = holder.take(), get_worker(), dict(vars(thread_state))
        config, is_called_off = runner.config._replace(budget=self._budget), Event()

        def report(_: int) -> None:
            if is_called_off.is_set():
                raise TaskFailedError(CALLED_OFF)

        def attempt() -> Outcome:
            vars(thread_state).update(state)  # so that a job may call Dask as any task may
            return perform(config, self, Reporter(report, hand_over=lambda _: False))

        def is_wanted() -> bool:
            if getattr(worker.state.tasks.get(state["key"]), "state", "") == "cancelled":
                return False
            with suppress(Error), counting(tally):  # the attempt's own requests will tell of that
                is_gone = self._has_note and not config.scratch.file_stamp(self._note)
                return not (is_gone and self._has_note)  # or else it has just ended
            return True

        tally = Tally()
        future = runner.start(attempt)
        while not _is_done(future, ASK_EVERY if config.scratch.is_distant else LOOK_EVERY):
            if not is_wanted():
                is_called_off.set()
                if not _is_done(future, GRACE):
                    runner.interrupt()
                    return worker.address, failure(CALLED_OFF)
        holder.give_back(runner)
        outcome = future.result()
        outcome = outcome._replace(requests=totals([*tally, outcome.requests]))
        return worker.address, outcome.portable(pickle.dumps)

    def run(self, config: RunConfig, reporter: Reporter) -> object:
        scratch = config.scratch
        if not scratch.stamp(RUNNING if scratch.is_distant else ""):
            raise TaskFailedError(CALLED_OFF)
        if scratch.file_stamp(self._note):  # Dask runs it again, and mrsort counts the attempts
            raise TaskFailedError("its worker died")
        try:
            scratch.create(self._note).finish()
            self._has_note = True
            return self._task.run(config, reporter)
        finally:
            self._has_note = False
            with suppress(Error, OSError):
                scratch.remove(self._note)
                # The client may have cleared it before this attempt's last write.
                if scratch.is_distant and not self._keeps_temp and not scratch.file_stamp(RUNNING):
                    scratch.clear()


def _is_done(future: Future[Outcome], seconds: float) -> bool:
    return bool(wait([future], seconds).done)


def failure(reason: str) -> Outcome:
    return Outcome(time.time(), time.time(), error=TaskFailedError(reason))
