"""Runs plans one after another, as the steps of one run with one job record."""

import time
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self

from mrsort.counters import Counters
from mrsort.errors import DataError, DataWarning, Error, printable
from mrsort.job_record import StepRecord
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, output_of
from mrsort.outputs.held import FinishedStep, HeldOutput, send_on
from mrsort.runtime.engine import run_plan
from mrsort.runtime.placement import enter_scratch
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.stats import Stats
from mrsort.storage.base import Store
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
    onward: list[Fragment]  # for the next step
    files: list[Fragment]  # for the run's output


class Steps:
    """Runs the steps in turn, and adds each one's record to the run's. `names` are those of a
    pipeline's steps. A lone job has none, and its record shows no steps."""

    def __init__(self, names: Sequence[str], stats: Stats, rejects: Output) -> None:
        self._names, self._stats, self._rejects = names, stats, rejects
        self._stack, self._counters, self._step_number = ExitStack(), Counters(), 0
        self._last: HeldStep | None = None
        stats.job_record["counters"] = self._counters.groups

    @cached_property
    def _folder(self) -> Store:
        return enter_scratch(self._stats.options, self._stack)

    def hold(self, step: Step) -> HeldStep:
        """Runs a step, unless an earlier run has finished it, and holds back what it writes."""
        kept, number = self._stats.kept, self._step_number
        if kept:
            kept.begin(step.inputs, step.inference.fields if step.inference else ())
        store = kept.store(number) if kept else self._folder
        if kept and number < len(kept.steps):
            finished = self._recall(kept.steps[number])
        else:
            finished = self._run_into(store, step)
            if kept:
                kept.finish_step(finished)
        for fragment in finished.rejects:
            send_on(store, fragment, self._rejects)
        if self._last and not self._stats.options.keep_temp:
            self._last.store.remove_all([fragment.stored for fragment in self._last.onward])
        self._last = HeldStep(store, finished.onward, finished.files)
        return self._last

    def finish(self, step: Step, output: Output) -> None:
        """Runs the last step, straight into the output."""
        self._run(step, output, self._rejects)

    def _run_into(self, store: Store, step: Step) -> FinishedStep:
        output, rejects = HeldOutput(store), HeldOutput(store)
        record, warned = self._run(step, output, rejects)
        onward = [each for each in output.fragments if output_of(each.name) == ONWARD]
        files = [each for each in output.fragments if output_of(each.name) != ONWARD]
        return FinishedStep(record, warned, onward, files, rejects.fragments)

    def _run(self, step: Step, output: Output, rejects: Output) -> tuple[StepRecord, list[str]]:
        """Returns the step's record and its warnings."""
        self._step_number += 1
        whole, stats = self._stats.job_record, self._stats.apart()
        name = self._names[self._step_number - 1] if self._names else ""
        stats.step = self._step_number if self._names else 0
        stats.kept = self._stats.kept
        is_done = False
        try:
            run_plan(step.plan, step.inputs, output, rejects, stats, step.inference)
            is_done = True
        except Error as error:
            if self._names and not isinstance(error, DataError):  # which has its own place
                error.add_note(
                    f"that was in step {self._step_number} of {len(self._names)}, {name}"
                )
            raise
        finally:
            own = stats.job_record
            whole["workers"] = own["workers"]
            whole["tasks"] += [
                {**task, "step": stats.step} if stats.step else task for task in own["tasks"]
            ]
            record = StepRecord(
                name=name,
                counters=own["counters"],
                partitions=own["partitions"],
                start=own["start"],
                end=time.time(),
            )
            if not is_done:
                record["failed"] = True
            self._add_to_record(record, own["warnings"])
        return record, own["warnings"]

    def _recall(self, finished: FinishedStep) -> FinishedStep:
        """Reports a step that an earlier run finished, as if it had just run."""
        self._step_number += 1
        for text in finished.warnings:
            warnings.warn(printable(text), DataWarning, stacklevel=2)
        self._add_to_record(finished.record, finished.warnings)
        return finished

    def _add_to_record(self, step: StepRecord, warned: list[str]) -> None:
        whole = self._stats.job_record
        self._counters.add_all(step["counters"])
        whole["partitions"] = step["partitions"]
        whole["warnings"] += warned
        if self._names:
            whole.setdefault("steps", []).append(step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
