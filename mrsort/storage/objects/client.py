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
    size: int
    version: str  # its ETag, or whatever else changes with its content
    mark: int = 0  # of the upload that made it, if that was mrsort's and the store says so

    def stamp(self, url: str) -> Stamp:
        version, identity = (
            xxh3_64_intdigest(ascii(each).encode())
            for each in (self.version, url.partition("://")[2])
        )
        return Stamp("file", self.size, version, identity, self.mark or version)


class Client(ABC):
    """Raises FileNotFoundError for a missing object, and StoreError for all else. A folder's URL
    ends in a slash."""

    @abstractmethod
    def head(self, url: str) -> ObjectInfo | None: ...

    @abstractmethod
    def get(
        self, url: str, start: int, stop: int, size: int | None
    ) -> tuple[bytes, ObjectInfo | None]:
        """Less only at its end. The info is of those very bytes, and may be left out only if the
        object's `size` was given."""

    @abstractmethod
    def children(self, folder: str, start: str = "") -> list[str]:
        """The names in it that begin with `start`. Those of folders end in a slash."""

    @abstractmethod
    def objects_below(self, folder: str) -> dict[str, ObjectInfo]:
        """To any depth, by their names from there."""

    @abstractmethod
    def is_folder(self, folder: str) -> bool: ...

    @abstractmethod
    def delete(self, urls: Sequence[str]) -> None:
        """Those that are not there are no error."""

    @abstractmethod
    def clear(self, folder: str) -> bool:
        """Deletes all that is in it, or on its way there. False if it found nothing."""

    @abstractmethod
    def upload(self, url: str, temp_dir: str) -> Upload: ...

    @abstractmethod
    def check_writable(self, url: str) -> None:
        """Leaves no trace."""

    def can_copy_from(self, other: "Client") -> bool:
        return False


def warn_of_leftovers(url: str, what: str, error: StoreError) -> None:
    problem = f"{url}: {what} may be left behind ({error.reason or error})"
    warnings.warn(printable(f"{problem}; remove them"), DataWarning, stacklevel=2)
