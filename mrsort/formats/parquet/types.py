"""Arrow's types as a table's, and back."""

from typing import NamedTuple, Self

import pyarrow as pa
from pyarrow import types

from mrsort._kernel.convert import CellType
from mrsort.formats.parquet.layout import children, is_fraction, plain_type
from mrsort.formats.types import Column, ColumnType

# Of text that has been surveyed.
ARROW_TYPES = {
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "utc timestamp": pa.timestamp("us", "UTC"),
    "json": pa.json_(),
}
# What stands for a stored type among other cells. Any that is not here is only text to them.
CELL_TYPES = {
    pa.null(): CellType.NONE,
    **dict.fromkeys([pa.int8(), pa.int16(), pa.int32()], CellType.INTEGER),
    **dict.fromkeys([pa.uint8(), pa.uint16(), pa.uint32()], CellType.INTEGER),
    pa.int64(): CellType.WIDE_INTEGER,
    pa.float64(): CellType.FLOAT,
    pa.bool_(): CellType.BOOLEAN,
    pa.date32(): CellType.DATE,
    pa.timestamp("us"): CellType.TIMESTAMP,
    pa.timestamp("us", "UTC"): CellType.UTC_TIMESTAMP,
}


class ArrowType(NamedTuple):
    field: pa.Field
    name: str
    dictionary: pa.Array | None = None  # the values that it is known to have, in their order

    @property
    def key_type(self) -> str:
        kind = plain_type(self.field.type)
        if types.is_integer(kind) or is_fraction(kind) or types.is_duration(kind):
            return "num"
        if types.is_temporal(kind):
            return "time" if types.is_time(kind) else "date"
        return "" if kind.num_fields or types.is_null(kind) else "bytes"

    def joined(self, other: "ArrowType | None") -> Self:
        field, known = self.field, self.dictionary
        if other is None or other.field.nullable:
            field = field.with_nullable(True)
        if known is not None and other and other.dictionary is not None:
            known = pa.concat_arrays([known, other.dictionary.cast(known.type)]).unique()
            if len(known) >= 1 << field.type.index_type.bit_width - 1:
                field = field.with_type(pa.dictionary(pa.int32(), known.type, field.type.ordered))
        return self._replace(field=field, dictionary=known)


def stored_type(field: pa.Field, dictionary: pa.Array | None = None) -> ColumnType:
    cells = CELL_TYPES.get(plain_type(field.type), CellType.TEXT)
    return ColumnType(cells, stored=ArrowType(field, _name(field.type), dictionary), is_json=False)


def _name(declared: pa.DataType) -> str:
    """Types of one name have the same packed cells."""
    kind = plain_type(declared)
    if isinstance(declared, pa.BaseExtensionType):
        return f"{declared.extension_name}<{_name(kind)}>"
    parts = [
        _name(child.type) + ("" if child.nullable else " not null") for child in children(kind)
    ]
    if types.is_struct(kind):
        members = (f"{each.name}: {part}" for each, part in zip(kind, parts, strict=True))
        return f"struct<{', '.join(members)}>"
    if types.is_fixed_size_list(kind):
        return f"list<{parts[0]}>[{kind.list_size}]"
    if parts:
        return f"{'map' if types.is_map(kind) else 'list'}<{parts[0]}>"
    return str(kind).removeprefix("large_").removesuffix("_view")


def arrow_field(column: Column) -> pa.Field:
    name, kind = column.name, column.type.kind
    if isinstance(column.type.stored, ArrowType):
        return column.type.stored.field.with_name(name)
    if kind not in ("struct", "list"):
        return pa.field(name, ARROW_TYPES.get(kind, pa.string()))
    members = [arrow_field(Column(*each)) for each in column.type.members.items()]
    return pa.field(name, pa.struct(members) if kind == "struct" else pa.list_(members[0].type))


def leaves(fields: list[pa.Field]) -> list[list[str | None]]:
    """The path to each of Parquet's own columns, in their order. A list's items are None in it."""
    paths: list[list[str | None]] = []
    for field in fields:
        kind = plain_type(field.type)
        below = leaves(children(kind)) or [[]]
        is_list = kind.num_fields and not types.is_struct(kind)
        paths += [[field.name, *([None] if is_list else path)] for path in below]
    return paths
