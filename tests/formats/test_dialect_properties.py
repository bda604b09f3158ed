"""Generated tables in every dialect, at any split size, against a plain reader."""

import gzip
import json
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import mrsort
from tests.formats.dialects import read, tables

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
split_sizes = st.sampled_from([1, 7, 50, 400, None])


def by_number(table):
    return sorted(table.rows, key=lambda row: int(row[1][0]))


def with_rows(table, rows):
    return table.header + table.comments + "".join(line for line, _ in rows) + table.footer


@given(tables(), split_sizes, st.booleans())
def test_rows_stay_as_they_came(sh, table, split_size, is_stream):
    data = table.text.encode()
    path = sh.write("in", gzip.compress(data) if is_stream else data)
    options = {"split_size": split_size, "workers": 1, **table.dialect.options}
    mrsort.sort(path, sh / "out", "n", **options)
    assert sh.read("out") == with_rows(table, by_number(table))
    mrsort.sort(path, sh / "out", "n", unique=True, **options)
    firsts = {row[1][0]: row for row in reversed(by_number(table))}
    assert sh.read("out") == with_rows(table, reversed(firsts.values()))


@given(tables(), split_sizes)
def test_a_lookup_finds_a_cell_by_its_text(sh, table, split_size):
    options = {"split_size": split_size, "workers": 1, **table.dialect.options}
    mrsort.sort(sh.write("in", table.text), f"{sh / 'out'}/", "b:bytes", overwrite=True, **options)
    in_order = sorted(table.rows, key=lambda row: row[1][2].encode())
    assert sh.read("out/part-r-00000") == with_rows(table, in_order)
    for text in {cells[2] for _, cells in table.rows}:
        expected = [line.encode() for line, cells in table.rows if cells[2] == text]
        assert list(mrsort.lookup(sh / "out", text)) == expected


@given(tables(), split_sizes)
def test_rows_that_are_made_from_cells_read_back(sh, table, split_size):
    dialect, path = table.dialect, sh.write("in", table.text)
    options = {"split_size": split_size, "workers": 1, **dialect.options}
    mrsort.join(path, path, sh / "out", "n", **options)
    rows = [cells for _, cells in by_number(table)]
    joined = [left + right[1:] for left in rows for right in rows if left[0] == right[0]]
    assert read(sh.read("out"), dialect) == [["n", "a", "b", "a", "b"], *joined]
    mrsort.sort(path, sh / "out", ["b:bytes", "n"], count=True, **options)
    _, _, counted = sh.read("out").partition(dialect.line_end)
    found = read(counted.removeprefix(table.comments), dialect)
    assert {(b, n): int(count) for b, n, count in found} == Counter((b, n) for n, _, b in rows)


class Echo(mrsort.Job):
    columns = {"n": str, "a": str, "b": str}

    def map(self, row, ctx):
        yield None, list(row.values())


@pytest.mark.slow
@given(tables(), split_sizes)
def test_a_job_gets_each_cells_text(sh, table, split_size):
    assume(table.rows)
    options = {"split_size": split_size, "workers": 2, **table.dialect.options}
    path = sh.write("in", table.text)
    mrsort.run(Echo, path, sh / "out", format="jsonl", overwrite=True, **options)
    lines = (sh / "out" / "part-r-00000").read_bytes().splitlines()
    assert [json.loads(line)["value"] for line in lines] == [cells for _, cells in table.rows]
