"""The connection to a Dask cluster, and its workers, each of which is checked when it joins."""

import logging
import pickle
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from typing import Any

import mrsort
from mrsort.errors import Error
from mrsort.runtime.executors.remote import LOOK_EVERY, Need
from mrsort.storage.parallel import WIDTH, Threads

try:
    import distributed
except ImportError:
    raise Error(
        "--cluster needs Dask", remedy="install it with: pip install 'mrsort[cluster]'"
    ) from None

CONNECT_SECONDS = 5


def connect(cluster: Any, stack: ExitStack) -> Any:
    if isinstance(cluster, distributed.Client):
        return cluster
    # What goes wrong is said once, in mrsort's words.
    for log in map(logging.getLogger, ("distributed", "distributed.client")):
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


def connection_lost() -> Error:
    return Error("the connection to the cluster's scheduler was lost", remedy="run again")


def ask(client: Any, method: str, *arguments: Any, **options: Any) -> Any:
    try:
        if client.status != "running":
            raise OSError
        return getattr(client, method)(*arguments, **options)
    except (OSError, RuntimeError, distributed.client.ClosedClientError):
        raise connection_lost() from None


class Membership:
    def __init__(self, client: Any) -> None:
        self.threads: dict[str, int] = {}  # of each worker, by its address
        self.max_threads_on_a_host = 1
        self.checked: set[str] = set()
        self._client, self._threads = client, Threads(WIDTH)
        self._checks: dict[str, Future[Any]] = {}
        self._needs: bytes | None = None

    def require(self, needs: Sequence[Need]) -> None:
        self._needs = pickle.dumps(needs)
        self.await_checks()

    def await_checks(self) -> None:
        """Of the workers that are there now, for as long as they are."""
        self.look()
        for address in [*self._checks]:
            while address in self._checks and address in self.threads:
                wait([self._checks[address]], LOOK_EVERY)
                self.look()

    def _check(self, address: str) -> Any:
        arguments = (_checker(), mrsort.__version__, self._needs)
        return ask(self._client, "run", *arguments, workers=[address], on_error="return")[address]

    def look(self) -> None:
        """Raises for a worker that is unfit, once it is known what they need. Checks go on in
        threads, since one of a worker that has just left takes as long as Dask's timeout."""
        workers = ask(self._client, "scheduler_info", n_workers=-1)["workers"]
        for address in workers.keys() - self.checked if self._needs else ():
            if address not in self._checks:
                self._checks[address] = self._threads.start(partial(self._check, address))
            elif self._checks[address].done():
                if isinstance(answer := self._checks.pop(address).result(), OSError):
                    continue  # it may have just left
                _judge(f"the worker {workers[address].get('name', '')} at {address}", answer)
                self.checked.add(address)
        self.threads = {address: worker["nthreads"] for address, worker in workers.items()}
        by_host = Counter[str]()
        for worker in workers.values():
            by_host[worker["host"]] += worker["nthreads"]
        self.max_threads_on_a_host = max(by_host.values(), default=1)


def _checker() -> Any:
    """An inner function is sent as code, so it runs on a worker that has no mrsort."""

    def check(version: str, needs: bytes) -> tuple[str, Any]:
        import mrsort

        if mrsort.__version__ != version:
            return mrsort.__version__, None
        return version, next(filter(None, (need.lack() for need in pickle.loads(needs))), None)

    async def check_aside(version: str, needs: bytes) -> tuple[str, Any]:
        import asyncio

        return await asyncio.to_thread(check, version, needs)

    return check_aside


def _judge(worker: str, answer: Any) -> None:
    if isinstance(answer, BaseException) and not isinstance(answer, ImportError):
        problem = f"{worker} cannot run mrsort ({type(answer).__name__})"
        raise Error(problem, remedy="install it there again, on the client's version of Python")
    version, lack = ("none", None) if isinstance(answer, ImportError) else answer
    if version != mrsort.__version__:
        has = "no mrsort" if version == "none" else f"mrsort {version}"
        raise Error(f"{worker} has {has}", remedy=f"install mrsort {mrsort.__version__} there")
    if lack:
        raise Error(f"{worker} {lack.problem}", remedy=lack.remedy)
