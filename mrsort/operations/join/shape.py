"""The columns of a join's rows: the left's, and then the right's without its keys."""

from collections.abc import Mapping
from typing import NamedTuple

from mrsort.errors import quote
from mrsort.formats.output import RowPart, TableFormat
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs


class JoinKind(NamedTuple):
    """Which rows a join writes."""

    pairs: bool = False
    left_matched: bool = False  # each once, and alone
    left_alone: bool = False  # those with no match
    right_alone: bool = False
    as_of: bool = False  # the last key need not be equal


KINDS = {
    "inner": JoinKind(pairs=True),
    "left": JoinKind(pairs=True, left_alone=True),
    "right": JoinKind(pairs=True, right_alone=True),
    "full": JoinKind(pairs=True, left_alone=True, right_alone=True),
    "semi": JoinKind(left_matched=True),
    "anti": JoinKind(left_alone=True),
}


class JoinShape(NamedTuple):
    format: TableFormat
    header: bytes
    start: RowPart  # of the left
    end: RowPart  # of the right
    alone: RowPart  # of the right, with its keys in the place of the left's
    lone_end: bytes  # what follows a left row that is written without a right one


class JoinTables(NamedTuple):
    left: RowTable
    right: RowTable
    inputs: Inputs


def shape_rows(tables: JoinTables, kind: JoinKind, written: TableFormat, suffix: str) -> JoinShape:
    left, right, inputs = tables
    left_columns = left.columns_for(written, inputs)
    matched = right.key_columns[: -1 if kind.as_of else None]
    key_of = dict(zip(left.key_columns, matched, strict=False))
    # Where the left's key is only a path, the right's has no place to go but its own.
    shared = {key_of[at] for at in left_columns if at in key_of} if left.first else set(matched)
    rest = [
        at for at in (right.columns_for(written, inputs) if kind.pairs else ()) if at not in shared
    ]
    lead = [key_of.get(at) for at in left_columns] if left.first else matched
    start = RowPart(left_columns, ends_row=False)
    end = RowPart(rest, len(lead), is_row=kind.pairs)
    alone = RowPart([*lead, *rest])
    renamed = _renamed(tables, rest, suffix)
    if written.has_types:
        output, header = _typed(tables, kind, written, alone, renamed), written.bom
    else:
        output, header = written.derive(()), written.bom
        if renamed:
            names = [renamed.get(at, right.schema.names[at]) for at in rest]
            header += left.header(start, output) + output.text_cells(
                names, len(lead), ends_row=True
            )
        elif left.first and (left.schema.has_header or right.schema.has_header):
            header += left.header(start, output)
            header += right.header(end, output) if right.first else output.line_end
        elif right.schema.has_header:
            header += right.header(alone, output)
    absent = range(len(lead), len(alone.columns) if kind.left_alone else 0)
    cells = (output.before_cell(at) + output.missing_cell() for at in absent)
    return JoinShape(output, header, start, end, alone, b"".join(cells) + output.line_end)


def _renamed(tables: JoinTables, rest: list[int], suffix: str) -> dict[int, str]:
    """New names for the right's columns. It warns of any that the output will have twice."""
    left, right = tables.left.schema, tables.right.schema
    if not (tables.right.first and left.has_header and right.has_header):
        return {}
    taken = {left.names[at].strip() for at in left.columns} - {""}
    names = {at: right.names[at].strip() for at in rest}
    renamed = {at: name + suffix for at, name in names.items() if name in taken}
    taken |= set(names.values())
    if clashes := [name for name in renamed.values() if name in taken]:
        listed = ", ".join(map(quote, clashes[:5])) + (", ..." if clashes[5:] else "")
        remedy = "give another --suffix" if suffix else "to tell the right's apart, give --suffix"
        problem = f"the output would have two columns named {listed}; {remedy}"
        tables.inputs.diagnostics.add_once(tables.right.first.name, problem)
    return renamed if suffix else {}


def _typed(
    tables: JoinTables,
    kind: JoinKind,
    written: TableFormat,
    alone: RowPart,
    renamed: Mapping[int, str],
) -> TableFormat:
    left, right, inputs = tables
    columns = left.describe(left.columns_for(written, inputs), inputs)
    for at, column in enumerate(alone.columns):
        if column is not None and at >= len(columns):
            (added,) = right.describe([column], inputs)
            columns.append(added._replace(name=renamed.get(column, added.name)))
        elif column is not None and kind.right_alone:
            (key,) = right.describe([column], inputs)
            columns[at] = columns[at]._replace(type=columns[at].type | key.type)
    return written.derive(right.checked(columns, written, inputs))
