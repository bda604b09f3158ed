"""What runs on a cluster's workers.

Dask cannot stop a running thread. So an attempt runs in a thread of mrsort's own, while Dask's
thread watches the attempt's marker, which is an empty file in scratch. The client cancels the
attempt by removing that. Dask then gets its thread back, whatever the attempt does.
"""

import decimal
import pickle
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from mrsort.errors import Error, TaskFailedError
from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, Task, perform
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory, release_buffers
from mrsort.storage.base import RUNNING, Store
from mrsort.storage.requests import Tally, counting, totals

POLL_SECONDS = 0.2
DISTANT_POLL_SECONDS = 1.0  # in an object store, where each look is a request
GRACE_SECONDS = 0.5  # for an attempt to stop by itself
CANCELLED = "it was called off, or cannot see --temp-dir"


class _Interrupted(BaseException):
    """Is raised in the thread of an attempt that has not stopped by itself."""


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
        with suppress(_Interrupted):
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
        """Ends the thread when it next runs Python, which a hung one may never do."""
        import ctypes

        thread = ctypes.c_ulong(self._thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Interrupted))
        self.close()


class RunnerPool:
    """The idle runners of one run on one worker. Only the pickled config goes to other workers."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._idle: list[_Runner] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return RunnerPool, (self._pickled,)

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
    """One attempt, as the function that Dask calls. It is also a `Task`, which wraps the real one
    in its marker. As a plain object, it keeps Dask from looking into the task's tuples."""

    def __init__(self, marker: str, task: Task[Any], budget: Budget, *, keeps_temp: bool) -> None:
        self._marker, self._task, self._budget, self._keeps_temp = marker, task, budget, keeps_temp
        self.kind, self.number = task.kind, task.number
        self._is_marked = False

    def __call__(self, runners: RunnerPool) -> tuple[str, Outcome]:
        """Runs in Dask's thread. Returns the worker's address too."""
        from distributed import get_worker
        from distributed.utils import thread_state  # type: ignore[attr-defined]

        runner, worker, state = runners.take(), get_worker(), dict(vars(thread_state))
        config = runner.config._replace(budget=self._budget)
        cancelled, tally = Event(), Tally()

        def report(_: int) -> None:
            if cancelled.is_set():
                raise TaskFailedError(CANCELLED)

        def attempt() -> Outcome:
            vars(thread_state).update(state)  # so that a job may call Dask as any task may
            return perform(config, self, Reporter(report, hand_over=lambda _: False))

        future = runner.start(attempt)
        interval = DISTANT_POLL_SECONDS if config.scratch.is_distant else POLL_SECONDS
        while not _is_done(future, interval):
            if _is_cancelled(worker, state["key"]) or self._has_lost_marker(config.scratch, tally):
                cancelled.set()
                if not _is_done(future, GRACE_SECONDS):
                    runner.interrupt()
                    return worker.address, Outcome.lost(CANCELLED)
        runners.give_back(runner)
        outcome = future.result()
        outcome = outcome._replace(requests=totals([*tally, outcome.requests]))
        return worker.address, outcome.portable(pickle.dumps)

    def _has_lost_marker(self, scratch: Store, tally: Tally) -> bool:
        """Whether the client has removed the marker."""
        try:
            with counting(tally):
                is_gone = self._is_marked and not scratch.file_stamp(self._marker)
        except Error:  # the attempt's own requests will report a store that fails
            return False
        return is_gone and self._is_marked  # the attempt may have ended meanwhile, and removed it

    def run(self, config: RunConfig, reporter: Reporter) -> object:
        """Runs in the runner's thread."""
        scratch = config.scratch
        if not scratch.stamp(RUNNING if scratch.is_distant else ""):
            raise TaskFailedError(CANCELLED)
        if scratch.file_stamp(
            self._marker
        ):  # Dask is retrying it, but retries are mrsort's to count
            raise TaskFailedError("its worker died")
        try:
            scratch.create(self._marker).finish()
            self._is_marked = True
            return self._task.run(config, reporter)
        finally:
            self._is_marked = False
            with suppress(Error, OSError):
                scratch.remove(self._marker)
                # The client may have cleared it before this attempt's last write.
                if scratch.is_distant and not self._keeps_temp and not scratch.file_stamp(RUNNING):
                    scratch.clear()


def _is_done(future: Future[Outcome], seconds: float) -> bool:
    return bool(wait([future], seconds).done)


def _is_cancelled(worker: Any, key: str) -> bool:
    return getattr(worker.state.tasks.get(key), "state", "") == "cancelled"
