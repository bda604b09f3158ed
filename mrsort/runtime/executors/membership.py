"""Follows a cluster's workers as they come and go, and has each one checked when it joins."""

import pickle
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import mrsort
from mrsort.runtime.executors.connection import call
from mrsort.runtime.executors.remote import POLL_SECONDS
from mrsort.runtime.executors.worker_check import RequiredPath, make_check, raise_if_unfit
from mrsort.storage.parallel import WIDTH, Threads


class Membership:
    def __init__(self, client: Any) -> None:
        self.threads: dict[str, int] = {}  # of each worker, by its address
        self.max_threads_on_a_host = 1
        self.checked: set[str] = set()
        self._client, self._pool = client, Threads(WIDTH)
        self._checks: dict[str, Future[Any]] = {}
        self._required: bytes | None = None  # the paths, pickled

    def require(self, paths: Sequence[RequiredPath]) -> None:
        """From now on, a worker that cannot see all of these is an error."""
        self._required = pickle.dumps(paths)
        self.await_checks()

    def await_checks(self) -> None:
        """Waits until each present worker has been checked, or has left."""
        self.refresh()
        for address in [*self._checks]:
            while address in self._checks and address in self.threads:
                wait([self._checks[address]], POLL_SECONDS)
                self.refresh()

    def refresh(self) -> None:
        """Asks the scheduler for its workers. Raises if one of them has failed its check."""
        workers = call(self._client, "scheduler_info", n_workers=-1)["workers"]
        if self._required:
            for address in workers.keys() - self.checked:
                self._advance_check(address, workers[address].get("name", ""))
        self.threads = {address: worker["nthreads"] for address, worker in workers.items()}
        by_host = Counter[str]()
        for worker in workers.values():
            by_host[worker["host"]] += worker["nthreads"]
        self.max_threads_on_a_host = max(by_host.values(), default=1)

    def _advance_check(self, address: str, name: str) -> None:
        """Starts a worker's check, or takes its answer. Checks run in threads, since that of a
        worker that has just left takes as long as Dask's timeout."""
        if address not in self._checks:
            self._checks[address] = self._pool.start(partial(self._check, address))
        elif self._checks[address].done():
            answer = self._checks.pop(address).result()
            if not isinstance(answer, OSError):  # or else it may have just left
                raise_if_unfit(f"the worker {name} at {address}", answer)
                self.checked.add(address)

    def _check(self, address: str) -> Any:
        arguments = (make_check(), mrsort.__version__, self._required)
        return call(self._client, "run", *arguments, workers=[address], on_error="return")[address]
