"""The format boundary, after Hadoop's InputFormat and OutputFormat.

The main process sniffs each input once, and has its format cut it into splits. A map task has the
format read its split as batches, each with the rows' bytes and the cells that were asked for.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Projection, Rows
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, Fault
from mrsort.formats.options import InputOptions
from mrsort.keys.column_format import SPACES
from mrsort.storage.streams import InputStream

T = TypeVar("T")
SAMPLE_ROWS = 1000
MAX_BATCH_ROWS = 1 << 15


class ReadSpec(NamedTuple):
    """What an operation wants of its inputs."""

    columns: Sequence[str] = ()
    lines: bool = False  # plain lines, with no header or quoting
    keep_bom: bool = False  # a byte order mark is part of the first line
    keep_empty: bool = False  # an empty file has a split
    keep_lines: bool = False  # that are not rows, even in a file that has nothing else


class Schema(NamedTuple):
    names: tuple[str, ...]  # numbers, if there is no header. None at all, if the input is empty
    has_header: bool = False
    is_lines: bool = False  # rows are lines, with any number of cells
    separator: bytes = b""  # which hints at how numbers are spelled
    is_vacant: bool = False  # it has no filled cell, so any other input's names suit it

    @property
    def named_width(self) -> int:
        """The width without the nameless columns that trailing separators make."""
        width = len(self.names)
        while width > 1 and not self.names[width - 1].strip(SPACES):
            width -= 1
        return width

    def name_of(self, column: int) -> str:
        """For a message. One with no name, as past the end of short lines, has its number."""
        name = self.names[column].strip(SPACES) if column < len(self.names) else ""
        return name or str(column + 1)


class RowBatch(Rows, ABC):
    """Neighbouring rows of an input. Each has its line end, even the input's last."""

    input_size = 0  # of all that they were read from, which the ledger adds up
    blank_rows = 0  # that were left out
    comments = b""  # the lines that were among them
    footer = b""  # the lines that follow the input's last row

    @abstractmethod
    def line_of(self, row: int) -> int: ...

    def faults(self) -> dict[int, Fault]:
        """Of the rows that are bad whatever is asked of them."""
        return {}

    def notes(self) -> Iterator["Note"]:
        """What was odd about them, though none is bad for it."""
        return iter(())

    def joined(self) -> bytes:
        """The rows, end to end."""
        return b"".join(map(self.row, range(self.count)))


class Note(NamedTuple):
    """Something that is counted, and warned of once."""

    topic: str
    rows: int
    first: Callable[[], tuple[int, str]]  # its line and the message, which take time to find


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


class Extent(NamedTuple):
    """Whole rows, by their offsets from the end of the preamble."""

    start: int
    stop: int
    line: int
    is_overlong: bool = False  # it stops inside a row that is past the limit
    is_last: bool = False  # which need only be said of one that has a footer


class BatchSpec(NamedTuple):
    name: str  # of the input, for errors
    line: int  # that the chunks begin on
    is_overlong: bool = False  # as in Extent
    drop_bare: bool = False  # rows of nothing but separators are left out
    max_rows: int = MAX_BATCH_ROWS
    is_last: bool = True  # the chunks end where the input does


class Scatter(Protocol):
    def __call__(self, scan: Callable[[Iterable[bytes]], T], /) -> Iterable[T]:
        """Has workers call `scan` on the chunks of each range of a file. Results are in order.
        If the format has a `row_end`, each range ends in one, unless the next is too far off."""


class InputFormat(ABC):
    """The format of one input. Tasks get it pickled."""

    schema: Schema
    dialect: Dialect | None = None  # if it is delimited text
    preamble = b""  # all that comes before the rows
    first_line = 1  # of the rows
    row_end = b""  # if a chunk that ends so is likely to end with a row, which spares a copy

    @classmethod
    @abstractmethod
    def claims(cls, probe: Probe) -> bool: ...

    @classmethod
    @abstractmethod
    def sniff(cls, probe: Probe) -> "tuple[InputFormat, Sample]": ...

    @abstractmethod
    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        """Of about `size` bytes. `scatter`, if given, reads the same bytes as `chunks`, faster."""

    @abstractmethod
    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        """Of one split, with the cells of `columns`."""

    @abstractmethod
    def header(self, columns: Iterable[int]) -> Rows:
        """The schema's names, as one row."""

    @abstractmethod
    def output(self, encoding: str, formats: "Iterable[InputFormat]") -> "TableFormat":
        """For a table whose first input has this format. `formats` are those of all its inputs."""

    def comments(self) -> bytes:
        """Those of `--comment` that are in the preamble."""
        return b""

    def with_schema(self, schema: Schema) -> Self:
        other = copy.copy(self)
        other.schema = schema
        return other


class OutputFormat:
    """`name` goes in the job record, so that the next run reads the files without guessing."""

    can_concatenate = True  # files that tasks write apart are one file when put end to end

    def __init__(self, name: str = "", encoding: str = "utf-8") -> None:
        self.name, self.encoding = name, encoding


class TableFormat(OutputFormat, ABC):
    """An output of rows, which are those of the inputs or are made of their cells."""

    preamble = b""  # which ends in the header
    header = b""
    bom = b""
    separator = b""
    line_end = b"\n"
    is_lines = False

    @abstractmethod
    def keeps_rows(self, source: InputFormat) -> bool:
        """Whether rows of that format can be written as they came."""

    # What only some formats can do.

    def requoted(self, source: InputFormat, value: Projection) -> Projection:
        """The projection, made safe for cells of that format."""
        raise _unsupported("made from cells")

    def empty_cell(self) -> bytes:
        raise _unsupported("made from cells")

    def derive(self, header: bytes) -> Self:
        """For rows that are made from cells, under another header."""
        raise _unsupported("made from cells")

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        """Reads back whole rows."""
        raise _unsupported("indexed")

    def describe(self) -> dict[str, object]:
        """For an index, from which `restore_format` makes it again."""
        raise _unsupported("indexed")


def _unsupported(done: str) -> Error:
    return Error(f"rows of this format cannot be {done}", remedy="convert the input to CSV")
