"""Matches the columns of a table's other inputs to those of its first."""

from collections.abc import Sequence

from mrsort.errors import Error, plural, quote
from mrsort.formats.base import WHOLE_LINE, Schema
from mrsort.formats.columns import find_columns, loosely, match_columns
from mrsort.tables.sources import Inputs, Source


def match_inputs(first: Source, source: Source, inputs: Inputs) -> Sequence[int | None]:
    """The position in `source` of each column of the first input's rows."""
    ours, theirs = _of_rows(first.schema), _of_rows(source.schema)
    if ours.is_lines or theirs.names == ours.names:
        return range(len(ours.names)) if source.schema.order is None else source.schema.order
    if not (ours.has_header and theirs.has_header):
        if len(ours.names) != len(theirs.names):
            raise Error(
                f"{source.name}: has {plural(len(theirs.names), 'column')} where "
                f"{first.name} has {len(ours.names)}",
                remedy="give files of one layout",
            )
        if _constants(first.schema) == _constants(source.schema):
            return source.schema.columns
    elif positions := match_columns(ours.names, theirs.names):
        return [source.schema.columns[at] for at in positions]
    elif source.schema.order is None:
        named = theirs.names[: theirs.named_width]
        if positions := match_columns(ours.names[: ours.named_width], named):
            # They differ in trailing separators alone. A filled cell after one is now a bad row.
            inputs.change_schema(source, theirs._replace(names=named))
            return [*positions, *[None] * (len(ours.names) - len(positions))]
    raise Error(
        f"{source.name}: its columns differ from those of {first.name}: "
        f"{_difference(ours.names, theirs.names)}",
        remedy="give files with the same columns",
    )


def match_keys(first: Source, source: Source, columns: Sequence[int]) -> dict[int, int | None]:
    """Matches columns by name alone: for paths, and for rows whose columns are not yet known."""
    names = [first.schema.names[column] for column in columns]
    if WHOLE_LINE in names and not source.schema.is_open:
        problem = f"{source.name}: is not JSON Lines, as {first.name} is"
        raise Error(problem, remedy="name the keys with -k")
    return dict(zip(columns, find_columns(names, source.schema.names, source.name), strict=True))


def _of_rows(schema: Schema) -> Schema:
    if schema.order is None:
        return schema
    return schema._replace(names=tuple(map(schema.names.__getitem__, schema.order)))


def _constants(schema: Schema) -> list[str]:
    return [schema.names[column] for column in schema.constants]


def _difference(first: Sequence[str], other: Sequence[str]) -> str:
    def only_in(names: Sequence[str], others: Sequence[str]) -> str:
        known = set(map(loosely, others))
        return ", ".join([quote(name) for name in names if loosely(name) not in known][:5])

    changes = (("it lacks", only_in(first, other)), ("it adds", only_in(other, first)))
    return (
        " and ".join(f"{verb} {names}" for verb, names in changes if names)
        or "they repeat or differ in order"
    )


class StoredTypes:
    """Refuses files that store one column as different types."""

    def __init__(self) -> None:
        self._first: dict[int, tuple[str, str]] = {}  # each column's type, and the file that has it

    def add(self, source: Source, column: int, position: int | None) -> None:
        found = None if position is None else source.schema.types.get(position)
        if position is None or not (found and found.stored and found.cells):
            return
        name, file = self._first.setdefault(column, (found.stored.name, source.name))
        if name != found.stored.name:
            raise Error(
                f"{source.name}: its column {quote(source.schema.name_of(position))} is "
                f"{found.stored.name}, where that of {file} is {name}",
                remedy="give files of one schema",
            )
