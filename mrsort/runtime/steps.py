"""Runs plans one after another, as the steps of one run with one job record."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import NamedTuple, Self

from mrsort.counters import Counters
from mrsort.errors import Error
from mrsort.job_record import StepRecord
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, output_of
from mrsort.outputs.held import HeldOutput
from mrsort.runtime.engine import run_plan
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.stats import Stats
from mrsort.storage.base import Store
from mrsort.storage.local import scratch_folder
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs

ONWARD = ""  # the name of the output that the next step reads


class Step(NamedTuple):
    plan: AnyPlan
    inputs: Inputs
    inference: TypeInference | None = None


class HeldStep(NamedTuple):
    """What a step wrote, which waits in `store`."""

    store: Store
    onward: list[Fragment]
    files: list[Fragment]  # for the run's output


class Steps:
    """`names` are those of a pipeline's steps. A lone job has none, and its record shows none."""

    def __init__(self, names: Sequence[str], stats: Stats, rejects: Output) -> None:
        self._names, self._stats, self._rejects = names, stats, rejects
        self._stack, self._counters, self._begun = ExitStack(), Counters(), 0
        self._last: HeldStep | None = None
        stats.job_record["counters"] = self._counters.groups

    @cached_property
    def _folder(self) -> Store:
        options = self._stats.options
        return self._stack.enter_context(scratch_folder(options.temp_dir, keep=options.keep_temp))

    def hold(self, step: Step) -> HeldStep:
        """Runs it, and then frees what the one before wrote for it."""
        output = HeldOutput(self._folder)
        self.run(step, output)
        onward = [each for each in output.fragments if output_of(each.name) == ONWARD]
        files = [each for each in output.fragments if output_of(each.name) != ONWARD]
        self._last = HeldStep(self._folder, onward, files)
        return self._last

    def run(self, step: Step, output: Output) -> None:
        with self._recording() as stats:
            run_plan(step.plan, step.inputs, output, self._rejects, stats, step.inference)
        if self._last and not self._stats.options.keep_temp:
            for fragment in self._last.onward:
                self._last.store.remove(fragment.stored)

    @contextmanager
    def _recording(self) -> Iterator[Stats]:
        self._begun += 1
        name = self._names[self._begun - 1] if self._names else ""
        stats = self._stats.apart()
        stats.step = self._begun if self._names else 0
        try:
            yield stats
        except Error as error:
            if self._names:
                error.add_note(f"that was in step {self._begun} of {len(self._names)}, {name}")
            raise
        finally:
            self._add_to_record(stats, name)

    def _add_to_record(self, stats: Stats, name: str) -> None:
        whole, own = self._stats.job_record, stats.job_record
        self._counters.add_all(own["counters"])
        whole["workers"], whole["partitions"] = own["workers"], own["partitions"]
        whole["warnings"] += own["warnings"]
        whole["tasks"] += own["tasks"]
        if not self._names:
            return
        for task in own["tasks"]:
            task["step"] = stats.step
        whole.setdefault("steps", []).append(
            StepRecord(
                name=name,
                counters=own["counters"],
                partitions=own["partitions"],
                start=own["start"],
                end=time.time(),
            )
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
