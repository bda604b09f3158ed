"""The one engine. This file goes in the order of the diagram. `tasks.py` has the workers' part.

inputs -> splits -> map -> partition -> sort -> combine -> spills
                    |------------- map tasks -------------|    |
commit <- outputs <- reduce <- group <- k-way merge <- ranges -+
          |------------- reduce tasks -------------|
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mrsort.counters import REDUCE_INPUT_RECORDS, REDUCE_SHUFFLE_BYTES
from mrsort.errors import DataError
from mrsort.formats.output import OutputFormat
from mrsort.job_record import JobRecord
from mrsort.outputs.base import Output
from mrsort.outputs.names import fitting_suffixes
from mrsort.outputs.single import open_single
from mrsort.runtime import sizing
from mrsort.runtime.catalog import SpillCatalog
from mrsort.runtime.delivery import Route
from mrsort.runtime.execution import Execution, start_execution
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.skew import name_heavy_keys
from mrsort.runtime.small_files import combine_small_files
from mrsort.runtime.stats import Stats
from mrsort.runtime.tasks import MapTask, ReduceResult, ReduceTask
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import cut_splits


def execute(
    plan: AnyPlan,
    inputs: Inputs,
    output: Output,
    stats: Stats,
    inference: TypeInference | None = None,
) -> JobRecord:
    """`inference` is shown what the map tasks met, and may raise RereadError."""
    with committing(plan.output_format, inputs, output, stats) as rejects:
        run_plan(plan, inputs, output, rejects, stats, inference)
    return stats.job_record


def run_plan(
    plan: AnyPlan,
    inputs: Inputs,
    output: Output,
    rejects: Output,
    stats: Stats,
    inference: TypeInference | None,
) -> None:
    """Inputs -> outputs. A pipeline does this for each step, and commits once."""
    keys = inference.fields if inference else ()
    with start_execution(plan, inputs, output, rejects, stats, keys) as execution:
        if execution.placement.merges_inputs:
            _merge_inputs(execution, inference)
        else:
            catalog = _map(execution, _map_tasks(execution), inference)
            if plan.reshuffles:
                from mrsort.runtime.reshuffle import reshuffle

                catalog = reshuffle(execution, catalog)
            if plan.shuffle.parts:
                _reduce(execution, _reduce_tasks(execution, catalog), catalog)
        execution.scheduler.finish_chores()
        execution.delivery.finish()
        execution.footers.append_to(output)


def _map_tasks(execution: Execution) -> Iterator[MapTask]:
    """Inputs -> splits."""
    placement, first_split = execution.placement, 0
    splits = cut_splits(execution.inputs, placement.config.scratch, execution.split_rules())
    size, files = placement.division.split_size, placement.division.files_per_task
    for number, combined in enumerate(combine_small_files(splits, size, files)):
        yield MapTask(number, combined, first_split, execution.map_delivery.map_route())
        first_split += len(combined)


def _map(
    execution: Execution, tasks: Iterable[MapTask], inference: TypeInference | None
) -> SpillCatalog:
    """Splits -> spills."""
    plan, inputs, scheduler = execution.plan, execution.inputs, execution.scheduler
    scratch = execution.placement.config.scratch
    catalog = SpillCatalog(execution.placement, scheduler, execution.options)
    execution.progress.begin("map", inputs.total_size())
    if journal := execution.journal:
        tasks = journal.all_map_tasks(inputs, execution.map_delivery.map_route()) or tasks
    for finished in scheduler.run(tasks, sizing.maps_ahead, journal=journal):
        task, result = finished.task, finished.result
        execution.accounts.merge(result.accounts)
        catalog.add(result.spills, result.samples, task)
        for split, (profiles, summary) in zip(task.splits, result.splits, strict=True):
            scratch.remove_all(split.used_up())
            if inference:
                inference.observe(split.source, profiles)
            plan.mapped(summary)
        execution.reject_delivery.take(result.rejects)
        execution.map_delivery.take(result.fragments, task.route)
    if journal:
        journal.note_all_mapped()
    _end_reading(execution, inference)
    return catalog


def _end_reading(execution: Execution, inference: TypeInference | None) -> None:
    plan, inputs = execution.plan, execution.inputs
    inputs.check_unchanged()
    execution.accounts.ledger.check_maps(inputs.total_size())
    if inference:
        inference.confirm(inputs.diagnostics)
    plan.all_mapped(inputs.diagnostics)
    execution.warn()


def _reduce_tasks(execution: Execution, catalog: SpillCatalog) -> Iterator[ReduceTask]:
    """Spills -> ranges."""
    plan, placement = execution.plan, execution.placement
    per_part = 1
    if not placement.config.scratch.is_in_memory:  # where no range's output could wait its turn
        per_part = sizing.ranges_per_part(plan, execution.division(), catalog.spills)
    shuffle = plan.shuffle._replace(grouped=False) if plan.reshuffles else plan.shuffle
    ranges = catalog.ranges(shuffle, per_part)
    usual_size = catalog.size // len(ranges)
    for number, (key_range, spans) in enumerate(catalog.locate(ranges)):
        part, step = divmod(number, per_part)
        route = execution.delivery.reduce_route(begins_part=not step, usual_size=usual_size)
        yield ReduceTask(
            number, part, key_range, catalog.spills, begins_part=not step, route=route, spans=spans
        )


def _reduce(execution: Execution, tasks: Iterable[ReduceTask], catalog: SpillCatalog) -> None:
    """Ranges -> outputs."""
    scheduler, delivery = execution.scheduler, execution.delivery
    free = execution.freeing(catalog.spills, is_kept=delivery.keeps)
    execution.progress.begin("reduce", catalog.size)
    for finished in scheduler.run(
        tasks,
        lambda slots: delivery.backlog * slots,
        repair=catalog.repair,
        take_early=delivery.take_early,
        journal=execution.journal if delivery.keeps else None,
    ):
        task, result = finished.task, finished.result
        _take_reduced(execution, task.part, result, task.route)
        free(result.spent)
    if catalog.frequent_groups:
        name_heavy_keys(execution.partitions, catalog.frequent_groups, execution.plan.key_codec())
    _end_reducing(execution)


def _take_reduced(execution: Execution, part: int, result: ReduceResult, route: Route) -> None:
    execution.accounts.merge(result.accounts)
    partition, counters = execution.partitions[part], result.accounts.counters
    partition["rows"] += counters[REDUCE_INPUT_RECORDS]
    partition["bytes"] += counters[REDUCE_SHUFFLE_BYTES]
    execution.delivery.take(result.fragments, route)
    execution.footers.add(result.pieces)
    execution.plan.reduced(result.summary)


def _end_reducing(execution: Execution) -> None:
    execution.accounts.ledger.check_reduces(execution.accounts.counters[REDUCE_INPUT_RECORDS])
    execution.plan.all_reduced(execution.inputs.diagnostics)
    execution.warn()


def _merge_inputs(execution: Execution, inference: TypeInference | None) -> None:
    """Sorted inputs -> outputs. A stream gets its rows before the inputs have all been read."""
    from mrsort.runtime.merging import MergeTask

    delivery, placement = execution.delivery, execution.placement
    route = delivery.reduce_route(begins_part=True, usual_size=0)
    task = MergeTask(execution.inputs, placement.config, route, placement.workers)

    def observe() -> None:
        for each in task.inputs:
            if inference:
                inference.observe(each.reader.source, each.reader.profiles)

    execution.output.begin_attempt()
    execution.progress.begin("reduce", execution.inputs.total_size())
    try:
        (finished,) = execution.scheduler.run([task], ahead=1, take_early=delivery.take_early)
    except DataError:
        observe()  # the cells so far may show that the fault is the guess's
        raise
    observe()
    for each in task.inputs:
        execution.accounts.merge(each.accounts)
        execution.reject_delivery.take(each.rejects)
    _end_reading(execution, inference)
    _take_reduced(execution, 0, finished.result, route)
    _end_reducing(execution)


@contextmanager
def committing(
    written: OutputFormat, inputs: Inputs, output: Output, stats: Stats
) -> Iterator[Output]:
    """Yields the output for rejected rows. All is committed unless there is an exception."""
    output.accept(written, inputs.paths, inputs.diagnostics)
    stats.note_inputs(inputs)
    if output.staging and stats.options.fsync:
        output.staging.will_be_synced = True
    with _open_rejects(inputs) as rejects:
        yield rejects
        _commit(inputs, output, rejects, stats)


def _commit(inputs: Inputs, output: Output, rejects: Output, stats: Stats) -> None:
    """Outputs -> commit."""
    job_record, fsync = stats.job_record, stats.options.fsync
    job_record["end"] = time.time()
    stats.note_requests()
    rejects.prepare(job_record, fsync=fsync)
    output.prepare(job_record, fsync=fsync)
    if replaced := inputs.check_unchanged_at(output.name):
        output.guard(replaced)
    # The output goes last: an error then leaves the old one, and the rejected rows, of which that
    # may be the only other copy, are safe.
    for each in (stats.prepare(), rejects, output):
        each.commit(fsync=fsync)
    if stats.kept:
        stats.kept.note_committed()


def _open_rejects(inputs: Inputs) -> Output:
    if not inputs.options.rejects:
        return Output()
    lines = any(each.schema.is_lines or each.format.dialect.is_json for each in inputs.sources)
    return open_single(
        inputs.options.rejects, fitting_suffixes(inputs.paths, lines=lines), inputs.temp_dir
    )
