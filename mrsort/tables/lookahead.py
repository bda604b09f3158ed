"""Reads rows in the main process, ahead of the map tasks, to see how their cells are spelled."""

from collections.abc import Iterable, Iterator

from mrsort._kernel.rows import CellReader
from mrsort.errors import DataError
from mrsort.formats.base import BatchSpec, RowBatch
from mrsort.keys.column_format import SPACES
from mrsort.keys.profile import ColumnProfile, Example
from mrsort.sizes import MB
from mrsort.tables.holding import NotHeldError
from mrsort.tables.sources import Inputs, Source


def example(source: Source, batch: RowBatch, column: int, row: int) -> Example:
    text = batch.cell(column, row)[:400].decode(errors="surrogateescape").strip(SPACES)
    line, name = batch.line_of(row), source.schema.name_of(column)
    return Example(source.number, line, source.name, text, name)


def profile_column(
    profile: ColumnProfile, source: Source, batch: RowBatch, column: int, reader: CellReader
) -> bytes:
    """Adds a column of a batch to `profile`, and returns the class of each cell."""
    classes, sketch = batch.classify(column, reader)
    profile.add(classes, sketch, lambda row: example(source, batch, column, row))
    return classes


class Lookahead:
    """Reads batches until a row cannot be scanned, which a map task will report in its turn."""

    def __init__(self, inputs: Inputs) -> None:
        self.error: DataError | None = None
        self.was_cut_short = False
        self._inputs = inputs

    def batches(self, source: Source, columns: Iterable[int]) -> Iterator[RowBatch]:
        chunks = self._inputs.chunks_ahead(source, MB)
        spec = BatchSpec(source.name, source.format.first_line)
        try:
            yield from source.format.batches(chunks, columns, spec)
        except DataError as error:
            if not source.stamp and source.encoding != "utf-8":
                raise  # the bytes that failed to decode are gone, so no task would meet them
            self.error = self.error or error
        except NotHeldError:
            self.was_cut_short = True
