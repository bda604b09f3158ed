"""Runs a job's steps, each on the typed pairs of the one before, and commits once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mrsort.formats.options import InputOptions
from mrsort.formats.output import OutputFormat
from mrsort.formats.pairs.lines import HEADED_FORMATS
from mrsort.job_record import JobRecord
from mrsort.operations.run.columns import open_job_inputs
from mrsort.operations.run.inputs import NamedPath
from mrsort.operations.run.maker import JobMaker, LoadedJob
from mrsort.operations.run.plan import JobPlan, Outlet
from mrsort.operations.run.writers import HeldFile, OutputColumns, WriterFactory
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, output_of
from mrsort.outputs.held import send_on
from mrsort.runtime.engine import committing
from mrsort.runtime.stats import Stats
from mrsort.runtime.steps import Step, Steps
from mrsort.shuffle.collector import Shuffle
from mrsort.storage.base import Store
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs


class StepOptions(NamedTuple):
    """How a job's steps shuffle, and how their records are written."""

    shuffles: Sequence[Shuffle]  # of each step
    factory: WriterFactory
    codec: str = ""  # of Parquet


def run_steps(
    job: LoadedJob,
    paths: Iterable[NamedPath],
    options: StepOptions,
    inputs: Inputs,
    output: Output,
    stats: Stats,
) -> JobRecord:
    inference = TypeInference(inputs, may_reread=False)
    map_inputs = open_job_inputs(job.steps[0], inference, paths, stats.options)
    written, job_record = _output_format(options.factory.format), stats.job_record
    job_record["name"] = job.name
    job_record["output_format"] = written.name
    names = [maker.name for maker in job.steps] if job.is_pipeline else []
    with (
        committing(written, inputs, output, stats) as rejects,
        Steps(names, stats, rejects) as steps,
    ):
        held: list[HeldFile] = []
        for number, (maker, shuffle) in enumerate(zip(job.steps, options.shuffles, strict=True), 1):
            is_last = number == len(job.steps)
            layout = _layout(maker, held)
            plan = JobPlan(maker, map_inputs, shuffle, Outlet(options.factory, layout, not is_last))
            step = Step(plan, inputs, inference if number == 1 else None)
            if is_last and not written.has_footer:
                for each in held:
                    send_on(each.store, each.fragment, output, output.compression)
                steps.finish(step, output)
            else:
                store, onward, files = steps.hold(step)
                held += [HeldFile(store, fragment, layout) for fragment in files]
                inputs, map_inputs = _as_inputs(store, onward, number), {}
        if written.has_footer:
            from mrsort.operations.run.parquet import convert

            convert(held, output, options.codec, stats)
        elif written.name in HEADED_FORMATS and (
            headed := _headed(output, _layout(job.steps[-1], held))
        ):
            job_record["headed_files"] = headed
    return job_record


def _output_format(name: str) -> OutputFormat:
    written = OutputFormat(name)
    if name == "parquet":
        written.suffix, written.has_footer = ".parquet", True
    return written


def _as_inputs(store: Store, fragments: Iterable[Fragment], step: int) -> Inputs:
    from mrsort.formats.pairs.input import PairsFormat

    inputs = Inputs(InputOptions())
    for fragment in fragments:
        name = f"step {step}'s part{fragment.name}"
        inputs.add_known(name, store, fragment.stored, PairsFormat(name), fragment.size)
    return inputs


def _layout(maker: JobMaker, held: Iterable[HeldFile]) -> OutputColumns:
    begun = {each.fragment.name: each.columns() for each in held}
    return OutputColumns(maker.outputs, maker.output_columns, begun)


def _headed(output: Output, last: OutputColumns) -> list[str]:
    """The files that have a header."""
    suffix = f".{output.compression}" if output.compression else ""
    return sorted(
        name
        for name in output.file_names()
        if last.begun.get(name.removesuffix(suffix), last.columns_of(output_of(name)))
    )
