"""Fragments: the parts of output files that tasks write, for the main process to put together."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xxhash import xxh3_64

from mrsort._kernel.rows import Rows
from mrsort.errors import Error
from mrsort.sizes import KB
from mrsort.storage.base import Store
from mrsort.storage.errors import damaged_temp_file

# A row's key cells: None for a line that has no key, and empty if they were too long to store.
KeyCells = list[bytes] | None
EndKeys = tuple[KeyCells, KeyCells]  # of a first row and a last


def part_name(number: int, output: str = "part", phase: str = "reduce") -> str:
    return f"{output}-{phase[0]}-{number:05}"


def output_of(file: str) -> str:
    """The `output` that `part_name` was given, from a file's name with any suffix."""
    return file.rsplit("-", 2)[0]


def stored_cells(rows: Rows, columns: Iterable[int], row: int) -> list[bytes]:
    """A row's cells as the index stores them: as written, if null differs from the empty text."""
    cells = rows.cells_as_written if rows.dialect.has_nulls else rows.cells
    return [cells(column)[row] for column in columns]


class OutputEncoding(NamedTuple):
    """An output's text encoding and compression. Each task applies them to its own fragments, since
    compressed streams can be joined end to end."""

    encoding: str = "utf-8"
    compression: str = ""

    def encode(self, data: bytes) -> bytes:
        try:
            return data if self.encoding == "utf-8" else data.decode().encode(self.encoding)
        except UnicodeError as cause:  # the cell was escaped, or came from another format
            problem = f"a cell cannot be written in {self.encoding} ({cause})"
            raise Error(problem, remedy="give --format jsonl or parquet") from None

    def decode(self, data: bytes) -> bytes:
        return data if self.encoding == "utf-8" else data.decode(self.encoding).encode()


AS_IT_IS = OutputEncoding()


class IndexEntry(NamedTuple):
    """A block of whole rows in one file, with the keys of its first and last."""

    file: str
    offset: int
    size: int
    checksum: int
    first: KeyCells
    last: KeyCells


class Fragment(NamedTuple):
    """Consecutive bytes of an output file, which a task has written to a store as `stored`."""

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
            # A kept fragment has been checked already, and an object is never partly written.
            is_checked = fragment.checksum is not None or store.is_distant
            if not is_checked and file.size() != fragment.size:
                raise damaged_temp_file(fragment.stored)
            yield from file.chunks(0, fragment.size, 512 * KB)
    except (FileNotFoundError, EOFError):
        raise damaged_temp_file(fragment.stored) from None


def is_intact(store: Store, fragment: Fragment) -> bool:
    """Whether a fragment that was kept for a later run still matches its checksum."""
    digest = xxh3_64()
    try:
        with store.open(fragment.stored) as file:
            for chunk in file.chunks(fragment.offset, fragment.offset + fragment.size, 512 * KB):
                digest.update(chunk)
    except (OSError, EOFError):
        return False
    return digest.intdigest() == fragment.checksum
