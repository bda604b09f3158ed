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
from mrsort.runtime.progress import print_note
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
    """Where one plan's tasks run, what they share, and how the work is cut up for them."""

    config: RunConfig
    executor: Executor
    workers: int
    division: Division
    merges_inputs: bool = False  # straight from where they are, with no map tasks


def staging_for(output: Output, config: RunConfig) -> Store | None:
    """The output's staging store, if tasks can write there. They may not be able to on a cluster
    whose scratch is in an object store, since that need share no disk with the client."""
    if not (staging := output.staging) or staging.is_in_memory:
        return None
    is_unshared = config.is_remote and config.scratch.is_distant and not staging.is_distant
    return None if is_unshared else staging


def enter_scratch(options: RunOptions, stack: ExitStack) -> Store:
    """A new folder under `--temp-dir`. `stack` removes it, unless the user wants it kept."""
    scratch = stack.enter_context(
        open_scratch(options.temp_dir, keep=options.keep_temp, is_scarce=options.compress_temp)
    )
    if options.keep_temp and options.progress:
        print_note(f"keeping temporary files in {scratch.local_path('') or scratch.url('')}")
    return scratch


def choose_placement(
    plan: AnyPlan,
    inputs: Inputs,
    output: Output,
    options: RunOptions,
    stack: ExitStack,
    journal: "TaskJournal | None",
) -> Placement:
    """`stack` closes all that this opens. With a `journal`, temporary files go in its folder."""
    placer = _Placer(plan, inputs, output, options, stack, journal)
    sweep(local_temp_dir(options.temp_dir))
    if placer.is_distant:
        stack.callback(sweep, local_temp_dir())  # for the folders of commands that were ended
    keep_freed_memory()
    return placer.on_this_machine() if options.cluster is None else placer.on_cluster()


class _Placer(NamedTuple):
    plan: AnyPlan
    inputs: Inputs
    output: Output
    options: RunOptions
    stack: ExitStack
    journal: "TaskJournal | None"

    @property
    def is_distant(self) -> bool:
        """Whether `--temp-dir` is in an object store."""
        return store_of(self.options.temp_dir).is_distant

    def on_cluster(self) -> Placement:
        from mrsort.runtime.executors.cluster import ClusterExecutor

        cluster = ClusterExecutor(self.options, self.stack)
        budget = Budget(self.options.memory // cluster.max_threads_on_a_host)
        config = self._config(budget, self._scratch())
        self.stack.callback(cluster.close)
        cluster.prepare(config, self.inputs.sources, staging_for(self.output, config))
        division = self._division(config.budget, cluster.workers, CLUSTER_SCALE)
        return Placement(config, cluster, cluster.workers, division)

    def on_this_machine(self) -> Placement:
        """The cheapest that will do: a merge, a run in memory, one process, or forked workers."""
        plan, options = self.plan, self.options
        workers = affordable_workers(options.workers)
        budget, whole_budget = Budget(options.memory // workers), Budget(options.memory)
        if not self.is_distant:  # where every run costs requests
            budget = sizing.fitted_budget(plan, budget.share, self.inputs.total_size())
        division = self._division(budget, workers)
        may_inline = not options.supervised and plan.runs != "commands"

        if may_inline and self._can_merge_inputs(whole_budget):
            scratch = self._scratch() if self._merge_needs_scratch() else MemoryStore()
            config = self._config(whole_budget, scratch)
            return Placement(config, InlineExecutor(config), workers, division, merges_inputs=True)

        if may_inline and self._fits_in_memory(division.split_size):
            scratch = self.journal.store if self.journal else MemoryStore()
            config = self._config(whole_budget, scratch)
            alone = self._division(budget, workers=1)._replace(split_size=division.split_size)
            return Placement(config, InlineExecutor(config), 1, alone)

        config = self._config(budget, self._scratch())
        if may_inline and workers == 1:
            return Placement(config, InlineExecutor(config), 1, division)

        from mrsort.runtime.executors.local import LocalExecutor

        executor = LocalExecutor(config, workers, options.task_timeout)
        self.stack.callback(executor.close)
        return Placement(config, executor, workers, division)

    def _can_merge_inputs(self, budget: Budget) -> bool:
        if not self.plan.merges_inputs or self.journal:  # a merge leaves nothing to resume from
            return False
        return sizing.decompressors_fit(self.inputs.sources, budget)

    def _merge_needs_scratch(self) -> bool:
        """Whether anything that a merge writes has to wait in scratch before it is delivered."""
        writes_directly = self.output.staging or self.output.is_stream
        return self.is_distant or bool(self.inputs.options.rejects) or not writes_directly

    def _fits_in_memory(self, split_size: int) -> bool:
        """Whether the run is small enough to need neither workers nor a folder."""
        if self.plan.runs != "kernel" or self.options.keep_temp or self.is_distant:
            return False
        return self.inputs.fit_within(min(split_size, self.options.memory // 16))

    def _scratch(self) -> Store:
        scratch = self.journal.store if self.journal else enter_scratch(self.options, self.stack)
        self.plan.prepare(scratch)
        return scratch

    def _config(self, budget: Budget, scratch: Store) -> RunConfig:
        if self.journal and self.journal.first_run:
            budget = budget.resuming(self.journal.first_run.budget)
        encoding = OutputEncoding(self.plan.output_format.encoding, self.output.compression)
        is_remote = self.options.cluster is not None
        return RunConfig(self.plan, self.inputs.options, budget, encoding, scratch, is_remote)

    def _division(self, budget: Budget, workers: int, scale: int = 1) -> Division:
        plan, inputs, options = self.plan, self.inputs, self.options
        split_size = options.split_size or sizing.split_size(
            plan, inputs.total_size(), budget, workers, scale, is_distant=self.is_distant
        )
        is_timed = bool(options.task_timeout)
        files = sizing.files_per_task(plan, len(inputs.sources), workers, is_timed=is_timed)
        return Division(
            split_size=max(plan.min_split_size, split_size),
            files_per_task=files,
            workers=workers,
            scale=scale,
            samples=Budget(options.memory).samples,
            is_distant=self.is_distant,
        )
