"""The scheduler alone, on an executor whose attempts end when and how a script says."""

from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrsort.errors import DamagedSpillError, Error, TaskFailedError
from mrsort.runtime.attempt import Outcome
from mrsort.runtime.executors.base import Answer
from mrsort.runtime.scheduler import Scheduler

LOST, DAMAGE = TaskFailedError("lost"), DamagedSpillError("s", "is missing")


class Task(NamedTuple):
    """Each attempt takes `waits` waits, makes `offers`, and ends in the next of `errors`."""

    number: int
    waits: int = 0
    errors: tuple = ()
    offers: tuple = ()
    kind: str = "reduce"


class Scripted:
    def __init__(self, slots):
        self.slots, self.running, self.started = slots, {}, []
        self.answers, self.progress, self.ticks = [], {}, 0

    def start(self, attempt):
        assert len(self.running) < self.slots
        task, earlier = attempt.task, self.started.count(attempt.task.number)
        error = task.errors[earlier] if earlier < len(task.errors) else None
        self.started.append(task.number)
        self.running[attempt.id] = self._steps(attempt, error)

    def _steps(self, attempt, error):
        for fragment in attempt.task.offers:
            while (answer := attempt.offer(fragment)) is Answer.LATER:
                yield None
            self.answers.append((fragment, answer))
        yield from [None] * attempt.task.waits
        yield Outcome(1, 2, f"result {attempt.task.number}", error, 7, {"merge_passes": 3})

    def wait(self, seconds):
        for number, steps in list(self.running.items()):
            if outcome := next(steps):
                del self.running[number]
                yield number, outcome

    def advanced(self, task, done):
        self.progress[task.number] = done

    def tick(self, *, is_busy):
        assert is_busy == bool(self.running)
        self.ticks += 1
        assert self.ticks < 10_000, "it is stuck"


def scheduled(slots=2, attempts=3):
    executor = Scripted(slots)
    return Scheduler(executor, attempts, executor), executor


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), max_size=12),
    st.integers(1, 4),
    st.integers(1, 6),
)
def test_results_come_in_order_and_no_more_than_ahead_are_begun(scripts, slots, ahead):
    scheduler, executor = scheduled(slots)
    tasks = [Task(n, waits, (LOST,) * failures) for n, (waits, failures) in enumerate(scripts)]
    results = []
    for finished in scheduler.run(tasks, ahead):
        assert max(executor.started) < finished.task.number + ahead
        results.append(finished.result)
    assert results == [f"result {task.number}" for task in tasks]
    assert len(executor.started) == sum(len(task.errors) + 1 for task in tasks)
    assert executor.progress == {task.number: 7 for task in tasks}


def test_a_slow_task_does_not_idle_the_other_slots():
    scheduler, executor = scheduled(slots=2)
    next(scheduler.run([Task(0, waits=50), *map(Task, range(1, 9))], ahead=6))
    assert executor.started == [0, 1, 2, 3, 4, 5]


def test_a_task_is_made_only_when_a_slot_is_about_to_need_it():
    scheduler, executor = scheduled(slots=2)

    def tasks():
        for number in range(9):
            assert number <= len(executor.started)
            yield Task(number, waits=3)

    assert len(list(scheduler.run(tasks(), ahead=9))) == 9


def test_every_attempt_is_in_the_history_and_only_a_success_has_details():
    scheduler, _ = scheduled()
    list(scheduler.run([Task(0, errors=(LOST,)), Task(1, kind="scan")], ahead=1))
    common = {"kind": "reduce", "number": 0, "worker": 0, "start": 1, "end": 2}
    assert scheduler.history == [
        {**common, "attempt": 1, "error": "lost"},
        {**common, "attempt": 2, "merge_passes": 3},
    ]


@pytest.mark.parametrize(
    ("error", "attempts", "words"),
    [(LOST, 3, "reduce task 0 failed after 3 attempts: lost"), (Error("bad row"), 1, "bad row")],
)
def test_only_a_lost_task_is_tried_again_and_not_for_ever(error, attempts, words):
    scheduler, executor = scheduled(attempts=3)
    with pytest.raises(Error, match=words):
        list(scheduler.run([Task(0, errors=(error,) * 9)], ahead=1))
    assert executor.started == [0] * attempts


def test_the_error_of_the_earliest_task_is_raised_and_no_more_are_begun():
    scheduler, executor = scheduled(slots=3)
    tasks = [Task(0, 9), Task(1, 5, (Error("first"),)), Task(2, 0, (Error("second"),))]
    results = scheduler.run([*tasks, *map(Task, range(3, 9))], ahead=9)
    assert next(results).task.number == 0
    with pytest.raises(Error, match="first"):
        next(results)
    assert executor.started == [0, 1, 2]


def test_damage_is_repaired_and_costs_no_attempt():
    scheduler, executor = scheduled(slots=1, attempts=1)

    def repair(damage, since):
        assert damage is DAMAGE
        list(scheduler.run([Task(99, kind="map")], ahead=1))

    results = scheduler.run([Task(0, errors=(DAMAGE, DAMAGE))], ahead=1, repair=repair)
    assert [each.result for each in results] == ["result 0"]
    assert executor.started == [0, 99, 0, 99, 0]


def test_early_output_waits_until_all_before_it_has_been_delivered():
    scheduler, _ = scheduled()
    output, tasks = [], [Task(0, 5, offers=("a",)), Task(1, offers=("c", "d"))]
    for finished in scheduler.run(tasks, ahead=2, take_early=output.append):
        scheduler.poll()  # as a delivery does while it writes
        output.append(finished.result)
    assert output == ["a", "result 0", "c", "d", "result 1"]


def test_a_task_that_waits_with_output_is_let_go_for_a_repair():
    scheduler, executor = scheduled(slots=2)
    tasks = [Task(0, 3, (DAMAGE,)), Task(1, offers=("x",)), Task(2, offers=("y",))]

    def repair(damage, since):
        list(scheduler.run([Task(99, kind="map")], ahead=1))

    assert len(list(scheduler.run(tasks, 3, repair=repair, take_early=pytest.fail))) == 3
    assert executor.answers == [("x", Answer.REFUSED), ("y", Answer.REFUSED)]


@pytest.mark.parametrize("error", [LOST, DAMAGE])
def test_a_task_whose_output_has_been_sent_is_never_run_again(error):
    scheduler, executor = scheduled()
    tasks = [Task(0, errors=(error,), offers=("a",))]
    with pytest.raises(Error, match="after some of its rows were sent"):
        list(scheduler.run(tasks, 1, repair=pytest.fail, take_early=lambda _: None))
    assert executor.started == [0]
