"""The inputs of a run: each opened once, to tell its layout."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple, Self

from mrsort._kernel import native as kernel
from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.formats.csv.rows import row_fault
from mrsort.formats.csv.sample import SAMPLE_BYTES, Sample
from mrsort.formats.csv.scanner import Dialect, Selection, Table
from mrsort.formats.csv.separators import sniff_line_end
from mrsort.formats.csv.sniffing import Head, Layout, ReadSpec, sniff_dialect
from mrsort.formats.options import InputOptions, Path, as_paths
from mrsort.job_record import JOB_RECORD, STREAMING_FORMAT, load_job_record
from mrsort.sizes import show_size
from mrsort.storage.base import Stamp, Store, changed
from mrsort.storage.paths import list_files, store_of
from mrsort.storage.streams import InputStream, refuse_other_formats
from mrsort.tables.holding import HeldPipe

BLANK_LINES = re.compile(rb'(?:\xef\xbb\xbf)?[\r\n \t,;|"]*[\r\n]')


class Source(NamedTuple):
    """One input, as tasks know it."""

    number: int
    name: str
    store: Store
    path: str  # for any process, and empty for a pipe
    layout: Layout
    encoding: str
    stamp: Stamp | None
    direct: bool  # its rows can be read at their offsets in the file
    size: int | None  # of its rows, where that is known

    def reopen(self) -> InputStream:
        stream = InputStream(self.store, self.path, self.encoding, self.name)
        stream.skip(len(self.layout.preamble))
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

    def add(
        self, paths: Path | Iterable[Path], read_spec: ReadSpec
    ) -> Iterator[tuple[Source, Sample]]:
        """Yields each input that is not empty, with its first rows."""
        first = None
        for path in list_files(as_paths(paths)):
            if path == "-" and path in self.paths:
                raise Error("standard input is named twice", remedy="it can be read only once")
            self.paths.append(path)
            number = len(self.sources)
            stream = self._streams[number] = InputStream(
                store_of(path), path, self.options.encoding
            )
            output_format = self._output_format(path)
            data, whole = self._read_head(stream, read_spec, output_format)
            head = Head(stream.name, data, whole, output_format, first)
            layout, sample = sniff_dialect(head, read_spec, self.options, self.diagnostics)
            if not layout.names:
                self._refuse_broken_start(head, sample)
            if stream.stamp or not layout.names:
                self._streams.pop(number).close()
            else:
                stream.skip(len(layout.preamble))
            if layout.names:
                first = first or layout
                self.sources.append(_describe(number, path, stream, head, layout))
                yield self.sources[-1], sample

    def _read_head(
        self, stream: InputStream, read_spec: ReadSpec, output_format: str
    ) -> tuple[bytes, bool]:
        """Its start, and whether that is all. It has rows below any that are skipped or blank."""
        size = SAMPLE_BYTES
        while True:
            data = stream.peek(size)
            refuse_other_formats(stream.name, data, any_bytes=read_spec.lines)
            if len(data) < size:
                return data, True
            line_end = b"\n" if read_spec.lines else sniff_line_end(data[:SAMPLE_BYTES], 0)
            multiline = output_format != STREAMING_FORMAT
            dialect = Dialect(
                self.options.separator or b",", line_end, not read_spec.lines, multiline
            )
            _, lines, _, _ = kernel.survey(data, dialect, kernel.AT_CELL_START)
            skip, limit = self.options.skip or 0, self.options.max_row_size
            blank = 0 if read_spec.lines else _blank_bytes(data, dialect, skip)
            is_blank = blank > SAMPLE_BYTES // 2 and len(data) - blank < SAMPLE_BYTES // 2
            if lines > skip and not is_blank:
                return data, False
            if size > limit and is_blank:
                problem = f"begins with about {show_size(blank)} of blank lines"
                raise Error(
                    f"{stream.name}: {problem}", remedy="remove them, or raise --max-row-size"
                )
            if size > limit:
                table = Table(data, dialect, Selection((), 0), max_row_bytes=0)
                raise row_fault(stream.name, table, limit, at_end=False)
            size = min(4 * size, limit + 2)
            del data

    def _refuse_broken_start(self, head: Head, sample: Sample) -> None:
        if sample.table.fault or not head.whole:
            sample.table.line += sample.head.count(sample.dialect.terminator, 0, sample.start)
            raise row_fault(head.name, sample.table, self.options.max_row_size, at_end=head.whole)

    def _output_format(self, path: str) -> str:
        folder, name = os.path.split(path)
        return self._job_files(folder).get(name, "")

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


def _blank_bytes(data: bytes, dialect: Dialect, skip: int) -> int:
    """Where the lines of nothing but spaces and separators end, below those that are skipped."""
    rows = data.split(dialect.terminator, skip)[-1] if skip else data
    blank = BLANK_LINES.match(rows)
    return len(data) - len(rows) + blank.end() if blank else 0


def _describe(number: int, path: str, stream: InputStream, head: Head, layout: Layout) -> Source:
    stamp, size = stream.stamp, None
    direct = bool(stamp) and not stream.compression and stream.encoding == "utf-8"
    if head.whole or direct:
        size = max(0, (stamp.size if stamp and direct else len(head.data)) - len(layout.preamble))
    store = store_of(path)
    absolute = (store.local_path(path) or path) if stamp else ""
    return Source(
        number, stream.name, store, absolute, layout, stream.encoding, stamp, direct, size
    )


def _job_files(folder: str) -> dict[str, str]:
    """The format of each file that a job wrote here, so that the next need not guess."""
    path = os.path.join(folder, JOB_RECORD)
    if not (stamp := store_of(path).stamp(path)) or stamp.kind != "file":
        return {}
    try:
        job_record = load_job_record(path)
        unstated = STREAMING_FORMAT if job_record["name"] == "stream" else ""  # as 0.1.0 left it
        return dict.fromkeys(job_record["files"], str(job_record.get("output_format", unstated)))
    except (Error, LookupError, TypeError):
        return {}
