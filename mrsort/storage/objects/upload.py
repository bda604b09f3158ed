"""An object on its way to a store, which nobody sees until it is committed."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock

from mrsort.errors import StoreError
from mrsort.storage.errors import SCRATCH_REMEDY, write_error


class _Spool:
    """A temporary file for the unsent bytes of a process's idle uploads. It has no name, so not
    even a kill leaves it behind, and any number of uploads share its one descriptor."""

    def __init__(self, folder: str) -> None:
        self._folder, self._lock = folder, Lock()
        self._size = self._held = 0

    def add(self, data: bytes) -> range:
        with self._lock:
            try:
                if not self._held:
                    self._file, self._size = tempfile.TemporaryFile(dir=self._folder), 0  # noqa: SIM115
                done = 0  # by offset, so that one failure misplaces nothing later
                while done < len(data):
                    done += os.pwrite(self._file.fileno(), data[done:], self._size + done)
            except OSError as cause:
                raise write_error(self._folder, cause, SCRATCH_REMEDY) from None
            self._size += len(data)
            self._held += 1
            return range(self._size - len(data), self._size)

    def read(self, extent: range) -> bytes:
        return os.pread(self._file.fileno(), len(extent), extent.start)

    def free(self) -> None:
        with self._lock:
            self._held -= 1
            if not self._held:
                self._file.close()


_spools: dict[str, _Spool] = {}
os.register_at_fork(after_in_child=_spools.clear)


class Upload(ABC):
    """A `Writer` whose `finish` can be split into `prepare` and `commit`."""

    def __init__(self, url: str, temp_dir: str) -> None:
        self.url, self.size = url, 0
        self.version = ""  # once it is committed
        self.mark = 1 + int.from_bytes(os.urandom(7))
        self._spool = _spools.setdefault(temp_dir, _Spool(temp_dir))
        self._spooled: list[range] = []
        self._buffer: list[bytes] = []
        self._unsent = 0

    def write(self, data: bytes) -> None:
        self._buffer.append(bytes(data))
        self.size += len(data)
        self._unsent += len(data)

    def release_descriptor(self) -> None:
        if data := b"".join(self._buffer):
            self._spooled.append(self._spool.add(data))
        self._buffer.clear()

    def _unsent_chunks(self) -> Iterator[bytes]:
        yield from map(self._spool.read, self._spooled)
        yield from self._buffer

    def _drop_unsent(self) -> None:
        with suppress(IndexError):  # a cancelled thread may be popping too
            while True:
                self._spooled.pop()
                self._spool.free()
        self._buffer, self._unsent = [], 0

    def copy(self, source: str, size: int) -> None:
        """Appends another object, if the client `can_copy_from` its store. The source must exist
        until `await_sent` returns."""
        raise NotImplementedError

    @abstractmethod
    def await_sent(self) -> None:
        """Waits for the requests in flight."""

    @abstractmethod
    def prepare(self, *, send_all: bool) -> None:
        """Sends the rest. Without `send_all`, a one-request object waits for `commit`."""

    @abstractmethod
    def commit(self, replacing: str | None = None) -> None:
        """Makes the object visible. `replacing` is the version that must be there, or an empty
        string if there must be no object. If that does not hold, raises FileExistsError."""

    @abstractmethod
    def is_there(self) -> bool:
        """Whether the object at its URL is the one that this upload wrote."""

    def finish(self) -> None:
        self.prepare(send_all=False)
        self.commit()

    @abstractmethod
    def abort(self) -> None:
        """Discards all that was sent, unless it was committed."""

    def abandon(self) -> None:
        """Aborts, and ignores a failure: clearing the scratch folder tries again, and warns."""
        with suppress(StoreError):
            self.abort()
