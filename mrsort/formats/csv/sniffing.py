"""Sniffs a CSV input from its first rows, once, so that the hot loop never guesses."""

import re
from collections.abc import Sequence

from mrsort.formats.base import Probe
from mrsort.formats.csv.delimited import DelimitedFormat
from mrsort.formats.csv.dialect import Layout
from mrsort.formats.csv.head import Head
from mrsort.formats.csv.header import sniff_header
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.separators import sniff_line_end, sniff_separator, stated_dialect

SEPARATOR_LINE = rb'"?sep=(.)"?[,;]*(\r?\n|\r)'  # as Excel reads it


class CsvFormat(DelimitedFormat):
    @classmethod
    def claims(cls, probe: Probe) -> bool:
        return True

    @classmethod
    def sniff_layout(cls, head: Head, probe: Probe) -> tuple[Layout, Sequence[str]]:
        sample = sniff_dialect(head, probe)
        sample.refuse_too_many_columns(head.name)
        if sample.widths:
            return sniff_header(sample, probe)
        if sample.rows.is_stuck or not head.is_whole:
            raise sample.rows.error(head.name, probe.options.max_row_size, at_end=head.is_whole)
        return Layout(sample.dialect, sample.head[: sample.start]), ()


def sniff_dialect(head: Head, probe: Probe) -> FirstRows:
    """The first rows, cut up by it."""
    dialect = stated_dialect(probe)._replace(line_end=sniff_line_end(head.data, head.start))
    data, start = head.terminated(dialect), head.after_lines(probe.options.skip or 0, dialect)
    if b"sep=" in data[:8] and (line := re.compile(SEPARATOR_LINE).match(data, head.start)):
        dialect = dialect._replace(separators=probe.options.separator or line[1])
        start = max(start, line.end())
    if dialect.separators:
        return FirstRows(data, start, dialect)
    return sniff_separator(data, start, dialect, probe.spec.columns)
