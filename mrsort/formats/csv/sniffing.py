"""Tells an input's layout from its first rows, once, so that the hot loop never guesses."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple

from mrsort.diagnostics import Diagnostics
from mrsort.errors import DataError, Error, plural, quote
from mrsort.formats.columns import by_name, numbered
from mrsort.formats.csv.sample import MAX_COLUMNS, Sample
from mrsort.formats.csv.scanner import Dialect
from mrsort.formats.csv.separators import (
    HADOOP_SEPARATORS,
    MAX_TITLE_ROWS,
    given_names,
    row_with_names,
    sniff_line_end,
    sniff_separator,
)
from mrsort.formats.options import InputOptions
from mrsort.job_record import STREAMING_FORMAT
from mrsort.keys.cells import families
from mrsort.keys.column_format import SPACES

JOB_SEPARATORS = {"text": HADOOP_SEPARATORS, "csv": b","}


class Layout(NamedTuple):
    dialect: Dialect
    names: tuple[str, ...]  # numbers, if there is no header
    preamble: bytes  # all that comes before the data: byte order mark, titles and header
    header: bytes = b""
    ragged: bool = False  # rows may have any number of cells

    @property
    def mark(self) -> bytes:
        return codecs.BOM_UTF8 if self.preamble.startswith(codecs.BOM_UTF8) else b""

    @property
    def first_line(self) -> int:
        return 1 + self.preamble.count(self.dialect.terminator)

    @property
    def named_width(self) -> int:
        """The width without the nameless columns that trailing separators make."""
        width = len(self.names)
        while width > 1 and not self.names[width - 1].strip(SPACES):
            width -= 1
        return width

    def name_of(self, column: int) -> str:
        """For a message. One with no name, as past the end of ragged rows, has its number."""
        name = self.names[column].strip(SPACES) if column < len(self.names) else ""
        return name or str(column + 1)


class ReadSpec(NamedTuple):
    """What an operation wants of an input."""

    columns: Sequence[str] = ()
    lines: bool = False  # plain lines, with no header or quoting
    keep_mark: bool = False  # a byte order mark is part of the first line


class Head(NamedTuple):
    """The start of an input, and what is known of it from elsewhere."""

    name: str
    data: bytes
    whole: bool
    output_format: str = ""  # if a job record lists it
    sibling: Layout | None = None  # of the first input


def sniff_dialect(
    head: Head, read_spec: ReadSpec, options: InputOptions, diagnostics: Diagnostics
) -> tuple[Layout, Sample]:
    """The layout, and the first rows of data."""
    data, sibling = head.data, head.sibling
    if sibling and _begins_like(head, sibling):
        data += missing_line_end(data, sibling.dialect) if head.whole else b""
        return sibling, Sample(data, len(sibling.preamble), sibling.dialect)
    start = (
        len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) and not read_spec.keep_mark else 0
    )
    line_end = b"\n" if read_spec.lines else sniff_line_end(data, start)
    whole_lines = read_spec.lines and not read_spec.columns
    stated = options.separator or JOB_SEPARATORS.get(head.output_format, b"")
    multiline = head.output_format != STREAMING_FORMAT
    dialect = Dialect(b"" if whole_lines else stated, line_end, not read_spec.lines, multiline)
    if head.whole and data[start:]:
        data += missing_line_end(data, dialect)
    skipped = _skip_lines(head.name, data, start, dialect, options.skip or 0)
    if not read_spec.lines and (
        line := re.compile(rb'"?sep=(.)"?[,;]*(\r?\n|\r)').match(data, start)
    ):
        dialect, start = dialect._replace(separators=options.separator or line[1]), line.end()
    start = max(start, skipped)

    if dialect.separators or whole_lines:
        sample = Sample(data, start, dialect)
    else:
        sample = sniff_separator(data, start, dialect, read_spec.columns)
        if read_spec.lines and len(set(sample.widths)) > 1:
            guess = quote(sample.dialect.separator)
            problem = f"the lines are cut into cells at {guess}, though they differ in number"
            diagnostics.add(
                "files cut unevenly", head.name, f"{problem}; give the separator with -t"
            )
    if max(sample.widths, default=0) > MAX_COLUMNS:
        raise DataError(
            head.name,
            sample.line_of(sample.widths.index(max(sample.widths))),
            f"the row has more than {MAX_COLUMNS:,} columns",
            remedy="check its line ends, or use --lines",
        )
    if not sample.widths or (read_spec.lines and not options.header):
        names = numbered(max(sample.widths, default=int(read_spec.lines)))
        return Layout(sample.dialect, tuple(names), data[:start], ragged=read_spec.lines), sample
    return _sniff_header(head, sample, read_spec, options, diagnostics)


def _begins_like(head: Head, sibling: Layout) -> bool:
    """A header of several names, byte for byte, settles the layout. Many small files gain most."""
    has_names = sibling.header and len(sibling.names) > 1 and sibling.dialect.multiline
    is_plain = not head.output_format and sibling.preamble == sibling.mark + sibling.header
    ends_alike = sibling.dialect.terminator == b"\n"  # a bare CR might be half of a CRLF
    return bool(has_names and is_plain and ends_alike and head.data.startswith(sibling.preamble))


def _skip_lines(name: str, data: bytes, start: int, dialect: Dialect, count: int) -> int:
    for number in range(count if data[start:] else 0):
        if not (start := data.find(dialect.terminator, start) + 1):
            raise Error(
                f"{name}: has only {plural(number, 'line')}", remedy="give a smaller --skip"
            )
    return start


def missing_line_end(data: bytes, dialect: Dialect) -> bytes:
    """What the last row of an input needs, to end as the others do."""
    if data.endswith(dialect.terminator):
        return b""
    return dialect.terminator if data.endswith(b"\r") else dialect.line_end


def _sniff_header(
    head: Head, sample: Sample, read_spec: ReadSpec, options: InputOptions, diagnostics: Diagnostics
) -> tuple[Layout, Sample]:
    names = given_names(read_spec.columns, sample)
    from_job = (
        head.output_format in JOB_SEPARATORS or sample.dialect.separators == HADOOP_SEPARATORS
    )
    row = 0
    if (
        options.skip is None
        and options.header is not False
        and not from_job
        and not read_spec.lines
    ):
        found = row_with_names(sample, names)
        row = _row_below_titles(sample) if found is None else found
        if found is None and names:
            _refuse_full_titles(head, sample, names)
    start = sample.table.offset(row)
    if row:
        diagnostics.add(
            "files with titles",
            f"{head.name}:{sample.line_of(row)}",
            f"passed over {plural(row, 'title row')} above this one; give --skip N to say how many",
        )

    has_header = options.header
    if has_header is None:
        has_header = not from_job and (
            bool(names) or _guess_header(head, sample, row, options.nulls, diagnostics)
        )
    if has_header:
        header = sample.table.row(row)
        preamble = sample.head[: start + len(header)]
        layout = Layout(sample.dialect, tuple(sample.cells(row)), preamble, header, read_spec.lines)
    else:
        width = max(sample.widths) if from_job else max(sample.widths[row], sample.usual_width)
        preamble = sample.head[: start if row else sample.start]
        layout = Layout(sample.dialect, tuple(numbered(width)), preamble)
    return layout, Sample(sample.head, len(preamble), sample.dialect)


def _refuse_full_titles(head: Head, sample: Sample, names: Sequence[str]) -> None:
    """Rows as full as the header may be data, so they are passed over only if the user says so."""
    for row in range(1, min(len(sample.widths), MAX_TITLE_ROWS)):
        if all(by_name(name, sample.cells(row)) for name in names):
            line = sample.line_of(row)
            raise DataError(
                head.name,
                line,
                f"the first row has no column {' or '.join(map(quote, names))}, but this one does",
                remedy=f"if it is the header, give --skip {line - 1}",
            )


def _row_below_titles(sample: Sample) -> int:
    """With no names to go by: the fullest row above the data, if those above it are sparse."""
    width, best = sample.usual_width, 0

    def is_sparse(row: int) -> bool:
        return sample.widths[row] < width or sample.filled(row) <= width // 2

    for row in range(1, min(len(sample.widths) - 1, MAX_TITLE_ROWS)):
        if not is_sparse(row - 1):
            break
        if sample.filled(row) <= sample.filled(best) or sample.widths[row] < width:
            continue
        verdict = sample.reads_like_data(row)
        if verdict:
            break
        # In a table of text alone, only a lone cell that is well set apart is surely a title.
        apart = sample.table.line_of(row) > sample.table.line_of(row - 1) + 1
        if verdict is False or (sample.widths[best] == 1 and (apart or width > 2)):
            best = row
    return best


def _guess_header(
    head: Head, sample: Sample, row: int, nulls: tuple[str, ...], diagnostics: Diagnostics
) -> bool:
    sibling = head.sibling
    if sibling and sibling.header and sorted(sibling.names) == sorted(sample.cells(row)):
        return True
    is_data = sample.reads_like_data(row, nulls)
    if is_data is False and "number" not in families(sample.cells(row)[:100], nulls):
        return True
    if is_data is None and sibling:
        is_data = not sibling.header
    if is_data:
        guess = "this row reads like those below it, so it is taken as data"
    else:
        guess = "it is unclear whether this row is a header, so it is taken as one"
    diagnostics.add(
        f"files read with{'out' if is_data else ''} a header",
        f"{head.name}:{sample.line_of(row)}",
        f"{guess}; give --header or -H/--no-header to say",
    )
    return not is_data
