"""Finds a table's header, below any titles, or tells that it has none."""

from collections.abc import Sequence

from mrsort.errors import DataError, plural, quote
from mrsort.formats.base import Probe
from mrsort.formats.columns import by_name, numbered
from mrsort.formats.csv.dialect import Layout
from mrsort.formats.csv.sample import FirstRows
from mrsort.formats.csv.separators import (
    HADOOP_SEPARATORS,
    JOB_SEPARATORS,
    MAX_TITLE_ROWS,
    given_names,
    row_with_names,
)
from mrsort.keys.cells import families


def sniff_header(sample: FirstRows, probe: Probe) -> tuple[Layout, list[str]]:
    """And the names of the columns."""
    options, name = probe.options, probe.stream.name
    names = given_names(probe.spec.columns, sample)
    from_job = probe.written_as in JOB_SEPARATORS or sample.dialect.separators == HADOOP_SEPARATORS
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
            f"passed over {plural(row, 'title row')} above this one; give --skip N to say how many",
        )
    has_header = options.header
    if has_header is None:
        has_header = not from_job and (bool(names) or _guess_header(sample, row, probe))
    if has_header:
        return with_header(sample, row)
    width = max(sample.widths) if from_job else max(sample.widths[row], sample.usual_width)
    start = sample.rows.offset(row) if row else sample.start
    return Layout(sample.dialect, sample.head[:start]), numbered(width)


def with_header(sample: FirstRows, row: int) -> tuple[Layout, list[str]]:
    header = sample.rows.row(row)
    preamble = sample.head[: sample.rows.offset(row) + len(header)]
    return Layout(sample.dialect, preamble, header), sample.cells(row)


def _refuse_full_titles(name: str, sample: FirstRows, names: Sequence[str]) -> None:
    """Rows as full as the header may be data, so they are passed over only if the user says so."""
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
        apart = sample.rows.line_of(row) > sample.rows.line_of(row - 1) + 1
        if verdict is False or (sample.widths[best] == 1 and (apart or width > 2)):
            best = row
    return best


def _guess_header(sample: FirstRows, row: int, probe: Probe) -> bool:
    sibling, nulls = probe.sibling and probe.sibling.schema, probe.options.nulls
    if sibling and sibling.has_header and sorted(sibling.names) == sorted(sample.cells(row)):
        return True
    is_data = sample.reads_like_data(row, nulls)
    if is_data is False and "number" not in families(sample.cells(row)[:100], nulls):
        return True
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
    return not is_data
