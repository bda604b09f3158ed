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
WHOLE_LINE = "\0line"  # the name of a column that an open schema may be asked for


class ReadSpec(NamedTuple):
    """What an operation wants of its inputs."""

    columns: Sequence[str] = ()
    lines: bool = False  # plain lines, with no header or quoting
    keep_bom: bool = False  # a byte order mark is part of the first line
    keep_empty: bool = False  # an empty file has a split
    keep_lines: bool = False  # that are not rows, even in a file that has nothing else
    takes_pairs: bool = False  # a file of typed pairs will do too


class Schema(NamedTuple):
    names: tuple[str, ...]  # numbers, if there is no header. None at all, if the input is empty
    has_header: bool = False
    is_lines: bool = False  # rows are lines, with any number of cells
    separator: bytes = b""  # which hints at how numbers are spelled
    is_vacant: bool = False  # it has no filled cell, so any other input's names suit it
    is_open: bool = False  # rows name their own cells, and may have others than these
    order: tuple[int, ...] | None = None  # of the rows' own columns, if the others lie within those
    paths: Collection[str] = ()  # the names that may lead into a nested cell, as `meta.ts` does
    types: Mapping[int, "ColumnType"] = {}  # where they are known
    constants: Collection[int] = ()  # the columns that its folders give it

    @property
    def columns(self) -> Sequence[int]:
        """Those that make up a row. A path such as `meta.ts` is not among them."""
        return range(len(self.names)) if self.order is None else self.order

    @property
    def named_width(self) -> int:
        """The width without the nameless columns that trailing separators make."""
        width = len(self.names)
        while width > 1 and not self.names[width - 1].strip(SPACES):
            width -= 1
        return width

    def find(self, names: Sequence[str], file: str) -> list[int]:
        """A number counts only the columns that make up a row."""
        if self.order is None:
            return find_columns(names, self.names, file)
        own, others = list(self.order), set(range(len(self.names))) - set(self.order)
        every = own + sorted(at for at in others if self.names[at] in names)
        for name in filter(is_number, names):
            find_columns([name], [self.names[at] for at in own], file)
        return [every[at] for at in find_columns(names, [self.names[at] for at in every], file)]

    def name_of(self, column: int) -> str:
        """For a message. One with no name, as past the end of short lines, has its number."""
        name = self.names[column].strip(SPACES) if column < len(self.names) else ""
        return name or str(column + 1)


class RowBatch(Rows, ABC):
    """Neighbouring rows of an input. Each has its line end, even the input's last."""

    input_size = 0  # of all that they were read from, which the ledger adds up
    lines = 0  # that they take, if that may be more than one each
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
    file: tuple[Store, str] | None = None  # if any process can read its bytes at their offsets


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
    # The rest are for a columnar format.
    extent: range | None = None  # if not all of it
    size: int = 1 << 20  # of a batch
    carried: Collection[int] = ()  # columns that are wanted as they are stored, and not as text
    wants_rows: bool = False  # as text, with all their columns


class Scatter(Protocol):
    def __call__(self, scan: Callable[[Iterable[bytes]], T], /) -> Iterable[T]:
        """Has workers call `scan` on the chunks of each range of a file. Results are in order.
        If the format has a `row_end`, each range ends in one, unless the next is too far off."""


class InputFormat(ABC):
    """The format of one input. Tasks get it pickled."""

    name = ""  # as `--input-format` has it
    # It reads its own file, and no chunks. Its offsets are of rows of one size, which is a guess.
    is_columnar = False
    size = 0  # of those rows
    holds_pairs = False  # a job's, in place of rows of cells
    schema: Schema
    dialect = BARE_CELLS  # of its batches' cells
    preamble = b""  # all that comes before the rows
    first_line = 1  # of the rows
    row_end = b""  # if a chunk that ends so is likely to end with a row, which spares a copy

    @classmethod
    def sniff(cls, probe: Probe) -> "tuple[InputFormat, Sample]":
        raise NotImplementedError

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

    def as_cell(self, text: str | None, kind: str = "text") -> bytes:
        """In its dialect. `kind` is as in `ColumnType`."""
        return (text or "").encode(errors="surrogateescape")

    def survey(self, rows: RowBatch, found: "dict[int | str, ColumnType]", *, typed: bool) -> None:
        """Adds the type of each column to `found`: by its name if the schema is open, and then
        the rows have no cells, or else by its number. Unless `typed`, only the names count."""
        raise NotImplementedError

    def comments(self) -> bytes:
        """Those of `--comment` that are in the preamble."""
        return b""

    def with_nulls(self) -> Self:
        """Its cells of no bytes are null, as beside an input that has nulls they must be."""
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
