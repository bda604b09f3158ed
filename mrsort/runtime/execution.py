"""Sets up what the engine works with, for one pass over the inputs, and takes it down again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from mrsort.accounts import Accounts
from mrsort.counters import Counters
from mrsort.job_record import JobRecord, PartitionSize
from mrsort.keys.cells import Field
from mrsort.ledger import Ledger
from mrsort.outputs.base import Output
from mrsort.outputs.pieces import Footers
from mrsort.runtime.attempt import Task
from mrsort.runtime.delivery import Delivery, DeliveryContext, choose_delivery
from mrsort.runtime.options import RunOptions
from mrsort.runtime.placement import Placement, choose_placement
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.progress import Progress
from mrsort.runtime.reclaim import Reclaimer
from mrsort.runtime.scatter import WorkerScatter
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.sizing import Division
from mrsort.runtime.stats import Stats
from mrsort.shuffle.collector import release_buffers
from mrsort.shuffle.ranges import Spent
from mrsort.shuffle.spill import Spill
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import SplitRules

if TYPE_CHECKING:
    from mrsort.runtime.resume.tasks import TaskJournal


class Execution(NamedTuple):
    """All that the engine's phases share while one plan runs."""

    plan: AnyPlan
    inputs: Inputs
    options: RunOptions
    placement: Placement
    scheduler: Scheduler
    map_delivery: Delivery
    delivery: Delivery
    reject_delivery: Delivery
    progress: Progress
    accounts: Accounts
    output: Output
    footers: Footers
    partitions: list[PartitionSize]
    journal: "TaskJournal | None"

    def freeing(self, spills: Sequence[Spill], *, is_kept: bool) -> Callable[[Spent], None]:
        """A function that frees the parts of `spills` that a task has merged. Under `--resume`, a
        later run would have to merge them again, unless what the task made of them `is_kept`."""
        free, journal = Reclaimer(spills, self.scheduler).free, self.journal
        if self.options.keep_temp or (journal and not is_kept):
            return lambda _: None
        if journal:
            return lambda spent: journal.free_when_safe(partial(free, spent))
        return free

    def division(self) -> Division:
        """The placement's, with any workers that have joined since. Under `--resume` those are
        left out, since a later run must cut the same ranges."""
        first, workers = self.placement.division, self.placement.executor.workers
        return first if self.journal else first._replace(workers=max(first.workers, workers))

    def split_rules(self) -> SplitRules:
        size, scale = self.placement.division.split_size, self.placement.division.scale
        scatter_over = partial(WorkerScatter, self.scheduler, size, scale)
        return SplitRules(size, self.plan.cuts_compressed_files, self.scheduler.poll, scatter_over)

    def warn(self) -> None:
        """Gives the warnings that have been gathered so far."""
        if self.accounts.diagnostics.topics:
            self.progress.clear()
            self.accounts.diagnostics.announce()


class _Monitor(NamedTuple):
    """The scheduler's observer. It draws the progress, and notices a closed output."""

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
    plan: AnyPlan,
    inputs: Inputs,
    output: Output,
    rejects: Output,
    stats: Stats,
    keys: Sequence[Field],
) -> Iterator[Execution]:
    options = stats.options
    progress = Progress(f"step {stats.step}" if stats.step else "", enabled=options.progress)
    inputs.diagnostics.announce()
    journal = _open_journal(plan, inputs, stats, keys)
    with ExitStack() as stack:
        stack.callback(progress.stop)
        stack.callback(release_buffers)
        placement = choose_placement(plan, inputs, output, options, stack, journal)
        scheduler = Scheduler(placement.executor, options.attempts, _Monitor(progress, output))
        context = DeliveryContext(placement.config, progress, scheduler)
        map_delivery = delivery = choose_delivery(output, placement)(output, context)
        reject_delivery = Delivery(rejects, context)
        if journal:
            from mrsort.runtime.resume.delivery import CopyingDelivery, keeping_delivery

            placement = journal.pin_division(placement)
            delivery = keeping_delivery(output, context, journal) or delivery
            journal.check(type(delivery).__name__, scheduler, progress)
            map_delivery = delivery if delivery.keeps else CopyingDelivery(output, context)
            reject_delivery = CopyingDelivery(rejects, context)
        execution = Execution(
            plan=plan,
            inputs=inputs,
            options=options,
            placement=placement,
            scheduler=scheduler,
            map_delivery=map_delivery,
            delivery=delivery,
            reject_delivery=reject_delivery,
            progress=progress,
            output=output,
            footers=Footers(plan.output_format),
            accounts=Accounts(Counters(), inputs.diagnostics, Ledger()),
            partitions=[PartitionSize(rows=0, bytes=0) for _ in range(plan.shuffle.parts)],
            journal=journal,
        )
        _share_with(stats.job_record, execution)
        try:
            yield execution
        finally:
            stats.job_record["workers"] = max(placement.workers, placement.executor.workers)


def _open_journal(
    plan: AnyPlan, inputs: Inputs, stats: Stats, keys: Sequence[Field]
) -> "TaskJournal | None":
    if not stats.kept:
        return None
    from mrsort.runtime.resume.tasks import TaskJournal

    stats.kept.begin(inputs, keys)
    of_earlier_step = [source.path for source in inputs.sources if not source.stamp]
    return TaskJournal(stats.kept, max(0, stats.step - 1), plan, ascii([keys, of_earlier_step]))


def _share_with(job_record: JobRecord, execution: Execution) -> None:
    """Gives the record the objects that the run adds to, so it is current however that ends."""
    job_record["name"] = execution.plan.name
    job_record["workers"] = execution.placement.workers
    job_record["counters"] = execution.accounts.counters.groups
    job_record["tasks"] = execution.scheduler.history
    job_record["partitions"] = execution.partitions
    job_record["warnings"] = execution.accounts.diagnostics.announced
    if execution.plan.output_format.name:
        job_record["output_format"] = execution.plan.output_format.name
