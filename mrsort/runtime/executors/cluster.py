"""The Dask executor. It runs the same tasks as the local one, and all data moves through storage.

The run's config is pickled once and goes to each worker as one Dask result. The scheduler reruns
what a lost worker held, and that is harmless, since an attempt's files are its own or are the same
bytes as the last attempt's. Dask cannot stop a running thread, so tasks watch for the scratch
folder to vanish, or for a note in it, and stop themselves.
"""

import logging
import math
import os
import pickle
import queue
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, cast

import mrsort
from mrsort.errors import Error, TaskFailedError
from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, Task, perform
from mrsort.runtime.executors.base import Attempt
from mrsort.runtime.executors.pickling import pickle_with_code
from mrsort.runtime.options import RunOptions
from mrsort.shuffle.collector import keep_freed_memory, release_buffers
from mrsort.storage.base import Store
from mrsort.tables.sources import Source

try:
    import distributed
except ImportError:
    raise Error(
        "--cluster needs Dask", remedy="install it with: pip install 'mrsort[cluster]'"
    ) from None

CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 30
LOOK_EVERY = 0.2


class ClusterExecutor:
    def __init__(self, options: RunOptions, stack: ExitStack) -> None:
        self._client: Any = _connect(options.cluster, stack)
        self._timeout = options.task_timeout
        self._attempts: dict[int, Any] = {}  # their futures, by id
        self._sent_to: dict[int, str] = {}
        self._ended: queue.SimpleQueue[tuple[int, float]] = queue.SimpleQueue()
        self._seen_running: dict[int, float] = {}  # since when, by id
        self._numbers: dict[str, int] = {}
        self._name = f"mrsort-{os.urandom(6).hex()}"
        self._workers = self._await_workers(CONNECT_SECONDS)
        self._due = time.monotonic() + 1
        by_host = Counter[str]()
        for worker in self._workers.values():
            by_host[worker["host"]] += worker["nthreads"]
        self.threads, self.max_threads_on_a_host = sum(by_host.values()), max(by_host.values())
        self.slots = 2 * self.threads  # one more each is on its way, to hide the scheduler's delay

    def _ask(self, question: Any, *arguments: Any, **options: Any) -> Any:
        try:
            if self._client.status != "running":
                raise OSError
            return question(*arguments, **options)
        except (OSError, RuntimeError, distributed.client.ClosedClientError):
            raise Error(
                "the connection to the cluster's scheduler was lost", remedy="run again"
            ) from None

    def _await_workers(self, seconds: float) -> dict[str, Any]:
        deadline = time.monotonic() + seconds
        while not (workers := self._ask(self._client.scheduler_info, n_workers=-1)["workers"]):
            if time.monotonic() > deadline:
                raise Error("the cluster has no workers", remedy="start some with `dask worker`")
            time.sleep(LOOK_EVERY)
        return dict(workers)

    def prepare(self, config: RunConfig, sources: Sequence[Source], staging: Store | None) -> None:
        """Checks every worker, and sends the config."""
        self._scratch = config.scratch
        needed = {s.store.local_path(s.path): s.name for s in sources if s.path}
        for store, what in ((config.scratch, "--temp-dir"), (staging, "the output")):
            if store:
                needed[store.local_path("")] = f"{store.name} ({what})"
        needed.pop(None, None)
        answers = self._ask(self._client.run, _checker(), list(needed), on_error="return")
        for address, answer in answers.items():
            worker = f"the worker {self._workers.get(address, {}).get('name', '')} at {address}"
            if isinstance(answer, OSError):
                continue  # it has just left
            version, unseen = ("none", []) if isinstance(answer, BaseException) else answer
            if version != mrsort.__version__:
                has = "no mrsort" if version == "none" else f"mrsort {version}"
                raise Error(
                    f"{worker} has {has}", remedy=f"install mrsort {mrsort.__version__} there"
                )
            if unseen:
                raise Error(
                    f"{worker} cannot see {needed[unseen[0]]}",
                    remedy="use storage that every worker has at the same path",
                )
        self._config = self._client.submit(_Holder, _pickle(config), key=f"{self._name}-config")

    def start(self, attempt: Attempt) -> None:
        attempt_id, key = attempt.id, f"{self._name}-{attempt.task.kind}-{attempt.id}"
        remote = _RemoteAttempt(attempt_id, attempt.task, timed=bool(self._timeout))
        # Left to itself, Dask would keep most tasks on the worker that first held the config.
        worker = self._least_busy()
        wishes = {"priority": -attempt_id, "workers": [worker], "allow_other_workers": True}
        future = self._ask(self._client.submit, remote, self._config, key=key, **wishes)
        self._attempts[attempt_id], self._sent_to[attempt_id] = future, worker
        future.add_done_callback(lambda _: self._ended.put((attempt_id, time.time())))

    def _least_busy(self) -> str:
        self._sent_to = {attempt_id: self._sent_to[attempt_id] for attempt_id in self._attempts}
        load = Counter(self._sent_to.values())
        return min(self._workers, key=lambda at: load[at] / self._workers[at]["nthreads"])

    def wait(self, seconds: float) -> Iterator[tuple[int, Outcome]]:
        with suppress(queue.Empty):
            while True:
                (attempt_id, end), seconds = self._ended.get(timeout=seconds), 0
                if future := self._attempts.pop(attempt_id, None):
                    yield attempt_id, self._outcome(future, end)
        if time.monotonic() > self._due:
            self._workers = self._await_workers(WORKERLESS_SECONDS)
            yield from self._overdue() if self._timeout else ()
            self._due = time.monotonic() + min(1, (self._timeout or math.inf) / 4)

    def _outcome(self, future: Any, end: float) -> Outcome:
        """A worker's clock may be off, so it tells only how long the attempt took."""
        try:
            address, outcome = cast(tuple[str, Outcome], future.result())
        except Exception as cause:
            if self._client.status != "running":
                raise Error(
                    "the connection to the cluster's scheduler was lost", remedy="run again"
                ) from None
            lost = isinstance(cause, distributed.KilledWorker)
            return _failure(
                "its workers kept dying" if lost else f"{type(cause).__name__}: {cause}"
            )
        finally:
            future.release()
        number = self._numbers.setdefault(address, len(self._numbers))
        return outcome._replace(worker=number, start=end - (outcome.end - outcome.start), end=end)

    def _overdue(self) -> Iterator[tuple[int, Outcome]]:
        """An attempt leaves a note when it begins, and is timed from when that is first seen: its
        date is by another machine's clock. Taking the note away tells it to stop."""
        now = time.monotonic()
        self._seen_running = {
            attempt_id: self._seen_running.get(attempt_id, now)
            for attempt_id in self._attempts
            if self._scratch.stamp(_note(attempt_id))
        }
        for attempt_id, since in self._seen_running.items():
            if now - since > (self._timeout or 0) and (
                future := self._attempts.pop(attempt_id, None)
            ):
                self._scratch.remove(_note(attempt_id))
                future.cancel()
                yield (
                    attempt_id,
                    _failure(f"it timed out after {self._timeout:g} s (--task-timeout)"),
                )

    def close(self) -> None:
        with suppress(Error):
            self._ask(self._client.cancel, list(self._attempts.values()))
        self._attempts.clear()
        self._config = None


def _failure(reason: str) -> Outcome:
    return Outcome(time.time(), time.time(), error=TaskFailedError(reason))


def _note(attempt_id: int) -> str:
    return f"attempt-{attempt_id}"


def _connect(cluster: Any, stack: ExitStack) -> Any:
    if isinstance(cluster, distributed.Client):
        return cluster
    # What goes wrong is said once, in mrsort's words.
    log = logging.getLogger("distributed")
    stack.callback(log.setLevel, log.level)
    log.setLevel(logging.CRITICAL)
    address = str(cluster)
    # Dask would take ten seconds over a malformed address, and repeat any secret in it.
    if not re.fullmatch(r"((tcp|tls|wss?|ucx)://)?[-\w.\[\]:]+:[0-9]{1,5}/?", address):
        raise Error(
            "--cluster is not a scheduler's address", remedy="give one such as tcp://HOST:8786"
        )
    try:
        client = distributed.Client(  # type: ignore[no-untyped-call]
            address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False
        )
    except Exception as cause:
        reason = str(cause.__cause__ or cause).rpartition(">: ")[2]
        raise Error(
            f"cannot reach a Dask scheduler at {address} ({reason})",
            remedy="check the address, and Dask's TLS settings",
        ) from None
    stack.callback(client.close, timeout=1)
    return client


def _checker() -> Any:
    """An inner function is sent as code, so it runs on a worker that has no mrsort."""

    def check(paths: list[str]) -> tuple[str, list[str]]:
        import mrsort

        return mrsort.__version__, [path for path in paths if not os.access(path, os.R_OK)]

    return check


def _pickle(config: RunConfig) -> bytes:
    try:
        return pickle_with_code(config, [sys.modules[name] for name in config.plan.own_modules])
    except Exception as cause:
        problem = f"the job cannot be sent to the workers ({cause})"
        raise Error(problem, remedy="open such things in its setup") from None


class _Holder:
    """Keeps the config as bytes between workers, and opens it once on each."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._config: RunConfig | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Holder, (self._pickled,)

    def open(self) -> RunConfig:
        if not self._config:
            keep_freed_memory()
            self._config = pickle.loads(self._pickled)
        return self._config

    def __del__(self) -> None:
        release_buffers()


class _RemoteAttempt:
    """Runs on a worker. As a plain object, it keeps Dask from looking into the task's tuples."""

    def __init__(self, attempt_id: int, task: Task[Any], *, timed: bool) -> None:
        self._attempt_id, self._task, self._timed = attempt_id, task, timed

    def __call__(self, holder: _Holder) -> tuple[str, Outcome]:
        config, due = holder.open(), 0.0
        watched = _note(self._attempt_id) if self._timed else ""
        if self._timed:
            config.scratch.create(_note(self._attempt_id)).finish()

        def report(_: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + LOOK_EVERY
                if not config.scratch.stamp(watched):
                    raise TaskFailedError("it was called off, or cannot see --temp-dir")

        outcome = perform(config, self._task, Reporter(report, hand_over=lambda _: False))
        return distributed.get_worker().address, outcome.portable(pickle.dumps)
