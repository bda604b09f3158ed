"""Finds where a table begins, below a leading block of comment lines.

That is simple with `--comment`. Without it, the block's last lines may belong to the table: a
header such as `#CHROM`, or rows such as `#ff0000,red`.
"""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.formats.base import Probe
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.scanner import ScannedRows, ScanRules
from mrsort.formats.csv.separators import given_names, row_with_names

BED_PREFIXES = rb"track[ \t]+\w+=|browser[ \t]+(?:position|hide|dense|pack|squish|full)\b"
USUAL_PREFIXES = rb"#|@(?:(?:HD|SQ|RG|PG)\t[A-Z]{2}:|CO\t)|" + BED_PREFIXES  # and SAM's
PROSE = re.compile(rb"##|# |[^#]")  # starts that suggest a comment, and not a cell
DECLARATION = re.compile(rb"##(?:fileformat=VCF|gff-version)")
VCF_FIRST_COLUMN = "#CHROM"  # which begins the header, though it looks like a comment
VCF_HEADER = f"{VCF_FIRST_COLUMN}\t".encode()

Cut = Callable[[int], FirstRows]  # the first rows from an offset on, in their own dialect


class CommentBlock(NamedTuple):
    start: int
    last: int  # where its last line begins
    end: int

    def __bool__(self) -> bool:
        return self.end > self.start


def comment_pattern(probe: Probe) -> bytes:
    """The pattern that begins a comment line. Empty where comments are not guessed: in plain lines,
    in a job's output, and under --skip."""
    if probe.options.comment:
        return re.escape(probe.options.comment)
    is_exact = probe.spec.lines or probe.written_as or probe.options.skip is not None
    return b"" if is_exact else USUAL_PREFIXES


def find_block(data: bytes, start: int, pattern: bytes, dialect: Dialect) -> CommentBlock:
    """The comment lines at `start`, with any blank lines between them. In plain lines, a blank line
    is a row, and ends the block."""
    if not pattern or (pattern == USUAL_PREFIXES and data[start : start + 1] not in b"#@tb \t\r\n"):
        return CommentBlock(start, start, start)  # which spares most runs the compiling
    blank, terminator = b"" if dialect.is_lines else rb"(?:[ \t\r\n]*[\r\n])?", dialect.terminator
    line = rb"%b(?:%b)[^%b]*+%b" % (blank, pattern, terminator, terminator)
    found = re.compile(rb"(?:%b)++" % line).match(data, start)
    if not found:
        return CommentBlock(start, start, start)
    last = max(start, data.rfind(terminator, start, found.end() - 1) + 1)
    return CommentBlock(start, last, found.end())


def below_comments(block: CommentBlock, cut: Cut, probe: Probe) -> FirstRows:
    """The first rows of the table. The first rule that applies decides."""
    options, below = probe.options, cut(block.end)
    if not block:
        return below
    if below.head.startswith(VCF_HEADER, block.last):
        return below if options.header is False or options.names else cut(block.last)
    if options.comment:
        return _under_names([block.end, block.last], cut, probe) or below
    if not below.widths and not below.rows.is_stuck:  # there is nothing else
        return below if DECLARATION.match(below.head, block.start) else cut(block.start)
    first = _first_of_table(block, cut)
    if options.header is False or _has_line_end_in_cell(cut(first), block):
        return cut(first)
    is_comment = first == block.end or _is_above_header(first, block, cut)
    is_prose = PROSE.match(below.head, block.last)
    starts = [block.end, first] if is_comment or is_prose else [first, block.end]
    if not options.names and (
        named := _under_names([*starts, block.last, block.start], cut, probe)
    ):
        return named
    if is_comment:
        if first < block.end and not is_prose:
            _warn_of_doubt(cut(block.last), probe)
        return below
    if is_prose and cut(block.last).has_only_names() and not cut(first).reads_like_data(0):
        return below if options.names else cut(block.last)
    return cut(first)


def _under_names(starts: list[int], cut: Cut, probe: Probe) -> FirstRows | None:
    """The rows from the first of `starts` that begins a header with the requested columns."""
    for start in dict.fromkeys(starts):
        sample = cut(start)
        if row_with_names(sample, given_names(probe.spec.columns, sample)) == 0:
            return sample
    return None


def _has_line_end_in_cell(lines: FirstRows, block: CommentBlock) -> bool:
    """Whether a row that begins in the block has several lines, so the block may end mid-row."""
    rows, terminator = lines.rows, lines.dialect.terminator
    own = takewhile(lambda row: rows.offset(row) < block.end, range(rows.count))
    return any(rows.row(row).count(terminator) > 1 for row in own)


def _is_above_header(first: int, block: CommentBlock, cut: Cut) -> bool:
    """Whether the block's last lines are comments, although they have the table's shape."""
    below = cut(block.end)
    if PROSE.match(below.head, block.last):
        return bool(below.widths) and below.reads_like_data(0) is False
    has_rows = first < block.last and cut(block.last).reads_like_data(0)
    return below.has_only_names() and not has_rows


def _first_of_table(block: CommentBlock, cut: Cut) -> int:
    """The offset of the first line in the block that may belong to the table."""
    below = cut(block.end)
    data, terminator = below.head, below.dialect.terminator
    after_prose = block.end
    while after_prose > block.start:
        line = max(block.start, data.rfind(terminator, block.start, after_prose - 1) + 1)
        if PROSE.match(data, line) and data[line:after_prose].strip():
            break
        after_prose = line
    if after_prose < block.end and _are_rows(cut(after_prose), cut(block.last), below):
        return after_prose
    first = _first_with_shape(block, below)
    if first < after_prose < block.end and not cut(first).reads_like_data(0):
        return after_prose
    return first


def _are_rows(lines: FirstRows, last: FirstRows, below: FirstRows) -> bool:
    """Whether lines read as the start of the table, though some are short or hold line ends."""
    if not lines.widths or lines.rows.is_stuck or (width := lines.widths[0]) == 1:
        return False
    if lines.end > below.start and set(lines.widths) == {width}:
        return True
    rest = below.under(lines.dialect).widths
    has_data = lines.reads_like_data(0) or (last.widths and last.reads_like_data(0))
    return bool(has_data) and (width in rest or (len(rest) == 1 and lines.start < last.start))


def _first_with_shape(block: CommentBlock, below: FirstRows) -> int:
    """The offset of the block's last run of lines that begin with # and have the table's width."""
    data, widths = below.head, {below.usual_width, *below.widths[:1]}
    last = FirstRows(data, block.last, below.dialect)
    if widths.isdisjoint(last.widths[:1]) or not data.startswith(b"#", block.last):
        return block.end
    dialect, rules = below.dialect._replace(multiline=False), ScanRules(drop_blank=True)
    lines = ScannedRows(data[: block.last], dialect, Selection(()), rules, start=block.start)
    above = lines.widths()
    while above and above[-1] == last.widths[0]:
        above.pop()
    return lines.offset(len(above)) if len(above) < lines.count else block.last


def warn_if_left_out(block: CommentBlock, sample: FirstRows, probe: Probe) -> None:
    """Warns of comments that are lost: without `--comment`, `sort` keeps only the first input's."""
    if not (probe.spec.keep_lines and probe.sibling) or probe.options.comment:
        return
    if sample.head[block.start : sample.start] not in probe.sibling.preamble:
        message = "the comment lines on top are left out, and the first input's are kept"
        remedy = "to keep all, give --comment '#'"
        probe.diagnostics.add("files with comments", probe.stream.name, f"{message}; {remedy}")


def _warn_of_doubt(line: FirstRows, probe: Probe) -> None:
    probe.diagnostics.add(
        "files with a doubtful comment",
        f"{probe.stream.name}:{line.line_of(0)}",
        "this line is taken as a comment, since the one below reads as a header; "
        "give --comment '#' if it is one, or --skip 0 if there is none",
    )
