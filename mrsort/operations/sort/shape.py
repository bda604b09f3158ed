"""The columns of a sort's rows: in its records, and in its files.

A record may have cells that its file lacks, since they name that file: those of Hive's folders, and
keys such as `meta.ts` that are no column of the output.
"""

from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from mrsort.errors import Error
from mrsort.formats.output import RowPart, TableFormat
from mrsort.keys.codec import KeyCodec
from mrsort.keys.grammar import Key
from mrsort.operations.sort.mode import SortMode
from mrsort.operations.table_run import TableRun
from mrsort.operations.target import are_all_json
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs

if TYPE_CHECKING:
    from mrsort.formats.types import TableColumn

# By the kind of a column that was text, the types of key that put it in its own order.
KEY_TYPES = {
    **dict.fromkeys(("integer", "float"), ("", "num")),
    **dict.fromkeys(("date", "timestamp", "utc timestamp"), ("", "date")),
}


class RowShape(NamedTuple):
    part: RowPart  # of the table's columns, for the rows that cannot stay as they came
    records: TableFormat
    files: TableFormat
    key_columns: list[int]  # of the records, up to the first that they lack
    kept: list[int] | None  # those that the files have, if not all
    width: int
    is_indexed: bool


def shape_rows(mode: SortMode, table: RowTable, written: TableFormat, run: TableRun) -> RowShape:
    _refuse_to_lose_names(mode, table)
    inputs = run.inputs
    # A count has only the keys' cells, which JSON takes from JSON as they are.
    is_all_json = are_all_json(table.sources(inputs))
    if not (mode.counts and is_all_json and not written.has_footer):
        run.complete_columns([table], written, rebuilds=mode.hive)
    keys, group = table.key_columns, table.key_columns[: mode.group_fields]
    own = keys if mode.counts else table.columns_for(written, inputs)
    needed = keys if written.finds_paths else group if mode.split else []
    paths = sorted(set(needed) - set(own))
    kept = [at for at, column in enumerate(own) if not (mode.hive and column in group)]
    if mode.hive and table.first and not (kept or mode.counts):
        raise Error("every column would be a folder", remedy="group by fewer, or leave out --hive")

    def format_of(columns: list[int], paths: list[int]) -> TableFormat:
        if written.has_types:
            return _typed(mode, table, written, table.describe(columns, inputs), paths, inputs)
        return _delimited(mode, table, written, [*columns, *paths])

    part = RowPart(own if written.finds_paths else [*own, *paths])
    is_narrower, records = len(kept) < len(part.columns), format_of(own, paths)
    numbers = {column: at for at, column in enumerate([*own, *paths])}
    key_columns = [numbers[key] for key in takewhile(numbers.__contains__, keys)]
    files = format_of([own[at] for at in kept], []) if is_narrower else records
    if mode.counts:
        part = RowPart(keys, ends_row=False, is_row=False)
        key_columns, kept = list(range(len(keys))), [*kept, len(keys)]
    has_keys = len(key_columns) == len(keys) and not (is_narrower or mode.hive)
    is_in_key_order = bool(keys or mode.seed is None) and not mode.keeps_order
    return RowShape(
        part=part,
        records=records,
        files=files,
        key_columns=key_columns,
        kept=kept if is_narrower else None,
        width=len(own) + len(paths) + (1 if mode.counts else 0),
        is_indexed=mode.to_directory and written.can_be_indexed and has_keys and is_in_key_order,
    )


def _refuse_to_lose_names(mode: SortMode, table: RowTable) -> None:
    schema = table.schema
    if mode.hive and table.first and (schema.is_lines or not schema.has_header):
        raise Error("--hive names its folders after columns", remedy="give a header, or --names")
    if mode.counts and schema.is_open and not table.has_named_keys:
        raise Error(
            "lines of JSON may differ in their members", remedy="give --count some keys with -k"
        )


def _typed(
    mode: SortMode,
    table: RowTable,
    written: TableFormat,
    columns: "list[TableColumn]",
    paths: list[int],
    inputs: Inputs,
) -> TableFormat:
    from mrsort.formats.types import INTEGER, TEXT, TableColumn

    columns += [TableColumn(table.schema.names[path], TEXT) for path in paths]
    columns += [TableColumn("count", INTEGER)] if mode.counts else []
    columns = table.checked(columns, written, inputs)
    found = written.derive(columns) if mode.counts else written.with_columns(columns)
    found.paths = table.schema.paths
    return found


def _delimited(
    mode: SortMode, table: RowTable, written: TableFormat, columns: list[int]
) -> TableFormat:
    first = table.first
    if not first or (table.keeps_rows(first, written) and not (mode.counts or mode.hive)):
        return written
    headerless, header = written.derive(()), b""
    if written.header or mode.hive or first.format.dialect.is_json:
        header = table.header(RowPart(columns, ends_row=False, is_row=False), headerless)
        if mode.counts:
            header += headerless.separator + b"count" if columns else b"count"
        header += written.line_end
    return written.derive((), header)


def stated_order(
    mode: SortMode, table: RowTable, codec: KeyCodec, inputs: Inputs
) -> "list[tuple[TableColumn, Key]]":
    """The leading keys that sort as their columns' stored types do. A Parquet file records these as
    its sort order."""
    order = []
    columns = table.describe(table.key_columns, inputs)
    for at, (column, (key, read_as)) in enumerate(zip(columns, codec.fields, strict=False)):
        if mode.hive and at < mode.group_fields:
            continue
        is_path = table.key_columns[at] not in table.schema.columns
        if (column.type.stored or is_path) and (stored := table.stored_key_type(at)):
            is_own = key.type == stored and key.nocase == (stored == "text") and not read_as.nulls
        else:
            is_plain = not (key.nulls_first and codec.bare_last) and read_as.decimal != ","
            own_types = () if column.type.stored else KEY_TYPES.get(column.type.kind, ())
            is_own = is_plain and key.type in own_types
        if not is_own or read_as.date_format:
            break
        order.append((column, key))
        if not key.type and codec.spelled_fields and column.type.kind not in ("integer", "date"):
            break  # its equal values may be in groups of their own, by their spellings
    return order
