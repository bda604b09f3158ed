"""Sniffs an input's line end and separator from its first rows."""

import re
from collections.abc import Sequence

from mrsort._kernel.dialect import Dialect, SpacedQuotes
from mrsort.errors import plural
from mrsort.formats.base import Probe
from mrsort.formats.columns import by_name, is_number
from mrsort.formats.csv.sample import FirstRows
from mrsort.job_record import UNQUOTED_LINES
from mrsort.sizes import KB

CANDIDATES = (b",", b"\t", b";", b"|")
JOB_FORMATS = {"text": b",", "csv": b",", "tsv": b"\t"}  # as job records name them
MAX_TITLE_ROWS = 100


def stated_dialect(probe: Probe) -> Dialect:
    """The dialect as far as the options or a job record state it. The separator may be empty."""
    options, written_as = probe.options, probe.written_as
    is_jobs = written_as in JOB_FORMATS and not options.separator
    dialect = Dialect(
        separator=JOB_FORMATS[written_as] if is_jobs else options.separator,
        quote=options.quote_mark,
        escape=options.escape,
        comment=options.comment,
        other_separator=b"\t" if is_jobs and written_as == "text" else b"",
        blanks=options.blanks,
    )
    if probe.spec.lines:
        return dialect._replace(quote=b"", is_lines=True, multiline=written_as != UNQUOTED_LINES)
    # Programs that line up columns cut long ones short, quotes and all.
    may_be_open = written_as == UNQUOTED_LINES or (options.blanks and options.quote is None)
    spaces_count = written_as or b" " in dialect.separator
    return dialect._replace(
        multiline=not may_be_open,
        spaced_quotes=SpacedQuotes.NEVER if spaces_count else SpacedQuotes.IF_CLOSED,
    )


def sniff_line_end(head: bytes, start: int, dialect: Dialect) -> bytes:
    if b"\r" not in head:
        return b"\n"
    marks = {b"s": re.escape(dialect.separator[-1:]), b"q": re.escape(dialect.quote)}
    quoted = rb"(?<![^,;\t|\xbf%(s)b])(?:%(q)b[^%(q)b]*+%(q)b)++|" % marks if dialect.quote else b""
    escaped = (
        rb"%b(?:\r\n(?=[^\n]*\r\n)|[\s\S])|" % re.escape(dialect.escape) if dialect.escape else b""
    )
    match = re.compile(rb"(?:%b%b[^\r\n])*+(\r*\n|\r)" % (escaped, quoted)).match(head, start)
    return match[1][-2:] if match else b"\n"


def row_with_names(sample: FirstRows, names: Sequence[str]) -> int | None:
    """The row that holds all of `names` and has more filled cells than any above it."""
    found, max_filled = None, -1
    for row in range(min(len(sample.widths), MAX_TITLE_ROWS) if names else 0):
        if (filled := sample.filled(row)) <= max_filled:
            continue
        max_filled = filled
        if all(by_name(name, sample.cells(row)) for name in names):
            found = row
            # A title may repeat a column's name, so a narrow row is only a fallback.
            if sample.widths[row] >= sample.usual_width and (filled > 1 or sample.widths[row] < 3):
                break
    return found


def given_names(columns: Sequence[str], sample: FirstRows) -> list[str]:
    """The requested columns that are names. A number too large for a position, as 2024, is one."""
    width = max(sample.widths, default=0)
    return [name for name in columns if not is_number(name) or int(name) > width]


def sniff_separator(head: bytes, start: int, plain: Dialect, columns: Sequence[str]) -> FirstRows:
    """The first rows, cut by the separator that makes the best table of them."""

    def cut_by(separator: bytes, other: bytes = b"") -> FirstRows:
        return FirstRows(head, start, plain._replace(separator=separator, other_separator=other))

    present = [each for each in CANDIDATES if head.find(each, start) >= 0]
    samples = [cut_by(each) for each in present if each not in (plain.quote, plain.escape)]
    tables = [sample for sample in samples if _is_table(sample, columns)]
    if not tables:
        return cut_by(b";" if _is_column_of_decimal_commas(cut_by(b";")) else b",")
    best = max(tables, key=lambda sample: _merit(sample, columns)) if tables[1:] else tables[0]
    if b"\t" in present and not given_names(columns, best):
        both = cut_by(b",", b"\t")
        if _is_hadoop_text(both, cut_by(b"\t")):
            return both
    return best


def warn_of_other_separators(sample: FirstRows, probe: Probe) -> None:
    """Suggests separators that are never guessed, since a cell may well hold them."""
    columns = probe.spec.columns
    if probe.options.separator or probe.written_as or not columns or given_names(columns, sample):
        return
    rows = [sample.rows.row(row)[:KB] for row in range(min(len(sample.widths), 20))]
    lined_up = sum(bool(re.search(rb"^ +\S+ +\S|\S  +\S", row)) for row in rows)
    signs = {
        r"'\001'": all(b"\1" in row for row in rows),
        "::": b"::" in rows[0] and len({row.count(b"::") for row in rows}) == 1,
        "blanks": sample.usual_width == 1 and 2 * lined_up > len(rows),
    }
    if spelling := next(filter(signs.get, signs), None):
        message = f"is read as {plural(sample.usual_width, 'column')}; if that is wrong, give -t"
        probe.diagnostics.add("files so read", probe.stream.name, f"{message} {spelling}")


def _is_table(sample: FirstRows, columns: Sequence[str]) -> bool:
    if not sample.widths or max(sample.widths) == 1:
        return False
    if sample.widths[0] > 1:
        return True
    row = row_with_names(sample, given_names(columns, sample))
    if row is not None:
        return sample.widths[row] > 1
    return sample.usual_width > 1 and not _is_column_of_decimal_commas(sample)


def _merit(sample: FirstRows, columns: Sequence[str]) -> tuple[bool, float, bool, int]:
    widths = sample.widths
    named = row_with_names(sample, given_names(columns, sample)) is not None
    width = max({widths[0], sample.usual_width} - {1} or {0}, key=widths.count)
    first = sample.rows.row(0)
    # Commas before digits or spaces are as likely to be within cells, so they lose a tie.
    doubtful = sample.dialect.separator == b"," and not re.search(rb",[^0-9 ]", first)
    # Tabs are seldom within cells, but a GTF's last cell may have more semicolons than it has tabs.
    is_tabbed = sample.dialect.separator == b"\t" and width > 2
    return named, widths.count(width) / len(widths), is_tabbed, 0 if doubtful else width


def _is_column_of_decimal_commas(sample: FirstRows) -> bool:
    """Whether it is one column of numbers like 1,5, which a semicolon dialect does not quote."""
    rows = [sample.rows.row(row).strip() for row in range(1, len(sample.widths))]
    with_commas = [row for row in rows if b"," in row]
    return (
        len(with_commas) >= max(2, len(rows) / 2)
        and b"," not in sample.rows.row(0)
        and all(re.fullmatch(rb"[-+(]?[0-9. ]+,[0-9]+[^,0-9a-z]{0,6}", row) for row in with_commas)
    )


def _is_hadoop_text(both: FirstRows, by_tab: FirstRows) -> bool:
    """Whether lines are like `1988,10<TAB>5`, perhaps after an output's name and another tab."""
    if len(set(both.widths)) != 1 or len(set(by_tab.widths)) != 1:
        return False
    rows = [by_tab.rows.row(row) for row in range(len(by_tab.widths))]
    shape = {
        2: rb"[^\t]*,[^ \t][^\t]*\t",
        3: rb"[a-z]\w*\t[^\t]*,[^ \t][^\t]*\t-?[0-9]+\r?\n",
    }.get(by_tab.widths[0])
    return (
        shape is not None
        and both.widths[0] > by_tab.widths[0]
        and all(re.match(shape, row) for row in rows)
        and both.reads_like_data(0) is not False
    )
