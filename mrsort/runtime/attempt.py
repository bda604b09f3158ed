"""What a task is given when it runs, and how an attempt at it ends."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from mrsort.errors import Error, JobError, TaskFailedError
from mrsort.formats.options import InputOptions
from mrsort.job_record import TaskDetails
from mrsort.outputs.fragments import Fragment, OutputEncoding
from mrsort.runtime.plan import AnyPlan
from mrsort.shuffle.budget import Budget
from mrsort.storage.base import Store
from mrsort.storage.requests import Tally, counting, totals

R_co = TypeVar("R_co", covariant=True)


class RunConfig(NamedTuple):
    """What all tasks of a run share."""

    plan: AnyPlan
    input_options: InputOptions
    budget: Budget
    output_encoding: OutputEncoding
    scratch: Store
    is_remote: bool = False  # the tasks run on a cluster


class Reporter:
    """A running task's line to the main process. `report` is given the bytes done so far, and
    `hand_over` waits until some early output is taken or refused."""

    def __init__(
        self, report: Callable[[int], None], hand_over: Callable[[Fragment], bool]
    ) -> None:
        self.done, self.details = 0, TaskDetails()
        self._report, self.hand_over = report, hand_over

    def advance(self, size: int) -> None:
        self.done += size
        self._report(self.done)

    def heartbeat(self) -> None:
        self._report(self.done)


class Task(Protocol[R_co]):
    """A small description, with a small result. Data moves only through files."""

    @property
    def kind(self) -> str: ...

    @property
    def number(self) -> int: ...

    def run(self, config: RunConfig, reporter: Reporter) -> R_co: ...


class Outcome(NamedTuple):
    """How one attempt ended: with a result, or with an error."""

    start: float
    end: float
    result: Any = None
    error: Error | None = None
    done: int = 0  # bytes, for the progress bar
    details: TaskDetails = TaskDetails()
    worker: int = 0
    requests: Mapping[str, int] = {}  # to object stores

    @staticmethod
    def lost(reason: str, start: float | None = None) -> "Outcome":
        """The outcome of an attempt that gave none of its own. The task may be tried again."""
        now = time.time()
        return Outcome(start or now, now, error=TaskFailedError(reason))

    def portable(self, dumps: Callable[[object], bytes]) -> "Outcome":
        """Made fit to send to another process: a job's error may hold what cannot be pickled."""
        import pickle

        try:
            pickle.loads(dumps(self.error))
        except Exception:
            return self._replace(error=JobError(str(self.error)))
        return self


def perform(config: RunConfig, task: Task[object], reporter: Reporter) -> Outcome:
    """Makes one attempt at a task in this thread. Expected errors end up in the outcome."""
    start, began = time.time(), time.monotonic()
    result, error, tally = None, None, Tally()
    try:
        with counting(tally):
            result = task.run(config, reporter)
    except Error as known:
        error = known
    except MemoryError:
        problem = f"{task.kind} task {task.number} ran out of memory"
        error = Error(problem, remedy="lower --memory or -j")
    except BrokenPipeError:
        raise
    except OSError as cause:
        error = Error(f"{task.kind} task {task.number} failed: {cause}")
    end = start + time.monotonic() - began
    return Outcome(
        start, end, result, error, reporter.done, reporter.details, requests=totals(tally)
    )
