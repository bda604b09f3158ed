"""Formats computed cells, which come from no input, as one column of an output."""

from mrsort._kernel.dialect import JSON_CELLS
from mrsort._kernel.rows import Rows
from mrsort._kernel.series import Series
from mrsort.errors import quote
from mrsort.formats.base import Schema
from mrsort.formats.output import TEXTS, CellSource, RowPart, TableFormat, unquotable
from mrsort.keys.codec import RowEncoder


class ComputedCells:
    """Rewrites a series in an output's form. Numbers are treated like a columnar input's: as
    literals, which may not be finite."""

    def __init__(self, output: TableFormat, column: int, *, are_numbers: bool) -> None:
        types = {0: output.columns[column].type} if output.has_types else {}
        numbers = CellSource(JSON_CELLS, Schema((), types=types), is_columnar=True)
        self._source = numbers if are_numbers else TEXTS
        part = RowPart([0], column, ends_row=False, is_row=False)
        self._encoder = RowEncoder.keyless(output.project(part, self._source))

    def rows(self, texts: Series) -> Rows:
        return texts.as_rows(self._source.dialect)

    def __call__(self, texts: Series) -> Series:
        if not texts.count:
            return texts
        encoded = self._encoder.encode(rows := self.rows(texts))
        if encoded.unwritable:
            raise unquotable(quote(rows.cell(0, encoded.unwritable - 1)))
        return Series(encoded.records.data, texts.count)
