"""Rows to records, for operations whose keys are cells and whose values are the row's own bytes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mrsort._kernel.block import Sorter
from mrsort.errors import DataError, Fault, MisfitError
from mrsort.formats.base import RowBatch
from mrsort.keys.cells import Field
from mrsort.keys.codec import Encoded, Numbering, RowEncoder
from mrsort.tables.lookahead import example
from mrsort.tables.reader import SplitReader

LINE_BITS = 40  # of a row's number


def read_records(
    reader: SplitReader, encoders: Sequence[RowEncoder], size: int, into: Sorter | None = None
) -> Iterator[tuple[RowBatch, list[Encoded]]]:
    """Each batch of a split, and each encoder's records. The first one's go `into` the sorter, if
    there is one. A row that is bad for one of them is bad for all."""
    first, others = encoders[0], encoders[1:]
    columns = {column for each in encoders for column in each.columns}
    carried = {column for each in encoders for column in each.carried}
    spread = max(each.spread for each in encoders)
    # Each field is profiled once, by the first encoder that has it.
    profiled = {
        each.numbers[at]: (index, at)
        for index, each in reversed(list(enumerate(encoders)))
        for at in each.value_fields
    }
    fields = {number: encoders[index].codec.fields[at] for number, (index, at) in profiled.items()}

    def encode(batch: RowBatch) -> list[Encoded]:
        line = batch.line_of(0) if batch.count else 0
        numbering = Numbering(reader.source.number << LINE_BITS | line, batch.lines > batch.count)
        return [first.encode(batch, numbering, into), *(each.encode(batch) for each in others)]

    for batch in reader.batches(columns, max(1, size // spread), carried=carried):
        _refuse_to_lose_cells(reader, first, batch)
        every, faults = encode(batch), dict[int, Fault]()
        for number, (index, at) in profiled.items():
            cell = partial(example, reader.source, batch, encoders[index].key_columns[at])
            reader.profile(number).add(*every[index].field(at), cell)
        for encoder, encoded in zip(encoders, every, strict=True):
            faults = encoder.faults(batch, encoded) | faults
        if _handle_bad_rows(reader, fields, batch, faults):
            every = encode(batch)
        for encoder, encoded in zip(encoders, every, strict=True):
            if encoded.unwritable:
                raise unwritable(reader.source.name, batch.line_of(encoded.unwritable - 1), encoder)
        yield batch, every
        reader.mapped(every[0].rows)


def source_and_line(number: bytes) -> tuple[int, int]:
    """Decodes the row number that a value begins with."""
    return divmod(int.from_bytes(number[:8]), 1 << LINE_BITS)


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
    reader: SplitReader, fields: Mapping[int, Field], batch: RowBatch, faults: dict[int, Fault]
) -> bool:
    try:
        return reader.handle_bad_rows(batch, faults)
    except DataError as error:
        if any(fields[at].has_misfits(each.counts) for at, each in reader.profiles.items()):
            raise MisfitError(error.file, error.line, error.reason, remedy=error.remedy) from None
        raise
