"""Describes Arrow's types to the kernel, which turns their columns into rows, as `arrow.h` says."""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
from pyarrow import types

from mrsort._kernel import native as kernel
from mrsort._kernel.rows import WrittenCells
from mrsort.errors import Error
from mrsort.formats.jsonl.scanner import as_json

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# By a type's id. Other types have a fixed width, or are nested in a struct or a fixed list.
LAYOUTS = {
    pa.null().id: (kernel.LAYOUT_NULL, 0),
    pa.bool_().id: (kernel.LAYOUT_BOOLEAN, 0),
    pa.struct([]).id: (kernel.LAYOUT_STRUCT, 0),
    **dict.fromkeys((pa.string().id, pa.binary().id), (kernel.LAYOUT_BYTES, 4)),
    **dict.fromkeys((pa.large_string().id, pa.large_binary().id), (kernel.LAYOUT_BYTES, 8)),
    **dict.fromkeys((pa.string_view().id, pa.binary_view().id), (kernel.LAYOUT_BYTES_VIEW, 0)),
    pa.list_(pa.null()).id: (kernel.LAYOUT_LIST, 4),
    pa.map_(pa.int8(), pa.null()).id: (kernel.LAYOUT_LIST, 4),
    pa.large_list(pa.null()).id: (kernel.LAYOUT_LIST, 8),
    pa.list_view(pa.null()).id: (kernel.LAYOUT_LIST_VIEW, 4),
    pa.large_list_view(pa.null()).id: (kernel.LAYOUT_LIST_VIEW, 8),
}


class Node(NamedTuple):
    layout: int
    width: int
    spelling: int
    per_second: int
    index_width: int
    is_nullable: bool
    size: int
    name_start: int
    name_size: int


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type of the values, without any extension or dictionary around it."""
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    return plain_type(kind.value_type) if types.is_dictionary(kind) else kind


def children(kind: pa.DataType) -> list[pa.Field]:
    return [kind.field(at) for at in range(kind.num_fields)]


def layout_of(kind: pa.DataType) -> tuple[int, int]:
    """The kernel's layout for a type, and its width."""
    if kind.id in LAYOUTS:
        return LAYOUTS[kind.id]
    if types.is_fixed_size_list(kind):
        return kernel.LAYOUT_FIXED_LIST, kind.list_size
    if kind.num_fields:
        raise Error(f"columns of the type {kind} are not read", remedy="cast them to another")
    is_word = kind.byte_width <= 8 and not types.is_fixed_size_binary(kind)
    return kernel.LAYOUT_WORD if is_word else kernel.LAYOUT_FIXED_BYTES, kind.byte_width


def is_fraction(kind: pa.DataType) -> bool:
    return bool(types.is_floating(kind) or types.is_decimal(kind))


def _spelling(declared: pa.DataType) -> int:
    kind = plain_type(declared)
    spellings = {
        kernel.SPELL_UUID: isinstance(declared, pa.UuidType),
        kernel.SPELL_JSON: isinstance(declared, pa.JsonType),
        kernel.SPELL_UNSIGNED: types.is_unsigned_integer(kind),
        kernel.SPELL_DECIMAL: types.is_decimal(kind),
        kernel.SPELL_FLOAT: types.is_floating(kind),
        kernel.SPELL_SECONDS: types.is_duration(kind),
        kernel.SPELL_DATE: types.is_date(kind),
        kernel.SPELL_TIME: types.is_time(kind),
        kernel.SPELL_UTC_TIMESTAMP: types.is_timestamp(kind) and kind.tz,
        kernel.SPELL_TIMESTAMP: types.is_timestamp(kind),
    }
    return next((each for each, fits in spellings.items() if fits), kernel.SPELL_PLAINLY)


def _nodes(field: pa.Field, declared: pa.DataType, names: bytearray) -> Iterator[Node]:
    """A field's nodes in preorder. `declared` is the type that the field was cast from."""
    kind, name = plain_type(field.type), as_json(field.name) + b":"
    names += name
    name_start = len(names) - len(name)
    pairs = zip(children(kind), children(plain_type(declared)), strict=True)
    below = [node for child, source in pairs for node in _nodes(child, source.type, names)]
    stored = getattr(field.type, "storage_type", field.type)
    yield Node(
        *layout_of(kind),
        spelling=_spelling(declared),
        per_second=PER_SECOND[getattr(kind, "unit", "ms" if types.is_date64(kind) else "s")],
        index_width=stored.index_type.byte_width if types.is_dictionary(stored) else 0,
        is_nullable=field.nullable,
        size=1 + len(below),
        name_start=name_start,
        name_size=len(name),
    )
    yield from below


@lru_cache(maxsize=8)
def describe(row: pa.DataType, declared: pa.DataType | None = None) -> tuple[bytes, bytes]:
    """A struct's nodes, and their names."""
    names = bytearray()
    nodes = _nodes(pa.field("", row), row if declared is None else declared, names)
    return array("I", [word for node in nodes for word in node]).tobytes(), bytes(names)


def as_struct(columns: Sequence[pa.Array], names: Sequence[str], rows: int) -> pa.Array:
    row = pa.struct([(name, each.type) for name, each in zip(names, columns, strict=True)])
    return pa.Array.from_buffers(row, rows, [None], children=columns)


def pack(columns: Sequence[pa.Array], rows: int) -> WrittenCells:
    table = as_struct(columns, [""] * len(columns), rows)
    nodes, _ = describe(table.type)
    return WrittenCells(*kernel.pack_rows(nodes, table.__arrow_c_array__()[1]))


def json_lines(columns: Sequence[pa.Array], names: Sequence[str], rows: int) -> bytes:
    declared = as_struct(columns, names, rows).type
    table = as_struct(list(map(_with_fractions_spelled, columns)), names, rows)
    return kernel.json_lines(*describe(table.type, declared), table.__arrow_c_array__()[1])


@lru_cache(maxsize=4096)
def _has_fractions(kind: pa.DataType) -> bool:
    kind = plain_type(kind)
    return is_fraction(kind) or any(_has_fractions(child.type) for child in children(kind))


def _with_fractions_spelled(column: pa.Array) -> pa.Array:
    """Floats and decimals, at any depth, become their shortest text."""
    if not _has_fractions(column.type):
        return column
    if isinstance(column, pa.ExtensionArray | pa.DictionaryArray):
        is_coded = isinstance(column, pa.DictionaryArray)
        return _with_fractions_spelled(column.dictionary_decode() if is_coded else column.storage)
    if is_fraction(column.type):
        widened = column.cast(pa.float32()) if types.is_float16(column.type) else column
        return widened.cast(pa.string())
    column = pa.concat_arrays([column]) if column.offset else column
    is_struct = types.is_struct(column.type)
    parts = (
        [column.field(at) for at in range(column.type.num_fields)] if is_struct else [column.values]
    )
    parts = list(map(_with_fractions_spelled, parts))
    fields = [
        field.with_type(part.type) for field, part in zip(children(column.type), parts, strict=True)
    ]
    kind = with_children(column.type, fields)
    buffers = column.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(kind, len(column), buffers, children=parts)


def with_children(kind: pa.DataType, fields: Sequence[pa.Field]) -> pa.DataType:
    """The same nested type with other fields. A map becomes a list."""
    layout, width = layout_of(kind)
    if layout == kernel.LAYOUT_STRUCT:
        return pa.struct(fields)
    if layout == kernel.LAYOUT_FIXED_LIST:
        return pa.list_(fields[0], width)
    if layout == kernel.LAYOUT_LIST:
        return (pa.list_ if width == 4 else pa.large_list)(fields[0])
    return (pa.list_view if width == 4 else pa.large_list_view)(fields[0])
