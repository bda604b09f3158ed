"""Keeps an executor busy, tries failed tasks again, and gives results in the tasks' own order."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

from mrsort.errors import DamagedSpillError, Error, TaskFailedError, plural
from mrsort.job_record import TaskAttempt
from mrsort.runtime.executors.base import Executor
from mrsort.runtime.tasks import Outcome, Task

T = TypeVar("T", bound=Task)
TICK = 0.1


class _Entry:
    def __init__(self, task: Any) -> None:
        self.task = task
        self.attempts = 0
        self.may_retry = True
        self.sent = 0.0  # when its last attempt was, by this process's monotonic clock
        self.outcome: Outcome | None = None


class Scheduler:
    """`tick` is called at least ten times a second while it waits, and `finished` for each task."""

    def __init__(
        self,
        executor: Executor,
        attempts: int,
        tick: Callable[[], None],
        finished: Callable[[Task, Any], None],
    ) -> None:
        self.records: list[TaskAttempt] = []
        self.slots = executor.slots
        self._executor, self._attempts = executor, attempts
        self._tick, self._finished = tick, finished
        self._waiting: deque[_Entry] = deque()
        self._running: dict[int, _Entry] = {}
        self._attempt_ids = count()
        self._attempts_made: dict[tuple[str, int], int] = {}

    def run(
        self,
        tasks: Iterable[T],
        ahead: int,
        repair: Callable[[DamagedSpillError, float], None] | None = None,
    ) -> Iterator[tuple[T, Any]]:
        """At most `ahead` tasks are begun and not yet yielded. An error too comes in its turn, so
        it is always the first in the input. `tasks` and `repair` may themselves call this."""
        upcoming, window = iter(tasks), deque[_Entry]()
        while True:
            # One task more than the slots is kept ready, so that no worker waits for its making.
            while len(window) < ahead and not self._waiting and not _has_failed(window):
                if (task := next(upcoming, None)) is None:
                    break
                window.append(_Entry(task))
                self._waiting.append(window[-1])
                self.poll()
            if not window:
                if not self._waiting:
                    return
                self.poll(TICK)
            elif not (outcome := window[0].outcome):
                self.poll(TICK)
            elif isinstance(outcome.error, DamagedSpillError) and repair:
                repair(outcome.error, window[0].sent)
                window[0].outcome = None
                self._waiting.appendleft(window[0])
            elif outcome.error:
                raise outcome.error
            else:
                yield window.popleft().task, outcome.result

    def poll(self, seconds: float = 0) -> None:
        """Hears of ended attempts, and starts more. Call it during any long work of one's own."""
        self._start_waiting()
        for attempt_id, outcome in self._executor.wait(seconds):
            self._settle(self._running.pop(attempt_id), outcome)
        self._start_waiting()
        self._tick()

    def forbid_retry(self, task: Task) -> None:
        for entry in self._running.values():
            entry.may_retry &= entry.task is not task

    def is_busy(self) -> bool:
        return bool(self._running)

    def _start_waiting(self) -> None:
        while self._waiting and len(self._running) < self._executor.slots:
            attempt_id, entry = next(self._attempt_ids), self._waiting.popleft()
            self._running[attempt_id], entry.sent = entry, time.monotonic()
            self._executor.start(attempt_id, entry.task)

    def _settle(self, entry: _Entry, outcome: Outcome) -> None:
        task = entry.task
        self._record(task, outcome)
        if isinstance(outcome.error, TaskFailedError | DamagedSpillError) and not entry.may_retry:
            problem = f"{task.kind} task {task.number} failed after some of its rows were sent"
            outcome = outcome._replace(
                error=Error(f"{problem}: {outcome.error}", remedy="run again")
            )
        elif isinstance(outcome.error, TaskFailedError):
            entry.attempts += 1
            if entry.attempts < self._attempts:
                self._waiting.appendleft(entry)
                return
            tries = plural(entry.attempts, "attempt")
            error = Error(f"{task.kind} task {task.number} failed after {tries}: {outcome.error}")
            outcome = outcome._replace(error=error)
        entry.outcome = outcome
        if not outcome.error:
            self._finished(task, outcome.result)

    def _record(self, task: Task, outcome: Outcome) -> None:
        if task.kind not in ("map", "reduce"):
            return
        identity = (task.kind, task.number)
        attempt = self._attempts_made[identity] = self._attempts_made.get(identity, 0) + 1
        record = TaskAttempt(
            kind=task.kind,
            number=task.number,
            worker=outcome.worker,
            attempt=attempt,
            start=outcome.start,
            end=outcome.end,
        )
        if outcome.error:
            record["error"] = str(outcome.error)
        else:
            record |= outcome.result.details
        self.records.append(record)


def _has_failed(window: Iterable[_Entry]) -> bool:
    return any(entry.outcome and entry.outcome.error for entry in window)
