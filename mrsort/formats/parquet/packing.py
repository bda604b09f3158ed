"""Packs the cells of any format's rows, as the types of a Parquet output's columns."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

import pyarrow as pa

from mrsort._kernel.convert import Nulls, Taking, take_column
from mrsort._kernel.rows import Rows, WrittenCells
from mrsort.errors import Error
from mrsort.formats.jsonl.scanner import JsonRows, Members
from mrsort.formats.output import CellSource
from mrsort.formats.parquet.layout import pack
from mrsort.formats.parquet.rows import ArrowRows
from mrsort.formats.parquet.types import ARROW_TYPES, ArrowType
from mrsort.formats.types import ColumnType

TAKINGS = {"text": Taking.TEXT, "null": Taking.TEXT, "json": Taking.WRITTEN}
TAKINGS |= {"struct": Taking.OBJECT, "list": Taking.ITEMS}


class Packer:
    """Packs rows. A cell that already has its target's type is copied, and any other is parsed."""

    def __init__(
        self, columns: Sequence[int | None], targets: Sequence[ColumnType], source: CellSource
    ) -> None:
        self._cells = [
            (column if _has_cells(column, target, source) else None, target)
            for column, target in zip(columns, targets, strict=True)
        ]
        self._nulls = source.nulls
        present = [(at, target) for at, target in self._cells if at is not None]
        self.columns: Collection[int] = {at for at, target in present if not target.stored}
        self.carried: Collection[int] = {at for at, target in present if target.stored}
        self.spread = 1 + max(map(_width_of_items, targets), default=0) // 16

    def write(self, rows: Rows) -> WrittenCells:
        arrays, not_utf8 = [], list[int]()
        for column, target in self._cells:
            if column is None:
                arrays.append(pa.nulls(rows.count))
            elif isinstance(rows, ArrowRows) and target.stored:
                arrays.append(rows.stored[column])
            else:
                arrays.append(_from_text(rows, column, target, self._nulls, not_utf8))
        written = pack(arrays, rows.count)
        if isinstance(rows, ArrowRows):
            rows.weight += len(written.data)
        return written._replace(not_utf8=min(filter(None, not_utf8), default=0))


def _width_of_items(column: ColumnType, *, is_item: bool = False) -> int:
    """How many leaves and groups lie within lists. Each item takes room in all of them."""
    members = column.members.values() if column.kind in ("struct", "list") else ()
    is_item = is_item or column.kind == "list"
    return int(is_item) + sum(_width_of_items(each, is_item=is_item) for each in members)


def _has_cells(column: int | None, target: ColumnType, source: CellSource) -> bool:
    """Whether the source has cells to pack. If the target's stored type is not the source's, the
    source has only nulls."""
    if column is None or not target.stored:
        return column is not None
    own = source.schema.types.get(column, ColumnType()).stored
    return own is not None and own.name == target.stored.name


def _from_text(
    rows: Rows, column: int, target: ColumnType, nulls: Nulls, not_utf8: list[int]
) -> pa.Array:
    kind = target.kind
    taken = take_column(rows, column, TAKINGS.get(kind, Taking.LITERAL), nulls)
    not_utf8.append(taken.not_utf8)
    validity, bounds = pa.py_buffer(taken.validity), pa.py_buffer(taken.bounds)
    if kind not in ("struct", "list"):
        buffers = [validity, bounds, pa.py_buffer(taken.data)]
        texts = pa.Array.from_buffers(pa.string(), rows.count, buffers)
        try:
            if isinstance(target.stored, ArrowType):  # of numbers that were computed
                return texts.cast(target.stored.field.type)
            return texts if kind in TAKINGS else texts.cast(ARROW_TYPES[kind])
        except pa.ArrowInvalid as cause:
            raise Error(f"a cell is not what it was: {cause}", remedy="run again") from None
    inner, deeper = JsonRows(taken.data, Members(dict(enumerate(target.members)))), list[int]()
    parts = [
        _from_text(inner, *member, (), deeper) for member in enumerate(target.members.values())
    ]
    if row := min(filter(None, deeper), default=0):  # as half of a surrogate pair, once unescaped
        ends = memoryview(taken.bounds).cast("I")
        not_utf8.append(bisect_left(ends, row) if kind == "list" else row)
    if kind == "list":
        return pa.Array.from_buffers(
            pa.list_(parts[0].type), rows.count, [validity, bounds], children=parts
        )
    struct = pa.struct([("", part.type) for part in parts])
    return pa.Array.from_buffers(struct, rows.count, [validity], children=parts)
