"""A Dask scheduler and its workers as real processes, with every port on 127.0.0.1."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

HOST = "127.0.0.1"


class Cluster:
    def __init__(self, folder: Path, environment: Mapping[str, str], protocol: str) -> None:
        self.address = ""
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._folder, self._protocol = folder, protocol
        self._environment = {**os.environ, **environment}

    def _start(
        self,
        name: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        wrapper: Sequence[str] = (),
    ) -> None:
        """Starts a process in a working folder of its own, from which no job can be imported."""
        (self._folder / name).mkdir(parents=True)
        loopback = ["--host", HOST, "--protocol", self._protocol, "--no-dashboard"]
        with (self._folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [
                    *wrapper,
                    sys.executable,
                    "-m",
                    "dask",
                    *arguments,
                    *loopback,
                    "--dashboard-address",
                    f"{HOST}:0",
                ],
                cwd=self._folder / name,
                env={**self._environment, **environment},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _wait_for(self, name: str, words: str) -> None:
        log, deadline = self._folder / f"{name}.log", time.monotonic() + 60
        while words not in log.read_text():
            if time.monotonic() > deadline or self.processes[name].poll() is not None:
                raise RuntimeError(f"{name} did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def start_scheduler(self) -> None:
        card = self._folder / "scheduler.json"
        self._start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", str(card)], {})
        self._wait_for("scheduler", "Registering Worker plugin")
        self.address = json.loads(card.read_text())["address"]

    def start_workers(self, *names: str, environment: Mapping[str, str] | None = None) -> None:
        for name in names:
            self.launch_worker(name, environment=environment)
        self.await_workers(*names)

    def launch_worker(
        self,
        name: str,
        *more: str,
        environment: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
    ) -> None:
        """`wrapper` is a command that runs the one after it."""
        options = ["--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        self._start(name, ["worker", self.address, *options, *more], environment or {}, wrapper)

    def await_workers(self, *names: str) -> None:
        for name in names:
            self._wait_for(name, "Registered to:")

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def running_cluster(
    folder: Path,
    workers: int = 2,
    environment: Mapping[str, str] | None = None,
    protocol: str = "tcp",
) -> Iterator[Cluster]:
    cluster = Cluster(folder, environment or {}, protocol)
    try:
        cluster.start_scheduler()
        cluster.start_workers(*(f"worker-{number}" for number in range(workers)))
        yield cluster
    finally:
        for name in list(cluster.processes):
            cluster.kill(name)
