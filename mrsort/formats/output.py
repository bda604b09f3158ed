"""The format boundary for outputs, after Hadoop's OutputFormat.

A map task gives each row the output's form, whole or in parts that a reduce task puts end to end.
For most formats, those rows are the file. One that has a footer makes a piece of the file of each
task's rows, and the main process ends the file.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from mrsort._kernel.dialect import BARE_CELLS, Dialect
from mrsort._kernel.rows import Rows
from mrsort.errors import Error, quote
from mrsort.formats.base import InputFormat, Schema
from mrsort.keys.codec import RowEncoder
from mrsort.keys.projection import Projection

if TYPE_CHECKING:
    from mrsort.formats.types import TableColumn
    from mrsort.keys.grammar import Key


class PieceWriter(Protocol):
    def write(self, rows: bytes) -> None: ...

    def finish(self) -> bytes:
        """Returns the piece's footer."""

    def abandon(self) -> None: ...


class Footer(Protocol):
    def add(self, footer: bytes, size: int) -> None:
        """Of the file's next piece."""

    def finish(self) -> bytes: ...


class OutputFormat:
    """`name` goes in the job record, so that the next run reads the files without guessing."""

    can_concatenate = True  # files that tasks write apart are one file when put end to end
    has_footer = False  # if so, its pieces are, and it is not text
    suffix = ""  # of a part's name
    group_suffix = ".csv"  # of a file that is named for its group

    def __init__(self, name: str = "", encoding: str = "utf-8") -> None:
        self.name, self.encoding = name, encoding

    def open_piece(
        self, write: Callable[[bytes], None], memory: int, *, is_first: bool
    ) -> PieceWriter:
        raise NotImplementedError

    def open_footer(self) -> Footer:
        raise NotImplementedError


class RowPart(NamedTuple):
    """Some of an input's cells, as neighbours in a row of the output. None is a missing cell."""

    columns: Sequence[int | None]
    first: int = 0  # its column in the output
    ends_row: bool = True
    is_row: bool = True  # it stands for the whole row, so no filled cell may be left out


class CellSource(NamedTuple):
    """What an output must know of the rows that it takes cells from."""

    dialect: Dialect
    schema: Schema
    nulls: tuple[bytes, ...] = ()  # the cells of delimited text that are missing
    is_columnar: bool = False


# Of cells that mrsort makes, each of which is its own text. No output has this separator.
TEXTS = CellSource(Dialect(b"\0", quote=b""), Schema(()))


class TableFormat(OutputFormat, ABC):
    """An output of rows, which are those of the inputs or are made of their cells."""

    columns: "Sequence[TableColumn]" = ()
    dialect = BARE_CELLS  # of the cells that `scan` gives
    has_types = False  # if so, it has no header, and its columns need distinct names
    can_be_indexed = True
    finds_paths = False  # `scan` does, so a key such as `meta.ts` needs no cell of its own
    paths: Collection[str] = ()  # as in Schema
    preamble = b""  # which ends in the header
    header = b""
    bom = b""
    separator = b""
    line_end = b"\n"  # all that follows a row's last cell
    is_lines = False

    @abstractmethod
    def keeps_rows(self, source: InputFormat) -> bool:
        """Whether rows of that format can be written as they came."""

    def with_columns(self, columns: "Sequence[TableColumn]") -> Self:
        other = copy.copy(self)
        other.columns = columns
        return other

    def sorted_by(self, keys: "Sequence[tuple[TableColumn, Key]]") -> Self:
        """For files that record their order."""
        return self

    def compressed(self, compression: str) -> Self | None:
        """None unless it compresses its own files."""
        return None

    # What only some formats can do.

    def project(self, part: RowPart, source: CellSource) -> Projection:
        raise _unsupported("made from cells")

    def holds_as_written(self, characters: bytes) -> bool:
        """Whether a cell of those, or an empty one, needs nothing but a separator before it."""
        return False

    def open_rows(self) -> Projection | None:
        """For rows that it keeps as they came: each without its end, so that cells can follow.
        None if `project` gives that. Its table has some columns."""
        return None

    def before_cell(self, column: int) -> bytes:
        """Of any column but the first."""
        raise _unsupported("made from cells")

    def missing_cell(self) -> bytes:
        raise _unsupported("made from cells")

    def derive(self, columns: "Sequence[TableColumn]", header: bytes = b"") -> Self:
        """For rows that are made from cells, of which any may be missing."""
        raise _unsupported("made from cells")

    def as_rebuilt(self) -> OutputFormat:
        """For a plan whose rows are all made from cells. Those are quoted as any reader expects,
        so the next run need not be told of them."""
        return self if self.has_types else OutputFormat(encoding=self.encoding)

    def text_cells(
        self, texts: Sequence[str | None], first: int = 0, *, ends_row: bool = False
    ) -> bytes:
        """As neighbours in a row, from the column `first` on. None is a missing cell."""
        cells = dict(enumerate([(text or "").encode(errors="surrogateescape")] for text in texts))
        columns = [None if text is None else at for at, text in enumerate(texts)]
        part = RowPart(columns, first, ends_row)
        encoder = RowEncoder.keyless(self.project(part, TEXTS))
        encoded = encoder.encode(Rows.from_cells([b""], cells, TEXTS.dialect))
        if encoded.unwritable:
            raise unquotable(", ".join(quote(text or "") for text in texts))
        return encoded.records.joined_values()[0]

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        """Reads back whole rows."""
        raise _unsupported("indexed")

    def narrowing(self, kept: Sequence[int], narrow: Self) -> Callable[[bytes], bytes]:
        """Turns whole rows into those of `narrow`, which has only some of its columns."""
        value = narrow.project(RowPart(kept), CellSource(self.dialect, Schema(())))
        encoder = RowEncoder.keyless(value)

        def narrowed(rows: bytes) -> bytes:
            return encoder.encode(self.scan(rows, encoder.columns)).records.joined_values()[0]

        return narrowed

    def describe(self) -> dict[str, object]:
        """For an index, from which `restore_format` makes it again."""
        raise _unsupported("indexed")


def unquotable(cells: str) -> Error:
    problem = f"{cells} would not read back from the output, which has no quote, or only UTF-8"
    return Error(problem, remedy="give --quote, --escape or --encoding, or another --format")


def _unsupported(done: str) -> Error:
    return Error(f"rows of this format cannot be {done}", remedy="convert the input to CSV")
