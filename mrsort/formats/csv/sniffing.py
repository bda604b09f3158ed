"""Sniffs a CSV input from its first rows, once, so that the hot loop never guesses.

The rules go in this order: line end, comment lines on top, separator, quotes, titles and header.
"""

import re
from functools import cache

from mrsort.formats.base import MAX_COLUMNS, Probe
from mrsort.formats.columns import is_number, numbered
from mrsort.formats.csv import quotes
from mrsort.formats.csv.comments import below_comments, warn_if_left_out
from mrsort.formats.csv.delimited import DelimitedFormat
from mrsort.formats.csv.head import Head
from mrsort.formats.csv.header import sniff_header
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.separators import (
    sniff_line_end,
    sniff_separator,
    stated_dialect,
    warn_of_other_separators,
)

SEPARATOR_LINE = rb'"?sep=(.)"?[,;]*(\r?\n|\r)'  # as Excel reads it


class CsvFormat(DelimitedFormat):
    name = "csv"

    @classmethod
    def sniff_layout(cls, head: Head, probe: Probe) -> TextLayout:
        sample = sniff_dialect(head, probe)
        sample.refuse_too_many_columns(head.name)
        if not sample.widths:
            return _without_rows(sample, head, probe)
        quotes.refuse_quoted_rows(sample, probe)
        warn_of_other_separators(sample, probe)
        quotes.warn_of_backslashes(sample, probe)
        layout = sniff_header(sample, probe)
        width = len(layout.names)
        return layout._replace(
            dialect=sample.dialect._replace(
                comment=probe.options.comment, max_cells=width if sample.dialect.blanks else 0
            ),
            doubts_quotes=quotes.may_swallow_rows(sample.dialect, probe) and width > 1,
        )


def sniff_dialect(head: Head, probe: Probe) -> FirstRows:
    """Sniffs the dialect, and returns the first rows as it reads them."""
    dialect = stated_dialect(probe)
    dialect = dialect._replace(line_end=sniff_line_end(head.data, head.start, dialect))
    data, start = head.terminated(dialect), head.after_lines(probe.options.skip or 0, dialect)
    if b"sep=" in data[:8] and (line := re.compile(SEPARATOR_LINE).match(data, head.start)):
        dialect = dialect._replace(
            separator=probe.options.separator or line[1], other_separator=b""
        )
        start = max(start, line.end())
    block = head.block_at(start, dialect)

    @cache
    def cut(start: int) -> FirstRows:
        own = dialect._replace(comment=b"") if start < block.end else dialect
        if own.separator:
            return quotes.with_spaced_quotes(FirstRows(data, start, own))
        return quotes.with_spaced_quotes(sniff_separator(data, start, own, probe.spec.columns))

    sample = below_comments(block, cut, probe)
    warn_if_left_out(block, sample, probe)
    return sample


def _without_rows(sample: FirstRows, head: Head, probe: Probe) -> TextLayout:
    """The layout of an input with no rows in its sample. It may still have comments, a footer, or
    one column of empty cells."""
    options, columns = probe.options, tuple(dict.fromkeys(probe.spec.columns))
    if sample.rows.is_stuck or not head.is_whole or sample.end < len(sample.head):
        raise sample.rows.error(head.name, options.max_row_size, at_end=head.is_whole)
    layout = TextLayout(sample.dialect, preamble=sample.head[: sample.start])
    is_one_column = len(options.names) == 1 or (options.header is False and set(columns) <= {"1"})
    if len(head.data) == head.start or not (probe.spec.keep_lines or is_one_column):
        return layout
    if options.names:
        return layout._replace(names=options.names, is_named=True, is_vacant=not is_one_column)
    if not all(is_number(name) and 0 < int(name) <= MAX_COLUMNS for name in columns):
        return layout._replace(names=columns, is_named=True, is_vacant=True)
    width = max([1, *map(int, columns)])
    return layout._replace(names=numbered(width), is_named=bool(options.header), is_vacant=True)
