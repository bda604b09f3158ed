"""Keeps an executor busy, tries failed tasks again, and gives results in the tasks' own order."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any, Generic, Protocol, TypeVar, cast

from mrsort.errors import DamagedSpillError, Error, TaskFailedError, plural
from mrsort.job_record import TaskAttempt
from mrsort.outputs.fragments import Fragment
from mrsort.runtime.attempt import Outcome, Task
from mrsort.runtime.executors.base import Answer, Attempt, Executor
from mrsort.storage import requests

T = TypeVar("T", bound=Task[Any])
T_co = TypeVar("T_co", bound=Task[Any], covariant=True)
R = TypeVar("R")
TICK = 0.1  # seconds
RECORDED_KINDS = ("map", "reduce")  # of the tasks that the job record lists

# Makes a damaged spill again. Its second argument is when the attempt that met the damage was
# started, by the monotonic clock.
Repair = Callable[[DamagedSpillError, float], None]


class Observer(Protocol):
    def advanced(self, task: Task[Any], done: int) -> None:
        """`done` is the bytes that it has got through so far."""

    def tick(self, *, is_busy: bool) -> None:
        """Is called at least ten times a second while the scheduler waits."""


class ResultJournal(Protocol):
    """Remembers the tasks that have succeeded, in this run or an earlier one."""

    def recall(self, task: Any) -> Outcome | None: ...

    def record(self, task: Any, outcome: Outcome) -> None:
        """Is called as soon as a task has succeeded, whether or not its turn has come."""


class Finished(Generic[T_co]):
    """A task and its result, whose type follows from the task's."""

    def __init__(self, task: T_co, result: Any) -> None:
        self.task, self._result = task, result

    @property
    def result(self: "Finished[Task[R]]") -> R:
        return cast(R, self._result)


class _TaskState:
    """A task, through all of its attempts."""

    def __init__(self, task: Any, take_early: Callable[[Fragment], None] | None) -> None:
        self.task, self.take_early = task, take_early
        self.journal: ResultJournal | None = None
        self.failures = 0
        self.has_sent_output = False
        self.started = 0.0
        self.outcome: Outcome | None = None
        self.then: Callable[[Any], None] | None = None  # is given the result, if it is a chore


class Scheduler:
    def __init__(self, executor: Executor, max_attempts: int, observer: Observer) -> None:
        self.history: list[TaskAttempt] = []
        self._executor, self._max_attempts, self._observer = executor, max_attempts, observer
        self._waiting: deque[_TaskState] = deque()
        self._running: dict[int, _TaskState] = {}
        self._attempt_ids = count()
        self._attempts_made = Counter[tuple[str, int]]()
        self._next_in_turn: _TaskState | None = None  # all earlier output has been delivered
        self._is_repairing = False

    @property
    def slots(self) -> int:
        """How many attempts may run at once. It changes as a cluster's workers come and go."""
        return self._executor.slots

    def run(
        self,
        tasks: Iterable[T],
        ahead: int | Callable[[int], int],
        *,
        repair: Repair | None = None,
        take_early: Callable[[Fragment], None] | None = None,
        journal: ResultJournal | None = None,
    ) -> Iterator[Finished[T]]:
        """Runs the tasks, and yields their results in order. An error too comes in its turn, so it
        is always the first in the input.

        At most `ahead` tasks are begun and not yet yielded, which may be a function of the slots.
        `tasks` and `repair` may themselves call this."""
        upcoming, window = iter(tasks), deque[_TaskState]()
        while True:
            # One task more than the slots is kept ready, so that no worker waits for its making.
            limit = ahead(self.slots) if callable(ahead) else ahead
            while len(window) < limit and not self._waiting and not _has_failed(window):
                if (task := next(upcoming, None)) is None:
                    break
                window.append(state := _TaskState(task, take_early))
                state.journal, state.outcome = journal, journal.recall(task) if journal else None
                if state.outcome:
                    self._observer.advanced(task, state.outcome.done)
                else:
                    self._waiting.append(state)
                self._next_in_turn = window[0]
                self.poll()
            if not window and not self._waiting:
                return
            first = self._next_in_turn = window[0] if window else None
            if not first or not first.outcome:
                self.poll(TICK)
            elif isinstance(first.outcome.error, DamagedSpillError) and repair:
                self._is_repairing = True
                repair(first.outcome.error, first.started)
                self._is_repairing, first.outcome = False, None
                self._waiting.appendleft(first)
            elif first.outcome.error:
                raise first.outcome.error
            else:
                window.popleft()
                yield Finished(first.task, first.outcome.result)

    def add_chore(self, task: Task[R], then: Callable[[R], None]) -> None:
        """Gives the next free worker some work that would hold up this process. A chore has no
        turn: whichever call finds that it has ended calls `then`, or raises its error."""
        state = _TaskState(task, None)
        state.then = then
        self._waiting.appendleft(state)
        self.poll()

    def finish_chores(self) -> None:
        while any(state.then for state in (*self._waiting, *self._running.values())):
            self.poll(TICK)

    def poll(self, seconds: float = 0) -> None:
        """Deals with ended attempts, and starts more. Long work in this process should call it."""
        self._start_waiting()
        for attempt_id, outcome in self._executor.wait(seconds):
            self._end_attempt(self._running.pop(attempt_id), outcome)
        self._start_waiting()
        self._observer.tick(is_busy=bool(self._running))

    def _start_waiting(self) -> None:
        while self._waiting and len(self._running) < self.slots:
            attempt_id, state = next(self._attempt_ids), self._waiting.popleft()
            self._running[attempt_id], state.started = state, time.monotonic()
            report = partial(self._observer.advanced, state.task)
            self._executor.start(
                Attempt(attempt_id, state.task, report, partial(self._offer, state))
            )

    def _offer(self, state: _TaskState, fragment: Fragment) -> Answer:
        """Answers a running task that offers some output. Only the one in turn may send any."""
        if self._is_repairing or not state.take_early:  # a repair may need this task's worker
            return Answer.REFUSED
        if state is not self._next_in_turn:
            return Answer.LATER
        state.has_sent_output = True
        state.take_early(fragment)
        return Answer.TAKEN

    def _end_attempt(self, state: _TaskState, outcome: Outcome) -> None:
        task, error = state.task, outcome.error
        self._add_to_history(task, outcome)
        requests.count(outcome.requests)
        failed = f"{task.kind} task {task.number} failed after"
        if isinstance(error, TaskFailedError | DamagedSpillError) and state.has_sent_output:
            error = Error(f"{failed} some of its rows were sent: {error}", remedy="run again")
        elif isinstance(error, TaskFailedError):
            state.failures += 1
            if state.failures < self._max_attempts:
                self._waiting.appendleft(state)
                return
            error = Error(f"{failed} {plural(state.failures, 'attempt')}: {error}")
        elif not error:
            self._observer.advanced(task, outcome.done)
            if state.journal:
                state.journal.record(task, outcome)
        state.outcome = outcome._replace(error=error)
        if state.then:
            if error:
                raise error
            state.then(outcome.result)

    def _add_to_history(self, task: Task[Any], outcome: Outcome) -> None:
        if task.kind not in RECORDED_KINDS:
            return
        self._attempts_made[task.kind, task.number] += 1
        attempt = TaskAttempt(
            kind=task.kind,
            number=task.number,
            worker=outcome.worker,
            attempt=self._attempts_made[task.kind, task.number],
            start=outcome.start,
            end=outcome.end,
        )
        if outcome.error:
            attempt["error"] = str(outcome.error)
        else:
            attempt = {**attempt, **outcome.details}
        self.history.append(attempt)


def _has_failed(window: Iterable[_TaskState]) -> bool:
    return any(state.outcome and state.outcome.error for state in window)
