"""The executor boundary. An executor starts attempts and says how they end, and retries nothing."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from mrsort.outputs.fragments import Fragment
from mrsort.runtime.attempt import Outcome, Task


class Answer(Enum):
    """The reply to a running task that offers some of its output early."""

    TAKEN = auto()
    REFUSED = auto()
    LATER = auto()


class Attempt(NamedTuple):
    """A task, and what is to be called in the main process while it runs."""

    id: int
    task: Task[Any]
    report: Callable[[int], None]  # is given the bytes that it has got through so far
    offer: Callable[[Fragment], Answer]


class Executor(Protocol):
    slots: int  # attempts that may be under way at once
    workers: int  # the most that it has had

    def start(self, attempt: Attempt) -> None: ...

    def wait(self, seconds: float) -> Iterable[tuple[int, Outcome]]:
        """The attempts that have ended, by id. A lost one ends in TaskFailedError."""

    def close(self) -> None:
        """Ends whatever is still running."""


def timed_out(seconds: float) -> str:
    return f"it timed out after {seconds:g} s (--task-timeout)"
