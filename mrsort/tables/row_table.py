"""A table whose rows are written out again: the inputs of a sort, or one side of a join."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.formats.base import WHOLE_LINE, ReadSpec, Sample, Schema
from mrsort.formats.columns import is_number
from mrsort.formats.output import CellSource, RowPart, TableFormat
from mrsort.formats.registry import NO_INPUT
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.grammar import Key
from mrsort.keys.projection import Projection
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed import KeyColumn, KeyedTable
from mrsort.tables.matching import StoredTypes, match_inputs, match_keys
from mrsort.tables.records import unwritable
from mrsort.tables.sources import Inputs, Source

if TYPE_CHECKING:
    from mrsort.formats.types import ColumnType, TableColumn

TEXT_TYPES = ("text", "bytes", "natural")  # of keys, in which 1.10 is not 1.1


class RowTable(KeyedTable):
    """Columns are numbered as in the first input, and `positions` maps them into each source. For
    JSON Lines it has only the keys, until the members have been surveyed."""

    def __init__(self, inference: TypeInference, paths: Iterable[str], spec: ReadSpec) -> None:
        super().__init__(inference, paths, spec)
        self.key_columns: list[int] = []
        self.positions: dict[int, Mapping[int, int | None] | Sequence[int | None]] = {}
        self._keys: Sequence[Key] = ()
        self.has_named_keys = False
        self._nulls, self._stored_types = inference.inputs.options.null_cells, StoredTypes()

    @property
    def schema(self) -> Schema:
        return (self.first.format if self.first else NO_INPUT).schema

    def sources(self, inputs: Inputs) -> list[Source]:
        """The table's sources, beginning with `first`."""
        numbers = dict.fromkeys([self.first.number, *self.positions] if self.first else ())
        return [inputs.sources[number] for number in numbers]

    def find_keys(self, columns: Sequence[str], diagnostics: Diagnostics) -> None:
        """Finds the key columns by this table's names for them. With none, every column is one."""
        if not self.first:
            return
        found = self.schema.find(columns, self.first.name)
        _warn_of_numbers(self.first, dict(zip(columns, found, strict=True)), diagnostics)
        self.key_columns, self.has_named_keys = found or list(self.schema.columns), bool(found)
        if not found and self.schema.is_open:  # whose later rows may have other members
            self.key_columns.append(self.schema.names.index(WHOLE_LINE))

    def stored_key_type(self, key: int) -> str:
        """The key type of the column's stored type in the first input, or empty."""
        found = self.schema.types.get(self.key_columns[key]) if self.first else None
        return found.stored.key_type if found and found.stored else ""

    def choose_keys(self, inference: TypeInference, keys: Sequence[Key]) -> None:
        self._keys = keys
        self.resolve(inference, is_required=True)

    def locate(self, inputs: Inputs, source: Source, sample: Sample) -> Iterator[KeyColumn]:
        self.match(source, inputs, keys_only=self.schema.is_open or source.schema.is_open)
        positions = self.keys_in(inputs.sources[source.number])
        if source.format.is_columnar and self.has_named_keys:
            _refuse_opaque_keys(source, positions)
        if source.format.dialect.is_json:
            self.members.add(source, sample, positions)
            if self.has_named_keys and self.first and source.number == self.first.number:
                untyped = [
                    at for at, key in zip(positions, self._keys, strict=True) if not key.type
                ]
                self.members.warn_if_nested(source, sample, untyped)
        for at, position in enumerate(positions):
            yield KeyColumn(at, self._keys[at], position, inputs.options.date_format)

    def match(self, source: Source, inputs: Inputs, *, keys_only: bool = False) -> None:
        assert self.first
        matched = () if keys_only else match_inputs(self.first, source, inputs)
        if self.schema.order is None and not keys_only:
            self.positions[source.number] = matched
        else:
            found = dict(zip(self.schema.columns, matched, strict=False))
            others = [column for column in self.key_columns if column not in found]
            self.positions[source.number] = found | match_keys(self.first, source, others)
        if source.format.is_columnar:
            for column, position in zip(self.schema.columns, matched, strict=False):
                self._stored_types.add(source, column, position)

    def keys_in(self, source: Source) -> list[int]:
        """The key columns' positions in a source. A nameless one that it lacks is put past its end,
        where every cell is empty."""
        positions, width = self.positions[source.number], len(source.schema.names)
        return [width if (at := positions[column]) is None else at for column in self.key_columns]

    def describe(self, columns: Iterable[int], inputs: Inputs) -> "list[TableColumn]":
        """Each column's name, and a type that holds its cells in all the inputs."""
        from mrsort.formats.types import TEXT, TableColumn, common_type

        sources, schema = self.sources(inputs), self.schema
        keys = zip(self.key_columns, self._keys, strict=False)
        texts = {column for column, key in keys if key.type in TEXT_TYPES}

        def types_of(column: int) -> Iterator["ColumnType"]:
            for source in sources:
                positions = self.positions[source.number]
                at = positions.get(column) if isinstance(positions, Mapping) else positions[column]
                if at is not None and column in texts and not source.format.dialect.is_json:
                    yield TEXT
                elif at is not None:
                    found = source.schema.types.get(at, TEXT)
                    yield found if at in source.schema.columns else found.unstored()

        is_json = bool(sources) and sources[0].format.dialect.is_json
        name_of = schema.names.__getitem__ if is_json else schema.name_of
        return [TableColumn(name_of(at), common_type(types_of(at))) for at in columns]

    def checked(
        self, columns: "Sequence[TableColumn]", output: TableFormat, inputs: Inputs
    ) -> "list[TableColumn]":
        """The columns with distinct names, for a typed output. Warnings name the first input."""
        from mrsort.formats.types import checked_columns

        file = self.first.name if self.first else ""
        return checked_columns(columns, inputs.diagnostics, file, stores_types=output.has_footer)

    def columns_for(self, output: TableFormat, inputs: Inputs) -> list[int]:
        """The columns to write. A typed output omits the empty ones that trailing separators
        make."""
        schema, columns = self.schema, list(self.schema.columns)
        while output.has_types and schema.order is None and len(columns) > schema.named_width:
            if self.describe(columns[-1:], inputs)[0].type.cells:
                break
            columns.pop()
        return columns

    def keeps_rows(self, source: Source, output: TableFormat) -> bool:
        """Whether the source's rows can go under the first input's header as they are."""
        schema, positions = source.schema, self.positions[source.number]
        if schema.constants or not output.keeps_rows(source.format):
            return False
        if schema.is_lines or schema.is_open:
            return True
        return [positions[column] for column in self.schema.columns] == list(schema.columns)

    def projection(self, source: Source, part: RowPart, output: TableFormat) -> Projection:
        positions = self.positions[source.number]
        columns = [None if column is None else positions[column] for column in part.columns]
        cells = CellSource(
            source.format.dialect, source.schema, self._nulls, source.format.is_columnar
        )
        return output.project(part._replace(columns=columns), cells)

    def encoder(self, source: Source, codec: KeyCodec, value: Projection | None) -> RowEncoder:
        """An encoder for the source's leading keys, as many as the codec has fields."""
        return RowEncoder(codec, self.keys_in(source)[: len(codec.fields)], value)

    def header(self, part: RowPart, output: TableFormat) -> bytes:
        """The first input's header, rewritten as its rows are. If it has none, numbers."""
        assert self.first
        encoder = RowEncoder.keyless(self.projection(self.first, part, output))
        encoded = encoder.encode(self.first.format.header(encoder.columns))
        if encoded.unwritable:
            raise unwritable(self.first.name, max(1, self.first.format.first_line - 1), encoder)
        return b"".join(encoded.records.values())


def _refuse_opaque_keys(source: Source, columns: Iterable[int]) -> None:
    for column in columns:
        if (stored := source.schema.types[column].stored) and stored.opaque:
            name = quote(source.schema.names[column])
            problem = f"{source.name}: {name} has the type {stored.opaque}, which has no order"
            raise Error(problem, remedy="cast it to a number or a string")


def _warn_of_numbers(first: Source, found: Mapping[str, int], diagnostics: Diagnostics) -> None:
    names, width = first.schema.names, len(first.schema.columns)
    for name, at in found.items():
        if is_number(name) and 0 < int(name) <= width and at != first.schema.columns[int(name) - 1]:
            diagnostics.add(
                f"files with a column named {name}",
                first.name,
                f"the key {name} is the column of that name, which is number {at + 1}; "
                f"for column number {name}, give its name, {quote(names[int(name) - 1])}",
            )
