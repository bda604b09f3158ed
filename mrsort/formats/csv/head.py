"""The start of an input: enough of it to hold some rows, whatever is above them."""

import codecs
import re
from typing import NamedTuple

from mrsort._kernel.rows import Selection
from mrsort.errors import Error, plural
from mrsort.formats.base import Probe
from mrsort.formats.csv.boundaries import scan_chunk
from mrsort.formats.csv.dialect import Dialect
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.formats.csv.separators import sniff_line_end, stated_dialect
from mrsort.formats.foreign import refuse_other_formats
from mrsort.sizes import MB, show_size

HEAD_SIZE = MB
BLANK_LINES = rb'(?:\xef\xbb\xbf)?[\r\n \t,;|"]*[\r\n]'


class Head(NamedTuple):
    name: str
    data: bytes
    is_whole: bool
    start: int  # after any byte order mark

    def terminated(self, dialect: Dialect) -> bytes:
        """With a line end after the last row, if that lacks one."""
        if self.is_whole and len(self.data) > self.start:
            return self.data + dialect.missing_line_end(self.data)
        return self.data

    def after_lines(self, count: int, dialect: Dialect) -> int:
        data, offset = self.terminated(dialect), self.start
        for number in range(count if len(data) > offset else 0):
            if not (offset := data.find(dialect.terminator, offset) + 1):
                problem = f"{self.name}: has only {plural(number, 'line')}"
                raise Error(problem, remedy="give a smaller --skip")
        return offset


def read_head(probe: Probe) -> Head:
    data, is_whole = _read_past_blank_lines(probe)
    has_bom = data.startswith(codecs.BOM_UTF8) and not probe.spec.keep_bom
    return Head(probe.stream.name, data, is_whole, len(codecs.BOM_UTF8) if has_bom else 0)


def _read_past_blank_lines(probe: Probe) -> tuple[bytes, bool]:
    name, options, is_lines = probe.stream.name, probe.options, probe.spec.lines
    size, skip, limit = HEAD_SIZE, options.skip or 0, options.max_row_size
    while True:
        data = probe.stream.peek(size)
        refuse_other_formats(name, data, any_bytes=is_lines)
        if len(data) < size:
            return data, True
        dialect = stated_dialect(probe)._replace(
            separators=options.separator or b",",
            line_end=b"\n" if is_lines else sniff_line_end(data[:HEAD_SIZE], 0),
            quoting=not is_lines,
        )
        blank = 0 if is_lines else _blank_bytes(data, dialect, skip)
        is_blank = blank > HEAD_SIZE // 2 and len(data) - blank < HEAD_SIZE // 2
        if scan_chunk(dialect, data).row_lines > skip and not is_blank:
            return data, False
        if size > limit and is_blank:
            problem = f"{name}: begins with about {show_size(blank)} of blank lines"
            raise Error(problem, remedy="remove them, or raise --max-row-size")
        if size > limit:
            rows = ScannedRows(data, dialect, Selection(()), ScanRules(max_row_size=0))
            raise rows.error(name, limit, at_end=False)
        size = min(4 * size, limit + 2)
        del data


def _blank_bytes(data: bytes, dialect: Dialect, skip: int) -> int:
    """Where the lines of nothing but spaces and separators end, below those that are skipped."""
    rows = data.split(dialect.terminator, skip)[-1] if skip else data
    blank = re.match(BLANK_LINES, rows)
    return len(data) - len(rows) + blank.end() if blank else 0
