"""Several files read as one table with keys: the inputs of a sort, or one side of a join."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, plural, quote
from mrsort.formats.columns import find_columns, is_number, loosely, match_columns
from mrsort.formats.csv.rows import RowScanner
from mrsort.formats.csv.sample import Sample
from mrsort.formats.csv.scanner import Dialect, Selection, Table
from mrsort.formats.csv.sniffing import Layout, ReadSpec
from mrsort.formats.options import InputOptions, Path
from mrsort.keys.grammar import Key
from mrsort.sizes import MB
from mrsort.tables.keyed import KeyPlan, Projection, RowEncoder
from mrsort.tables.sources import Inputs, Source

NO_LAYOUT = Layout(Dialect(), (), b"")


class KeyedFiles:
    """Columns are numbered as in the first file, and `places` has where each is in every file."""

    def __init__(self) -> None:
        self.layout = NO_LAYOUT
        self.encoding = "utf-8"
        self.is_multiline = True  # if any file's quotes may hold line ends
        self.key_columns: list[int] = []
        self.positions: dict[int, list[int | None]] = {}
        self._first_name = ""

    def read(
        self, inputs: Inputs, paths: Path | Iterable[Path], read_spec: ReadSpec
    ) -> Iterator[tuple[Source, Sample]]:
        for source, sample in inputs.add(paths, read_spec):
            if not self.positions:
                self.layout, self.encoding = source.layout, source.encoding
                self._first_name, self.is_multiline = source.name, False
            self.is_multiline |= source.layout.dialect.multiline
            self.positions[source.number] = self._match(source, inputs)
            yield source, sample

    def choose_keys(self, columns: Sequence[str], diagnostics: Diagnostics) -> None:
        """Once the first file is read. With no columns, every column is a key."""
        found = find_columns(columns, self.layout.names, self._first_name)
        self.key_columns = found or list(range(len(self.layout.names)))
        for name, at in dict(zip(columns, found, strict=True)).items():
            if is_number(name) and 0 < int(name) <= len(self.layout.names) and int(name) != at + 1:
                other = quote(self.layout.names[int(name) - 1])
                diagnostics.add(
                    f"files with a column named {name}",
                    self._first_name,
                    f"the key {name} is the column of that name, which is number {at + 1}; "
                    f"for column number {name}, give its name, {other}",
                )

    def _match(self, source: Source, inputs: Inputs) -> list[int | None]:
        first, other = self.layout, source.layout
        if first.ragged or other.names == first.names:
            return list(range(len(first.names)))
        if not (first.header and other.header):
            if len(first.names) != len(other.names):
                raise Error(
                    f"{source.name}: has {plural(len(other.names), 'column')} where "
                    f"{self._first_name} has {len(first.names)}",
                    remedy="give files of one layout",
                )
            return list(range(len(first.names)))
        if positions := match_columns(first.names, other.names):
            return list(positions)
        named = other.names[: other.named_width]
        if positions := match_columns(first.names[: first.named_width], named):
            # They differ in trailing separators alone. A filled cell after one is now a bad row.
            inputs.sources[source.number] = source._replace(layout=other._replace(names=named))
            return [*positions, *[None] * (len(first.names) - len(positions))]
        raise Error(
            f"{source.name}: its columns differ from those of {self._first_name}: "
            f"{_difference(first.names, other.names)}",
            remedy="give files with the same columns",
        )

    def keys_in(self, source: Source) -> list[int]:
        """A nameless column that this file lacks lies past its end, where every cell is empty."""
        positions, width = self.positions[source.number], len(source.layout.names)
        return [width if (at := positions[column]) is None else at for column in self.key_columns]

    def differs(self, source: Source) -> bool:
        """Whether its rows must be rewritten to go under the first file's header."""
        first, other = self.layout.dialect, source.layout.dialect
        return not self.layout.ragged and (
            self.positions[source.number] != list(range(len(source.layout.names)))
            or (first.separators, first.terminator) != (other.separators, other.terminator)
            or other.multiline != self.is_multiline
        )

    def encoder(self, source: Source, plan: KeyPlan, value: Projection | None) -> RowEncoder:
        if value:
            positions = self.positions[source.number]
            value = value._replace(
                columns=[c if c is None else positions[c] for c in value.columns]
            )
        dialect = source.layout.dialect
        # A quote that is left open must be escaped, or a quote in a cell after it would close it.
        has_company = value and (value.is_row or value.columns[1:] or self.is_multiline)
        requote = dialect.quoting and not dialect.multiline and bool(has_company)
        return RowEncoder(plan, self.keys_in(source), dialect.separators, value, requote=requote)

    def header(self, value: Projection) -> bytes:
        """The first file's header, rewritten as its rows are. If it has none, numbers."""
        dialect, names = self.layout.dialect, self.layout.names
        row = (
            self.layout.header or dialect.separator.join(map(str.encode, names)) + dialect.line_end
        )
        encoder = RowEncoder(KeyPlan(()), (), dialect.separators, value)
        return encoder.values(Table(row, dialect, Selection(encoder.columns, len(names))))


def with_listed_values(keys: Iterable[Key], options: InputOptions) -> list[Key]:
    """Reads the file of each `order=@FILE`."""
    return [
        key._replace(listed=tuple(_first_cells(key.list_file, options)), list_file="")
        if key.list_file
        else key
        for key in keys
    ]


def _first_cells(path: str, options: InputOptions) -> Iterator[str]:
    with Inputs(InputOptions(header=False, skip=0, encoding=options.encoding)) as inputs:
        for source, _ in inputs.add(path, ReadSpec()):
            scanner = RowScanner(source.name, source.layout, options.max_row_size, drop_bare=False)
            chunks = iter(partial(inputs.stream(source).read, MB), b"")
            for table in scanner.tables(chunks, Selection([0], 0), source.layout.first_line):
                yield from (cell.decode(errors="surrogateescape") for cell in table.cells(0))
        if not inputs.sources:
            raise Error(
                f"{path}: lists no values", remedy="give order=@ a file with one on each line"
            )


def _difference(first: Sequence[str], other: Sequence[str]) -> str:
    def only_in(names: Sequence[str], others: Sequence[str]) -> str:
        known = set(map(loosely, others))
        return ", ".join([quote(name) for name in names if loosely(name) not in known][:5])

    changes = (("it lacks", only_in(first, other)), ("it adds", only_in(other, first)))
    return " and ".join(f"{verb} {names}" for verb, names in changes if names) or "one is repeated"
