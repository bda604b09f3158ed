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
    """Writes one task's rows as a piece of a file that has a footer."""

    def write(self, rows: bytes) -> None: ...

    def finish(self) -> bytes:
        """Returns the piece's footer."""

    def abandon(self) -> None: ...


class Footer(Protocol):
    """Builds a file's footer from those of its pieces."""

    def add(self, footer: bytes, size: int) -> None:
        """Takes the footer and the size of the file's next piece."""

    def finish(self) -> bytes: ...


class OutputFormat:
    """How pieces make a file. `name` goes in the job record, so that the next run can read the
    files without sniffing."""

    can_concatenate = True  # the tasks' files make one file when put end to end
    has_footer = False  # it is not text, and is written in pieces that share a footer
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
    """Some of an input's columns, as consecutive cells of an output row. None is a missing cell."""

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


# The source of cells that mrsort makes itself, which are unquoted. No output has this separator.
TEXTS = CellSource(Dialect(b"\0", quote=b""), Schema(()))


class TableFormat(OutputFormat, ABC):
    """An output of rows, which are those of the inputs or are made of their cells."""

    columns: "Sequence[TableColumn]" = ()
    dialect = BARE_CELLS  # of the cells that `scan` gives
    has_types = False  # if so, it has no header, and its columns need distinct names
    can_be_indexed = True
    finds_paths = False  # `scan` follows paths, so a key such as `meta.ts` needs no extra cell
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
        """A copy that records this sort order, if the format can."""
        return self

    def compressed(self, compression: str) -> Self | None:
        """A copy that compresses internally, or None if the format cannot."""
        return None

    # What only some formats can do.

    def project(self, part: RowPart, source: CellSource) -> Projection:
        """How to write those cells of a source's rows in this format."""
        raise _unsupported("made from cells")

    def holds_as_written(self, characters: bytes) -> bool:
        """Whether a cell of only these characters, or an empty one, needs no quoting."""
        return False

    def open_rows(self) -> Projection | None:
        """A projection that keeps each row but for its end, so that more cells can follow. None if
        `project` does that already. The table must have columns."""
        return None

    def before_cell(self, column: int) -> bytes:
        """The bytes that come before a cell, in any column but the first."""
        raise _unsupported("made from cells")

    def missing_cell(self) -> bytes:
        raise _unsupported("made from cells")

    def derive(self, columns: "Sequence[TableColumn]", header: bytes = b"") -> Self:
        """A format like this one for new rows of these columns, in which any cell may be
        missing."""
        raise _unsupported("made from cells")

    def as_rebuilt(self) -> OutputFormat:
        """The format to record if every row is made from cells. Such rows have standard quoting, so
        the next run can sniff them."""
        return self if self.has_types else OutputFormat(encoding=self.encoding)

    def text_cells(
        self, texts: Sequence[str | None], first: int = 0, *, ends_row: bool = False
    ) -> bytes:
        """Writes `texts` as consecutive cells, from the column `first` on. None is missing."""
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
        """A function that turns whole rows into those of `narrow`, which has the `kept` columns."""
        value = narrow.project(RowPart(kept), CellSource(self.dialect, Schema(())))
        encoder = RowEncoder.keyless(value)

        def narrowed(rows: bytes) -> bytes:
            return encoder.encode(self.scan(rows, encoder.columns)).records.joined_values()[0]

        return narrowed

    def describe(self) -> dict[str, object]:
        """What an index stores, so that `restore_format` can make this format again."""
        raise _unsupported("indexed")


def unquotable(cells: str) -> Error:
    problem = f"{cells} would not read back from the output, which has no quote, or only UTF-8"
    return Error(problem, remedy="give --quote, --escape or --encoding, or another --format")


def _unsupported(done: str) -> Error:
    return Error(f"rows of this format cannot be {done}", remedy="convert the input to CSV")
