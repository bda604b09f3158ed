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
RUNNING = "running"  # in a distant scratch store, until its run is over

Kind = Literal["file", "folder", "other"]


class Stamp(NamedTuple):
    """Changes when a file does."""

    kind: Kind
    size: int
    modified: int
    identity: int  # the same under each of its names
    touched: int  # as `modified`, but no copy or tool can keep it, and chmod changes it too

    def matches(self, other: "Stamp | None") -> bool:
        """In all but `touched`."""
        return other is not None and other[:-1] == self[:-1]


FOLDER = Stamp("folder", 0, 0, -1, 0)  # where a folder is only the start of some names


class Writer(Protocol):
    """A file that appears under its name when it is finished, or never."""

    size: int

    def write(self, data: bytes) -> None: ...
    def release_descriptor(self) -> None:
        """Holds no file descriptor, and no data, until it is next used."""

    def finish(self) -> None: ...
    def abandon(self) -> None:
        """Does nothing to a finished file."""


def write_whole(writer: Writer, chunks: Iterable[bytes]) -> int:
    """Finishes the file or abandons it. Returns its size."""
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
# One file that tasks write side by side. Given an offset, it stands in for a store.
SharedFile = Callable[[int, Divert | None], Destination]


class Draft(ABC):
    """An output that is out of sight until it is committed, as under Hadoop's OutputCommitter.
    Where the output is one file, that file's name is empty."""

    replaces: Stamp | None
    staging: "Store"  # where tasks write what `adopt` takes
    shared_file: SharedFile | None

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def adopt(self, staged: str, name: str) -> None:
        """Takes a file from `staging`, as the start of one of the output's."""

    @abstractmethod
    def append(self, name: str, chunks: Iterable[bytes]) -> None: ...

    def can_copy_from(self, store: "Store") -> bool:
        return False

    def copy(self, name: str, source: str, size: int) -> None:
        """Has the store append the file at that URL, which must stay until `await_copies`."""
        raise NotImplementedError

    def await_copies(self) -> None:
        return None

    @abstractmethod
    def stamp(self, name: str) -> Stamp | None: ...

    def guard(self, stamp: Stamp) -> None:
        """Has the commit fail if the file no longer matches, where a commit can take long."""
        return

    @abstractmethod
    def prepare(self, *, fsync: bool) -> None:
        """Does all that takes space or time, while what was there is still untouched."""

    @abstractmethod
    def commit(self, *, fsync: bool) -> None:
        """Puts the output in its place. If this raises, it has not."""

    @abstractmethod
    def close(self) -> None:
        """Drops whatever was not committed."""


class OpenedInput(NamedTuple):
    file: io.RawIOBase
    stamp: Stamp | None  # which a pipe lacks
    can_reopen: bool


class Store(ABC):
    """Files by name. Tasks get it by fork, or pickled."""

    name = ""  # for messages
    is_in_memory = False  # so no other process sees it, and a file that waits there costs memory
    is_distant = False  # each request is slow, and a reader checks the version of what it gets
    is_scarce = False  # its space or its speed is worth the time that compression takes
    is_kept = False  # a later run may read it, so what tasks write there needs a checksum
    will_be_synced = False  # so it pays to begin writing to the disk early

    @abstractmethod
    def open(self, name: str) -> Reader: ...

    @abstractmethod
    def create(self, name: str) -> Writer: ...

    @abstractmethod
    def remove(self, name: str) -> None:
        """Does nothing if there is no such file."""

    @abstractmethod
    def list(self, name: str) -> list[str] | None:
        """The names in a folder, in any order. None if it is not one."""

    @abstractmethod
    def stamp(self, name: str) -> Stamp | None:
        """None if nothing has that name."""

    @abstractmethod
    def draft(self, name: str, *, is_folder: bool, temp_dir: str = "") -> Draft: ...

    def kind(self, name: str) -> Kind | None:
        return stamp.kind if (stamp := self.stamp(name)) else None

    def remove_all(self, names: Sequence[str]) -> None:
        for name in names:
            self.remove(name)

    def file_stamp(self, name: str) -> Stamp | None:
        """None for all but a file."""
        return stamp if (stamp := self.stamp(name)) and stamp.kind == "file" else None

    def open_range(self, name: str, start: int, stop: int) -> Reader:
        """For these bytes, which will be read in order."""
        return self.open(name)

    def open_scattered(self, name: str, spread: int) -> io.RawIOBase:
        """For reads that go back by up to `spread` bytes. With none, they may be anywhere."""
        return self.reopen_input(name).file

    # What only a distant store has.

    def as_of(self, stamp: Stamp | None) -> "Store":
        """For one file, whose readers then refuse any other version."""
        return self

    def within(self, window: int) -> "Store":
        """With readers that each hold no more than `window` bytes."""
        return self

    def url(self, name: str) -> str:
        raise NotImplementedError

    def children(self, name: str, start: str = "") -> Sequence[str]:
        """The names in a folder that begin with `start`. Those of folders end in a slash."""
        raise NotImplementedError

    def files_below(self, name: str) -> Sequence[str]:
        """To any depth, by their names from that folder."""
        raise NotImplementedError

    def scratch(
        self, parent: str, *, keep: bool, is_scarce: bool
    ) -> AbstractContextManager["Store"]:
        """A new folder in `parent`, which is gone at the end unless it is to be kept."""
        raise NotImplementedError

    def clear(self) -> None:
        """Empties such a folder."""
        raise NotImplementedError

    # What only some stores can do.

    def local_path(self, name: str) -> str | None:
        """The absolute path by which other programs can open it."""
        return None

    def move(self, name: str, other: "Store") -> bool:
        """Gives a file to another store, with no copy. False if it cannot."""
        return False

    def shared(self, name: str) -> SharedFile:
        """A file that tasks write side by side."""
        raise NotImplementedError

    def finish_shared(self, name: str, size: int) -> None:
        """Cuts off whatever lies past `size`, and syncs it if it `will_be_synced`."""
        raise NotImplementedError

    def discard(self, name: str, start: int, stop: int) -> bool:
        """Frees these bytes of a file, which will not be read again. False if it never can."""
        return False

    def open_input(self, name: str, shown_name: str) -> OpenedInput:
        """To be read from the start. A store that has pipes opens those too."""
        return OpenedInput(RangeStream(self.open(name)), self.stamp(name), can_reopen=True)

    def reopen_input(self, name: str) -> OpenedInput:
        """A file that was opened before. It holds no descriptor."""
        stream = RangeStream(ReopeningReader(partial(self.open, name)))
        return OpenedInput(stream, self.stamp(name), can_reopen=True)
