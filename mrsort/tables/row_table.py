"""A table whose rows are written out again: the inputs of a sort, or one side of a join."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mrsort._kernel.rows import Projection
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, plural, quote
from mrsort.formats.base import ReadSpec, Sample, TableFormat
from mrsort.formats.columns import find_columns, is_number, loosely, match_columns
from mrsort.formats.options import Path
from mrsort.formats.registry import NO_INPUT
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.grammar import Key
from mrsort.tables.inference import TypeInference
from mrsort.tables.keyed import KeyColumn, KeyedTable
from mrsort.tables.records import unwritable
from mrsort.tables.sources import Inputs, Source


class RowTable(KeyedTable):
    """Columns are numbered as in the first input, and `positions` has where each is in all."""

    output: TableFormat  # once the keys are chosen

    def __init__(self, inference: TypeInference, paths: Iterable[Path], spec: ReadSpec) -> None:
        super().__init__(inference, paths, spec)
        self.format = self.first.format if self.first else NO_INPUT
        self.schema, self._name = self.format.schema, self.first.name if self.first else ""
        self.key_columns: list[int] = []
        self.positions: dict[int, list[int | None]] = {}
        self._keys: Sequence[Key] = ()

    def choose_keys(
        self, inference: TypeInference, columns: Sequence[str], keys: Sequence[Key]
    ) -> None:
        """`columns` are this table's own names for `keys`. With none, every column is a key."""
        inputs = inference.inputs
        if self.first:
            found = find_columns(columns, self.schema.names, self._name)
            self._warn_of_numbers(dict(zip(columns, found, strict=True)), inputs.diagnostics)
            self.key_columns, self._keys = found or list(range(len(self.schema.names))), keys
        self.resolve(inference)
        formats = (inputs.sources[number].format for number in self.positions)
        self.output = self.format.output(self.first.encoding if self.first else "utf-8", formats)

    def _warn_of_numbers(self, found: Mapping[str, int], diagnostics: Diagnostics) -> None:
        names = self.schema.names
        for name, at in found.items():
            if is_number(name) and 0 < int(name) <= len(names) and int(name) != at + 1:
                diagnostics.add(
                    f"files with a column named {name}",
                    self._name,
                    f"the key {name} is the column of that name, which is number {at + 1}; "
                    f"for column number {name}, give its name, {quote(names[int(name) - 1])}",
                )

    def locate(self, inputs: Inputs, source: Source, sample: Sample) -> Iterator[KeyColumn]:
        self.positions[source.number] = self._match(source, inputs)
        for at, position in enumerate(self.keys_in(inputs.sources[source.number])):
            yield KeyColumn(at, self._keys[at], position, inputs.options.date_format)

    def _match(self, source: Source, inputs: Inputs) -> list[int | None]:
        first, other = self.schema, source.schema
        if first.is_lines or other.names == first.names:
            return list(range(len(first.names)))
        if not (first.has_header and other.has_header):
            if len(first.names) != len(other.names):
                raise Error(
                    f"{source.name}: has {plural(len(other.names), 'column')} where "
                    f"{self._name} has {len(first.names)}",
                    remedy="give files of one layout",
                )
            return list(range(len(first.names)))
        if positions := match_columns(first.names, other.names):
            return list(positions)
        named = other.names[: other.named_width]
        if positions := match_columns(first.names[: first.named_width], named):
            # They differ in trailing separators alone. A filled cell after one is now a bad row.
            inputs.change_schema(source, other._replace(names=named))
            return [*positions, *[None] * (len(first.names) - len(positions))]
        raise Error(
            f"{source.name}: its columns differ from those of {self._name}: "
            f"{_difference(first.names, other.names)}",
            remedy="give files with the same columns",
        )

    def keys_in(self, source: Source) -> list[int]:
        """A nameless column that this file lacks lies past its end, where every cell is empty."""
        positions, width = self.positions[source.number], len(source.schema.names)
        return [width if (at := positions[column]) is None else at for column in self.key_columns]

    def keeps_rows(self, source: Source) -> bool:
        """Whether its rows can go under the first input's header as they are."""
        in_order = self.positions[source.number] == list(range(len(source.schema.names)))
        return (in_order or self.schema.is_lines) and self.output.keeps_rows(source.format)

    def encoder(self, source: Source, codec: KeyCodec, value: Projection | None) -> RowEncoder:
        if value:
            positions = self.positions[source.number]
            columns = [None if column is None else positions[column] for column in value.columns]
            value = self.output.requoted(source.format, value._replace(columns=columns))
        return RowEncoder(codec, self.keys_in(source), value)

    def header(self, value: Projection) -> bytes:
        """The first input's header, rewritten as its rows are. If it has none, numbers."""
        encoder = RowEncoder(KeyCodec(()), (), self.output.requoted(self.format, value))
        encoded = encoder.encode(self.format.header(encoder.columns))
        if encoded.unwritable:
            raise unwritable(self._name, max(1, self.format.first_line - 1))
        return b"".join(encoded.records.values())


def _difference(first: Sequence[str], other: Sequence[str]) -> str:
    def only_in(names: Sequence[str], others: Sequence[str]) -> str:
        known = set(map(loosely, others))
        return ", ".join([quote(name) for name in names if loosely(name) not in known][:5])

    changes = (("it lacks", only_in(first, other)), ("it adds", only_in(other, first)))
    return " and ".join(f"{verb} {names}" for verb, names in changes if names) or "one is repeated"
