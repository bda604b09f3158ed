"""The storage boundary. Inputs, spills, tasks' files and outputs all go through a `Store`.

A store's methods raise OSError or StoreError. A `Writer`'s errors already name their remedy.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Literal, NamedTuple, Protocol

from mrsort.storage.reader import RangeStream, Reader, ReopeningReader

JOB_RECORD, SUCCESS = "_job.json", "_SUCCESS"  # in an output directory
RUNNING = "running"  # marks a distant scratch folder whose run is not over

Kind = Literal["file", "folder", "other"]


class Stamp(NamedTuple):
    """A file's metadata, which changes whenever the file does."""

    kind: Kind
    size: int
    modified: int
    identity: int  # such as an inode: the same for every link to the file
    touched: int  # such as ctime: no copy or tool can preserve it, and chmod changes it too

    def matches(self, other: "Stamp | None") -> bool:
        """Whether the two are equal, apart from `touched`."""
        return other is not None and other[:-1] == self[:-1]


FOLDER = Stamp("folder", 0, 0, -1, 0)  # for stores in which a folder is only a prefix of names


class Writer(Protocol):
    """A file that appears under its name when it is finished, or never."""

    size: int

    def write(self, data: bytes) -> None: ...
    def release_descriptor(self) -> None:
        """Frees its file descriptor and its buffer until the next write."""

    def finish(self) -> None: ...
    def abandon(self) -> None:
        """Discards the file, unless it was finished."""


def write_whole(writer: Writer, chunks: Iterable[bytes]) -> int:
    """Writes and finishes a file, or abandons it on an error. Returns its size."""
    try:
        for chunk in chunks:
            writer.write(chunk)
        writer.finish()
    finally:
        writer.abandon()
    return writer.size


class Destination(Protocol):
    def create(self, name: str) -> Writer: ...


Divert = Callable[[int, bytes], None]  # takes an offset, and the bytes that belong there
# One file that several tasks write at once. Given an offset, it returns a place to write there.
SharedFile = Callable[[int, Divert | None], Destination]


class Draft(ABC):
    """An output that is hidden until it is committed, as with Hadoop's OutputCommitter. If the
    output is a single file, that file's name is the empty string."""

    replaces: Stamp | None  # of what had the output's name when the draft was made
    staging: "Store"  # where tasks write what `adopt` takes
    shared_file: SharedFile | None

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def adopt(self, staged: str, name: str) -> None:
        """Moves a file from `staging` into the output, where more may be appended to it."""

    @abstractmethod
    def append(self, name: str, chunks: Iterable[bytes]) -> None: ...

    def can_copy_from(self, store: "Store") -> bool:
        return False

    def copy(self, name: str, source: str, size: int) -> None:
        """Appends the file at the URL `source` by a copy within the store. The source must exist
        until `await_copies` returns."""
        raise NotImplementedError

    def await_copies(self) -> None:
        return None

    @abstractmethod
    def stamp(self, name: str) -> Stamp | None: ...

    def guard(self, stamp: Stamp) -> None:
        """Makes the commit fail if the file to be replaced no longer matches `stamp`. Only a store
        whose commits are slow needs this."""
        return

    @abstractmethod
    def prepare(self, *, fsync: bool) -> None:
        """Does the work that takes space or time, without touching the old output."""

    @abstractmethod
    def commit(self, *, fsync: bool) -> None:
        """Puts the output in its place. If this raises, the output was not committed."""

    @abstractmethod
    def close(self) -> None:
        """Drops whatever was not committed."""


class OpenedInput(NamedTuple):
    file: io.RawIOBase
    stamp: Stamp | None  # None for a pipe
    can_reopen: bool


class Store(ABC):
    """A collection of named files. Tasks inherit it by fork, or receive it pickled."""

    name = ""  # for messages
    is_in_memory = False  # other processes cannot see it, and its files take up memory
    is_distant = False  # each request is slow, and a reader checks the version of what it gets
    is_scarce = False  # it is so small or slow that compressing its files pays
    is_kept = False  # a later run may read it, so what tasks write there needs a checksum
    will_be_synced = False  # its files end with an fsync, so writers start write-back early

    @abstractmethod
    def open(self, name: str) -> Reader: ...

    @abstractmethod
    def create(self, name: str) -> Writer: ...

    @abstractmethod
    def remove(self, name: str) -> None:
        """Removes a file, if it exists."""

    @abstractmethod
    def list(self, name: str) -> list[str] | None:
        """The names in a folder, in any order. None if it is not one."""

    @abstractmethod
    def stamp(self, name: str) -> Stamp | None:
        """The stamp of a file or folder, or None if there is none."""

    @abstractmethod
    def draft(self, name: str, *, is_folder: bool, temp_dir: str = "") -> Draft: ...

    def kind(self, name: str) -> Kind | None:
        return stamp.kind if (stamp := self.stamp(name)) else None

    def remove_all(self, names: Sequence[str]) -> None:
        for name in names:
            self.remove(name)

    def file_stamp(self, name: str) -> Stamp | None:
        """As `stamp`, but None for anything other than a regular file."""
        return stamp if (stamp := self.stamp(name)) and stamp.kind == "file" else None

    def open_range(self, name: str, start: int, stop: int) -> Reader:
        """Opens a file of which this range will be read in order, so it can be prefetched."""
        return self.open(name)

    def open_scattered(self, name: str, spread: int) -> io.RawIOBase:
        """Opens a file for reads that seek back by up to `spread` bytes, or anywhere if it is 0."""
        return self.reopen_input(name).file

    # Only distant stores override these.

    def as_of(self, stamp: Stamp | None) -> "Store":
        """A view of the store for one file, whose readers refuse any other version of it."""
        return self

    def within(self, window: int) -> "Store":
        """A view of the store whose readers each buffer at most `window` bytes."""
        return self

    def url(self, name: str) -> str:
        raise NotImplementedError

    def children(self, name: str, start: str = "") -> Sequence[str]:
        """The names in a folder that begin with `start`. Those of folders end in a slash."""
        raise NotImplementedError

    def files_below(self, name: str) -> Sequence[str]:
        """The files at any depth in a folder, by their names relative to it."""
        raise NotImplementedError

    def scratch(
        self, parent: str, *, keep: bool, is_scarce: bool
    ) -> AbstractContextManager["Store"]:
        """A new temporary folder in `parent`, which is removed at the end unless `keep` is set."""
        raise NotImplementedError

    def clear(self) -> None:
        """Empties a folder that `scratch` made."""
        raise NotImplementedError

    # Optional abilities.

    def local_path(self, name: str) -> str | None:
        """The absolute path by which other programs can open a file, if it has one."""
        return None

    def move(self, name: str, other: "Store") -> bool:
        """Moves a file to another store without copying it. Returns False if it cannot."""
        return False

    def shared(self, name: str) -> SharedFile:
        """A file that several tasks write at once, each at its own offset."""
        raise NotImplementedError

    def finish_shared(self, name: str, size: int) -> None:
        """Truncates a shared file to `size`, and syncs it if `will_be_synced` is set."""
        raise NotImplementedError

    def discard(self, name: str, start: int, stop: int) -> bool:
        """Frees a range that will not be read again. Returns False if this store cannot."""
        return False

    def open_input(self, name: str, shown_name: str) -> OpenedInput:
        """Opens an input to be read from its start. In a local store it may be a pipe."""
        return OpenedInput(RangeStream(self.open(name)), self.stamp(name), can_reopen=True)

    def reopen_input(self, name: str) -> OpenedInput:
        """Opens an input again, as a stream that holds no descriptor between reads."""
        stream = RangeStream(ReopeningReader(partial(self.open, name)))
        return OpenedInput(stream, self.stamp(name), can_reopen=True)
