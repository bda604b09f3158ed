"""Reads the columns that functions are computed on, in each form that the functions take."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mrsort._kernel.block import Block, Sorter
from mrsort._kernel.columns import MAX_PLACES, CellColumn
from mrsort._kernel.rows import Rows
from mrsort._kernel.series import ONE, Series
from mrsort.errors import DataError, quote
from mrsort.formats.base import RowBatch
from mrsort.formats.output import RowPart, TableFormat
from mrsort.keys.cells import Field, Operand, Quantity
from mrsort.keys.codec import UNNUMBERED, Encoded, KeyCodec, Numbering, RowEncoder
from mrsort.keys.projection import NO_VALUE
from mrsort.operations.functions.base import Form
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Source


class SeriesSpec(NamedTuple):
    """One series to read from each batch: a field, in one form."""

    form: Form
    field: int = 0  # by its number in the run
    position: int = 0  # of a cell, among the output's columns


class OperandReader(NamedTuple):
    table: RowTable
    fields: Sequence[Field]
    output: TableFormat

    def read(
        self, reader: SplitReader, keys: RowEncoder, specs: Sequence[SeriesSpec], size: int
    ) -> Iterator[tuple[Block, int, dict[SeriesSpec, Series]]]:
        """For each batch: the records of `keys`, their number, and a series for each spec."""
        squared = {
            spec: spec._replace(form=Form.NUMBER) for spec in specs if spec.form is Form.SQUARE
        }
        read = list(
            dict.fromkeys(squared.get(spec, spec) for spec in specs if spec.form is not Form.ONE)
        )
        source, positions = reader.source, self.table.keys_in(reader.source)
        encoders = [keys, *(self._encoder(source, spec, positions[spec.field]) for spec in read)]
        for batch, (keyed, *others) in read_records(reader, encoders, size):
            found = {
                spec: Series(each.records.data, batch.count)
                for spec, each in zip(read, others, strict=True)
            }
            found |= {spec: found[number] * found[number] for spec, number in squared.items()}
            yield keyed.records, batch.count, found | {SeriesSpec(Form.ONE): ONE}

    def _encoder(self, source: Source, spec: SeriesSpec, input_column: int) -> RowEncoder:
        (form, number, position), field = spec, self.fields[spec.field]
        if form is Form.NUMBER:
            return _NumberEncoder(source.name, Quantity(*field), input_column, number)
        part = RowPart([self.table.key_columns[number]], position, ends_row=False, is_row=False)
        cell = NO_VALUE if form is Form.KEY else self.table.projection(source, part, self.output)
        if form is Form.CELL:
            return RowEncoder.keyless(cell)
        return RowEncoder(KeyCodec([Operand(*field)]), [input_column], cell, [number])


class _NumberEncoder(RowEncoder):
    """Encodes a column as a series of exact numbers, with no keys."""

    def __init__(self, file: str, field: Field, position: int, number: int) -> None:
        super().__init__(KeyCodec([field]), [position], NO_VALUE, [number])
        self._file, self._field, self._reader = file, field, field.reader()

    def encode(
        self, rows: Rows, numbering: Numbering = UNNUMBERED, into: Sorter | None = None
    ) -> Encoded:
        (position,) = self.key_columns
        series, classes, sketch, too_long = CellColumn(rows, position, self._reader).decimals()
        if too_long:
            assert isinstance(rows, RowBatch)
            cell = f"{quote(rows.cell(position, too_long - 1))} in {quote(self._field.key.column)}"
            problem = f"{cell} has more than {MAX_PLACES} digits on one side of its point"
            remedy = "if it is no number, name it with --null"
            raise DataError(self._file, rows.line_of(too_long - 1), problem, remedy=remedy)
        return Encoded(rows.count, Block(series), classes, sketch, 0, True, 0)
