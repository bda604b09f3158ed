"""The columns of a diff: which are compared with which, and which are written."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from mrsort.errors import quote
from mrsort.formats.columns import find_columns, loosely
from mrsort.formats.output import RowPart, TableFormat
from mrsort.formats.registry import NO_INPUT, output_format
from mrsort.keys.grammar import KeySpecs, parse_keys
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs

LABELS = ("change", "columns")


class ColumnPair(NamedTuple):
    """A column's name, and its position in each table that has it."""

    name: str
    old: int | None
    new: int | None


class DiffShape(NamedTuple):
    format: TableFormat
    header: bytes
    text: TableFormat  # in which rows are compared. It is the output's own, unless that has types
    parts: tuple[RowPart, RowPart]  # of each table
    compared: dict[int, bytes]  # the names of those columns of the parts
    distinguishes_nulls: bool  # from empty text, if both tables can
    lone_columns: tuple[list[str], list[str]]  # that only the old has, and only the new


def shape_rows(
    old: RowTable, new: RowTable, ignore: KeySpecs, written: TableFormat, inputs: Inputs
) -> DiffShape:
    pairs = _pairs(old, new, written, inputs)
    names = [pair.name for pair in pairs]
    ignored_names = [key.column for key in parse_keys(ignore, (), names)]
    first = old.first or new.first
    ignored = set(find_columns(ignored_names, names, first.name) if first else ())
    lone: tuple[list[str], list[str]] = [], []
    kept, compared = list[ColumnPair](), {}
    for at, pair in enumerate(pairs):
        lacking = old if pair.old is None else new if pair.new is None else None
        # A row of JSON has null for any member, and trailing separators make no real column.
        is_lone = bool(lacking and lacking.first and not lacking.schema.is_open and pair.name)
        if is_lone and at not in ignored:
            lone[pair.old is None].append(pair.name)
        if not (is_lone or at in ignored):
            compared[len(kept)] = (pair.name or str(at + 1)).encode(errors="surrogateescape")
        if not (is_lone and pair.old is None):
            kept.append(pair)
    for table, own in zip((old, new), lone, strict=True):
        if table.first and own:
            problem = f"only it has {', '.join(map(quote, own))}, so the tables differ"
            remedy = "to leave such columns out, give --ignore"
            inputs.diagnostics.add_once(table.first.name, f"{problem}; {remedy}")
    parts = RowPart([pair.old for pair in kept]), RowPart([pair.new for pair in kept])
    formats = [source.format for source in inputs.sources] or [NO_INPUT]
    if written.has_types:
        output, header = _typed(old, new, kept, written, inputs), written.bom
        text = output_format("csv", [NO_INPUT, *formats], "utf-8").derive(())
    else:
        output = text = written.derive(())
        titles = [*LABELS, *(pair.name for pair in kept)]
        header = written.bom + output.text_cells(titles, ends_row=True)
    distinguishes_nulls = all(each.dialect.is_json for each in formats)
    return DiffShape(output, header, text, parts, compared, distinguishes_nulls, lone)


def _pairs(old: RowTable, new: RowTable, written: TableFormat, inputs: Inputs) -> list[ColumnPair]:
    """The old table's columns, and then those that only the new one has. They are matched by name,
    or by position if a table has no header."""
    olds, news = (table.columns_for(written, inputs) for table in (old, new))
    old_names, new_names = old.schema.names, new.schema.names
    matches: dict[int, int] = {}
    if not (old.schema.has_header and new.schema.has_header):
        matches = dict(zip(olds, news, strict=False))
    for spell in (str, loosely) if not matches else ():
        free, taken = defaultdict[str, deque[int]](deque), set(matches.values())
        for column in (at for at in news if at not in taken):
            free[spell(new_names[column])].append(column)
        for column in (at for at in olds if at not in matches):
            if found := free[spell(old_names[column])]:
                matches[column] = found.popleft()
    taken = set(matches.values())
    pairs = [ColumnPair(old_names[at].strip(), at, matches.get(at)) for at in olds]
    return pairs + [ColumnPair(new_names[at].strip(), None, at) for at in news if at not in taken]


def _typed(
    old: RowTable, new: RowTable, kept: Sequence[ColumnPair], written: TableFormat, inputs: Inputs
) -> TableFormat:
    from mrsort.formats.types import TEXT, TableColumn, common_type

    columns = [TableColumn(label, TEXT) for label in LABELS]
    for pair in kept:
        sides = [(old, pair.old), (new, pair.new)]
        found = [table.describe([at], inputs)[0] for table, at in sides if at is not None]
        columns.append(TableColumn(found[0].name, common_type(each.type for each in found)))
    return written.derive(old.checked(columns, written, inputs))
