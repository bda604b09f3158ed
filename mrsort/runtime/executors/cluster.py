"""The Dask executor. It runs the same tasks as the local one, and all data moves through storage.

The run's config is pickled once and goes to each worker as one Dask result. Running a task again
is harmless, since an attempt's files are its own or are the same bytes as the last attempt's.
`connection.py` talks to Dask, `membership.py` follows the workers, and `remote.py` runs on them.
"""

import decimal
import math
import os
import pickle
import queue
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, cast

from mrsort.errors import DataWarning, Error
from mrsort.runtime.attempt import Outcome, RunConfig, Task
from mrsort.runtime.executors.base import Attempt, timed_out
from mrsort.runtime.executors.connection import call, connect, connection_lost
from mrsort.runtime.executors.membership import Membership
from mrsort.runtime.executors.pickling import pickle_with_code
from mrsort.runtime.executors.remote import (
    DISTANT_POLL_SECONDS,
    POLL_SECONDS,
    RemoteAttempt,
    RunnerPool,
)
from mrsort.runtime.executors.worker_check import required_paths
from mrsort.runtime.options import RunOptions
from mrsort.shuffle.budget import Budget
from mrsort.storage.base import RUNNING, Store
from mrsort.tables.sources import Source

WORKERLESS_SECONDS = 15  # before a warning
STOP_SECONDS = 3 * DISTANT_POLL_SECONDS
MIN_ELASTIC_SLOTS = 16  # an elastic cluster grows by the work that it has been given
MARKER_PREFIX = "attempt-"
NO_WORKERS = "the cluster has no workers, so the run waits for some; start them with `dask worker`"
ALL_LEFT = "the cluster's workers have all left, or died of a task, so the run waits for others"


class ClusterExecutor:
    def __init__(self, options: RunOptions, stack: ExitStack) -> None:
        self._client, self._options = connect(options.cluster, stack), options
        self._members = Membership(self._client)
        self._futures: dict[int, Any] = {}  # by the attempt's id
        self._sent_to: dict[int, str] = {}  # a worker's address, by id
        self._ended: queue.SimpleQueue[tuple[int, float]] = queue.SimpleQueue()
        self._seen_running: dict[int, float] = {}  # since when, by id
        self._worker_numbers: dict[str, int] = {}
        self._budgets: dict[tuple[str, int], Budget] = {}
        self._name = f"mrsort-{os.urandom(6).hex()}"
        self.workers = self.slots = self._min_slots = 0
        self._had_workers_at, self._next_refresh = time.monotonic(), 0.0
        self._refresh()
        if not self.workers:
            self._min_slots = MIN_ELASTIC_SLOTS
            self._await_first_worker(stack)

    @property
    def max_threads_on_a_host(self) -> int:
        return self._members.max_threads_on_a_host

    def _await_first_worker(self, stack: ExitStack) -> None:
        """Submits an empty task. An elastic cluster starts a worker for it, and keeps that for as
        long as it holds the result."""
        stack.callback(call(self._client, "submit", int, key=f"{self._name}-first").release)
        while not self.workers:
            time.sleep(POLL_SECONDS)
            self._refresh()

    def _refresh(self) -> None:
        self._members.refresh()
        threads, now = sum(self._members.threads.values()), time.monotonic()
        self.workers = max(self.workers, threads)
        # Each thread has a second attempt on its way, to hide the scheduler's delay.
        self.slots = max(2 * threads, self._min_slots, 1)
        if threads:
            self._had_workers_at = now
        elif now - self._had_workers_at > WORKERLESS_SECONDS:
            self._had_workers_at = math.inf
            warnings.warn(ALL_LEFT if self.workers else NO_WORKERS, DataWarning, stacklevel=2)

    def prepare(self, config: RunConfig, sources: Sequence[Source], staging: Store | None) -> None:
        """Checks every worker, and sends the config."""
        self._scratch, self._budget = config.scratch, config.budget
        self._members.require(required_paths(sources, config.scratch, staging))
        key = f"{self._name}-config"
        self._runners = call(self._client, "submit", RunnerPool, _pickle(config), key=key)

    def start(self, attempt: Attempt) -> None:
        attempt_id, task, options = attempt.id, attempt.task, self._options
        budget = self._budget_for(task)
        remote = RemoteAttempt(
            self._marker_of(attempt_id), task, budget, keeps_temp=options.keep_temp
        )
        hints = {"key": f"{self._name}-{task.kind}-{attempt_id}", "priority": -attempt_id}
        # Left to itself, Dask would keep most tasks on the worker that first held the config.
        if worker := self._least_busy():
            hints |= {"workers": [worker], "allow_other_workers": True}
        future = call(self._client, "submit", _loaded_late(remote), self._runners, **hints)
        self._futures[attempt_id], self._sent_to[attempt_id] = future, worker
        future.add_done_callback(lambda _: self._ended.put((attempt_id, time.time())))

    def _marker_of(self, attempt_id: int) -> str:
        """The name includes the run's, since a resumed folder may have an earlier run's markers."""
        return f"{MARKER_PREFIX}{self._name}-{attempt_id}"

    def _budget_for(self, task: Task[Any]) -> Budget:
        """Workers that join a machine share its memory. A task's spills must come out the same
        each time, so it keeps its first budget."""
        share = min(self._budget.share, self._options.memory // self.max_threads_on_a_host)
        budget = Budget(share).resuming(self._budget)
        return self._budgets.setdefault((task.kind, task.number), budget)

    def _least_busy(self) -> str:
        """The address of the worker with the fewest attempts per thread, if there is any."""
        self._sent_to = {attempt_id: self._sent_to[attempt_id] for attempt_id in self._futures}
        load, threads = Counter(self._sent_to.values()), self._members.threads
        return min(threads, key=lambda at: load[at] / threads[at], default="")

    def wait(self, seconds: float) -> Iterator[tuple[int, Outcome]]:
        with suppress(queue.Empty):
            while True:
                (attempt_id, end), seconds = self._ended.get(timeout=seconds), 0
                if future := self._futures.pop(attempt_id, None):
                    yield attempt_id, self._outcome(future, end)
        if time.monotonic() > self._next_refresh:
            self._refresh()
            timeout = self._options.task_timeout
            if timeout:
                yield from self._overdue(timeout)
            self._next_refresh = time.monotonic() + min(1, (timeout or math.inf) / 4)

    def _outcome(self, future: Any, end: float) -> Outcome:
        """An ended attempt's outcome. A worker's clock may be off, so only its duration is used."""
        try:
            address, outcome = cast(tuple[str, Outcome], future.result())
        except Exception as cause:
            if self._client.status != "running":
                raise connection_lost() from None
            self._members.await_checks()  # for a worker that has just joined, and is unfit
            kind = type(cause).__name__
            if kind == "KilledWorker":
                return Outcome.lost("its workers kept dying")
            return Outcome.lost(f"{kind}: {cause}")
        finally:
            future.release()
        if address not in self._members.checked:
            self._members.await_checks()
        if address not in self._members.checked:
            return Outcome.lost("its worker left before it could be checked")
        number = self._worker_numbers.setdefault(address, len(self._worker_numbers))
        return outcome._replace(worker=number, start=end - (outcome.end - outcome.start), end=end)

    def _overdue(self, timeout: float) -> Iterator[tuple[int, Outcome]]:
        """Cancels the attempts that have run too long. Each is timed from when its marker is first
        seen, since the marker's own date is by another machine's clock."""
        now, scratch = time.monotonic(), self._scratch
        has_marker = (
            set(scratch.children("", MARKER_PREFIX)).__contains__
            if scratch.is_distant
            else scratch.stamp
        )
        self._seen_running = {
            attempt_id: self._seen_running.get(attempt_id, now)
            for attempt_id in self._futures
            if has_marker(self._marker_of(attempt_id))
        }
        for attempt_id, since in self._seen_running.items():
            if now - since > timeout and (future := self._futures.pop(attempt_id, None)):
                scratch.remove(self._marker_of(attempt_id))
                future.cancel()
                yield attempt_id, Outcome.lost(timed_out(timeout))

    def close(self) -> None:
        if self._futures and self._scratch.is_distant and self._members.threads:
            self._await_stop()
        with suppress(Error):
            call(self._client, "cancel", list(self._futures.values()))
        self._futures.clear()
        self._runners = None

    def _await_stop(self) -> None:
        """Cancels the attempts and waits for them. An object store has no folder whose removal
        would keep them from writing."""
        from mrsort.storage.objects.retry import cleanup_retries

        with suppress(Error, queue.Empty), cleanup_retries():
            self._scratch.remove_all([RUNNING, *map(self._marker_of, self._futures)])
            deadline = time.monotonic() + STOP_SECONDS
            while self._futures:
                attempt_id, _ = self._ended.get(timeout=max(0, deadline - time.monotonic()))
                self._futures.pop(attempt_id, None)


def _loaded_late(attempt: RemoteAttempt) -> Callable[[Any], Any]:
    """A function that unpickles the attempt only once it is called, and is itself sent as code.
    A Dask worker exits if it cannot unpickle a message. One that has just joined with the wrong
    mrsort would then be gone before its check could name it."""
    pickled = pickle.dumps(attempt)
    return lambda runners: pickle.loads(pickled)(runners)


def _pickle(config: RunConfig) -> bytes:
    try:
        modules = [sys.modules[name] for name in config.plan.own_modules]
        return pickle_with_code((config, decimal.getcontext()), modules, own_classes=True)
    except Exception as cause:
        problem = f"the job cannot be sent to the workers ({cause})"
        raise Error(problem, remedy="open such things in its setup") from None
