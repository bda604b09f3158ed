"""Several files read as one table with keys: the inputs of a sort, or one side of a join."""

from collections.abc import Iterable, Sequence

from mrsort.errors import Error, plural, quote
from mrsort.inputs.columns import find_columns, loosely, match_columns
from mrsort.inputs.keyed import KeyPlan, Projection, RowEncoder
from mrsort.inputs.layout import Layout, Want
from mrsort.inputs.options import Path
from mrsort.inputs.sample import Sample
from mrsort.inputs.sources import Inputs, Source
from mrsort.inputs.table import Dialect, Selection, Table

NO_LAYOUT = Layout(Dialect(), (), b"")


class KeyedFiles:
    """Columns are numbered as in the first file, and `places` has where each is in every file."""

    def __init__(self) -> None:
        self.layout = NO_LAYOUT
        self.encoding = "utf-8"
        self.key_columns: list[int] = []
        self.places: dict[int, list[int | None]] = {}
        self._first_name = ""

    def read(
        self, inputs: Inputs, paths: Path | Iterable[Path], want: Want
    ) -> Iterable[tuple[Source, Sample]]:
        for source, sample in inputs.add(paths, want):
            if not self.places:
                self.layout, self.encoding = source.layout, source.encoding
                self._first_name = source.name
            self.places[source.number] = self._match(source, inputs)
            yield source, sample

    def choose_keys(self, columns: Sequence[str]) -> None:
        """Once the first file is read. With no columns, every column is a key."""
        found = find_columns(columns, self.layout.names, self._first_name)
        self.key_columns = found or list(range(len(self.layout.names)))

    def _match(self, source: Source, inputs: Inputs) -> list[int | None]:
        first, other = self.layout, source.layout
        if first.ragged or other.names == first.names:
            return list(range(len(first.names)))
        if not (first.header and other.header):
            if len(first.names) != len(other.names):
                raise Error(
                    f"{source.name}: has {plural(len(other.names), 'column')} where "
                    f"{self._first_name} has {len(first.names)}; give files of one layout"
                )
            return list(range(len(first.names)))
        if places := match_columns(first.names, other.names):
            return list(places)
        named = other.names[: other.named_width]
        if places := match_columns(first.names[: first.named_width], named):
            # They differ in trailing separators alone. A filled cell after one is now a bad row.
            inputs.sources[source.number] = source._replace(layout=other._replace(names=named))
            return [*places, *[None] * (len(first.names) - len(places))]
        raise Error(
            f"{source.name}: its columns differ from those of {self._first_name}: "
            f"{_difference(first.names, other.names)}; give files with the same columns"
        )

    def keys_in(self, source: Source) -> list[int]:
        """A nameless column that this file lacks lies past its end, where every cell is empty."""
        places, width = self.places[source.number], len(source.layout.names)
        return [width if (at := places[column]) is None else at for column in self.key_columns]

    def differs(self, source: Source) -> bool:
        """Whether its rows must be rewritten to go under the first file's header."""
        first, other = self.layout.dialect, source.layout.dialect
        return not self.layout.ragged and (
            self.places[source.number] != list(range(len(source.layout.names)))
            or (first.separators, first.terminator) != (other.separators, other.terminator)
        )

    def encoder(self, source: Source, plan: KeyPlan, value: Projection | None) -> RowEncoder:
        if value:
            places = self.places[source.number]
            value = value._replace(columns=[c if c is None else places[c] for c in value.columns])
        return RowEncoder(plan, self.keys_in(source), source.layout.dialect.separators, value)

    def header(self, value: Projection) -> bytes:
        """The first file's header, rewritten as its rows are. If it has none, numbers."""
        dialect, names = self.layout.dialect, self.layout.names
        row = (
            self.layout.header or dialect.separator.join(map(str.encode, names)) + dialect.line_end
        )
        encoder = RowEncoder(KeyPlan(()), (), dialect.separators, value)
        return encoder.values(Table(row, dialect, Selection(encoder.columns, len(names))))


def _difference(first: Sequence[str], other: Sequence[str]) -> str:
    def only_in(names: Sequence[str], others: Sequence[str]) -> str:
        known = set(map(loosely, others))
        return ", ".join([quote(name) for name in names if loosely(name) not in known][:5])

    changes = (("it lacks", only_in(first, other)), ("it adds", only_in(other, first)))
    return " and ".join(f"{verb} {names}" for verb, names in changes if names) or "one is repeated"
