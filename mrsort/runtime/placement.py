"""Decides where a run's tasks and temporary files go: this process, forked workers or a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from mrsort.outputs.base import Output
from mrsort.outputs.fragments import OutputEncoding
from mrsort.runtime import sizing
from mrsort.runtime.executors.base import Executor, InlineExecutor, Listener
from mrsort.runtime.machine import affordable_workers
from mrsort.runtime.options import RunOptions
from mrsort.runtime.plan import Plan
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.sizing import CLUSTER_SCALE
from mrsort.runtime.tasks import RunConfig
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory
from mrsort.storage.base import Store
from mrsort.storage.local import scratch_folder
from mrsort.storage.memory import MemoryStore
from mrsort.storage.workspace import sweep
from mrsort.tables.sources import Inputs, Source
from mrsort.tables.splits import Survey, survey_file


class Placement(NamedTuple):
    config: RunConfig
    executor: Executor
    workers: int
    split_size: int
    survey: Callable[[Scheduler, Source, int], Iterable[Survey]]
    scale: int = 1


def place(
    plan: Plan,
    inputs: Inputs,
    output: Output,
    options: RunOptions,
    listener: Listener,
    stack: ExitStack,
) -> Placement:
    """What it opens, `stack` closes."""
    sweep(options.temp_dir)
    keep_freed_memory()

    def set_up(budget: Budget, scratch: Store) -> RunConfig:
        output_encoding = OutputEncoding(plan.encoding, output.compression)
        return RunConfig(plan, inputs.options, budget, output_encoding, scratch, output.staging)

    def split_size(budget: Budget, workers: int, scale: int) -> int:
        total = inputs.total_size()
        return options.split_size or sizing.split_size(plan, total, budget, workers, scale)

    options = options._replace(workers=affordable_workers(options.workers))
    budget = Budget(options.memory // options.workers)
    if options.cluster is not None:
        from mrsort.runtime.executors.cluster import ClusterExecutor, survey_on_workers

        cluster = ClusterExecutor(options, stack)
        budget = Budget(options.memory // cluster.max_threads_on_a_host)
        config = set_up(budget, _scratch_folder(plan, options, stack))._replace(is_remote=True)
        stack.callback(cluster.close)
        cluster.prepare(config, inputs.sources)
        size = split_size(budget, cluster.threads, CLUSTER_SCALE)
        return Placement(config, cluster, cluster.threads, size, survey_on_workers, CLUSTER_SCALE)

    size = split_size(budget, options.workers, scale=1)
    may_inline = not options.supervised and plan.runs != "commands"
    small = may_inline and plan.runs == "kernel" and not options.keep_temp
    if small and inputs.fit_within(min(size, options.memory // 16)):
        config = set_up(Budget(options.memory), MemoryStore())
        return Placement(config, InlineExecutor(config, listener), 1, size, _survey_here)

    config = set_up(budget, _scratch_folder(plan, options, stack))
    if may_inline and options.workers == 1:
        return Placement(config, InlineExecutor(config, listener), 1, size, _survey_here)
    from mrsort.runtime.executors.local import ForkedExecutor

    executor = ForkedExecutor(config, listener, options.workers, options.task_timeout)
    stack.callback(executor.close)
    return Placement(config, executor, options.workers, size, _survey_here)


def _scratch_folder(plan: Plan, options: RunOptions, stack: ExitStack) -> Store:
    scratch = stack.enter_context(scratch_folder(options.temp_dir, keep=options.keep_temp))
    plan.prepare(scratch)
    return scratch


def _survey_here(scheduler: Scheduler, source: Source, split_size: int) -> Iterator[Survey]:
    for number, survey in enumerate(survey_file(source, split_size), 1):
        yield survey
        if number % 4 == 0:
            scheduler.poll()
