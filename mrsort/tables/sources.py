"""The inputs of a run: each opened once, to sniff its format."""

import copy
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple, Self

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.formats.base import InputFormat, Probe, ReadSpec, Sample, Schema
from mrsort.formats.options import InputOptions
from mrsort.formats.registry import format_of
from mrsort.sizes import MB
from mrsort.storage.base import Stamp, Store, write_whole
from mrsort.storage.errors import changed
from mrsort.storage.listing import ListedFile, list_files
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import LOCAL, map_requests, open_scratch, store_of
from mrsort.storage.streams import InputStream
from mrsort.tables.streams import OpenStreams
from mrsort.tables.written import WrittenFiles

if TYPE_CHECKING:
    from mrsort.formats.partitions import Partitions


class Source(NamedTuple):
    """One input, as tasks see it."""

    number: int
    name: str
    store: Store
    path: str  # by which any process can open it. Empty for a pipe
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

    def check_read(self) -> None:
        """Checks, after a read, that the file is still the one that was sniffed."""
        if not self.store.is_distant:
            self.check_unchanged()


class Inputs:
    """Opens and sniffs a run's inputs, and owns their streams until it is closed."""

    def __init__(self, options: InputOptions, temp_dir: str = "") -> None:
        self.options, self.temp_dir = options, temp_dir
        self.sources: list[Source] = []
        self.diagnostics = Diagnostics()
        self.paths: list[str] = []
        self.streams = OpenStreams(temp_dir)
        self._copies = ExitStack()
        self._written = WrittenFiles()

    def add(self, paths: Iterable[str], spec: ReadSpec) -> Iterator[tuple[Source, Sample]]:
        """Opens the files at `paths`. Yields each that has columns, with its first rows."""
        files, sibling = list_files(paths), None
        partitions = None if spec.lines else _partitions(files)
        are_distant = any(store_of(file.path).is_distant for file in files)
        streams = map_requests(self._open_distant, files, are_distant=are_distant)
        for file, stream in zip(files, streams, strict=True):
            own_spec = partitions.own_spec(file, spec) if partitions else spec
            is_alike = not (partitions and sibling and partitions.are_members(file, sibling.schema))
            source, sample = self._open(file.path, stream, own_spec, sibling if is_alike else None)
            if not source.schema.names:
                continue
            sibling = sibling or (None if source.schema.is_vacant else source.format)
            if partitions:
                found, sample = partitions.add_columns(file, source.format, sample)
                source = source._replace(format=found)
                partitions.warn_of_those_above(file, found.schema, self.diagnostics)
            self.sources.append(source)
            yield source, sample

    def _open_distant(self, file: ListedFile) -> InputStream | None:
        """Opens a file in an object store ahead of `_open`, so that the requests overlap."""
        if not (store := store_of(file.path)).is_distant:
            return None
        if file.folders:
            self._written.find(file.path)
        return InputStream(store, file.path, self.options.encoding)

    def _open(
        self, path: str, opened: InputStream | None, spec: ReadSpec, sibling: InputFormat | None
    ) -> tuple[Source, Sample]:
        if path == "-" and path in self.paths:
            raise Error("standard input is named twice", remedy="it can be read only once")
        if isinstance(path, OpenFile) and any(map(path.is_same, self.paths)):
            raise Error(f"{path}: is given twice", remedy="open it again, since it is read once")
        self.paths.append(path)
        number, store = len(self.sources), store_of(path)
        stream = self.streams.add(number, opened or InputStream(store, path, self.options.encoding))
        store, written = store.as_of(stream.stamp), self._written.find(path)
        options = self.options if spec.lines else written.input_options(self.options)
        probe = Probe(stream, spec, options, self.diagnostics, written.format, sibling)
        if (kind := format_of(probe)).is_columnar:
            if stream.compression or not stream.stamp:
                store, path = self._copy_to_file(stream)
                stream = self.streams.add(number, InputStream(store, path, "utf-8", stream.name))
            probe = probe._replace(stream=stream, file=(store, store.local_path(path) or path))
        found, sample = kind.sniff(probe)
        source = _describe(number, store, path, probe, found)
        if source.path or not found.schema.names:
            self.streams.release(source)
        else:
            stream.skip(len(found.preamble))
        return source, sample

    def add_known(self, name: str, store: Store, path: str, found: InputFormat, size: int) -> None:
        """Adds a file that this run wrote, and so need not sniff."""
        rows = size - len(found.preamble)
        source = Source(len(self.sources), name, store, path, found, "utf-8", None, True, rows)
        self.sources.append(source)

    def _copy_to_file(self, stream: InputStream) -> tuple[Store, str]:
        """Copies a stream to scratch, for a format that is read from its end."""
        scratch = self._copies.enter_context(open_scratch(self.temp_dir, keep=False))
        with closing(stream):
            write_whole(scratch.create("input"), iter(lambda: stream.read(MB), b""))
        if scratch.is_distant:
            return scratch.as_of(scratch.stamp("input")), "input"
        return LOCAL, scratch.local_path("input") or ""

    def only(self, sources: list[Source], options: InputOptions) -> Self:
        """A view of some sources for an extra pass, whose warnings are dropped. Rewind it after."""
        self.streams.hold_pipes(self.sources, limit=sys.maxsize)
        some = copy.copy(self)
        some.sources, some.options, some.diagnostics = sources, options, Diagnostics(is_silent=True)
        return some

    def change_schema(self, source: Source, schema: Schema) -> Source:
        self.sources[source.number] = source._replace(format=source.format.with_schema(schema))
        return self.sources[source.number]

    def share_nulls(self) -> None:
        """If any input has nulls, makes CSV's empty cells null too, even under the type `bytes`."""
        if any(source.format.dialect.has_nulls for source in self.sources):
            self.sources = [each._replace(format=each.format.with_nulls()) for each in self.sources]

    def chunks_ahead(self, source: Source, size: int) -> Iterator[bytes]:
        """Reads a source's rows without consuming them. Raises NotHeldError at a pipe's limit."""
        if not source.stamp:
            self.streams.hold_pipes(self.sources)
        yield from self.streams.chunks_ahead(source, size)

    def rewind(self) -> None:
        """Prepares to read every input again, and forgets the warnings about their rows."""
        self.diagnostics.topics.clear()
        self.streams.rewind(self.sources)

    def check_unchanged(self) -> None:
        are_distant = any(source.store.is_distant for source in self.sources)
        for _ in map_requests(Source.check_unchanged, self.sources, are_distant=are_distant):
            pass

    def check_unchanged_at(self, path: str) -> Stamp | None:
        """Checks an input that is about to be replaced, since rows added to it meanwhile would be
        lost. Returns its stamp, or None if the file is not an input."""
        if not (stamp := store_of(path).file_stamp(path)):
            return None
        same = [
            each for each in self.sources if each.stamp and each.stamp.identity == stamp.identity
        ]
        for source in same:
            source.check_unchanged()
        return same[0].stamp if same else None

    def total_size(self) -> int | None:
        sizes = [source.size for source in self.sources]
        return None if None in sizes else sum(size or 0 for size in sizes)

    def fit_within(self, size: int) -> bool:
        """Whether all rows together are at most `size` bytes. It reads ahead in pipes to see."""
        for source in self.sources:
            if source.format.is_columnar:
                return False  # its size is only a guess
            if source.size is not None:
                size -= source.size
            elif source.stamp and source.stamp.size > size:
                return False
            else:
                size -= len(self.streams.get(source).peek(size + 1))
            if size < 0:
                return False
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.streams.close()
        self._copies.close()


def _describe(number: int, store: Store, path: str, probe: Probe, found: InputFormat) -> Source:
    stream, stamp = probe.stream, probe.stream.stamp
    direct = bool(stamp) and not stream.compression and stream.encoding == "utf-8"
    total = stamp.size if stamp and direct else stream.size_left
    size = None if total is None else max(0, total - len(found.preamble))
    if found.is_columnar:
        size = found.size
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


def _partitions(files: list[ListedFile]) -> "Partitions | None":
    if not any("=" in os.path.dirname(file.path) for file in files):
        return None
    from mrsort.formats.partitions import Partitions

    return Partitions(files)
