"""Plain lines, with no quoting. They are cut into cells only if a key names a column."""

from mrsort.errors import Error, quote
from mrsort.formats.base import Probe
from mrsort.formats.columns import numbered
from mrsort.formats.csv.delimited import DelimitedFormat
from mrsort.formats.csv.head import Head
from mrsort.formats.csv.header import with_header
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.separators import sniff_separator, stated_dialect


class LinesFormat(DelimitedFormat):
    @classmethod
    def sniff_layout(cls, head: Head, probe: Probe) -> TextLayout:
        if probe.options.quote or probe.options.escape:
            problem = "plain lines have no quotes or escapes"
            raise Error(problem, remedy="leave out --quote and --escape, or read them as a table")
        sample = _first_lines(head, probe)
        sample.refuse_too_many_columns(head.name)
        if sample.widths and probe.options.header:
            return with_header(sample, row=0)
        names = probe.options.names or numbered(max(sample.widths, default=1))
        preamble = sample.head[: sample.start]
        return TextLayout(sample.dialect, names, preamble, is_named=bool(probe.options.names))


def _first_lines(head: Head, probe: Probe) -> FirstRows:
    dialect = stated_dialect(probe)
    data, start = head.terminated(dialect), head.after_lines(probe.options.skip or 0, dialect)
    start = head.block_at(start, dialect).end
    if not probe.spec.columns:
        whole = dialect._replace(separator=b"", other_separator=b"", blanks=False)
        return FirstRows(data, start, whole)
    if dialect.separator:
        return FirstRows(data, start, dialect)
    sample = sniff_separator(data, start, dialect, probe.spec.columns)
    if len(set(sample.widths)) > 1:
        guess = quote(sample.dialect.separator)
        problem = f"the lines are cut into cells at {guess}, though they differ in number"
        message = f"{problem}; give the separator with -t, such as -t blanks"
        probe.diagnostics.add("files cut unevenly", head.name, message)
    return sample
