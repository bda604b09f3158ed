"""The Dask executor. It runs the same tasks as the local one, and all data moves through storage.

The run's config is pickled once and goes to each worker as one Dask result. Running a task again
is harmless, since an attempt's files are its own or are the same bytes as the last attempt's.
`membership.py` follows the workers, and `remote.py` runs on them.
"""

import decimal
import math
import os
import queue
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, cast

from mrsort.errors import DataWarning, Error
from mrsort.runtime.attempt import Outcome, RunConfig, Task
from mrsort.runtime.executors.base import Attempt
from mrsort.runtime.executors.membership import Membership, ask, connect, connection_lost
from mrsort.runtime.executors.pickling import pickle_with_code
from mrsort.runtime.executors.remote import (
    ASK_EVERY,
    LOOK_EVERY,
    Holder,
    Need,
    RemoteAttempt,
    failure,
)
from mrsort.runtime.options import RunOptions
from mrsort.shuffle.budget import Budget
from mrsort.storage.base import RUNNING, Store
from mrsort.storage.paths import parse_url
from mrsort.tables.sources import Source

WORKERLESS_SECONDS = 15  # before the user is told
STOP_SECONDS = 3 * ASK_EVERY
ELASTIC_SLOTS = 16  # at least. Such a cluster grows by the work that it has been given
NOTE = "attempt-"
WAITING = "the cluster has no workers, so the run waits for some; start them with `dask worker`"
DESERTED = "the cluster's workers have all left, or died of a task, so the run waits for others"


class ClusterExecutor:
    def __init__(self, options: RunOptions, stack: ExitStack) -> None:
        self._client, self._options = connect(options.cluster, stack), options
        self._members = Membership(self._client)
        self._attempts: dict[int, Any] = {}  # their futures, by id
        self._sent_to: dict[int, str] = {}
        self._ended: queue.SimpleQueue[tuple[int, float]] = queue.SimpleQueue()
        self._seen_running: dict[int, float] = {}  # since when, by id
        self._numbers: dict[str, int] = {}
        self._budgets: dict[tuple[str, int], Budget] = {}
        self._name = f"mrsort-{os.urandom(6).hex()}"
        self.workers = self.slots = self._min_slots = 0
        self._last_staffed, self._due = time.monotonic(), 0.0
        self._look()
        if not self.workers:
            self._min_slots = ELASTIC_SLOTS
            self._await_first_worker(stack)

    @property
    def max_threads_on_a_host(self) -> int:
        return self._members.max_threads_on_a_host

    def _await_first_worker(self, stack: ExitStack) -> None:
        """An elastic cluster starts one for a task, and keeps it while it holds the result."""
        stack.callback(ask(self._client, "submit", int, key=f"{self._name}-first").release)
        while not self.workers:
            time.sleep(LOOK_EVERY)
            self._look()

    def _look(self) -> None:
        self._members.look()
        threads, now = sum(self._members.threads.values()), time.monotonic()
        self.workers = max(self.workers, threads)
        # One more each is on its way, to hide the scheduler's delay.
        self.slots = max(2 * threads, self._min_slots, 1)
        if threads:
            self._last_staffed = now
        elif now - self._last_staffed > WORKERLESS_SECONDS:
            self._last_staffed = math.inf
            warnings.warn(DESERTED if self.workers else WAITING, DataWarning, stacklevel=2)

    def prepare(self, config: RunConfig, sources: Sequence[Source], staging: Store | None) -> None:
        """Checks every worker, and sends the config."""
        self._scratch, self._budget = config.scratch, config.budget
        self._members.require(_needs(sources, config.scratch, staging))
        key = f"{self._name}-config"
        self._config = ask(self._client, "submit", Holder, _pickle(config), key=key)

    def start(self, attempt: Attempt) -> None:
        attempt_id, task, options = attempt.id, attempt.task, self._options
        budget = self._budget_for(task)
        remote = RemoteAttempt(
            self._note_of(attempt_id), task, budget, keeps_temp=options.keep_temp
        )
        wishes = {"key": f"{self._name}-{task.kind}-{attempt_id}", "priority": -attempt_id}
        # Left to itself, Dask would keep most tasks on the worker that first held the config.
        if worker := self._least_busy():
            wishes |= {"workers": [worker], "allow_other_workers": True}
        future = ask(self._client, "submit", remote, self._config, **wishes)
        self._attempts[attempt_id], self._sent_to[attempt_id] = future, worker
        future.add_done_callback(lambda _: self._ended.put((attempt_id, time.time())))

    def _note_of(self, attempt_id: int) -> str:
        """A folder that is kept for `--resume` may have an earlier run's."""
        return f"{NOTE}{self._name}-{attempt_id}"

    def _budget_for(self, task: Task[Any]) -> Budget:
        """Workers that join a machine share its memory. A task's spills must come out the same
        each time, so it keeps its first budget."""
        share = min(self._budget.share, self._options.memory // self.max_threads_on_a_host)
        budget = Budget(share).resuming(self._budget)
        return self._budgets.setdefault((task.kind, task.number), budget)

    def _least_busy(self) -> str:
        self._sent_to = {attempt_id: self._sent_to[attempt_id] for attempt_id in self._attempts}
        load, threads = Counter(self._sent_to.values()), self._members.threads
        return min(threads, key=lambda at: load[at] / threads[at], default="")

    def wait(self, seconds: float) -> Iterator[tuple[int, Outcome]]:
        with suppress(queue.Empty):
            while True:
                (attempt_id, end), seconds = self._ended.get(timeout=seconds), 0
                if future := self._attempts.pop(attempt_id, None):
                    yield attempt_id, self._outcome(future, end)
        if time.monotonic() > self._due:
            self._look()
            timeout = self._options.task_timeout
            yield from self._overdue(timeout) if timeout else ()
            self._due = time.monotonic() + min(1, (timeout or math.inf) / 4)

    def _outcome(self, future: Any, end: float) -> Outcome:
        """A worker's clock may be off, so it tells only how long the attempt took."""
        try:
            address, outcome = cast(tuple[str, Outcome], future.result())
        except Exception as cause:
            if self._client.status != "running":
                raise connection_lost() from None
            self._members.await_checks()  # for a worker that has just joined, and is unfit
            kind = type(cause).__name__
            return failure(
                "its workers kept dying" if kind == "KilledWorker" else f"{kind}: {cause}"
            )
        finally:
            future.release()
        if address not in self._members.checked:
            self._members.await_checks()
        if address not in self._members.checked:
            return failure("its worker left before it could be checked")
        number = self._numbers.setdefault(address, len(self._numbers))
        return outcome._replace(worker=number, start=end - (outcome.end - outcome.start), end=end)

    def _overdue(self, timeout: float) -> Iterator[tuple[int, Outcome]]:
        """An attempt leaves a note when it begins, and is timed from when that is first seen: its
        date is by another machine's clock. Taking the note away tells it to stop."""
        now, scratch = time.monotonic(), self._scratch
        has_note = (
            set(scratch.children("", NOTE)).__contains__ if scratch.is_distant else scratch.stamp
        )
        self._seen_running = {
            attempt_id: self._seen_running.get(attempt_id, now)
            for attempt_id in self._attempts
            if has_note(self._note_of(attempt_id))
        }
        for attempt_id, since in self._seen_running.items():
            if now - since > timeout and (future := self._attempts.pop(attempt_id, None)):
                scratch.remove(self._note_of(attempt_id))
                future.cancel()
                yield attempt_id, failure(f"it timed out after {timeout:g} s (--task-timeout)")

    def close(self) -> None:
        if self._attempts and self._scratch.is_distant and self._members.threads:
            self._await_stop()
        with suppress(Error):
            ask(self._client, "cancel", list(self._attempts.values()))
        self._attempts.clear()
        self._config = None

    def _await_stop(self) -> None:
        """An object store has no folder whose removal would keep them from writing."""
        from mrsort.storage.objects.retry import cleanup_retries

        with suppress(Error, queue.Empty), cleanup_retries():
            self._scratch.remove_all([RUNNING, *map(self._note_of, self._attempts)])
            deadline = time.monotonic() + STOP_SECONDS
            while self._attempts:
                attempt_id, _ = self._ended.get(timeout=max(0, deadline - time.monotonic()))
                self._attempts.pop(attempt_id, None)


def _needs(sources: Sequence[Source], scratch: Store, staging: Store | None) -> list[Need]:
    """Every local input, and one of each bucket."""
    needs: dict[object, Need] = {}
    for store, what in ((scratch, "--temp-dir"), (staging, "the output")):
        if store:
            needs[what] = Need(store, RUNNING if store.is_distant else "", f"{store.name} ({what})")
    for source in sources:
        store, path = source.store, source.path
        if path and store.is_distant and (url := parse_url(store.url(path))):
            needs.setdefault(url[:2], Need(store, path, source.name))
        elif path and store.local_path(path):
            needs[store.local_path(path)] = Need(store, path, source.name)
    return list(needs.values())


def _pickle(config: RunConfig) -> bytes:
    try:
        modules = [sys.modules[name] for name in config.plan.own_modules]
        return pickle_with_code((config, decimal.getcontext()), modules, is_apart=True)
    except Exception as cause:
        problem = f"the job cannot be sent to the workers ({cause})"
        raise Error(problem, remedy="open such things in its setup") from None
