"""The start of an input: enough of it to hold some rows, whatever is above them."""

import codecs
import re
from typing import NamedTuple

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.errors import Error, plural
from mrsort.formats.base import Probe
from mrsort.formats.columns import is_number, loosely
from mrsort.formats.csv.boundaries import Lines
from mrsort.formats.csv.comments import PROSE, CommentBlock, comment_pattern, find_block
from mrsort.formats.csv.footer import footer_start
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.formats.csv.separators import sniff_line_end, stated_dialect
from mrsort.formats.foreign import refuse_other_formats
from mrsort.sizes import GB, MB, show_size

HEAD_SIZE = MB
MAX_DOUBTFUL_BLOCK = 16 * MB  # of lines that begin with # and may well be rows
BLANK_LINES = rb'[\r\n \t,;|"]*[\r\n]'


class Head(NamedTuple):
    """The first bytes of an input."""

    name: str
    data: bytes
    is_whole: bool
    start: int  # after any byte order mark
    comments: bytes  # a pattern for the start of a comment line
    footer: int  # the number of lines of --skip-footer

    def terminated(self, dialect: Dialect) -> bytes:
        """The data without the footer, and with a line end after the last row."""
        data = self.data
        if self.footer and len(data) > self.start:
            if (stop := footer_start(data, self.footer, dialect.terminator)) is None:
                problem = f"{self.name}: has fewer than {plural(self.footer, 'line')}"
                raise Error(problem, remedy="give a smaller --skip-footer")
            data = data[: max(stop, self.start)]
        if self.is_whole and len(data) > self.start:
            return data + dialect.missing_line_end(data)
        return data

    def block_at(self, start: int, dialect: Dialect) -> CommentBlock:
        return find_block(self.terminated(dialect), start, self.comments, dialect)

    def after_lines(self, count: int, dialect: Dialect) -> int:
        """The offset below the first `count` lines. Raises if it has some lines, but fewer."""
        data = self.terminated(dialect)
        offset, skipped = _skip_lines(data, self.start, count, dialect.terminator)
        if skipped < count and len(data) > self.start:
            problem = f"{self.name}: has only {plural(skipped, 'line')}"
            raise Error(problem, remedy="give a smaller --skip")
        return offset


def read_head(probe: Probe) -> Head:
    """Reads more and more of the input, until there are rows below any comments."""
    size, comments = HEAD_SIZE, comment_pattern(probe)
    while True:
        data = probe.stream.peek(size)
        refuse_other_formats(probe.stream.name, data, any_bytes=probe.spec.lines)
        has_bom = data.startswith(codecs.BOM_UTF8) and not probe.spec.keep_bom
        start, footer = len(codecs.BOM_UTF8) if has_bom else 0, probe.options.skip_footer
        head = Head(probe.stream.name, data, len(data) < size, start, comments, footer)
        if head.is_whole:
            return head
        dialect = _rough_dialect(head, probe)
        top, _ = _skip_lines(data, start, probe.options.skip or 0, dialect.terminator)
        block = find_block(data, top, comments, dialect)
        if not (block and len(data) - block.end < HEAD_SIZE // 2):
            if not (size := _size_for_rows(head, block, dialect, probe)):
                return head
        elif _may_go_on(head, block, probe):
            size *= 4
        else:
            comments = b""
        del data, head


def _rough_dialect(head: Head, probe: Probe) -> Dialect:
    dialect = stated_dialect(probe)._replace(separator=probe.options.separator or b",")
    if dialect.is_lines:
        return dialect
    return dialect._replace(line_end=sniff_line_end(head.data[:HEAD_SIZE], 0, dialect))


def _skip_lines(data: bytes, offset: int, count: int, terminator: bytes) -> tuple[int, int]:
    """Skips up to `count` lines. Returns the offset after them, and how many there were."""
    for skipped in range(count):
        if (end := data.find(terminator, offset)) < 0:
            return offset, skipped
        offset = end + 1
    return offset, count


def _may_go_on(head: Head, block: CommentBlock, probe: Probe) -> bool:
    """Whether to read on for the end of a comment block, which may be the whole file."""
    if len(head.data) >= GB:
        raise Error(f"{head.name}: begins with a gigabyte of comments", remedy="remove them")
    is_sure = probe.options.comment or PROSE.match(head.data, block.last)
    top = head.data[: head.data.find(b"\n", block.start)].decode(errors="replace")
    lacks_names = any(
        not is_number(name) and loosely(name) not in loosely(top) for name in probe.spec.columns
    )
    if is_sure or lacks_names or len(head.data) < MAX_DOUBTFUL_BLOCK:
        return True
    message = f"all lines of its first {show_size(MAX_DOUBTFUL_BLOCK)} begin with #, so they are"
    remedy = "give --skip 0 if they are, or else --comment '#'"
    probe.diagnostics.add("files of # lines", head.name, f"{message} taken as rows; {remedy}")
    return False


def _size_for_rows(head: Head, block: CommentBlock, dialect: Dialect, probe: Probe) -> int:
    """How much to read to have some rows below the block, or 0 if the head has some."""
    data, top, limit = head.data, block.end, probe.options.max_row_size
    blanks = None if dialect.is_lines else re.compile(BLANK_LINES).match(data, top)
    blank = blanks.end() if blanks else 0
    is_blank = blank > HEAD_SIZE // 2 and len(data) - blank < HEAD_SIZE // 2
    lines = Lines(data, top, len(data)).scan(dialect).row_lines
    if lines > head.footer and not is_blank:
        return 0
    if len(data) <= (max_size := limit + top - block.start):
        return min(4 * len(data), max_size + 2)
    if is_blank:
        problem = f"{head.name}: begins with about {show_size(blank)} of blank lines"
        raise Error(problem, remedy="remove them, or raise --max-row-size")
    if lines and head.footer:
        problem = f"{head.name}: its footer may be longer than {show_size(limit)}"
        raise Error(problem, remedy="give a smaller --skip-footer, or raise --max-row-size")
    line = 1 + data.count(dialect.terminator, 0, top)
    rows = ScannedRows(
        data, dialect, Selection(()), ScanRules(max_row_size=0), start=top, line=line
    )
    raise rows.error(head.name, limit, at_end=False)
