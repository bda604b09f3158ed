"""Arrow's types as a table's, and back."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import pyarrow as pa
from pyarrow import types

from mrsort._kernel.convert import CellType
from mrsort.formats.parquet.annotations import OPAQUE, Annotation
from mrsort.formats.parquet.layout import children, is_fraction, plain_type
from mrsort.formats.parquet.metadata import Geometry
from mrsort.formats.types import FLOAT, INTEGER, ColumnType, TableColumn
from mrsort.sizes import KB

MAX_KEPT_DICTIONARY = 64 * KB  # unless it is ordered, since each row group will have it
# The Arrow type for each kind of surveyed column.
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
    """The `StoredType` of a Parquet column."""

    field: pa.Field
    name: str
    dictionary: pa.Array | None = None  # the values that it is known to have, in their order
    annotations: Sequence[Annotation] = ()
    geometry: Geometry | None = None

    @property
    def holds_json(self) -> bool:
        return isinstance(self.field.type, pa.JsonType)

    @property
    def opaque(self) -> str:
        return next((each.name for each in self.annotations if each.name in OPAQUE), "")

    @property
    def key_type(self) -> str:
        kind = plain_type(self.field.type)
        if self.holds_json:
            return ""
        if isinstance(self.field.type, pa.UuidType) or types.is_boolean(kind):
            return "text"
        if types.is_integer(kind) or is_fraction(kind) or types.is_duration(kind):
            return "num"
        if types.is_temporal(kind):
            return "time" if types.is_time(kind) else "date"
        return "" if kind.num_fields or types.is_null(kind) else "bytes"

    def summed(self) -> ColumnType:
        kind = plain_type(self.field.type)
        if not types.is_decimal(kind):
            return INTEGER if types.is_integer(kind) or types.is_date(kind) else FLOAT
        wide = (
            pa.decimal128(38, kind.scale) if kind.precision <= 28 else pa.decimal256(76, kind.scale)
        )
        return stored_type(pa.field("", wide), None, (), None)

    def joined(self, other: "ArrowType | None") -> Self:
        is_nullable = self.field.nullable or other is None or other.field.nullable
        geometry = self.geometry and self.geometry.joined(other.geometry if other else None)
        found = self._replace(field=self.field.with_nullable(is_nullable), geometry=geometry)
        if self.dictionary is None or not other or other.dictionary is None:
            return found
        more = other.dictionary.cast(self.dictionary.type)
        return found.with_values(pa.concat_arrays([self.dictionary, more]).unique())

    def with_values(self, dictionary: pa.Array) -> Self:
        """A copy with this dictionary, and with a wider index if that needs one."""
        kind, index = self.field.type, self.field.type.index_type
        if len(dictionary) > 2 ** (index.bit_width - types.is_signed_integer(index)):
            kind = pa.dictionary(pa.int32(), dictionary.type, kind.ordered)
        return self._replace(field=self.field.with_type(kind), dictionary=dictionary)


def stored_type(
    field: pa.Field,
    dictionary: pa.Array | None,
    annotations: Sequence[Annotation],
    geometry: Geometry | None,
) -> ColumnType:
    cells = CELL_TYPES.get(plain_type(field.type), CellType.TEXT)
    stored = ArrowType(field, _name(field.type), None, annotations, geometry)
    if dictionary is not None:
        stored = stored.with_values(dictionary)
        if not field.type.ordered and dictionary.nbytes > MAX_KEPT_DICTIONARY:
            stored = stored._replace(dictionary=None)
    return ColumnType(cells, stored=stored, is_json=False)


def _name(declared: pa.DataType) -> str:
    """A type's name. Types with the same name pack their cells alike."""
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


def arrow_field(column: TableColumn) -> pa.Field:
    name, kind = column.name, column.type.kind
    if isinstance(column.type.stored, ArrowType):
        return column.type.stored.field.with_name(name)
    if kind not in ("struct", "list"):
        return pa.field(name, ARROW_TYPES.get(kind, pa.string()))
    members = [arrow_field(TableColumn(*each)) for each in column.type.members.items()]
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
