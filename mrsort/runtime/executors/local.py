"""The local executor: a pool of worker processes that take tasks over sockets.

Workers are started as they are needed, and one that dies is simply replaced.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mrsort.outputs.fragments import Fragment
from mrsort.runtime.attempt import Outcome, RunConfig, Task
from mrsort.runtime.executors.base import Answer, Attempt, timed_out
from mrsort.runtime.executors.channel import await_message
from mrsort.runtime.executors.launcher import Launcher, WorkerProcess


class _Worker:
    def __init__(self, process: WorkerProcess) -> None:
        self.process = process
        self.attempt: Attempt | None = None
        self.started, self.deadline = 0.0, math.inf
        self.offer: Fragment | None = None  # it waits for an answer to this


class LocalExecutor:
    def __init__(self, config: RunConfig, workers: int, timeout: float | None) -> None:
        self.slots = self.workers = workers
        self._launcher, self._timeout = Launcher(config), timeout
        self._workers: dict[int, _Worker] = {}

    def start(self, attempt: Attempt) -> None:
        idle = (worker for worker in self._workers.values() if not worker.attempt)
        if not (worker := next(idle, None)):
            number = next(number for number in range(self.slots) if number not in self._workers)
            worker = self._workers[number] = _Worker(self._launcher.launch())
        worker.attempt, worker.started = attempt, time.time()
        self._send(worker, attempt.task)

    def _send(self, worker: _Worker, message: Task[Any] | bool) -> None:
        worker.deadline = time.monotonic() + (self._timeout or math.inf)
        with suppress(OSError):  # `wait` finds out that it died
            worker.process.channel.send(message)

    def wait(self, seconds: float) -> Iterator[tuple[int, Outcome]]:
        self._answer_offers()
        busy = (each.process.channel for each in self._workers.values() if each.attempt)
        await_message(busy, seconds)
        for number, worker in list(self._workers.items()):
            if (attempt := worker.attempt) and (outcome := self._poll(number, attempt)):
                worker.attempt = None
                yield attempt.id, outcome._replace(worker=number)

    def _answer_offers(self) -> None:
        for worker in self._workers.values():
            if worker.attempt and worker.offer:
                answer = worker.attempt.offer(worker.offer)
                if answer is not Answer.LATER:
                    worker.offer = None
                    self._send(worker, answer is Answer.TAKEN)

    def _poll(self, number: int, attempt: Attempt) -> Outcome | None:
        """Handles a worker's messages, and returns the outcome if its attempt has ended."""
        worker, reason = self._workers[number], ""
        with suppress(EOFError, OSError):
            while await_message([worker.process.channel]):
                match worker.process.channel.receive():
                    case Outcome() as outcome:
                        return outcome
                    case Fragment() as fragment:
                        worker.offer, worker.deadline = fragment, math.inf
                    case int(done):
                        attempt.report(done)
                    case call:  # such as that which logs a record
                        call()
            if self._timeout and time.monotonic() > worker.deadline:
                reason = timed_out(self._timeout)
            elif not worker.process.has_exited():
                return None
        ending = self._workers.pop(number).process.end()
        return Outcome.lost(reason or ending, worker.started)

    def close(self) -> None:
        self._launcher.close()
