"""Writes columns of Python's values as a Parquet file, once their types are known."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mrsort.errors import Error
from mrsort.formats.pairs.lines import as_text
from mrsort.formats.pairs.types import ValueType, members_of
from mrsort.formats.parquet.output import CallbackFile, ParquetOutput
from mrsort.formats.parquet.types import ARROW_TYPES
from mrsort.sizes import MB

MAX_NARROW_DECIMAL = 38  # digits
ROW_GROUP = 16 * MB


def codec_for(compression: str) -> str:
    return (ParquetOutput().compressed(compression) if compression else ParquetOutput()).codec


def write_values(
    write: Callable[[bytes], None],
    types: Mapping[str, ValueType],
    batches: Iterable[Sequence[Sequence[Any]]],
    codec: str,
) -> None:
    """Writes a whole file. Each batch has a sequence of values for each column."""
    try:
        _write(CallbackFile(write, skipped=0), types, batches, codec)
    except UnicodeError:
        problem = "the job wrote text that is not UTF-8, as that of Parquet must be"
        raise Error(problem, remedy="write it as bytes, or give --format jsonl") from None
    except ValueError as cause:  # such as an integer that is too long to print
        problem = f"the job wrote a value that Parquet cannot hold ({cause})"
        raise Error(problem, remedy="give --format msgpack") from None


def _write(
    sink: CallbackFile,
    types: Mapping[str, ValueType],
    batches: Iterable[Sequence[Sequence[Any]]],
    codec: str,
) -> None:
    schema = pa.schema([(name, _arrow_type(each)) for name, each in types.items()])
    held, room = list[pa.RecordBatch](), ROW_GROUP
    with pq.ParquetWriter(sink, schema, compression=codec, write_page_checksum=True) as writer:
        for columns in batches:
            held.append(pa.record_batch(list(map(_array, columns, types.values())), schema=schema))
            if (room := room - held[-1].nbytes) <= 0:
                writer.write_table(pa.Table.from_batches(held))
                held, room = [], ROW_GROUP
        if held:
            writer.write_table(pa.Table.from_batches(held))


def _arrow_type(column: ValueType) -> pa.DataType:
    if column.kind == "decimal":
        is_narrow = column.digits + column.scale <= MAX_NARROW_DECIMAL
        return pa.decimal128(38, column.scale) if is_narrow else pa.decimal256(76, column.scale)
    if column.kind == "list":
        return pa.list_(_arrow_type(column.members[""]))
    if column.kind == "struct":
        return pa.struct([(name, _arrow_type(each)) for name, each in column.members.items()])
    return pa.binary() if column.kind == "binary" else ARROW_TYPES.get(column.kind, pa.string())


def _array(values: Sequence[Any], column: ValueType) -> pa.Array:
    return pa.array(_for_arrow(values, column), _arrow_type(column))


def _for_arrow(values: Sequence[Any], column: ValueType) -> Sequence[Any]:
    if column.kind == "text":
        return [None if each is None else as_text(each) for each in values]
    if column.kind == "list":
        flat = list(chain.from_iterable(filter(None, values)))
        items = iter(_for_arrow(flat, column.members[""]))
        return [None if each is None else [next(items) for _ in each] for each in values]
    if column.kind != "struct":
        return values
    rows = [members_of(each or {}) for each in values]
    members = (
        _for_arrow([row.get(name) for row in rows], each) for name, each in column.members.items()
    )
    structs = zip(values, zip(*members, strict=True), strict=True)
    return [None if each is None else struct for each, struct in structs]
