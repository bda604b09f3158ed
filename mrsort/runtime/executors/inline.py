"""The executor that runs each task in the calling process, at once."""

from collections.abc import Iterable

from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, perform
from mrsort.runtime.executors.base import Answer, Attempt
from mrsort.runtime.stopping import check_not_stopped


class InlineExecutor:
    slots = workers = 1

    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._ended: list[tuple[int, Outcome]] = []

    def start(self, attempt: Attempt) -> None:
        def report(done: int) -> None:
            check_not_stopped()
            attempt.report(done)

        reporter = Reporter(report, lambda fragment: attempt.offer(fragment) is Answer.TAKEN)
        self._ended.append((attempt.id, perform(self._config, attempt.task, reporter)))
        check_not_stopped()

    def wait(self, seconds: float) -> Iterable[tuple[int, Outcome]]:
        ended, self._ended = self._ended, []
        return ended

    def close(self) -> None:
        pass
