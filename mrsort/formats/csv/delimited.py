"""What CSV and plain lines share: how delimited text is split, read and written."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from mrsort._kernel.rows import Projection, Rows, Selection
from mrsort.formats.base import (
    BatchSpec,
    Extent,
    InputFormat,
    Probe,
    RowBatch,
    Sample,
    Scatter,
    Schema,
    TableFormat,
)
from mrsort.formats.csv import boundaries
from mrsort.formats.csv.dialect import Dialect, Layout
from mrsort.formats.csv.head import Head, read_head
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.job_record import UNQUOTED_LINES
from mrsort.sizes import MB


class DelimitedFormat(InputFormat):
    def __init__(self, layout: Layout, names: Sequence[str], max_row_size: int) -> None:
        dialect = layout.dialect
        self.layout, self.dialect, self._max_row_size = layout, dialect, max_row_size
        self.schema = Schema(
            tuple(names), bool(layout.header), not dialect.quoting, dialect.separator
        )
        self.preamble, self.row_end = layout.preamble, dialect.terminator
        self.first_line = 1 + layout.preamble.count(dialect.terminator)

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        head, found = read_head(probe), probe.sibling
        if not isinstance(found, cls) or probe.written_as or not found._is_start_of(head):
            layout, names = cls.sniff_layout(head, probe)
            found = cls(layout, names, probe.options.max_row_size)
        return found, FirstRows(head.terminated(found.dialect), len(found.preamble), found.dialect)

    @classmethod
    @abstractmethod
    def sniff_layout(cls, head: Head, probe: Probe) -> tuple[Layout, Sequence[str]]:
        """And the names of the columns."""

    def _is_start_of(self, head: Head) -> bool:
        """A header of several names, byte for byte, settles the layout. Small files gain most."""
        layout = self.layout
        has_names = bool(layout.header) and len(self.schema.names) > 1 and self.dialect.multiline
        is_plain = layout.preamble == layout.bom + layout.header
        ends_alike = self.dialect.terminator == b"\n"  # a bare CR might be half of a CRLF
        return has_names and is_plain and ends_alike and head.data.startswith(layout.preamble)

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        if scatter:
            scans = boundaries.scan_side_by_side(self.dialect, scatter)
        else:
            scans = boundaries.scan_in_turn(self.dialect, chunks)
        return boundaries.extents(
            scans, line=self.first_line, size=size, max_row_size=self._max_row_size
        )

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        """Rows may cross chunks, so the unfinished end of one goes in front of the next."""
        selection = Selection(columns, len(self.schema.names))
        rules = self._rules(selection, spec)
        line, rest, at_end = spec.line, b"", False
        while not at_end:
            data, at_end = self._extend(rest, chunks)
            given = len(data)
            if at_end and data and not spec.is_overlong:
                data += self.dialect.missing_line_end(data)
            start, is_full = 0, True
            while is_full:
                rows = ScannedRows(data, self.dialect, selection, rules, start=start, line=line)
                start, line, is_full = rows.end, line + rows.lines, rows.count == rules.max_rows
                if rows.lines:
                    rows.input_size = min(rows.end, given) - rows.start
                    yield rows
            rest = data[start:]
            may_close = rows.ends_in_quotes and len(rest) <= self._max_row_size + 1
            if (rows.is_stuck and not may_close) or (at_end and rest):
                at_end = at_end and not spec.is_overlong
                raise rows.error(spec.name, self._max_row_size, at_end=at_end)

    def _rules(self, selection: Selection, spec: BatchSpec) -> ScanRules:
        is_table = not self.schema.is_lines
        return ScanRules(
            min_cells=self.schema.named_width if is_table else 0,
            max_rows=max(1, min(spec.max_rows, MB // selection.stride)),
            max_row_size=self._max_row_size,
            drop_blank=is_table and len(self.schema.names) > 1,
            drop_bare=is_table and spec.drop_bare,
        )

    def _extend(self, rest: bytes, chunks: Iterator[bytes]) -> tuple[bytes, bool]:
        """At least doubles `rest`, so that a huge row is scanned only a few times."""
        pieces, size = [rest] if rest else [], len(rest)
        for chunk in chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= min(2 * len(rest), self._max_row_size + 2):
                return b"".join(pieces), False
        return b"".join(pieces), True

    def header(self, columns: Iterable[int]) -> Rows:
        dialect, names = self.dialect, self.schema.names
        if not (row := self.layout.header):
            row = dialect.separator.join(map(str.encode, names)) + dialect.line_end
        return ScannedRows(row, dialect, Selection(columns, len(names)))

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        multiline = not all(map(_has_open_quotes, [self, *formats]))
        layout = self.layout._replace(dialect=self.dialect._replace(multiline=multiline))
        return DelimitedOutput(layout, encoding)


def _has_open_quotes(source: InputFormat) -> bool:
    return isinstance(source, DelimitedFormat) and not source.dialect.multiline


class DelimitedOutput(TableFormat):
    def __init__(self, layout: Layout, encoding: str) -> None:
        self._dialect = dialect = layout.dialect
        super().__init__("" if dialect.multiline else UNQUOTED_LINES, encoding)
        self.preamble, self.header, self.bom = layout.preamble, layout.header, layout.bom
        self.separator, self.line_end = dialect.separator, dialect.line_end
        self.is_lines = not dialect.quoting

    def keeps_rows(self, source: InputFormat) -> bool:
        def syntax(dialect: Dialect) -> tuple[bytes, bytes, bool]:
            return dialect.separators, dialect.terminator, dialect.multiline

        if not isinstance(source, DelimitedFormat):
            return False
        return self.is_lines or syntax(source.dialect) == syntax(self._dialect)

    def requoted(self, source: InputFormat, value: Projection) -> Projection:
        if not isinstance(source, DelimitedFormat) or source.dialect.separators != value.separator:
            return value._replace(requote=True)
        # A quote that is left open must be escaped, or a quote in a cell after it would close it.
        has_company = value.is_row or len(value.columns) > 1 or self._dialect.multiline
        is_unsafe = source.dialect.quoting and _has_open_quotes(source) and has_company
        return value._replace(requote=is_unsafe)

    def derive(self, header: bytes) -> Self:
        dialect = self._dialect._replace(separators=self.separator or b"\t")
        preamble = self.preamble.removesuffix(self.header) + header
        return type(self)(Layout(dialect, preamble, header), self.encoding)

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        return ScannedRows(data, self._dialect, Selection(columns))

    def describe(self) -> dict[str, object]:
        return {**self._dialect._asdict(), "encoding": self.encoding, "header": self.header}

    @classmethod
    def restore(cls, *, encoding: str, header: bytes, **dialect: Any) -> Self:
        return cls(Layout(Dialect(**dialect), header, header), encoding)
