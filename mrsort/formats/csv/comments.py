"""Finds where a table begins, below a leading block of comment lines.

With `--comment`, that is plain. With no option, the block's last lines may be the table's own: a
header such as `#CHROM`, or rows such as `#ff0000,red`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.formats.base import Probe
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.formats.csv.separators import given_names, row_with_names

USUAL_PREFIXES = rb"#|track[ \t]+\w+=|browser[ \t]+(?:position|hide|dense|pack|squish|full)\b"
PROSE = re.compile(rb"##|#\s|track|browser")  # which a cell seldom begins with
DECLARATION = re.compile(rb"##(?:fileformat=VCF|gff-version)")

Cut = Callable[[int], FirstRows]  # the first rows from an offset on, in their own dialect


class CommentBlock(NamedTuple):
    start: int
    last: int  # where its last line begins
    end: int

    def __bool__(self) -> bool:
        return self.end > self.start


def comment_pattern(probe: Probe) -> bytes:
    """Empty for an input that has no block: plain lines, a job's output, or one under --skip."""
    if probe.options.comment:
        return re.escape(probe.options.comment)
    is_exact = probe.spec.lines or probe.written_as or probe.options.skip is not None
    return b"" if is_exact else USUAL_PREFIXES


def find_block(data: bytes, start: int, pattern: bytes, dialect: Dialect) -> CommentBlock:
    """Blank lines between its lines are part of it, but among plain lines, where they are rows."""
    blank, terminator = b"" if dialect.is_lines else rb"(?:[ \t\r\n]*[\r\n])?", dialect.terminator
    line = rb"%b(?:%b)[^%b]*+%b" % (blank, pattern, terminator, terminator)
    found = re.compile(rb"(?:%b)++" % line).match(data, start) if pattern else None
    if not found:
        return CommentBlock(start, start, start)
    last = max(start, data.rfind(terminator, start, found.end() - 1) + 1)
    return CommentBlock(start, last, found.end())


def below_comments(block: CommentBlock, cut: Cut, probe: Probe) -> FirstRows:
    """The first rows of the table."""
    options, below = probe.options, cut(block.end)
    if not block:
        return below
    if options.comment:
        return _under_names([block.end, block.last], cut, probe) or below
    if not below.widths and not below.rows.is_stuck:
        return _of_lone_block(block, below, cut)
    first = _first_with_shape(block, below)
    if options.header is False:
        return cut(first)
    is_prose = first == block.end or PROSE.match(below.head, first)
    tried = [block.last, first] if is_prose else [first, block.last]
    tried.insert(0 if is_prose or below.reads_like_header() else 2, block.end)
    if not options.names and (named := _under_names([*tried, block.start], cut, probe)):
        return named
    if first == block.end:
        return below
    shaped, last = cut(first), cut(block.last)
    if below.reads_like_header():
        if not is_prose and shaped.reads_like_data(0):
            message = "this line is taken as a comment, since the one below reads as a header"
            _warn(probe, last, f"{message}; if it is a row, give -H")
        return below
    if last.reads_like_header() and not shaped.reads_like_data(0):
        return below if options.names else last
    return shaped


def _under_names(starts: list[int], cut: Cut, probe: Probe) -> FirstRows | None:
    """From the first of `starts` at which there is a header with the columns that were named."""
    for start in dict.fromkeys(starts):
        sample = cut(start)
        if row_with_names(sample, given_names(probe.spec.columns, sample)) == 0:
            return sample
    return None


def _of_lone_block(block: CommentBlock, below: FirstRows, cut: Cut) -> FirstRows:
    """A file of nothing else has no block, unless it says that it is a VCF or a GFF."""
    if not DECLARATION.match(below.head, block.start):
        return cut(block.start)
    return cut(block.last) if below.head.startswith(b"#CHROM", block.last) else below


def _first_with_shape(block: CommentBlock, below: FirstRows) -> int:
    """Where the lines begin, at the end of the block, that have as many cells as the table."""
    widths = {below.usual_width, *below.widths[:1]}
    last = FirstRows(below.head, block.last, below.dialect)
    if widths.isdisjoint(last.widths[:1]):
        return block.end
    dialect, rules = below.dialect._replace(multiline=False), ScanRules(drop_blank=True)
    lines = ScannedRows(below.head[: block.last], dialect, Selection(()), rules, start=block.start)
    above = lines.widths()
    while above and above[-1] == last.widths[0]:
        above.pop()
    return lines.offset(len(above)) if len(above) < lines.count else block.last


def warn_if_left_out(block: CommentBlock, sample: FirstRows, probe: Probe) -> None:
    """`sort` keeps only the first input's block, unless it is told what a comment is."""
    if not (probe.spec.keep_lines and probe.sibling) or probe.options.comment:
        return
    if sample.head[block.start : sample.start] not in probe.sibling.preamble:
        message = "the comment lines on top are left out, and the first input's are kept"
        remedy = "to keep all, give --comment '#'"
        probe.diagnostics.add("files with comments", probe.stream.name, f"{message}; {remedy}")


def _warn(probe: Probe, sample: FirstRows, message: str) -> None:
    location = f"{probe.stream.name}:{sample.line_of(0)}"
    probe.diagnostics.add("files with a doubtful comment", location, message)
