"""The columns of a join's rows: the left's, and then the right's without its keys."""

from typing import NamedTuple

from mrsort.formats.output import RowPart, TableFormat
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs


class Kind(NamedTuple):
    """Which rows are written."""

    matches: bool
    left_alone: bool
    right_alone: bool


KINDS = {
    "inner": Kind(matches=True, left_alone=False, right_alone=False),
    "left": Kind(matches=True, left_alone=True, right_alone=False),
    "right": Kind(matches=True, left_alone=False, right_alone=True),
    "full": Kind(matches=True, left_alone=True, right_alone=True),
    "anti": Kind(matches=False, left_alone=True, right_alone=False),
}


class JoinShape(NamedTuple):
    format: TableFormat
    header: bytes
    start: RowPart  # of the left
    end: RowPart  # of the right
    alone: RowPart  # of the right, with its keys in the place of the left's
    unmatched_end: bytes | None  # what follows a start that has no match, if that is written


def shape_rows(
    left: RowTable, right: RowTable, kind: Kind, written: TableFormat, inputs: Inputs
) -> JoinShape:
    left_columns = left.columns_for(written, inputs)
    key_of = dict(zip(left.key_columns, right.key_columns, strict=False))
    # Where the left's key is only a path, the right's has no place to go but its own.
    shared = (
        {key_of[at] for at in left_columns if at in key_of}
        if left.first
        else set(right.key_columns)
    )
    rest = [
        at
        for at in (right.columns_for(written, inputs) if kind.matches else ())
        if at not in shared
    ]
    lead = [key_of.get(at) for at in left_columns] if left.first else right.key_columns
    start = RowPart(left_columns, ends_row=False)
    end = RowPart(rest, len(lead), is_row=kind.matches)
    alone = RowPart([*lead, *rest])
    if written.has_types:
        output, header = _typed(left, right, kind, written, inputs, alone), written.bom
    else:
        output, header = written.derive(()), written.bom
        if left.first and (left.schema.has_header or right.schema.has_header):
            header += left.header(start, output)
            header += right.header(end, output) if right.first else output.line_end
        elif right.schema.has_header:
            header += right.header(alone, output)
    absent = range(len(lead), len(alone.columns))
    cells = (output.before_cell(at) + output.missing_cell() for at in absent)
    return JoinShape(
        output,
        header,
        start,
        end,
        alone,
        b"".join(cells) + output.line_end if kind.left_alone else None,
    )


def _typed(
    left: RowTable,
    right: RowTable,
    kind: Kind,
    written: TableFormat,
    inputs: Inputs,
    alone: RowPart,
) -> TableFormat:
    columns = left.describe(left.columns_for(written, inputs), inputs)
    for at, column in enumerate(alone.columns):
        if column is not None and at >= len(columns):
            columns += right.describe([column], inputs)
        elif column is not None and kind.right_alone:
            (key,) = right.describe([column], inputs)
            columns[at] = columns[at]._replace(type=columns[at].type | key.type)
    return written.derive(right.checked(columns, written, inputs))
