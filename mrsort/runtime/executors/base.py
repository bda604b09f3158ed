"""Where tasks run. An executor starts attempts and reports how they end, and retries nothing."""

from collections.abc import Iterable
from typing import Protocol

from mrsort.outputs.fragments import Fragment
from mrsort.runtime.stopping import check_not_stopped
from mrsort.runtime.tasks import Outcome, Reporter, RunConfig, Task, perform


class Listener(Protocol):
    """Hears from tasks while they run."""

    def report(self, task: Task, done: int) -> None:
        """`done` is the bytes that it has got through so far."""

    def offer(self, task: Task, fragment: Fragment) -> bool | None:
        """Whether this early output was taken. None means to ask again later."""


class Executor(Protocol):
    slots: int  # attempts that may be under way at once

    def start(self, attempt_id: int, task: Task) -> None: ...
    def wait(self, seconds: float) -> Iterable[tuple[int, Outcome]]:
        """The attempts that have ended, by attempt_id. A lost one ends in TaskFailedError."""

    def close(self) -> None:
        """Ends whatever is still running."""


class InlineExecutor:
    """Runs each task in the calling process, at once."""

    slots = 1

    def __init__(self, config: RunConfig, listener: Listener) -> None:
        self._config, self._listener = config, listener
        self._ended: list[tuple[int, Outcome]] = []

    def start(self, attempt_id: int, task: Task) -> None:
        done = 0

        def advance(size: int) -> None:
            nonlocal done
            done += size
            check_not_stopped()
            self._listener.report(task, done)

        reporter = Reporter(advance, lambda fragment: bool(self._listener.offer(task, fragment)))
        self._ended.append((attempt_id, perform(self._config, task, 0, reporter)))
        check_not_stopped()

    def wait(self, seconds: float) -> Iterable[tuple[int, Outcome]]:
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        pass
