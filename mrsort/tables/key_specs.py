"""Opens tables and resolves their `-k` keys. Tables that are compared share the keys' types."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

from mrsort.errors import Error, plural, quote
from mrsort.formats.base import BatchSpec, ReadSpec, Schema
from mrsort.formats.columns import is_number, loosely
from mrsort.formats.options import InputOptions
from mrsort.keys.grammar import CELL, QUANTITY, QUANTITY_TYPES, Key, modified, parse_keys
from mrsort.sizes import MB
from mrsort.tables.inference import TypeInference
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs


class TableSpec(NamedTuple):
    paths: Sequence[str]
    keys: Sequence[str | int] = ()  # by default, those of the first table
    operands: Sequence[Key] = ()  # columns that are computed on. They follow the keys as fields


def open_tables(
    inference: TypeInference,
    specs: Sequence[TableSpec],
    *,
    defaults: Sequence[str] = (),
    lines: bool = False,
    keep_lines: bool = False,
    exact_keys: int = 0,
    by_every_column: bool = True,
    by_first_names: bool = False,
) -> list[RowTable]:
    """Opens each table, and declares its keys to `inference`.

    `defaults` are the modifiers of keys that have none of their own. In the first `exact_keys`,
    cells are equal only if their bytes are. With no keys, the table is sorted `by_every_column`.
    Under `by_first_names`, a key's number refers to the first table, and the others use its name.
    """
    tables, options = [], inference.inputs.options
    for spec, guessed in zip(specs, _parse(specs, defaults, None), strict=True):
        columns = [key.column for key in (*guessed, *spec.operands)]
        keep_bom = lines and not (guessed or options.comment)
        read_spec = ReadSpec(columns, lines, keep_bom=keep_bom, keep_lines=keep_lines)
        tables.append(RowTable(inference, spec.paths, read_spec))
    if any(table.first for table in tables):
        parsed = _parse(specs, defaults, [table.schema.names for table in tables])
        parsed = [
            [*own, *_with_stated_types(spec.operands, own)]
            for spec, own in zip(specs, parsed, strict=True)
        ]
        keys = [_with_listed_values(key, options) for key in reduce(_shared_keys, parsed)]
        if by_every_column and not keys:
            keys = _every_column(tables[0].schema, defaults, options)
    else:
        parsed, keys = [[] for _ in tables], []
    for table, own in zip(tables, parsed, strict=True):
        columns = [key.column for key in own]
        if by_first_names and table is not tables[0] and table.schema.has_header:
            columns = _as_named_in(tables[0], columns)
        if keys:
            table.find_keys(columns, inference.inputs.diagnostics)
    keys = [
        _with_stored_type(key, {each.stored_key_type(at) for each in tables})
        for at, key in enumerate(keys)
    ]
    keys[:exact_keys] = [Key(key.column, "bytes", key.descending) for key in keys[:exact_keys]]
    for table in tables:
        table.choose_keys(inference, keys)
    inference.inputs.share_nulls()
    return tables


def _as_named_in(first: RowTable, columns: list[str]) -> list[str]:
    if not (first.key_columns and first.schema.has_header):
        return columns
    names = map(first.schema.name_of, first.key_columns)
    return [name if is_number(given) else given for given, name in zip(columns, names, strict=True)]


def _with_stated_types(operands: Sequence[Key], keys: Sequence[Key]) -> Iterator[Key]:
    """Gives each operand the type of a key on the same column, if that states one."""
    stated = {loosely(key.column): key for key in keys if key.type in QUANTITY_TYPES}
    for operand in operands:
        key = stated.get(loosely(operand.column)) if operand.type == QUANTITY else None
        yield operand._replace(type=key.type, date_format=key.date_format) if key else operand


def _with_stored_type(key: Key, stored: set[str]) -> Key:
    """Gives an untyped key the type that the tables store it as. If they disagree, it stays
    untyped, and is inferred as a column of text is."""
    stored = stored - {""}
    if key.type == QUANTITY:
        key, stored = key._replace(type=""), stored & QUANTITY_TYPES
    if key.type == CELL and stored == {"bytes"}:  # where NA is a string, and not null
        key = key._replace(type="")
    if key.type or not stored:
        return key
    if stored <= {"bytes", "text"} and (key.nocase or "text" in stored):
        return key._replace(type="text", nocase=True)
    return key._replace(type=min(stored)) if len(stored) == 1 else key


def check_keys(specs: Sequence[TableSpec]) -> None:
    """Checks the keys before any input is opened. One such as `24h` may be a name, so it passes."""
    names = [str(key) for spec in specs for key in spec.keys]
    reduce(_shared_keys, _parse(specs, (), [names] * len(specs)))


def _parse(
    specs: Sequence[TableSpec], defaults: Sequence[str], headers: Sequence[Sequence[str]] | None
) -> list[list[Key]]:
    """Each table's keys. A key such as `1h` is a name if a table that it is for has that column."""
    names: Sequence[Sequence[str] | None] = headers or [None] * len(specs)
    if headers and not any(spec.keys for spec in specs[1:]):
        names = [list(chain(*headers))] * len(specs)
    return [
        parse_keys(spec.keys or specs[0].keys, defaults, own)
        for spec, own in zip(specs, names, strict=True)
    ]


def _shared_keys(on_left: list[Key], on_right: list[Key]) -> list[Key]:
    """The keys of both sides, which are read one way: a modifier on either holds for both."""
    if len(on_left) != len(on_right):
        raise Error(
            f"the left has {plural(len(on_left), 'key')} and the right {len(on_right)}",
            remedy="give --right-key once for each -k",
        )
    shared = []
    for left, right in zip(on_left, on_right, strict=True):
        plain, renamed = Key(left.column), right._replace(column=left.column)
        if len({left, renamed} - {plain}) > 1:
            raise Error(
                f"the keys {quote(left.column)} and {quote(right.column)} have different modifiers",
                remedy="give them on -k alone, or if one side has ISO dates, give the other's "
                "format to --date-format",
            )
        shared.append(renamed if left == plain else left)
    return shared


def _every_column(schema: Schema, defaults: Sequence[str], options: InputOptions) -> list[Key]:
    """The keys for a sort with no `-k`."""
    if not schema.is_lines:
        keys = [modified(schema.names[column], defaults) for column in schema.columns]
        return [*keys, Key("line", "bytes", "r" in defaults)] if schema.is_open else keys
    key = modified("line", defaults)  # which is read as GNU sort reads it
    if key.type:
        return [key._replace(type=f"leading {key.type}")]
    needs_tag = defaults or options.nulls or options.comment or options.skip_footer
    return [key._replace(type="bytes" if needs_tag else "line")]


def _with_listed_values(key: Key, options: InputOptions) -> Key:
    """Reads the file of `order=@FILE`."""
    if not key.list_file:
        return key
    return key._replace(listed=tuple(_first_cells(key.list_file, options)), list_file="")


def _first_cells(path: str, options: InputOptions) -> Iterator[str]:
    encoding, max_row_size = options.encoding, options.max_row_size
    plain = InputOptions(
        header=False, skip=0, encoding=encoding, max_row_size=max_row_size, input_format="csv"
    )
    with Inputs(plain) as inputs:
        for source, _ in inputs.add([path], ReadSpec()):
            chunks = iter(partial(inputs.streams.get(source).read, MB), b"")
            spec = BatchSpec(source.name, source.format.first_line)
            for batch in source.format.batches(chunks, [0], spec):
                yield from (cell.decode(errors="surrogateescape") for cell in batch.cells(0))
        if all(source.schema.is_vacant for source in inputs.sources):
            problem = f"{path}: lists no values"
            raise Error(problem, remedy="give order=@ a file with one on each line")
