"""Writes a task's output files as fragments, or straight into a file that tasks share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from xxhash import xxh3_64, xxh3_64_intdigest

from mrsort.outputs.fragments import (
    AS_IT_IS,
    EndKeys,
    Fragment,
    IndexEntry,
    KeyCells,
    OutputEncoding,
    Piece,
)
from mrsort.storage.base import Destination, SharedFile, Store, Writer, write_whole
from mrsort.storage.compression import Compressor, compress, compressor

MAX_DESCRIPTORS = 8  # for one task's files, however many named outputs it has
MAX_COMPRESSORS = 32  # past that many files, each write is a stream of its own
MAX_STORED_KEY = 512  # bytes, in the index


class TaskFiles:
    """The output files of one attempt at a task, each written to `store` as a fragment. Their
    stored names begin with `prefix`, which no other attempt may use."""

    pieces: Sequence[Piece] = ()

    def __init__(
        self,
        store: Destination,
        prefix: str,
        output_encoding: OutputEncoding = AS_IT_IS,
        *,
        are_kept: bool = False,
    ) -> None:
        self._are_kept = are_kept
        self._store, self._prefix, self._output_encoding = store, prefix, output_encoding
        self._open: dict[str, _FragmentWriter] = {}
        self._done: list[Fragment] = []
        self._numbers = count()
        self._hand_over: Callable[[Fragment], bool] | None = None
        self._max_held = 0

    def write(self, name: str, data: bytes, ends: EndKeys | None = None) -> None:
        """Appends whole rows, given in UTF-8. With `ends`, they get an entry in the index."""
        if name not in self._open:
            stored = f"{self._prefix}-{next(self._numbers)}"
            compression = self._output_encoding.compression
            self._open[name] = _FragmentWriter(
                self._store.create(stored), stored, compression, is_kept=self._are_kept
            )
        self._open[name].write(self._output_encoding.encode(data), ends)
        if len(self._open) > MAX_COMPRESSORS:
            self._open[name].end_stream()
        if len(self._open) > MAX_DESCRIPTORS:
            self._open[name].writer.release_descriptor()
        if self._hand_over and self._open[name].writer.size >= self._max_held:
            self.close(name)
            if self._hand_over(self._done[-1]):
                self._done.pop()
            else:
                self._hand_over = None

    def hand_over_early(self, hand_over: Callable[[Fragment], bool], max_held: int) -> None:
        """Offers each `max_held` bytes to `hand_over` as a fragment, until it refuses one."""
        self._hand_over, self._max_held = hand_over, max_held

    def close(self, name: str) -> None:
        if name in self._open:
            self._done.append(self._open[name].finish(name))
            del self._open[name]

    def finish(self) -> list[Fragment]:
        for name in list(self._open):
            self.close(name)
        return self._done

    def abandon(self) -> None:
        while self._open:
            self._open.popitem()[1].writer.abandon()


class _FragmentWriter:
    def __init__(self, writer: Writer, stored: str, compression: str, *, is_kept: bool) -> None:
        self.writer, self._stored = writer, stored
        self._entries: list[IndexEntry] = []
        self._compression, self._digest = compression, xxh3_64() if is_kept else None
        self._compressor: Compressor | None = None

    def write(self, data: bytes, ends: EndKeys | None) -> None:
        """Compresses an indexed block as its own stream, so that it can be read alone."""
        if ends:
            data = compress(data, self._compression)
            span = (self.writer.size, len(data), xxh3_64_intdigest(data))
            self._entries.append(IndexEntry("", *span, *map(_as_stored, ends)))
        elif self._compression and data:
            self._compressor = self._compressor or compressor(self._compression)
            data = self._compressor.compress(data)
        self._send(data)

    def _send(self, data: bytes) -> None:
        self.writer.write(data)
        if self._digest:
            self._digest.update(data)

    def end_stream(self) -> None:
        if self._compressor:
            self._send(self._compressor.flush())
            self._compressor = None

    def finish(self, name: str) -> Fragment:
        self.end_stream()
        if not self.writer.size:
            self._send(compress(b"", self._compression))
        self.writer.finish()
        checksum = self._digest.intdigest() if self._digest else None
        return Fragment(name, self._stored, self.writer.size, self._entries, checksum)


def _as_stored(cells: KeyCells) -> KeyCells:
    """Leaves a long key out of the index. A lookup reads it from its row instead."""
    return [] if cells and sum(map(len, cells)) > MAX_STORED_KEY else cells


class SharedFilePart(TaskFiles):
    """Writes a task's part of a shared file at its offset, which leaves no fragment to deliver.
    With an `edge_store`, the part's unaligned ends go there instead, for the main process to write.

    Machines that share a file system may each cache a page and undo each other's writes to it, so
    on a cluster no task writes a page that also has another's bytes."""

    def __init__(
        self, file: SharedFile, offset: int, prefix: str, edge_store: Store | None
    ) -> None:
        self._edges = TaskFiles(edge_store, f"{prefix}-edge") if edge_store else None
        super().__init__(file(offset, self._keep_edge if edge_store else None), prefix)

    def _keep_edge(self, offset: int, data: bytes) -> None:
        if self._edges:
            self._edges.write(str(offset), data)

    def finish(self) -> list[Fragment]:
        """Returns the edges, each named by its offset."""
        super().finish()
        return self._edges.finish() if self._edges else []

    def abandon(self) -> None:
        super().abandon()
        if self._edges:
            self._edges.abandon()


def write_at(file: SharedFile, offset: int, chunks: Iterable[bytes]) -> None:
    write_whole(file(offset, None).create(""), chunks)
