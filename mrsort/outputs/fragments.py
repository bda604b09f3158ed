"""What a task writes. Nothing of it is output until the main process takes it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xxhash import xxh3_64

from mrsort._kernel.rows import Rows
from mrsort.errors import Error
from mrsort.sizes import KB
from mrsort.storage.base import Store
from mrsort.storage.errors import damaged_temp_file

# A row's key cells. None is a line that has no key, and no cells are ones not stored.
KeyCells = list[bytes] | None
EndKeys = tuple[KeyCells, KeyCells]  # of a first row and a last


def part_name(number: int, output: str = "part", phase: str = "reduce") -> str:
    return f"{output}-{phase[0]}-{number:05}"


def output_of(file: str) -> str:
    """The `output` of a `part_name`, with any suffix."""
    return file.rsplit("-", 2)[0]


def stored_cells(rows: Rows, columns: Iterable[int], row: int) -> list[bytes]:
    """As an index has them. Where null differs from the empty text, that is as written."""
    cells = rows.cells_as_written if rows.dialect.has_nulls else rows.cells
    return [cells(column)[row] for column in columns]


class OutputEncoding(NamedTuple):
    """Compressed streams can be joined end to end, so tasks compress side by side."""

    encoding: str = "utf-8"
    compression: str = ""

    def encode(self, data: bytes) -> bytes:
        try:
            return data if self.encoding == "utf-8" else data.decode().encode(self.encoding)
        except UnicodeError as cause:  # of a cell that was escaped, or came from another format
            problem = f"a cell cannot be written in {self.encoding} ({cause})"
            raise Error(problem, remedy="give --format jsonl or parquet") from None

    def decode(self, data: bytes) -> bytes:
        return data if self.encoding == "utf-8" else data.decode(self.encoding).encode()


AS_IT_IS = OutputEncoding()


class IndexEntry(NamedTuple):
    """Whole rows of one file, which the index points to."""

    file: str
    offset: int
    size: int
    checksum: int
    first: KeyCells
    last: KeyCells


class Fragment(NamedTuple):
    name: str  # of the output file that it belongs to
    stored: str
    size: int
    entries: list[IndexEntry]  # with offsets in the fragment
    checksum: int | None = None  # if it is kept for a later run
    offset: int = 0  # in `stored`, if that is a file which it shares


class Piece(NamedTuple):
    """A task's share of a file that has a footer."""

    name: str
    size: int
    footer: bytes


def read_fragment(store: Store, fragment: Fragment) -> Iterator[bytes]:
    try:
        with store.open_range(fragment.stored, 0, fragment.size) as file:
            is_checked = fragment.checksum is not None or store.is_distant  # whose files are whole
            if not is_checked and file.size() != fragment.size:
                raise damaged_temp_file(fragment.stored)
            yield from file.chunks(0, fragment.size, 512 * KB)
    except (FileNotFoundError, EOFError):
        raise damaged_temp_file(fragment.stored) from None


def is_intact(store: Store, fragment: Fragment) -> bool:
    """Of one that was kept."""
    digest = xxh3_64()
    try:
        with store.open(fragment.stored) as file:
            for chunk in file.chunks(fragment.offset, fragment.offset + fragment.size, 512 * KB):
                digest.update(chunk)
    except (OSError, EOFError):
        return False
    return digest.intdigest() == fragment.checksum
