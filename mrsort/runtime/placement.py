"""Decides where a run's tasks and temporary files go: this process, forked workers or a cluster."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from mrsort.outputs.base import Output
from mrsort.outputs.fragments import OutputEncoding
from mrsort.runtime import sizing
from mrsort.runtime.attempt import RunConfig
from mrsort.runtime.executors.base import Executor
from mrsort.runtime.executors.inline import InlineExecutor
from mrsort.runtime.machine import affordable_workers
from mrsort.runtime.options import RunOptions
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.sizing import CLUSTER_SCALE, Division
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory
from mrsort.storage.base import Store
from mrsort.storage.memory import MemoryStore
from mrsort.storage.paths import open_scratch, store_of
from mrsort.storage.workspace import local_temp_dir, sweep
from mrsort.tables.sources import Inputs

if TYPE_CHECKING:
    from mrsort.runtime.resume.tasks import TaskJournal


class Placement(NamedTuple):
    config: RunConfig
    executor: Executor
    workers: int
    division: Division
    merges_inputs: bool = False  # straight from where they are


def staging_for(output: Output, config: RunConfig) -> Store | None:
    """The output's, if tasks can write there. A cluster whose scratch is in an object store need
    share no disk."""
    if not (staging := output.staging) or staging.is_in_memory:
        return None
    is_unshared = config.is_remote and config.scratch.is_distant and not staging.is_distant
    return None if is_unshared else staging


def choose_placement(
    plan: AnyPlan,
    inputs: Inputs,
    output: Output,
    options: RunOptions,
    stack: ExitStack,
    journal: "TaskJournal | None",
) -> Placement:
    """What it opens, `stack` closes. With a `journal`, all temporary files go beside that."""
    kept = journal.store if journal else None
    sweep(local_temp_dir(options.temp_dir))
    if is_distant := store_of(options.temp_dir).is_distant:
        stack.callback(sweep, local_temp_dir())  # for the folders of commands that were ended
    keep_freed_memory()

    def configure(budget: Budget, scratch: Store) -> RunConfig:
        encoding = OutputEncoding(plan.output_format.encoding, output.compression)
        is_remote = options.cluster is not None
        if journal and journal.begun:
            budget = budget.resuming(journal.begun.budget)
        return RunConfig(plan, inputs.options, budget, encoding, scratch, is_remote)

    def divide(budget: Budget, workers: int, scale: int) -> Division:
        usual = sizing.split_size(
            plan, inputs.total_size(), budget, workers, scale, is_distant=is_distant
        )
        is_timed = bool(options.task_timeout)
        files = sizing.files_per_task(plan, len(inputs.sources), workers, is_timed=is_timed)
        size = max(plan.min_split_size, options.split_size or usual)
        return Division(size, files, workers, scale, Budget(options.memory).samples, is_distant)

    def new_scratch() -> Store:
        folder = open_scratch(
            options.temp_dir, keep=options.keep_temp, is_scarce=options.compress_temp
        )
        scratch = kept or stack.enter_context(folder)
        plan.prepare(scratch)
        return scratch

    if options.cluster is not None:
        from mrsort.runtime.executors.cluster import ClusterExecutor

        cluster = ClusterExecutor(options, stack)
        config = configure(Budget(options.memory // cluster.max_threads_on_a_host), new_scratch())
        stack.callback(cluster.close)
        cluster.prepare(config, inputs.sources, staging_for(output, config))
        division = divide(config.budget, cluster.workers, CLUSTER_SCALE)
        return Placement(config, cluster, cluster.workers, division)

    workers = affordable_workers(options.workers)
    budget = Budget(options.memory // workers)
    if not is_distant:  # where every run costs requests
        budget = sizing.fitted_budget(plan, budget.share, inputs.total_size())
    division = divide(budget, workers, scale=1)
    may_inline = not options.supervised and plan.runs != "commands"
    whole = Budget(options.memory)
    may_merge = plan.merges_inputs and may_inline and not kept  # a merge leaves nothing to keep
    if may_merge and sizing.decompressors_fit(inputs.sources, whole):
        needs_scratch = (
            is_distant or inputs.options.rejects or not (output.staging or output.is_stream)
        )
        config = configure(whole, new_scratch() if needs_scratch else MemoryStore())
        return Placement(config, InlineExecutor(config), workers, division, merges_inputs=True)

    may_skip_disk = may_inline and plan.runs == "kernel" and not (options.keep_temp or is_distant)
    if may_skip_disk and inputs.fit_within(min(division.split_size, options.memory // 16)):
        config = configure(whole, kept or MemoryStore())
        alone = divide(budget, 1, scale=1)._replace(split_size=division.split_size)
        return Placement(config, InlineExecutor(config), 1, alone)

    config = configure(budget, new_scratch())
    if may_inline and workers == 1:
        return Placement(config, InlineExecutor(config), 1, division)

    from mrsort.runtime.executors.local import LocalExecutor

    executor = LocalExecutor(config, workers, options.task_timeout)
    stack.callback(executor.close)
    return Placement(config, executor, workers, division)
