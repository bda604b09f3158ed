"""What CSV and plain lines share: how delimited text is split and read."""

import re
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING

from mrsort._kernel.rows import Rows, Selection
from mrsort.errors import Error, quote
from mrsort.formats.base import (
    BatchSpec,
    Extent,
    InputFormat,
    Probe,
    RowBatch,
    Sample,
    Scatter,
    Schema,
)
from mrsort.formats.csv import boundaries
from mrsort.formats.csv.footer import FooterBatch, FooterHolder
from mrsort.formats.csv.head import Head, read_head
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.output import DelimitedOutput
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.formats.options import InputOptions
from mrsort.formats.output import TableFormat
from mrsort.sizes import MB

if TYPE_CHECKING:
    from mrsort.formats.types import ColumnType


class DelimitedFormat(InputFormat):
    def __init__(self, layout: TextLayout, options: InputOptions) -> None:
        self.layout, self.dialect = layout, layout.dialect
        self._max_row_size, self._footer = options.max_row_size, options.skip_footer
        self._nulls = options.null_cells
        self.schema = Schema(
            layout.names,
            has_header=layout.is_named,
            is_lines=self.dialect.is_lines,
            separator=self.dialect.separator,
            is_vacant=layout.is_vacant,
        )
        self.preamble, self.row_end = layout.preamble, self.dialect.terminator
        self.first_line = 1 + layout.preamble.count(self.row_end)

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        head, found = read_head(probe), probe.sibling
        if not isinstance(found, cls) or probe.written_as or not found._is_start_of(head):
            found = cls(cls.sniff_layout(head, probe), probe.options)
        data, start = head.terminated(found.dialect), len(found.preamble)
        return found, FirstRows(data, start, found.dialect, found._header_rules())

    @classmethod
    @abstractmethod
    def sniff_layout(cls, head: Head, probe: Probe) -> TextLayout: ...

    def _is_start_of(self, head: Head) -> bool:
        """Whether `head` begins with this format's very header, of several names. It then has the
        same layout, and need not be sniffed, which matters with many small files."""
        layout = self.layout
        has_names = bool(layout.header) and len(self.schema.names) > 1 and self.dialect.multiline
        is_plain = layout.preamble == layout.bom + layout.header and not layout.has_row_names
        ends_alike = self.dialect.terminator == b"\n"  # a bare CR might be half of a CRLF
        data = head.terminated(self.dialect) if self._footer else head.data
        return has_names and is_plain and ends_alike and data.startswith(layout.preamble)

    def comments(self) -> bytes:
        layout, prefix, end = self.layout, self.dialect.comment, self.dialect.terminator
        if not prefix:
            return b""
        lines = layout.preamble.removeprefix(layout.bom).removesuffix(layout.header).split(end)
        return b"".join(line + end for line in lines if line.startswith(prefix))

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        return boundaries.extents(
            boundaries.scan_input(self.dialect, self._max_row_size, chunks, scatter),
            line=self.first_line,
            size=size,
            max_row_size=self._max_row_size,
            footer=self._footer,
            keep_empty=bool(self.comments()),  # which a map task passes on
        )

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        columns = list(columns)
        selection = Selection(columns, len(self.schema.names))
        rules = self._rules(selection, max(columns, default=0), spec)
        if not (self._footer and spec.is_last):
            yield from self._scan(chunks, selection, rules, spec)
            return
        holder = FooterHolder(chunks, self._footer, self.dialect.terminator)
        line = yield from self._scan(iter(holder), selection, rules, spec)
        yield FooterBatch(holder.footer, self.dialect, selection, line)

    def _scan(
        self, chunks: Iterator[bytes], selection: Selection, rules: ScanRules, spec: BatchSpec
    ) -> Generator[RowBatch, None, int]:
        """Scans chunks as batches, and returns the line after them. A row may cross chunks, so the
        unfinished end of one chunk goes in front of the next."""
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
        return line

    def _rules(self, selection: Selection, last_column: int, spec: BatchSpec) -> ScanRules:
        schema, is_table = self.schema, not self.schema.is_lines
        # Lines of words with no header vary in length. One is short only if it lacks a used cell.
        is_ragged = self.dialect.blanks and not schema.has_header
        width = min(last_column + 1, schema.named_width) if is_ragged else schema.named_width
        has_empty_cells = len(schema.names) == 1 and not (schema.is_vacant and schema.has_header)
        return self._header_rules()._replace(
            min_cells=width if is_table else 0,
            max_rows=max(1, min(spec.max_rows, MB // selection.stride)),
            max_row_size=self._max_row_size,
            drop_blank=is_table and not has_empty_cells,
            drop_bare=is_table and spec.drop_bare and not self.layout.keeps_bare_rows,
            doubted_width=len(schema.names) if self.layout.doubts_quotes else 0,
        )

    def _header_rules(self) -> ScanRules:
        layout = self.layout
        cells = len(layout.names) - layout.has_row_names
        if not layout.drops_repeats or cells < 2:
            return ScanRules()
        return ScanRules(header=layout.header.rstrip(b"\r\n"), header_cells=cells)

    def _extend(self, rest: bytes, chunks: Iterator[bytes]) -> tuple[bytes, bool]:
        """Adds chunks to `rest`, and says whether they have run out. It at least doubles, so that a
        huge row is scanned only a few times."""
        pieces, size = [rest] if rest else [], len(rest)
        for chunk in chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= min(2 * len(rest), self._max_row_size + 2):
                return b"".join(pieces), False
        return b"".join(pieces), True

    def header(self, columns: Iterable[int]) -> Rows:
        dialect, names = self.dialect._replace(comment=b""), self.schema.names
        if not (row := self.layout.header):
            row = dialect.separator.join(map(self.as_cell, names)) + dialect.line_end
        elif self.layout.has_row_names:
            row = self.as_cell("") + dialect.separator + row
        return ScannedRows(row, dialect, Selection(columns, len(names)))

    def survey(self, rows: RowBatch, found: "dict[int | str, ColumnType]", *, typed: bool) -> None:
        from mrsort._kernel.convert import CellType, cell_types
        from mrsort.formats.types import ColumnType

        for column in range(len(self.schema.names)):
            cells = found[column].cells if column in found else CellType.NONE
            if CellType.TEXT not in cells:
                cells |= cell_types(rows, column, self._nulls)
                found[column] = ColumnType(cells, is_json=False)

    def as_cell(self, text: str | None, kind: str = "text") -> bytes:
        dialect, cell = self.dialect, super().as_cell(text)
        if dialect.escape:
            cell = cell.replace(dialect.escape, 2 * dialect.escape)
        marks = re.escape(dialect.separator + dialect.quote) + (b"\t" if dialect.blanks else b"")
        if not re.search(b"[%b\r\n]" % marks, cell) and (cell or not dialect.blanks):
            return cell
        if not dialect.quote:
            raise Error(f"the name {quote(cell)} needs a quote", remedy="give another, or --quote")
        return dialect.quote + cell.replace(dialect.quote, 2 * dialect.quote) + dialect.quote

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        """The output's dialect has no comments, since one of its rows may begin like a comment."""
        dialects = [each.dialect for each in (self, *formats)]
        dialect = self.dialect._replace(
            comment=b"",
            multiline=any(each.multiline for each in dialects),
            spaced_quotes=max(each.spaced_quotes for each in dialects),
        )
        return DelimitedOutput(self.layout._replace(dialect=dialect), encoding)
