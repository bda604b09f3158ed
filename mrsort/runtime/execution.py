"""Sets up what the engine works with, for one pass over the inputs, and takes it down again."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from mrsort.accounts import Accounts
from mrsort.counters import Counters
from mrsort.job_record import JobRecord, PartitionSize
from mrsort.ledger import Ledger
from mrsort.outputs.base import Output
from mrsort.outputs.pieces import Footers
from mrsort.runtime.attempt import Task
from mrsort.runtime.delivery import Delivery, choose_delivery
from mrsort.runtime.options import RunOptions
from mrsort.runtime.placement import Placement, choose_placement
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.progress import Progress
from mrsort.runtime.scatter import WorkerScatter
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.stats import Stats
from mrsort.shuffle.collector import release_buffers
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import SplitRules


class Execution(NamedTuple):
    plan: AnyPlan
    inputs: Inputs
    options: RunOptions
    placement: Placement
    scheduler: Scheduler
    delivery: Delivery
    reject_delivery: Delivery
    progress: Progress
    accounts: Accounts
    output: Output
    footers: Footers
    partitions: list[PartitionSize]

    def split_rules(self) -> SplitRules:
        size, scale = self.placement.split_size, self.placement.scale
        scatter_over = partial(WorkerScatter, self.scheduler, size, scale)
        return SplitRules(size, self.plan.cuts_compressed_files, self.scheduler.poll, scatter_over)

    def warn(self) -> None:
        if self.accounts.diagnostics.topics:
            self.progress.clear()
            self.accounts.diagnostics.announce()


class _Monitor(NamedTuple):
    progress: Progress
    output: Output

    def advanced(self, task: Task[Any], done: int) -> None:
        self.progress.update(task.kind, task.number, done)
        self.progress.draw()

    def tick(self, *, is_busy: bool) -> None:
        self.progress.draw()
        if is_busy:
            self.output.check_open()


@contextmanager
def start_execution(
    plan: AnyPlan, inputs: Inputs, output: Output, rejects: Output, stats: Stats
) -> Iterator[Execution]:
    options = stats.options
    progress = Progress(f"step {stats.step}" if stats.step else "", wanted=options.progress)
    inputs.diagnostics.announce()
    with ExitStack() as stack:
        stack.callback(progress.stop)
        stack.callback(release_buffers)
        placement = choose_placement(plan, inputs, output, options, stack)
        scheduler = Scheduler(placement.executor, options.attempts, _Monitor(progress, output))
        config, delivery_type = placement.config, choose_delivery(output, placement)
        execution = Execution(
            plan=plan,
            inputs=inputs,
            options=options,
            placement=placement,
            scheduler=scheduler,
            delivery=delivery_type(output, config, progress, scheduler),
            reject_delivery=Delivery(rejects, config, progress, scheduler),
            progress=progress,
            output=output,
            footers=Footers(plan.output_format),
            accounts=Accounts(Counters(), inputs.diagnostics, Ledger()),
            partitions=[PartitionSize(rows=0, bytes=0) for _ in range(plan.shuffle.parts)],
        )
        _share_with(stats.job_record, execution)
        yield execution


def _share_with(job_record: JobRecord, execution: Execution) -> None:
    """The record holds what the run adds to, so it is up to date whenever the run ends."""
    job_record["name"] = execution.plan.name
    job_record["workers"] = execution.placement.workers
    job_record["counters"] = execution.accounts.counters.groups
    job_record["tasks"] = execution.scheduler.history
    job_record["partitions"] = execution.partitions
    job_record["warnings"] = execution.accounts.diagnostics.announced
    if execution.plan.output_format.name:
        job_record["output_format"] = execution.plan.output_format.name
