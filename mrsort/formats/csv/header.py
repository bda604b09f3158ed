"""Finds a table's header, below any titles, or decides that it has none."""

from collections.abc import Sequence

from mrsort.errors import DataError, Error, plural, quote
from mrsort.formats.base import SAMPLE_ROWS, Probe
from mrsort.formats.columns import by_name, loosely, numbered
from mrsort.formats.csv.comments import VCF_FIRST_COLUMN
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.separators import (
    JOB_FORMATS,
    MAX_TITLE_ROWS,
    given_names,
    row_with_names,
)
from mrsort.keys.cells import families
from mrsort.keys.column_format import SPACES


def sniff_header(sample: FirstRows, probe: Probe) -> TextLayout:
    options, name = probe.options, probe.stream.name
    if options.names:
        return under_stated_names(sample, probe)
    names = given_names(probe.spec.columns, sample)
    from_job = probe.written_as in JOB_FORMATS or bool(sample.dialect.other_separator)
    row = 0
    if options.skip is None and options.header is not False and not from_job:
        found = row_with_names(sample, names)
        row = _row_below_titles(sample) if found is None else found
        if found is None and names:
            _refuse_full_titles(name, sample, names)
    if row:
        probe.diagnostics.add(
            "files with titles",
            f"{name}:{sample.line_of(row)}",
            f"skipped {plural(row, 'title row')} above this one; give --skip N to say how many",
        )
    has_header, is_sure = options.header, True
    if has_header is None and (from_job or names or options.has_own_header):
        has_header = options.has_own_header or not from_job
    elif has_header is None:
        has_header, is_sure = _guess_header(sample, row, probe)
    if not has_header:
        start = sample.rows.offset(row) if row else sample.start
        width = _width_of_rows(sample, row, probe, from_job=from_job)
        return TextLayout(sample.dialect, numbered(width), sample.head[:start])
    layout = with_header(sample, row)._replace(drops_repeats=is_sure and not options.has_own_header)
    layout = layout._replace(keeps_bare_rows=from_job and options.has_own_header)
    if options.bad_rows == "keep" or not _has_row_names(sample, row):
        return layout
    probe.diagnostics.add(
        "files with row names",
        f"{name}:{sample.line_of(row)}",
        "the header is one cell short of every row, so the first column is taken to have no name, "
        "as R writes it; if that is wrong, give --skip and --names",
    )
    return layout._replace(names=("", *layout.names), has_row_names=True)


def with_header(sample: FirstRows, row: int) -> TextLayout:
    header = sample.rows.row(row)
    preamble = sample.head[: sample.rows.offset(row) + len(header)]
    return TextLayout(sample.dialect, tuple(sample.cells(row)), preamble, header, is_named=True)


def under_stated_names(sample: FirstRows, probe: Probe) -> TextLayout:
    """The layout under `--names`. An input may still have a header, as one side of a join may."""
    options, cells = probe.options, sample.cells(0)
    layout = TextLayout(sample.dialect, options.names, sample.head[: sample.start], is_named=True)
    if options.header is False:
        return _checked(layout, sample, probe)
    is_header = sample.has_only_names()
    has_keys = row_with_names(sample, given_names(probe.spec.columns, sample)) == 0
    if (is_header and has_keys) or list(map(loosely, cells)) == list(map(loosely, options.names)):
        return with_header(sample, 0)._replace(drops_repeats=True)
    if is_header:
        probe.diagnostics.add(
            "files with names and a header",
            f"{probe.stream.name}:{sample.line_of(0)}",
            "this row reads like a header, but is taken as data; "
            "give --skip 1 to drop it, or -H to keep it",
        )
    return _checked(layout, sample, probe)


def _checked(layout: TextLayout, sample: FirstRows, probe: Probe) -> TextLayout:
    count, filled = len(layout.names), sample.filled(0)
    if min(filled, *sample.widths) > count and not sample.dialect.blanks:
        problem = f"{probe.stream.name}: has {sample.usual_width} columns, and --names has {count}"
        raise Error(problem, remedy="give a name for each")
    return layout


def _width_of_rows(sample: FirstRows, row: int, probe: Probe, *, from_job: bool) -> int:
    if sample.dialect.blanks and probe.sibling:  # its last column takes any more
        return len(probe.sibling.schema.names)
    if sample.dialect.blanks or from_job:
        return max(sample.widths)
    return max(sample.widths[row], sample.usual_width)


def _has_row_names(sample: FirstRows, row: int) -> bool:
    """Whether the header is one cell short of every row, as R writes a table."""
    width, dialect = sample.widths[row], sample.dialect
    below = set(sample.widths[row + 1 :])
    if width + 1 not in below:
        return False
    header = sample.rows.row(row)
    rows = [at for at in range(row + 1, len(sample.widths)) if sample.rows.row(at) != header]
    if any(sample.widths[at] != width + 1 for at in rows):
        return False
    found = sample.scan([width], SAMPLE_ROWS).cells(width)
    last_cells = [found[at].decode(errors="replace") for at in rows]
    if not any(cell.strip(SPACES) for cell in last_cells):  # that is a trailing separator
        return False
    if all(cell.startswith(" ") for cell in last_cells) and b", " not in header:  # `Rome, IT`
        return False
    # A last column of two words, or a lone one of names like `Doe, Jane`, has the same shape.
    may_be_text = dialect.blanks or (width == 1 and dialect.separator == b",")
    is_quoted = dialect.quote and header.startswith(dialect.quote)
    if len(rows) == 1 and not is_quoted:  # one row that is too wide is more likely a bad one
        return False
    return bool(
        not may_be_text or is_quoted or (width > 1 and "text" not in families(last_cells, ()))
    )


def _refuse_full_titles(name: str, sample: FirstRows, names: Sequence[str]) -> None:
    """Raises if the header lies below rows that are as full as it, since those may be data."""
    for row in range(1, min(len(sample.widths), MAX_TITLE_ROWS)):
        if all(by_name(each, sample.cells(row)) for each in names):
            line = sample.line_of(row)
            raise DataError(
                name,
                line,
                f"the first row has no column {' or '.join(map(quote, names))}, but this one does",
                remedy=f"if it is the header, give --skip {line - 1}",
            )


def _row_below_titles(sample: FirstRows) -> int:
    """Guesses the header's row: the fullest above the data, if the rows above it are sparse."""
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
        apart = sample.rows.line_of(row) > sample.rows.line_of(row - 1) + 1
        if verdict is False or (sample.widths[best] == 1 and (apart or width > 2)):
            best = row
    return best


def _guess_header(sample: FirstRows, row: int, probe: Probe) -> tuple[bool, bool]:
    """Whether the row is a header, and whether that is certain."""
    sibling, nulls = probe.sibling and probe.sibling.schema, probe.options.nulls
    if sibling and sibling.has_header and sorted(sibling.names) == sorted(sample.cells(row)):
        return True, True
    if sample.cells(row)[:1] == [VCF_FIRST_COLUMN] or sample.has_only_names(row, nulls):
        return True, True
    is_data = sample.reads_like_data(row, nulls)
    if is_data is None and sibling:
        is_data = not sibling.has_header
    if is_data:
        guess = "this row reads like those below it, so it is taken as data"
    else:
        guess = "it is unclear whether this row is a header, so it is taken as one"
    probe.diagnostics.add(
        f"files read with{'out' if is_data else ''} a header",
        f"{probe.stream.name}:{sample.line_of(row)}",
        f"{guess}; give --header or -H/--no-header to say",
    )
    return not is_data, False
