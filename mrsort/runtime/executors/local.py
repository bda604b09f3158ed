"""The local executor: worker processes, forked from this one, that take tasks over sockets.

mrsort starts no thread in the main process, so it is safe to fork at any time, and a worker that
dies is simply forked again. Each worker leads a process group, which holds any commands that it
starts, and the whole group is ended together. Workers also watch a pipe that only the main process
writes to: when that closes, the main process is gone, and they end their groups themselves.
"""

import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import NoReturn

from mrsort.errors import Error, TaskFailedError
from mrsort.outputs.fragments import Fragment
from mrsort.runtime.executors.base import Listener
from mrsort.runtime.garbage import tune_garbage_collection
from mrsort.runtime.tasks import Outcome, Reporter, RunConfig, Task, perform
from mrsort.signals import STOP_SIGNALS, signals_held

REPORT_EVERY = 0.2


class _Worker:
    def __init__(self, pid: int, channel: Connection) -> None:
        self.pid, self.channel = pid, channel
        self.status: int | None = None
        self.attempt: tuple[int, Task, float] | None = None  # attempt_id, task and start
        self.deadline = math.inf
        self.offer: Fragment | None = None  # it waits for an answer to this

    def has_exited(self) -> bool:
        """A process that it forked may hold its socket open, so silence is no proof of life."""
        if self.status is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:
                pid, status = self.pid, 0
            self.status = status if pid else None
        return self.status is not None

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    def end(self) -> str:
        """Says how it ended."""
        self.kill()
        self.channel.close()
        if self.status is None:
            with suppress(ChildProcessError):
                self.status = os.waitpid(self.pid, 0)[1]
        code = os.waitstatus_to_exitcode(self.status or 0)
        if code == -signal.SIGKILL:
            return "its worker was killed, perhaps for want of memory"
        if code < 0:
            return f"its worker died of a signal ({signal.strsignal(-code)})"
        return f"its worker exited with status {code}"


class ForkedExecutor:
    def __init__(
        self, config: RunConfig, listener: Listener, workers: int, timeout: float | None
    ) -> None:
        self.slots = workers
        self._config, self._listener, self._timeout = config, listener, timeout
        self._workers: dict[int, _Worker] = {}
        self._lifeline = os.pipe()

    def start(self, attempt_id: int, task: Task) -> None:
        idle = (number for number, worker in self._workers.items() if not worker.attempt)
        number = next(idle, None)
        if number is None:
            number = next(number for number in range(self.slots) if number not in self._workers)
            self._fork(number)
        worker = self._workers[number]
        worker.attempt = (attempt_id, task, time.time())
        self._send(worker, task)

    def _send(self, worker: _Worker, message: Task | bool) -> None:
        worker.deadline = time.monotonic() + (self._timeout or math.inf)
        with suppress(OSError):  # `wait` finds out that it died
            worker.channel.send(message)

    def _answer_offers(self) -> None:
        for worker in self._workers.values():
            if worker.attempt and worker.offer:
                taken = self._listener.offer(worker.attempt[1], worker.offer)
                if taken is not None:
                    worker.offer = None
                    self._send(worker, taken)

    def wait(self, seconds: float) -> Iterator[tuple[int, Outcome]]:
        self._answer_offers()
        wait([worker.channel for worker in self._workers.values() if worker.attempt], seconds)
        for number, worker in list(self._workers.items()):
            if worker.attempt and (outcome := self._hear(number, *worker.attempt[1:])):
                attempt_id, worker.attempt = worker.attempt[0], None
                yield attempt_id, outcome

    def _hear(self, number: int, task: Task, start: float) -> Outcome | None:
        worker, reason = self._workers[number], ""
        with suppress(EOFError, OSError):
            while worker.channel.poll():
                message = worker.channel.recv()
                if isinstance(message, Outcome):
                    return message
                if isinstance(message, Fragment):
                    worker.offer, worker.deadline = message, math.inf
                else:
                    self._listener.report(task, message)
            if time.monotonic() > worker.deadline:
                reason = f"it timed out after {self._timeout:g} s (--task-timeout)"
            elif not worker.has_exited():
                return None
        ending = self._workers.pop(number).end()
        return Outcome(number, start, time.time(), error=TaskFailedError(reason or ending))

    def _fork(self, number: int) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError):
                stream.flush()
        with signals_held():
            try:
                ours, theirs = Pipe()
                pid = os.fork()
            except OSError as cause:
                raise Error(f"cannot start a worker: {cause.strerror}", remedy="lower -j") from None
            if not pid:
                os.close(self._lifeline[1])
                for channel in (ours, *(worker.channel for worker in self._workers.values())):
                    channel.close()
                _work(self._config, number, theirs, self._lifeline[0])
            with suppress(OSError):  # the worker does the same, and either may be first
                os.setpgid(pid, pid)
            theirs.close()
            self._workers[number] = _Worker(pid, ours)

    def close(self) -> None:
        with signals_held():
            for worker in self._workers.values():
                worker.kill()
            while self._workers:
                self._workers.popitem()[1].end()
            for descriptor in self._lifeline:
                os.close(descriptor)


def _work(config: RunConfig, number: int, channel: Connection, lifeline: int) -> NoReturn:
    try:
        _leave_the_terminal()
        tune_garbage_collection()
        threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
        while True:
            channel.send(_perform(config, channel.recv(), number, channel))
    except (EOFError, ConnectionError):
        _die_with_parent(lifeline)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _leave_the_terminal() -> None:
    os.setpgid(0, 0)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)  # standard output is for data, which only the main process writes


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _perform(config: RunConfig, task: Task, number: int, channel: Connection) -> Outcome:
    done, due = 0, time.monotonic() + REPORT_EVERY

    def advance(size: int) -> None:
        nonlocal done, due
        done += size
        if time.monotonic() > due:
            channel.send(done)
            due = time.monotonic() + REPORT_EVERY

    def hand_over(fragment: Fragment) -> bool:
        channel.send(fragment)
        return bool(channel.recv())

    outcome = perform(config, task, number, Reporter(advance, hand_over))
    with suppress(AttributeError, OSError):
        sys.stderr.flush()
    return outcome.portable()
