"""Starts a run's worker processes, and ends them.

A worker is forked, since only that keeps all that the program has set up for its job. No thread
comes along, though. So `inheritance.py` releases what other threads had open or locked, and a job
that would wait for Polars' threads gets fresh interpreters instead, from `fresh.py`.

Each worker leads a process group, which holds any commands that it starts, and ends with it.
"""

import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from mrsort.errors import DataWarning, Error
from mrsort.runtime.attempt import RunConfig
from mrsort.runtime.executors.channel import Channel
from mrsort.runtime.executors.threads import has_polars_pool, has_python_threads, pause_openmp
from mrsort.runtime.executors.worker import serve
from mrsort.signals import signals_held
from mrsort.storage.descriptors import close_on_fork

if TYPE_CHECKING:
    from mrsort.runtime.executors.fresh import FreshStart
    from mrsort.runtime.executors.inheritance import Inheritance
    from mrsort.runtime.executors.reach import Reach

CANNOT_PICKLE = (
    "the job uses Polars, whose threads a forked worker lacks, and it cannot be pickled for a "
    "fresh one; if it hangs, open what it holds in its setup, or give -j 1"
)


class WorkerProcess:
    def __init__(self, pid: int, channel: Channel) -> None:
        self.pid, self.channel = pid, channel
        self._status: int | None = None

    def has_exited(self) -> bool:
        """Asks the kernel, since a child of the worker may keep its socket open after it dies."""
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:
                pid, status = self.pid, 0
            self._status = status if pid else None
        return self._status is not None

    def kill(self) -> None:
        if not self.channel.is_closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)

    def end(self) -> str:
        """Kills and reaps the worker, and returns how it ended, for a message."""
        self.kill()
        self.channel.close()
        if self._status is None:
            self._status = 0
            with suppress(ChildProcessError):
                self._status = os.waitpid(self.pid, 0)[1]
        code = os.waitstatus_to_exitcode(self._status)
        if code == -signal.SIGKILL:
            return "its worker was killed, perhaps for want of memory"
        if code < 0:
            return f"its worker died of a signal ({signal.strsignal(-code)})"
        return f"its worker exited with status {code}"


class Launcher:
    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._processes: list[WorkerProcess] = []
        self._stack = ExitStack()
        self._fresh_start: FreshStart | None = None

    def launch(self) -> WorkerProcess:
        try:
            if self._fresh_start:
                return self._start(self._fresh_start.spawn)
            if not self._processes and self._needs_fresh_workers() and (first := self._try_fresh()):
                return first
            return self._fork()
        except OSError as cause:
            raise Error(f"cannot start a worker: {cause.strerror}", remedy="lower -j") from None

    @cached_property
    def _reach(self) -> "Reach":
        from mrsort.runtime.executors.reach import Reach

        return Reach(self._config.plan.user_objects())

    @cached_property
    def _inheritance(self) -> "Inheritance":
        from mrsort.runtime.executors.inheritance import Inheritance

        return Inheritance(self._reach, may_log=self._config.plan.runs == "python")

    def _needs_fresh_workers(self) -> bool:
        is_job = self._config.plan.runs == "python"
        return is_job and has_polars_pool() and "polars" in self._reach.packages

    def _try_fresh(self) -> WorkerProcess | None:
        """Starts the first fresh worker. None if the job cannot be sent to one, and must fork."""
        from mrsort.runtime.executors.fresh import fresh_starts

        for fresh_start in fresh_starts(self._config, self._reach):
            self._stack.callback(fresh_start.close)
            process = self._start(fresh_start.spawn)
            with suppress(EOFError):
                process.channel.receive()  # once it has the job
                self._fresh_start = fresh_start
                return process
            process.end()
        warnings.warn(CANNOT_PICKLE, DataWarning, stacklevel=2)
        return None

    def _fork(self) -> WorkerProcess:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError):
                stream.flush()
        pause_openmp()
        inheritance = self._inheritance if has_python_threads() else None
        if inheritance:
            inheritance.before_fork()
        return self._start(partial(self._fork_with, inheritance))

    def _fork_with(self, inheritance: "Inheritance | None", channel: Channel) -> int:
        def load() -> RunConfig:
            if inheritance:
                inheritance.after_fork(channel)
            return self._config

        parent = os.getpid()
        if not (pid := os.fork()):
            serve(channel, parent, load)
        with suppress(OSError):  # the worker does the same, and either may be first
            os.setpgid(pid, pid)
        return pid

    def _start(self, begin: Callable[[Channel], int]) -> WorkerProcess:
        with signals_held():
            ours, theirs = map(Channel, socket.socketpair())
            close_on_fork(ours)
            with closing(theirs):
                self._processes.append(WorkerProcess(begin(theirs), ours))
        return self._processes[-1]

    def close(self) -> None:
        with signals_held(), self._stack:
            for process in self._processes:
                process.kill()
            while self._processes:
                self._processes.pop().end()
