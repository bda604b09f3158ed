"""Rows to records, for operations whose keys are cells and whose values are the row's own bytes."""

from collections.abc import Iterator, Sequence
from functools import partial

from mrsort._kernel.block import Sorter
from mrsort.errors import DataError, Fault, MisfitError
from mrsort.formats.base import RowBatch
from mrsort.keys.codec import Encoded, RowEncoder
from mrsort.tables.lookahead import example
from mrsort.tables.reader import SplitReader

ROW_BITS = 36  # a row's number in the run is its split's, and then its own


def read_records(
    reader: SplitReader,
    encoders: Sequence[RowEncoder],
    size: int,
    number: int,
    into: Sorter | None = None,
) -> Iterator[tuple[RowBatch, list[Encoded]]]:
    """Each batch of split `number`, and each encoder's records. They share their key columns.
    The first one's go `into` the sorter, if there is one."""
    first, first_row = encoders[0], number << ROW_BITS
    columns = {column for each in encoders for column in each.columns}
    carried = {column for each in encoders for column in each.carried}
    for batch in reader.batches(columns, max(1, size // first.spread), carried=carried):
        _refuse_to_lose_cells(reader, first, batch)
        encoded = first.encode(batch, first_row, into)
        for at in first.value_fields:
            cell = partial(example, reader.source, batch, first.key_columns[at])
            reader.profile(at).add(*encoded.field(at), cell)
        if _handle_bad_rows(reader, first, batch, first.faults(batch, encoded)):
            encoded = first.encode(batch, first_row, into)
        every = [encoded, *(each.encode(batch) for each in encoders[1:])]
        if row := max(each.unwritable for each in every):
            raise unwritable(reader.source.name, batch.line_of(row - 1), first)
        yield batch, every
        reader.mapped(encoded.rows)
        first_row += batch.count


def unwritable(name: str, line: int, encoder: RowEncoder) -> DataError:
    if encoder.projection and encoder.projection.writer:
        problem = "a cell is not UTF-8, as the output's text must be"
        remedy = (
            "give the file's --encoding, such as cp1252; binary cells, and strings with half of "
            "a surrogate pair, go only to CSV or their own format"
        )
        return DataError(name, line, problem, remedy=remedy)
    problem = "a cell would not read back from the output, which has no quote to put around it"
    return DataError(name, line, problem, remedy="give --quote or --escape, or another separator")


def _refuse_to_lose_cells(reader: SplitReader, encoder: RowEncoder, batch: RowBatch) -> None:
    rebuilt = encoder.projection and encoder.projection.is_row
    if rebuilt and reader.options.bad_rows == "keep" and (faults := batch.faults()):
        raise DataError(
            reader.source.name,
            batch.line_of(min(faults)),
            f"{faults[min(faults)].problem}, so it has no cells to be kept as"
            if batch.dialect.is_json
            else "the row's extra cells have no column in the output, so it cannot be kept",
            remedy="correct it, or give --bad-rows skip and --rejects",
        )


def _handle_bad_rows(
    reader: SplitReader, encoder: RowEncoder, batch: RowBatch, faults: dict[int, Fault]
) -> bool:
    try:
        return reader.handle_bad_rows(batch, faults)
    except DataError as error:
        fields = encoder.codec.fields
        if any(fields[at].has_misfits(each.counts) for at, each in reader.profiles.items()):
            raise MisfitError(error.file, error.line, error.reason, remedy=error.remedy) from None
        raise
