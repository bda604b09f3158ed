"""A table whose rows are written out again: the inputs of a sort, or one side of a join."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from mrsort._kernel.rows import Projection
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.formats.base import SAMPLE_ROWS, WHOLE_LINE, ReadSpec, Sample, Schema
from mrsort.formats.columns import find_columns, is_number
from mrsort.formats.output import CellSource, RowPart, TableFormat
from mrsort.formats.registry import NO_INPUT
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.grammar import Key
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed import KeyColumn, KeyedTable
from mrsort.tables.matching import StoredTypes, match_inputs
from mrsort.tables.records import unwritable
from mrsort.tables.sources import Inputs, Source

if TYPE_CHECKING:
    from mrsort.formats.types import Column, ColumnType


class RowTable(KeyedTable):
    """Columns are numbered as in the first input, and `positions` has where each is in all. Where
    rows name their own cells, it has only the keys, until those have been surveyed."""

    def __init__(self, inference: TypeInference, paths: Iterable[str], spec: ReadSpec) -> None:
        super().__init__(inference, paths, spec)
        self.key_columns: list[int] = []
        self.positions: dict[int, Mapping[int, int | None] | Sequence[int | None]] = {}
        self._keys: Sequence[Key] = ()
        self._has_default_keys = False
        self._nulls, self._stored_types = inference.inputs.options.null_cells, StoredTypes()

    @property
    def schema(self) -> Schema:
        return (self.first.format if self.first else NO_INPUT).schema

    def sources(self, inputs: Inputs) -> list[Source]:
        """The first comes first."""
        numbers = dict.fromkeys([self.first.number, *self.positions] if self.first else ())
        return [inputs.sources[number] for number in numbers]

    def find_keys(self, columns: Sequence[str], diagnostics: Diagnostics) -> None:
        """`columns` are this table's own names for them. With none, every column is a key."""
        if not self.first:
            return
        found = find_columns(columns, self.schema.names, self.first.name)
        self._warn_of_numbers(self.first, dict(zip(columns, found, strict=True)), diagnostics)
        self._has_default_keys = not found
        self.key_columns = found or list(self.schema.columns)
        if not found and self.schema.is_open:  # whose later rows may have other members
            self.key_columns.append(self.schema.names.index(WHOLE_LINE))

    def _warn_of_numbers(
        self, first: Source, found: Mapping[str, int], diagnostics: Diagnostics
    ) -> None:
        names = first.schema.names
        for name, at in found.items():
            if (
                is_number(name)
                and 0 < int(name) <= len(first.schema.columns)
                and int(name) != at + 1
            ):
                diagnostics.add(
                    f"files with a column named {name}",
                    first.name,
                    f"the key {name} is the column of that name, which is number {at + 1}; "
                    f"for column number {name}, give its name, {quote(names[int(name) - 1])}",
                )

    def stored_key_type(self, key: int) -> str:
        """Empty unless the first input declares one."""
        found = self.schema.types.get(self.key_columns[key]) if self.first else None
        return found.stored.key_type if found and found.stored else ""

    def choose_keys(self, inference: TypeInference, keys: Sequence[Key]) -> None:
        self._keys = keys
        self.resolve(inference, is_required=True)

    def locate(self, inputs: Inputs, source: Source, sample: Sample) -> Iterator[KeyColumn]:
        self.match(source, inputs, keys_only=self.schema.is_open or source.schema.is_open)
        positions = self.keys_in(inputs.sources[source.number])
        if source.format.dialect.is_json:
            self.want_members(source, sample, positions)
            if self.first and source.number == self.first.number:
                self._warn_of_nested_keys(source, sample, inputs.diagnostics)
        for at, position in enumerate(positions):
            yield KeyColumn(at, self._keys[at], position, inputs.options.date_format)

    def match(self, source: Source, inputs: Inputs, *, keys_only: bool = False) -> None:
        assert self.first
        matched = () if keys_only else match_inputs(self.first, source, inputs)
        found = (
            dict(zip(self.schema.columns, matched, strict=False))
            if keys_only or self.schema.order is not None
            else matched
        )
        self.positions[source.number] = found
        if isinstance(found, dict):
            others = {at: self.schema.names[at] for at in self.key_columns if at not in found}
            if WHOLE_LINE in others.values() and not source.schema.is_open:
                raise Error(
                    f"{source.name}: is not JSON Lines, as {self.first.name} is",
                    remedy="name the keys with -k",
                )
            found |= zip(
                others,
                find_columns(list(others.values()), source.schema.names, source.name),
                strict=True,
            )
        if source.format.is_columnar:
            for column, position in zip(self.schema.columns, matched, strict=False):
                self._stored_types.add(source, column, position)

    def _warn_of_nested_keys(
        self, source: Source, sample: Sample, diagnostics: Diagnostics
    ) -> None:
        own = source.schema
        untyped = [
            at
            for at, key in zip(self.key_columns, self._keys, strict=True)
            if not key.type and own.names[at] != WHOLE_LINE
        ]
        if not untyped or self._has_default_keys:
            return
        rows = sample.scan(untyped, SAMPLE_ROWS)
        for column in untyped:
            if cell := next(
                (each for each in rows.cells_as_written(column) if each.startswith((b"[", b"{"))),
                b"",
            ):
                name = own.names[column]
                path = quote(f"{name}.0" if cell.startswith(b"[") else f"{name}.NAME")
                problem = f"cells in {quote(name)} such as {quote(cell)} are compared as their text"
                diagnostics.add_once(
                    source.name, f"{problem}; give a path, such as {path}, or the type :text"
                )

    def keys_in(self, source: Source) -> list[int]:
        """A nameless column that this file lacks lies past its end, where every cell is empty."""
        positions, width = self.positions[source.number], len(source.schema.names)
        return [width if (at := positions[column]) is None else at for column in self.key_columns]

    def describe(self, columns: Iterable[int], inputs: Inputs) -> "list[Column]":
        """Each has a type for the cells of all the inputs that it is known in."""
        from mrsort.formats.types import TEXT, Column, common_type

        def types_of(column: int) -> Iterator["ColumnType"]:
            for source in self.sources(inputs):
                positions = self.positions[source.number]
                at = positions.get(column) if isinstance(positions, Mapping) else positions[column]
                if at is not None:
                    yield source.schema.types.get(at, TEXT)

        names = self.schema.names
        return [
            Column(
                names[at] or ("" if self.schema.order else str(at + 1)), common_type(types_of(at))
            )
            for at in columns
        ]

    def keeps_rows(self, source: Source, output: TableFormat) -> bool:
        """Whether its rows can go under the first input's header as they are."""
        schema, positions = source.schema, self.positions[source.number]
        if schema.constants or not output.keeps_rows(source.format):
            return False
        return (
            schema.is_lines
            or schema.is_open
            or list(map(positions.__getitem__, self.schema.columns)) == list(schema.columns)
        )

    def projection(self, source: Source, part: RowPart, output: TableFormat) -> Projection:
        positions = self.positions[source.number]
        columns = [None if column is None else positions[column] for column in part.columns]
        cells = CellSource(
            source.format.dialect, source.schema, self._nulls, source.format.is_columnar
        )
        return output.project(part._replace(columns=columns), cells)

    def encoder(self, source: Source, codec: KeyCodec, value: Projection | None) -> RowEncoder:
        return RowEncoder(codec, self.keys_in(source), value)

    def header(self, part: RowPart, output: TableFormat) -> bytes:
        """The first input's header, rewritten as its rows are. If it has none, numbers."""
        assert self.first
        encoder = RowEncoder(KeyCodec(()), (), self.projection(self.first, part, output))
        encoded = encoder.encode(self.first.format.header(encoder.columns))
        if encoded.unwritable:
            raise unwritable(self.first.name, max(1, self.first.format.first_line - 1), encoder)
        return b"".join(encoded.records.values())
