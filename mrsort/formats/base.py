"""The format boundary for inputs, after Hadoop's InputFormat. `output.py` has the other half.

The main process sniffs each input once, and has its format cut it into splits. A map task has the
format read its split as batches, each with the rows' bytes and the cells that were asked for.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeVar

from mrsort._kernel.dialect import BARE_CELLS
from mrsort._kernel.rows import Rows
from mrsort.diagnostics import Diagnostics
from mrsort.errors import DataError, Fault
from mrsort.formats.columns import find_columns, is_number
from mrsort.formats.options import InputOptions
from mrsort.keys.column_format import SPACES
from mrsort.sizes import show_size
from mrsort.storage.base import Store
from mrsort.storage.streams import InputStream

if TYPE_CHECKING:
    from mrsort.formats.output import TableFormat
    from mrsort.formats.types import ColumnType

T = TypeVar("T")
SAMPLE_ROWS = 1000
MAX_BATCH_ROWS = 1 << 15
MAX_COLUMNS = 65536
UNLIMITED = 1 << 30  # as a scanner's limit on rows, or on a row's size
WHOLE_LINE = "\0line"  # a column of an open schema that holds each row's whole line


class ReadSpec(NamedTuple):
    """What an operation needs from its inputs."""

    columns: Sequence[str] = ()
    lines: bool = False  # plain lines, with no header or quoting
    keep_bom: bool = False  # a byte order mark is part of the first line
    keep_empty: bool = False  # an empty file has a split
    keep_lines: bool = False  # comments and footers are kept, even in a file with no rows
    takes_pairs: bool = False  # a file of typed pairs is accepted too


class Schema(NamedTuple):
    """The columns of one input."""

    names: tuple[str, ...]  # numbers if there is no header, and empty if the input is
    has_header: bool = False
    is_lines: bool = False  # rows are lines, with any number of cells
    separator: bytes = b""  # which hints at how numbers are spelled
    is_vacant: bool = False  # it has no filled cell, so any other input's names suit it
    is_open: bool = False  # rows name their own cells, and may have others than these
    order: tuple[int, ...] | None = None  # the columns that make up a row, if not all do
    paths: Collection[str] = ()  # the names that may lead into a nested cell, as `meta.ts` does
    types: Mapping[int, "ColumnType"] = {}  # where they are known
    constants: Collection[int] = ()  # the columns that come from Hive's folders

    @property
    def columns(self) -> Sequence[int]:
        """The columns that make up a row. A path such as `meta.ts` is not among them."""
        return range(len(self.names)) if self.order is None else self.order

    @property
    def named_width(self) -> int:
        """The width without the nameless columns that trailing separators make."""
        width = len(self.names)
        while width > 1 and not self.names[width - 1].strip(SPACES):
            width -= 1
        return width

    def find(self, names: Sequence[str], file: str) -> list[int]:
        """The position of each named column. A number counts only those that make up a row."""
        if self.order is None:
            return find_columns(names, self.names, file)
        own, others = list(self.order), set(range(len(self.names))) - set(self.order)
        every = own + sorted(at for at in others if self.names[at] in names)
        for name in filter(is_number, names):
            find_columns([name], [self.names[at] for at in own], file)
        return [every[at] for at in find_columns(names, [self.names[at] for at in every], file)]

    def name_of(self, column: int) -> str:
        """A column's name for a message, or its number if it has none."""
        name = self.names[column].strip(SPACES) if column < len(self.names) else ""
        return name or str(column + 1)


class RowBatch(Rows, ABC):
    """Consecutive rows of an input. Each has a line end, even the input's last."""

    input_size = 0  # the input bytes that the batch covers, which the ledger adds up
    lines = 0  # the input lines that it covers, if a row may have several
    blank_rows = 0  # how many were dropped
    comments = b""  # the comment lines among its rows
    footer = b""  # the lines that follow the input's last row

    @abstractmethod
    def line_of(self, row: int) -> int: ...

    def faults(self) -> dict[int, Fault]:
        """The rows that are bad whichever columns are read, and why."""
        return {}

    def notes(self) -> Iterator["Note"]:
        """Oddities that deserve a warning but make no row bad."""
        return iter(())

    def joined(self) -> bytes:
        """The rows, end to end."""
        return b"".join(map(self.row, range(self.count)))


class Note(NamedTuple):
    """An oddity of some rows, which is counted and warned of once."""

    topic: str
    rows: int
    first: Callable[[], tuple[int, str]]  # the first one's line and message, found on demand


class Sample(Protocol):
    """The first rows of an input."""

    def scan(self, columns: Iterable[int], max_rows: int) -> RowBatch: ...


class Probe(NamedTuple):
    """An input that is to be sniffed, and what is known of it from elsewhere."""

    stream: InputStream  # only to be peeked at
    spec: ReadSpec
    options: InputOptions
    diagnostics: Diagnostics
    written_as: str = ""  # the name of its output format, if a job record lists it
    sibling: "InputFormat | None" = None  # of the table's first input
    file: tuple[Store, str] | None = None  # a file that any process can read at any offset


class Extent(NamedTuple):
    """A range of whole rows, as offsets from the end of the preamble."""

    start: int
    stop: int
    line: int
    is_overlong: bool = False  # it stops inside a row that is past the limit
    is_last: bool = False  # it ends the input. Only a format with a footer must set this


class BatchSpec(NamedTuple):
    """How to read one split as batches."""

    name: str  # of the input, for errors
    line: int  # the line that the chunks begin on
    is_overlong: bool = False  # as in Extent
    drop_bare: bool = False  # rows of nothing but separators are left out
    max_rows: int = MAX_BATCH_ROWS
    is_last: bool = True  # the chunks end where the input does
    # The rest are for a columnar format.
    extent: range | None = None  # the offsets to read, or None for all
    size: int = 1 << 20  # of a batch
    carried: Collection[int] = ()  # columns to read in their stored type, and not as text
    wants_rows: bool = False  # every column is needed as text


class Scatter(Protocol):
    def __call__(self, scan: Callable[[Iterable[bytes]], T], /) -> Iterable[T]:
        """Has workers call `scan` on the chunks of each range of a file. Results are in order. If
        the format has a `row_end`, each range ends in one, unless the next is too far off."""


class InputFormat(ABC):
    """How to read one input. Tasks get it pickled."""

    name = ""  # as `--input-format` has it
    # A columnar format reads its own file, not chunks. Its offsets assume rows of one size.
    is_columnar = False
    size = 0  # the estimated size of a columnar input's rows
    holds_pairs = False  # it holds a job's pairs, in place of rows of cells
    schema: Schema
    dialect = BARE_CELLS  # of its batches' cells
    preamble = b""  # all that comes before the rows
    first_line = 1  # of the rows
    row_end = b""  # the bytes that end most rows. Chunks are cut there, to spare a copy

    @classmethod
    def sniff(cls, probe: Probe) -> "tuple[InputFormat, Sample]":
        """Works out an input's format from its start, and returns that with its first rows."""
        raise NotImplementedError

    @abstractmethod
    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        """Cuts the rows into extents of about `size` bytes. `scatter`, if given, reads the same
        bytes as `chunks`, in parallel."""

    @abstractmethod
    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        """Reads one split as batches that have the cells of `columns`."""

    @abstractmethod
    def header(self, columns: Iterable[int]) -> Rows:
        """The schema's names, as one row."""

    @abstractmethod
    def output(self, encoding: str, formats: "Iterable[InputFormat]") -> "TableFormat":
        """The output format of a table that begins with this input. `formats` has all of them."""

    def as_cell(self, text: str | None, kind: str = "text") -> bytes:
        """Spells `text` as a cell of this format. `kind` is as in `ColumnType`."""
        return (text or "").encode(errors="surrogateescape")

    def survey(self, rows: RowBatch, found: "dict[int | str, ColumnType]", *, typed: bool) -> None:
        """Adds the type of each column to `found`. The keys are column numbers, or names if the
        schema is open, and then `rows` need have no cells. Unless `typed`, only names matter."""
        raise NotImplementedError

    def comments(self) -> bytes:
        """The lines of the preamble that match `--comment`."""
        return b""

    def with_nulls(self) -> Self:
        """A copy whose empty cells are null, for use beside an input that has nulls."""
        other = copy.copy(self)
        other.dialect = self.dialect._replace(has_nulls=True)
        return other

    def with_schema(self, schema: Schema) -> Self:
        other = copy.copy(self)
        other.schema = schema
        return other


def bad_row_error(name: str, line: int, fault: Fault) -> DataError:
    remedy = f"{fault.remedy}, or give --bad-rows skip or keep"
    return DataError(name, line, fault.problem, remedy=remedy)


def long_row_error(name: str, line: int, max_row_size: int) -> DataError:
    problem = f"the row is longer than {show_size(max_row_size)}"
    return DataError(name, line, problem, remedy="raise --max-row-size if it is meant")
