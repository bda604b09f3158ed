"""The inputs' streams that are open in the main process."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from mrsort.storage.streams import InputStream
from mrsort.storage.workspace import local_temp_dir
from mrsort.tables.holding import MAX_HELD, HeldPipe

if TYPE_CHECKING:
    from mrsort.tables.sources import Source


class OpenStreams:
    """A file is reopened whenever it is needed. A pipe cannot be, so it stays open, and can be
    read twice only as far as its start has been held."""

    def __init__(self, temp_dir: str) -> None:
        self._temp_dir = temp_dir
        self._streams: dict[int, InputStream] = {}  # by the number of the source
        self._held: dict[int, HeldPipe] = {}

    def add(self, number: int, stream: InputStream) -> InputStream:
        """Takes over closing the stream, and returns it."""
        self._streams[number] = stream
        return stream

    def get(self, source: "Source") -> InputStream | HeldPipe:
        """The source's stream, open at its first row."""
        if source.number in self._held:
            return self._held[source.number]
        if source.number not in self._streams:
            self._streams[source.number] = source.reopen()
        return self._streams[source.number]

    def release(self, source: "Source") -> None:
        if stream := self._streams.pop(source.number, None):
            stream.close()

    def hold_pipes(self, sources: Iterable["Source"], limit: int = MAX_HELD) -> None:
        """From now on, keeps a copy of up to `limit` bytes of each source that is a pipe."""
        for source in sources:
            if source.stamp:
                continue
            if source.number not in self._held:
                self._held[source.number] = HeldPipe(
                    self._streams.pop(source.number),
                    local_temp_dir(self._temp_dir),
                    is_small=source.size is not None,
                )
            self._held[source.number].keep_up_to(limit)

    def chunks_ahead(self, source: "Source", size: int) -> Iterator[bytes]:
        """Reads a source's rows without consuming them. A pipe must have been held, and raises
        NotHeldError at its limit."""
        if source.stamp:
            with closing(source.reopen()) as stream:
                yield from iter(partial(stream.read, size), b"")
        else:
            yield from self._held[source.number].chunks_ahead(size)

    def can_rewind(self) -> bool:
        """Whether every held pipe still has all that was read from it."""
        return all(pipe.is_whole for pipe in self._held.values())

    def rewind(self, sources: Iterable["Source"]) -> None:
        for source in sources:
            self.release(source)
        for pipe in self._held.values():
            pipe.rewind()

    def close(self) -> None:
        while self._streams:
            self._streams.popitem()[1].close()
        while self._held:
            self._held.popitem()[1].close()
