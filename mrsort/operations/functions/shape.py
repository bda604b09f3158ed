"""The columns of an output that has some of a table's, and then one for each function."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mrsort.errors import quote
from mrsort.formats.output import RowPart, TableFormat
from mrsort.keys.grammar import Key
from mrsort.operations.functions.base import Form, ResultKind
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.operands import SeriesSpec
from mrsort.operations.table_run import TableRun
from mrsort.tables.row_table import RowTable

if TYPE_CHECKING:
    from mrsort.formats.types import ColumnType


class ResultColumn(NamedTuple):
    name: str
    result: ResultKind
    field: int  # that it is computed on, by its number in the run. 0 if there is none
    position: int  # among the output's columns
    must_be_exact: bool = False  # in an output that has types


class ResultShape(NamedTuple):
    format: TableFormat
    header: bytes
    lead: RowPart  # the table's own cells
    results: Sequence[ResultColumn]

    def series_spec(self, form: Form, column: ResultColumn) -> SeriesSpec:
        """Functions with equal specs share one series. In text, a cell is the same at every
        position but the first."""
        if form not in (Form.CELL, Form.KEYED_CELL):
            return SeriesSpec(form, 0 if form is Form.ONE else column.field)
        position = column.position if self.format.has_types else min(column.position, 1)
        return SeriesSpec(form, column.field, position)


def operands_of(calls: Sequence[Call[Any]]) -> list[Key]:
    """The distinct keys that the functions read. They are the last of the table's fields."""
    return list(dict.fromkeys(call.key for call in calls if call.key))


def shape_results(
    run: TableRun, table: RowTable, lead: RowPart, calls: Sequence[Call[Any]], written: TableFormat
) -> ResultShape:
    """The shape of rows that have `lead` and then the results. The header has no preamble."""
    results = _result_columns(table, calls, len(lead.columns))
    for column in results:
        if column.result in (ResultKind.EXACT, ResultKind.FLOAT):
            run.inference.show_mark(column.field)
    if written.has_types:
        return _typed(run, table, lead, results, written)
    output, names = written.derive(()), [column.name for column in results]
    own = [table.schema.name_of(column) for column in lead.columns if column is not None]
    counts = Counter([*own, *names])
    if table.first and (twice := [name for name in names if counts[name] > 1]):
        problem = f"the output has several columns named {quote(twice[0])}"
        run.inputs.diagnostics.add_once(table.first.name, f"{problem}; give -a NAME=FUNCTION")
    header = table.header(lead, output) if own else b""
    header += output.text_cells(names, len(own), ends_row=True)
    return ResultShape(output, header, lead, results)


def _result_columns(table: RowTable, calls: Sequence[Call[Any]], first: int) -> list[ResultColumn]:
    operands = operands_of(calls)
    numbers = {key: at for at, key in enumerate(operands, len(table.key_columns) - len(operands))}
    results = []
    for position, call in enumerate(calls, first):
        field, name = 0, call.function_name
        if call.key and table.first:
            field = numbers[call.key]
            name += f"_{table.schema.name_of(table.key_columns[field])}"
        elif call.key:
            name += f"_{call.key.column}"
        results.append(ResultColumn(call.name or name, call.kind.result, field, position))
    return results


def _typed(
    run: TableRun, table: RowTable, lead: RowPart, results: list[ResultColumn], written: TableFormat
) -> ResultShape:
    from mrsort.formats.types import FLOAT, INTEGER, TableColumn

    def source_type(column: ResultColumn) -> "ColumnType":
        found = table.describe(table.key_columns[column.field :][:1], run.inputs)
        return found[0].type if found else FLOAT

    columns = table.describe([at for at in lead.columns if at is not None], run.inputs)
    fixed = {ResultKind.COUNT: INTEGER, ResultKind.FLOAT: FLOAT}
    for at, column in enumerate(results):
        kind = fixed.get(column.result) or source_type(column)
        if column.result is ResultKind.EXACT:
            # What was stored as a float is expected to be summed as one.
            is_float = bool(kind.stored) and kind.summed() is FLOAT
            results[at], kind = column._replace(must_be_exact=not is_float), kind.summed()
        columns.append(TableColumn(column.name, kind))
    output = written.derive(table.checked(columns, written, run.inputs))
    return ResultShape(output, b"", lead, results)
