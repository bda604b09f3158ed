"""The inputs of a run: each opened once, to sniff its format."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple, Self

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.formats.base import InputFormat, Probe, ReadSpec, Sample, Schema
from mrsort.formats.options import InputOptions, Path, as_paths
from mrsort.formats.registry import sniff_format
from mrsort.job_record import JOB_RECORD, UNQUOTED_LINES, load_job_record
from mrsort.storage.base import Stamp, Store, changed
from mrsort.storage.paths import list_files, store_of
from mrsort.storage.streams import InputStream
from mrsort.tables.holding import HeldPipe


class Source(NamedTuple):
    """One input, as tasks know it."""

    number: int
    name: str
    store: Store
    path: str  # for any process, and empty for a pipe
    format: InputFormat
    encoding: str
    stamp: Stamp | None
    direct: bool  # its rows can be read at their offsets in the file
    size: int | None  # of its rows, where that is known

    @property
    def schema(self) -> Schema:
        return self.format.schema

    def reopen(self, *, holds_descriptor: bool = True) -> InputStream:
        stream = InputStream(
            self.store, self.path, self.encoding, self.name, again=not holds_descriptor
        )
        stream.skip(len(self.format.preamble))
        return stream

    def check_unchanged(self) -> None:
        if self.stamp and not self.stamp.matches(self.store.stamp(self.path)):
            raise changed(self.name)


class Inputs:
    """Holds pipes open, since their first rows cannot be read again."""

    def __init__(self, options: InputOptions) -> None:
        self.options = options
        self.sources: list[Source] = []
        self.diagnostics = Diagnostics()
        self.paths: list[str] = []
        self._streams: dict[int, InputStream] = {}
        self._held: dict[int, HeldPipe] = {}
        self._job_files = cache(_job_files)

    def add(self, paths: Path | Iterable[Path], spec: ReadSpec) -> Iterator[tuple[Source, Sample]]:
        """Yields each input that has columns, with its first rows."""
        sibling = None
        for path in list_files(as_paths(paths)):
            if path == "-" and path in self.paths:
                raise Error("standard input is named twice", remedy="it can be read only once")
            self.paths.append(path)
            number, store = len(self.sources), store_of(path)
            stream = self._streams[number] = InputStream(store, path, self.options.encoding)
            folder, name = os.path.split(path)
            written_as = self._job_files(folder).get(name, "")
            probe = Probe(stream, spec, self.options, self.diagnostics, written_as, sibling)
            found, sample = sniff_format(probe)
            source = _describe(number, store, path, probe, found)
            if source.path or not found.schema.names:
                self.release(source)
            else:
                stream.skip(len(found.preamble))
            if found.schema.names:
                sibling = sibling or (None if found.schema.is_vacant else found)
                self.sources.append(source)
                yield source, sample

    def change_schema(self, source: Source, schema: Schema) -> Source:
        self.sources[source.number] = source._replace(format=source.format.with_schema(schema))
        return self.sources[source.number]

    def stream(self, source: Source) -> InputStream | HeldPipe:
        """The input, open at its first row."""
        if source.number in self._held:
            return self._held[source.number]
        if source.number not in self._streams:
            self._streams[source.number] = source.reopen()
        return self._streams[source.number]

    def release(self, source: Source) -> None:
        if stream := self._streams.pop(source.number, None):
            stream.close()

    def hold_pipes(self, folder: str) -> None:
        """From now on the start of each is kept, in `folder` if it is long."""
        for source in self.sources:
            if not source.stamp and source.number not in self._held:
                stream, is_small = self._streams.pop(source.number), source.size is not None
                self._held[source.number] = HeldPipe(stream, folder, is_small=is_small)

    def chunks_ahead(self, source: Source, size: int, folder: str) -> Iterator[bytes]:
        """Its rows, which stay to be read. Raises NotHeldError past what is held of a pipe."""
        if source.stamp:
            with closing(source.reopen()) as stream:
                yield from iter(lambda: stream.read(size), b"")
            return
        if source.number not in self._held:
            self.hold_pipes(folder)
        yield from self._held[source.number].chunks_ahead(size)

    def can_rewind(self) -> bool:
        """After `hold_pipes`."""
        return all(pipe.is_whole for pipe in self._held.values())

    def rewind(self) -> None:
        """Makes ready to read every input again, and forgets what was found in their rows."""
        self.diagnostics.topics.clear()
        for source in self.sources:
            self.release(source)
        for pipe in self._held.values():
            pipe.rewind()

    def check_unchanged_at(self, path: str) -> None:
        """Before that file is replaced: rows that were added since it was read would be lost."""
        if stamp := store_of(path).stamp(path):
            for source in self.sources:
                if source.stamp and source.stamp.identity == stamp.identity:
                    source.check_unchanged()

    def total_size(self) -> int | None:
        sizes = [source.size for source in self.sources]
        return None if None in sizes else sum(size or 0 for size in sizes)

    def fit_within(self, size: int) -> bool:
        """Whether all rows together are at most `size` bytes. It reads ahead in pipes to see."""
        for source in self.sources:
            if source.size is not None:
                size -= source.size
            elif source.stamp and source.stamp.size > size:
                return False
            else:
                size -= len(self.stream(source).peek(size + 1))
            if size < 0:
                return False
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._streams:
            self._streams.popitem()[1].close()
        while self._held:
            self._held.popitem()[1].close()


def _describe(number: int, store: Store, path: str, probe: Probe, found: InputFormat) -> Source:
    stream, stamp = probe.stream, probe.stream.stamp
    direct = bool(stamp) and not stream.compression and stream.encoding == "utf-8"
    total = stamp.size if stamp and direct else stream.size_left
    size = None if total is None else max(0, total - len(found.preamble))
    if probe.spec.keep_empty and size == 0 and not stamp and path != "-":
        # It was opened as a pipe, as the files under /proc must be, and an empty pipe has no split.
        direct = store.kind(path) == "file"
    return Source(
        number=number,
        name=stream.name,
        store=store,
        path=(store.local_path(path) or path) if stamp or direct else "",
        format=found,
        encoding=stream.encoding,
        stamp=stamp,
        direct=direct,
        size=size,
    )


def _job_files(folder: str) -> dict[str, str]:
    """The format of each file that a job wrote here, so that the next need not guess."""
    path = os.path.join(folder, JOB_RECORD)
    if store_of(path).kind(path) != "file":
        return {}
    try:
        job_record = load_job_record(path)
        unstated = UNQUOTED_LINES if job_record["name"] == "stream" else ""  # as 0.1.0 left it
        return dict.fromkeys(job_record["files"], str(job_record.get("output_format", unstated)))
    except (Error, LookupError, TypeError):
        return {}
