"""Turns the results of functions into the output's cells, and those into rows."""

from collections.abc import Sequence

from mrsort._kernel.convert import CellType, cell_types
from mrsort._kernel.series import ONE, Quotient, Series, Spellings, number_texts, write_columns
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.formats.computed import ComputedCells
from mrsort.keys.cells import Field
from mrsort.operations.functions.base import ResultKind
from mrsort.operations.functions.shape import ResultColumn, ResultShape

IN_JSON = Spellings(b".", b"Infinity", b"NaN")


class ResultWriter:
    def __init__(
        self, shape: ResultShape, fields: Sequence[Field], diagnostics: Diagnostics
    ) -> None:
        self._output, self._columns, self._diagnostics = shape.format, shape.results, diagnostics
        self._numbers: dict[int, tuple[ComputedCells | None, Spellings]] = {}
        self._missing = [b""] * (1 + len(shape.results))
        marks = [field.column_format.decimal for field in fields]
        # A column of whole numbers may have no mark of its own.
        shown = "," if marks and any(marks[each.field] == "," for each in shape.results) else "."
        for at, column in enumerate(shape.results, 1):
            if column.result is ResultKind.CELL:
                self._missing[at] = shape.format.text_cells([None], column.position)
                continue
            mark = (marks[column.field] if marks else "") or shown
            spellings = Spellings(mark.encode(), b"inf", b"nan")
            if shape.format.holds_as_written(spellings.characters):  # so no pass to quote them
                prefix = shape.format.before_cell(column.position) if column.position else b""
                self._numbers[column.position] = None, spellings._replace(prefix=prefix)
                continue
            cells = ComputedCells(shape.format, column.position, are_numbers=True)
            self._numbers[column.position] = cells, IN_JSON if shape.format.has_types else spellings

    def cells(self, results: Sequence[Series | Quotient]) -> list[Series]:
        return list(map(self._cells, self._columns, results))

    def _cells(self, column: ResultColumn, result: Series | Quotient) -> Series:
        if column.result is ResultKind.CELL:
            assert isinstance(result, Series)
            return result
        cells, spellings = self._numbers[column.position]
        texts = number_texts(result, spellings)
        if not cells:
            return texts
        if column.must_be_exact and self._output.has_footer:
            self._check_stored(column, cell_types(cells.rows(texts), 0))
        return cells(texts)

    def _check_stored(self, column: ResultColumn, found: CellType) -> None:
        kind = self._output.columns[column.position].type.kind
        remedy = "CSV or JSON Lines has it exactly"
        if kind == "integer" and CellType.LONG_NUMBER in found:
            problem = f"a value of {quote(column.name)} is too large for an integer of 64 bits"
            raise Error(problem, remedy=remedy)
        if kind == "float" and found & (CellType.LONG_NUMBER | CellType.WIDE_INTEGER):
            problem = f"has more digits than a float, so it is rounded; {remedy}"
            self._diagnostics.add_once(f"a value of {quote(column.name)}", problem)

    def rows(self, cells: Sequence[Series], mask: Series = ONE) -> tuple[bytes, int]:
        """The rows and their number. `cells` has the table's own, and then each function's."""
        return write_columns(cells, self._missing, self._output.line_end, mask)
