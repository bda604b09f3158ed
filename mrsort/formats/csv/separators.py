"""Sniffs an input's line end and separator from its first rows."""

import re
from collections.abc import Sequence

from mrsort.formats.base import Probe
from mrsort.formats.columns import by_name, is_number
from mrsort.formats.csv.dialect import Dialect
from mrsort.formats.csv.sample import FirstRows
from mrsort.job_record import UNQUOTED_LINES

CANDIDATES = (b",", b"\t", b";", b"|")
HADOOP_SEPARATORS = b",\t"
JOB_SEPARATORS = {"text": HADOOP_SEPARATORS, "csv": b","}  # by the name of an output format
MAX_TITLE_ROWS = 100


def stated_dialect(probe: Probe) -> Dialect:
    """As far as the options or a job record say. Its separators may be still to find."""
    separators = probe.options.separator or JOB_SEPARATORS.get(probe.written_as, b"")
    return Dialect(separators, multiline=probe.written_as != UNQUOTED_LINES)


def sniff_line_end(head: bytes, start: int) -> bytes:
    if b"\r" not in head:
        return b"\n"
    first_row = rb'(?:(?<![^,;\t|\xbf])(?:"[^"]*+")++|[^\r\n])*+(\r*\n|\r)'
    match = re.compile(first_row).match(head, start)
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
    """A number that is too large to be a position, such as 2024, is a name."""
    width = max(sample.widths, default=0)
    return [name for name in columns if not is_number(name) or int(name) > width]


def sniff_separator(head: bytes, start: int, plain: Dialect, columns: Sequence[str]) -> FirstRows:
    """The first rows, cut by the separator that makes the best table of them."""

    def cut_by(separators: bytes) -> FirstRows:
        return FirstRows(head, start, plain._replace(separators=separators))

    samples = [cut_by(separator) for separator in CANDIDATES if separator in head]
    tables = [sample for sample in samples if _is_table(sample, columns)]
    if not tables:
        return cut_by(b";" if _is_column_of_decimal_commas(cut_by(b";")) else b",")
    best = max(tables, key=lambda sample: _merit(sample, columns)) if tables[1:] else tables[0]
    if b"\t" in head and not given_names(columns, best):
        both = cut_by(HADOOP_SEPARATORS)
        if _is_hadoop_text(both, cut_by(b"\t")):
            return both
    return best


def _is_table(sample: FirstRows, columns: Sequence[str]) -> bool:
    if not sample.widths or max(sample.widths) == 1:
        return False
    if sample.widths[0] > 1:
        return True
    row = row_with_names(sample, given_names(columns, sample))
    if row is not None:
        return sample.widths[row] > 1
    return sample.usual_width > 1 and not _is_column_of_decimal_commas(sample)


def _merit(sample: FirstRows, columns: Sequence[str]) -> tuple[bool, float, int]:
    widths = sample.widths
    named = row_with_names(sample, given_names(columns, sample)) is not None
    width = max({widths[0], sample.usual_width} - {1} or {0}, key=widths.count)
    first = sample.rows.row(0)
    # Commas before digits or spaces are as likely to be within cells, so they lose a tie.
    doubtful = sample.dialect.separators == b"," and not re.search(rb",[^0-9 ]", first)
    return named, widths.count(width) / len(widths), 0 if doubtful else width


def _is_column_of_decimal_commas(sample: FirstRows) -> bool:
    """A spreadsheet that separates by semicolons does not quote these."""
    rows = [sample.rows.row(row).strip() for row in range(1, len(sample.widths))]
    with_commas = [row for row in rows if b"," in row]
    return (
        len(with_commas) >= max(2, len(rows) / 2)
        and b"," not in sample.rows.row(0)
        and all(re.fullmatch(rb"[-+(]?[0-9. ]+,[0-9]+[^,0-9a-z]{0,6}", row) for row in with_commas)
    )


def _is_hadoop_text(both: FirstRows, by_tab: FirstRows) -> bool:
    """Lines like `1988,10<TAB>5`, perhaps after an output's name and another tab."""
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
