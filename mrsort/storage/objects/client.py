"""What mrsort asks of an object store. Every name is a whole URL."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from mrsort.errors import DataWarning, StoreError, printable
from mrsort.storage.base import Stamp
from mrsort.storage.objects.upload import Upload


class ObjectInfo(NamedTuple):
    """An object's metadata."""

    size: int
    version: str  # its ETag, or whatever else changes with its content
    mark: int = 0  # identifies the `Upload` that wrote it, or is 0 if that is unknown

    def stamp(self, url: str) -> Stamp:
        version, identity = (
            xxh3_64_intdigest(ascii(each).encode())
            for each in (self.version, url.partition("://")[2])
        )
        return Stamp("file", self.size, version, identity, self.mark or version)


class Client(ABC):
    """The requests to one kind of store. They raise FileNotFoundError for a missing object, and
    StoreError for any other failure. A folder's URL ends in a slash."""

    @abstractmethod
    def head(self, url: str) -> ObjectInfo | None: ...

    @abstractmethod
    def get(
        self, url: str, start: int, stop: int, size: int | None
    ) -> tuple[bytes, ObjectInfo | None]:
        """Reads a range, which is short only at the object's end. The info describes the version
        that was read, and may be None only if the object's `size` was given."""

    @abstractmethod
    def children(self, folder: str, start: str = "") -> list[str]:
        """The names in a folder that begin with `start`. Those of folders end in a slash."""

    @abstractmethod
    def objects_below(self, folder: str) -> dict[str, ObjectInfo]:
        """The objects at any depth in a folder, by their names relative to it."""

    @abstractmethod
    def is_folder(self, folder: str) -> bool: ...

    @abstractmethod
    def delete(self, urls: Sequence[str]) -> None:
        """Deletes objects, and ignores those that do not exist."""

    @abstractmethod
    def clear(self, folder: str) -> bool:
        """Deletes a folder's objects and open uploads. Returns whether there were any."""

    @abstractmethod
    def upload(self, url: str, temp_dir: str) -> Upload: ...

    @abstractmethod
    def check_writable(self, url: str) -> None:
        """Raises if the URL cannot be written, and leaves nothing behind."""

    def can_copy_from(self, other: "Client") -> bool:
        return False


def warn_of_leftovers(url: str, what: str, error: StoreError) -> None:
    problem = f"{url}: {what} may be left behind ({error.reason or error})"
    warnings.warn(printable(f"{problem}; remove them"), DataWarning, stacklevel=2)
