"""Finds every member that some lines have, and the type of each, to any useful depth."""

from typing import Any

from mrsort._kernel.convert import CellType, Taking, cell_types, take_column
from mrsort.formats.jsonl.scanner import JsonRows, JsonScanRules, Members
from mrsort.formats.types import MAX_STRUCT_MEMBERS, MAX_TYPED_DEPTH, ColumnType

RULES = JsonScanRules(finds_unmatched=True)


def add_names(lines: bytes, found: dict[Any, ColumnType], limit: int) -> None:
    """Adds the names of the lines' members to `found`, until that has more than `limit`."""
    members = Members(dict(enumerate(found)))
    for rows in JsonRows.in_batches(lines, members, RULES, range(len(lines))):
        found |= {name: ColumnType() for name in rows.unmatched() if name not in found}
        if len(found) > limit:
            return


def add_types(lines: bytes, found: dict[Any, ColumnType], depth: int = 1) -> None:
    """Widens the type of each member in `found` to hold its values in `lines`."""
    members = Members(dict(enumerate(found)))
    for rows in JsonRows.in_batches(lines, members, JsonScanRules(), range(len(lines))):
        for column, (name, known) in enumerate(found.items()):
            cells = cell_types(rows, column)
            if known.cells in cells and cells in (CellType.OBJECT, CellType.ARRAY):
                found[name] = ColumnType(cells, _children(rows, column, cells, known, depth))
            elif cells not in known.cells:
                found[name] = ColumnType(known.cells | cells)


def _children(
    rows: JsonRows, column: int, cells: CellType, known: ColumnType, depth: int
) -> dict[str, ColumnType]:
    if depth >= MAX_TYPED_DEPTH:
        return {}
    is_object = cells == CellType.OBJECT
    children = dict(known.members) if is_object else {"": ColumnType(), **known.members}
    lines = take_column(rows, column, Taking.OBJECT if is_object else Taking.ITEMS).data
    if len(children) <= MAX_STRUCT_MEMBERS:
        add_names(lines, children, MAX_STRUCT_MEMBERS)
    if len(children) <= MAX_STRUCT_MEMBERS:
        add_types(lines, children, depth + 1)
    return children
