"""Decides where a run's tasks and temporary files go: this process, forked workers or a cluster."""

from contextlib import ExitStack
from typing import NamedTuple

from mrsort.outputs.base import Output
from mrsort.outputs.fragments import OutputEncoding
from mrsort.runtime import sizing
from mrsort.runtime.attempt import RunConfig
from mrsort.runtime.executors.base import Executor
from mrsort.runtime.executors.inline import InlineExecutor
from mrsort.runtime.machine import affordable_workers
from mrsort.runtime.options import RunOptions
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.sizing import CLUSTER_SCALE
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import keep_freed_memory
from mrsort.storage.base import Store
from mrsort.storage.local import scratch_folder
from mrsort.storage.memory import MemoryStore
from mrsort.storage.workspace import sweep
from mrsort.tables.sources import Inputs


class Placement(NamedTuple):
    config: RunConfig
    executor: Executor
    workers: int
    split_size: int
    scale: int = 1  # of its tasks' sizes
    merges_inputs: bool = False  # straight from where they are


def choose_placement(
    plan: AnyPlan, inputs: Inputs, output: Output, options: RunOptions, stack: ExitStack
) -> Placement:
    """What it opens, `stack` closes."""
    sweep(options.temp_dir)
    keep_freed_memory()

    def configure(budget: Budget, scratch: Store) -> RunConfig:
        encoding = OutputEncoding(plan.output_format.encoding, output.compression)
        is_remote = options.cluster is not None
        return RunConfig(plan, inputs.options, budget, encoding, scratch, is_remote)

    def split_size(budget: Budget, workers: int, scale: int) -> int:
        usual = sizing.split_size(plan, inputs.total_size(), budget, workers, scale)
        return max(plan.min_split_size, options.split_size or usual)

    def open_scratch() -> Store:
        folder = scratch_folder(
            options.temp_dir, keep=options.keep_temp, is_scarce=options.compress_temp
        )
        scratch = stack.enter_context(folder)
        plan.prepare(scratch)
        return scratch

    if options.cluster is not None:
        from mrsort.runtime.executors.cluster import ClusterExecutor

        cluster = ClusterExecutor(options, stack)
        config = configure(Budget(options.memory // cluster.max_threads_on_a_host), open_scratch())
        stack.callback(cluster.close)
        cluster.prepare(config, inputs.sources, output.staging)
        size = split_size(config.budget, cluster.threads, CLUSTER_SCALE)
        return Placement(config, cluster, cluster.threads, size, CLUSTER_SCALE)

    workers = affordable_workers(options.workers)
    budget = sizing.fitted_budget(plan, options.memory // workers, inputs.total_size())
    size = split_size(budget, workers, scale=1)
    may_inline = not options.supervised and plan.runs != "commands"
    whole = Budget(options.memory)
    if plan.merges_inputs and may_inline and sizing.decompressors_fit(inputs.sources, whole):
        config = configure(whole, open_scratch() if inputs.options.rejects else MemoryStore())
        return Placement(config, InlineExecutor(config), workers, size, merges_inputs=True)

    may_skip_disk = may_inline and plan.runs == "kernel" and not options.keep_temp
    if may_skip_disk and inputs.fit_within(min(size, options.memory // 16)):
        config = configure(whole, MemoryStore())
        return Placement(config, InlineExecutor(config), 1, size)

    config = configure(budget, open_scratch())
    if may_inline and workers == 1:
        return Placement(config, InlineExecutor(config), 1, size)

    from mrsort.runtime.executors.local import LocalExecutor

    executor = LocalExecutor(config, workers, options.task_timeout)
    stack.callback(executor.close)
    return Placement(config, executor, workers, size)
