"""Every vector path that this processor has, against the portable one and against `csv`."""

import csv
import io
import platform
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrsort._kernel import native as kernel
from mrsort._kernel.dialect import Dialect, SpacedQuotes
from mrsort._kernel.rows import Selection
from mrsort.formats.csv.scanner import ScannedRows, ScanRules, split_row
from tests import oracle

PATHS = [name for name in ("portable", "sse2", "avx2", "neon") if kernel.use_scanner(name)]
noise = st.lists(
    st.sampled_from(
        [
            b'"',
            b",",
            b"\n",
            b"\r",
            b"a",
            b"\t",
            b"\0",
            b"x" * 29,
            *(bytes([each]) for each in b" \\:#"),
        ]
    ),
    max_size=80,
).map(b"".join)
dialects = st.builds(
    Dialect,
    separator=st.sampled_from([b",", b"::", b""]),
    line_end=st.sampled_from([b"\n", b"\r\n", b"\r"]),
    quote=st.sampled_from([b'"', b""]),
    escape=st.sampled_from([b"", b"\\"]),
    comment=st.sampled_from([b"", b"#"]),
    other_separator=st.just(b""),
    multiline=st.booleans(),
    blanks=st.just(False),
    is_lines=st.booleans(),
    spaced_quotes=st.sampled_from(SpacedQuotes),
    max_cells=st.just(0),
)


def boundaries(data, dialect, state=kernel.AT_ROW_START):
    return kernel.scan_boundaries(data, 0, len(data), dialect, state)


@pytest.fixture(autouse=True)
def fastest_afterwards():
    yield
    kernel.use_scanner(PATHS[-1])


def test_this_processor_has_a_vector_path():
    assert len(PATHS) > 1 or platform.machine() not in ("x86_64", "aarch64", "arm64")


@given(noise, dialects, st.integers(0, 2))
def test_all_paths_agree_on_any_bytes(data, dialect, state):
    marks, answers = Selection([1, 4], 6).packed, set()
    for name in PATHS:
        kernel.use_scanner(name)
        answers.add(
            (
                boundaries(data, dialect, state),
                kernel.scan(data, 0, dialect, marks, ScanRules(6, 99, 300, True)),
            )
        )
    assert len(answers) == 1


@pytest.mark.parametrize("name", PATHS)
@given(table=oracle.rows())
def test_cells_are_those_that_csv_reads(name, table):
    kernel.use_scanner(name)
    scanned = ScannedRows(
        "".join(row.text for row in table).encode(), Dialect(), Selection(range(4), 4)
    )
    assert [list(cells) for cells in zip(*map(scanned.texts, range(4)), strict=True)] == [
        row.cells for row in table
    ]


@given(st.text('a,"', min_size=1, max_size=150))
def test_stray_quotes_are_read_as_csv_reads_them(line):
    rows = list(csv.reader(io.StringIO(line + "\nend\n")))
    if len(rows) == 2:
        assert split_row(line.encode() + b"\n", Dialect()) == rows[0]


@given(noise, noise, dialects)
def test_a_boundary_scan_can_be_taken_up_at_any_line(above, below, dialect):
    above, below = above + dialect.terminator, below + dialect.terminator
    *_, first_lines, state = boundaries(above, dialect)
    *_, more_lines, last_state = boundaries(below, dialect, state)
    assert boundaries(above + below, dialect)[2:] == (first_lines + more_lines, last_state)


@given(st.lists(st.text('a,""', max_size=90), max_size=4), st.sampled_from(PATHS))
def test_a_quote_may_have_to_close_on_its_line(lines, path):
    kernel.use_scanner(path)
    cell = re.compile(r'(?:"((?:[^"]|"")*+)")?([^,]*),')
    expected = [
        [quoted.replace('""', '"') + rest for quoted, rest in cell.findall(line + ",")]
        for line in lines
    ]
    data, dialect = "".join(f"{line}\n" for line in lines).encode(), Dialect(multiline=False)
    table = ScannedRows(data, dialect, Selection([0, 2]))
    assert [split_row(table.row(at), dialect) for at in range(table.count)] == expected
    assert table.texts(2) == [(*row, "", "")[2] for row in expected]
    assert boundaries(data, dialect)[:2] == (
        len(data),
        len(lines),
    )
