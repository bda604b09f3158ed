"""Runs a plan under the column formats that were guessed, and again if they prove wrong."""

from collections.abc import Callable, Sequence

from mrsort.errors import DataError, MisfitError
from mrsort.job_record import JobRecord
from mrsort.keys.cells import Field
from mrsort.outputs.base import Output
from mrsort.outputs.single import is_stream
from mrsort.runtime.engine import execute
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.stats import Stats
from mrsort.tables.inference import RereadError, TypeInference


def execute_keyed(
    make_plan: Callable[[Sequence[Field]], AnyPlan],
    inference: TypeInference,
    output: Output,
    stats: Stats,
) -> JobRecord:
    """A plan may write rows before all are read only if its output can take them again, as a stream
    that replays does."""
    inputs = inference.inputs
    inference.guess()
    if kept := stats.kept:
        kept.begin(inputs, inference.fields)
        if kept.column_formats is not None:
            inference.restore(kept.column_formats)
    if inputs.options.rejects and is_stream(inputs.options.rejects):
        inference.revise()  # a row that has gone there cannot be taken back
    plan = make_plan(tuple(inference.fields))
    try:
        return execute(plan, inputs, output, stats, inference)
    except RereadError:
        pass
    except DataError as error:
        is_in_doubt = plan.checks_order and inference.has_met_doubtful_cells()
        if not ((isinstance(error, MisfitError) or is_in_doubt) and inference.revise()):
            raise
    inference.start_again()
    if kept:
        kept.note_reread(inference.fields)
    return execute(make_plan(tuple(inference.fields)), inputs, output, stats, inference)
