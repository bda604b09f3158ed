"""Sniffs how an input's first rows use their quotes."""

import re

from mrsort._kernel.dialect import Dialect, SpacedQuotes
from mrsort._kernel.rows import Selection
from mrsort.formats.base import SAMPLE_ROWS, Probe
from mrsort.formats.csv import hints
from mrsort.formats.csv.head import HEAD_SIZE
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.scanner import ScannedRows, ScanRules


def with_spaced_quotes(sample: FirstRows) -> FirstRows:
    """Lets a quote after spaces hold line ends, if that makes a better table of the sample."""
    dialect = sample.dialect
    if not (dialect.spaced_quotes and dialect.quote):
        return sample
    if sample.head.find(b" " + dialect.quote, sample.start, sample.end) < 0:
        return sample
    spaced = sample.under(dialect._replace(spaced_quotes=SpacedQuotes.ALWAYS))
    marks = {b"s": re.escape(dialect.separator), b"q": re.escape(dialect.quote)}
    is_habit = sample.holds(rb"%(s)b +%(q)b[^%(q)b\r\n]*+%(q)b *(?:%(s)b|[\r\n])" % marks)
    gain = _misfits(sample) - _misfits(spaced)
    return spaced if gain > 0 or (gain == 0 and is_habit) else sample


def _misfits(sample: FirstRows) -> int:
    """Counts rows of an unusual width. A row that cannot be read counts for all of them, unless it
    is an open quote that may close after the head."""
    may_close = sample.rows.ends_in_quotes and len(sample.head) >= HEAD_SIZE
    if sample.rows.is_stuck and not (may_close and sample.widths):
        return SAMPLE_ROWS
    return len(sample.widths) - sample.widths.count(sample.usual_width)


def may_be_plain_tsv(dialect: Dialect, probe: Probe) -> bool:
    """Whether it may be TSV with no quoting, which only an option can rule out."""
    return dialect.separator == b"\t" and probe.options.quote is None and not probe.written_as


def may_swallow_rows(dialect: Dialect, probe: Probe) -> bool:
    """Whether an opening quote might be only text, and so wrongly join rows into one cell."""
    is_spaced = dialect.spaced_quotes == SpacedQuotes.ALWAYS and probe.options.quote is None
    return is_spaced or may_be_plain_tsv(dialect, probe)


def refuse_quoted_rows(sample: FirstRows, probe: Probe) -> None:
    """Raises if a quote runs over lines that could each be a row. Map tasks check this too, but in
    the sample such a quote could falsify the width, or hide the tabs."""
    dialect, found = sample.dialect, sample.rows
    if sample.usual_width == 1 and not probe.options.separator:
        dialect = dialect._replace(separator=b"\t")
    if found.lines == found.count or not may_be_plain_tsv(dialect, probe):
        return
    widths = set(sample.under(dialect._replace(quote=b"")).widths)
    if len(widths) > 1 or widths == {1}:
        return
    rules = ScanRules(max_rows=SAMPLE_ROWS, doubted_width=widths.pop())
    rows = ScannedRows(
        found.data, dialect, Selection(()), rules, start=found.start, line=found.line
    )
    if rows.holds_quoted_rows:
        raise rows.error(probe.stream.name, probe.options.max_row_size, at_end=False)


def warn_of_backslashes(sample: FirstRows, probe: Probe) -> None:
    r"""Warns of cells like `"say \"so\""`, which are misread without making a bad row."""
    dialect = sample.dialect
    if dialect.escape or not dialect.quote or probe.written_as:
        return
    if sample.head.find(b"\\" + dialect.quote, sample.start, sample.end) < 0:
        return
    marks = {b"s": re.escape(dialect.separator[:1]), b"q": re.escape(dialect.quote)}
    marks[b"end"] = b"" if dialect.blanks else marks[b"s"]
    if sample.holds(rb"(?<![^%(s)b\r\n])%(q)b[^%(q)b]*+(?<=\\)%(q)b[^%(q)b%(end)b\r\n]" % marks):
        message = f"a quote after a backslash is taken to close its cell; {hints.ESCAPE}"
        probe.diagnostics.add("files with backslashes", probe.stream.name, message)
