"""Makes Arrow's columns again from packed rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import types

from mrsort._kernel import native as kernel
from mrsort.errors import Error, quote
from mrsort.formats.parquet.layout import children, describe, layout_of

Unpacked = Iterator[tuple[int, bytes, bytes, bytes]]  # of each node in turn


def unpack(
    rows: bytes, schema: pa.Schema, dictionaries: Sequence[pa.Array | None], max_filling: int
) -> Iterator[pa.RecordBatch]:
    """Turns packed rows into batches. A column's dictionary begins with its values in
    `dictionaries`. `max_filling` limits the bytes that nulls take up in a batch."""
    nodes, _ = describe(pa.struct(schema))
    while rows:
        arrays, left = kernel.unpack_rows(nodes, rows, max_filling)
        rows, unpacked = rows[len(rows) - left :], iter(arrays[1:])
        columns = [
            _column(field, field.type, unpacked, known)
            for field, known in zip(schema, dictionaries, strict=True)
        ]
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _column(
    field: pa.Field, kind: pa.DataType, unpacked: Unpacked, known: pa.Array | None = None
) -> pa.Array:
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(_column(field, kind.storage_type, unpacked))
    if types.is_dictionary(kind):
        return _encoded(field, kind, _column(field, kind.value_type, unpacked), known)
    length, *own = next(unpacked)
    validity, offsets, values = map(pa.py_buffer, own)
    parts = [_column(field, child.type, unpacked) for child in children(kind)]
    match layout_of(kind):
        case kernel.LAYOUT_NULL, _:
            return pa.nulls(length)
        case kernel.LAYOUT_BYTES_VIEW, _:
            plain = pa.large_string() if types.is_string_view(kind) else pa.large_binary()
            return pa.Array.from_buffers(plain, length, [validity, offsets, values]).cast(kind)
        case kernel.LAYOUT_LIST_VIEW, width:
            bounds = np.frombuffer(offsets, np.int64).astype(f"i{width}")
            buffers = [pa.py_buffer(bounds), pa.py_buffer(np.diff(bounds))]
        case kernel.LAYOUT_BYTES, _:
            buffers = [offsets, values]
        case kernel.LAYOUT_LIST, _:
            buffers = [offsets]
        case _:
            buffers = [] if kind.num_buffers == 1 else [values]
    nulls = length - int.from_bytes(validity).bit_count()  # or pyarrow 21 aborts on a map
    return pa.Array.from_buffers(kind, length, [validity, *buffers], nulls, children=parts or None)


def _encoded(
    field: pa.Field, kind: pa.DataType, values: pa.Array, known: pa.Array | None
) -> pa.Array:
    lead = values[:0] if known is None else known.cast(values.type)
    coded = pa.concat_arrays([lead, values]).dictionary_encode()
    try:
        indices = pa.concat_arrays([coded.indices[len(lead) :]]).cast(kind.index_type)
    except pa.ArrowInvalid:
        problem = (
            f"the column {quote(field.name)} has more values than {kind.index_type} can number"
        )
        raise Error(problem, remedy="write it with a wider index, or as plain text") from None
    return pa.DictionaryArray.from_arrays(
        indices, coded.dictionary, ordered=kind.ordered, safe=False
    )
