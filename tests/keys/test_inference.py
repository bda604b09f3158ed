"""How a column is read follows from all its cells, in whatever order they come."""

import gzip
import random
import warnings
from datetime import date, timedelta

import pytest

import mrsort
from mrsort.errors import DataWarning

DAYS = [date(2022, 1, 1) + timedelta(n) for n in range(700)]
DOUBTFUL_DAYS = [day for day in DAYS if day.day <= 12]
WORDS = [f"word {letter}{other}" for letter in "abcdefghijk" for other in "abcdefghijk"]


def table(cells, separator=","):
    return f"k{separator}v\n" + "".join(f'"{cell}"{separator}x\n' for cell in cells)


def spelled(days, layout):
    return [day.strftime(layout) for day in days]


def repeated(cells, times):
    return [cell for cell in cells for _ in range(times)]


# Each is in order, and has a few cells that tell how to read many others.
COLUMNS = {
    "month first": [*repeated(spelled(DOUBTFUL_DAYS, "%m/%d/%Y"), 9), "12/31/2023"],
    "day first": ["31/12/21", *repeated(spelled(DOUBTFUL_DAYS, "%d/%m/%y"), 9)],
    "ISO and day first": [*repeated(spelled(DAYS, "%F"), 3), "02/03/2024", "13/03/2024"],
    "decimal commas": ["0,5", *(f"1,{n:03}" for n in repeated(range(1000), 2)), "2"],
    "thousands": ["2", "999.5", *(f"1,{n:03}" for n in repeated(range(1000), 2))],
    "points for thousands": ["2,5", "900", *(f"1.{n:03}" for n in repeated(range(1000), 2))],
    "amounts and a word": ["$7", "$50", "$400", *["waiting"] * 3000],
    "amounts and many words": ["$7", "$50", "$400", *repeated(WORDS, 20)],
    "dates and many words": ["13/02/2021", "01/01/2022", *repeated(WORDS, 20)],
    "dates and a late word": [*repeated(spelled(DAYS, "%d.%m.%Y"), 3), "unknown"],
    "times and a word": ["8:00", "9:05", "10:00", *["cancelled"] * 3000],
    "dates and empty cells": ["01/02/2021", "13/02/2021", "01/01/2022", *[""] * 3000],
    "numbers and infinities": ["-Inf", "-7", "2.5", "10", *["Inf"] * 3000],
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
@pytest.mark.parametrize("name", COLUMNS)
def test_every_order_of_the_rows_sorts_alike_and_the_result_is_accepted(sh, name):
    cells, out = COLUMNS[name], sh / "out"
    for given in (cells, cells[::-1], random.Random(1).sample(cells, len(cells))):
        mrsort.sort(sh.write("in.csv", table(given)), out, ["k"], split_size=8000, workers=2)
        assert sh.read("out") == table(cells)
    for key in ("k", "k:desc"):
        mrsort.sort(sh / "in.csv", out, [key])
        mrsort.sort(out, keys=[key], check=True, split_size=8000)
        mrsort.sort(out, sh / "merged", [key], merge=True, split_size=8000)
        assert sh.read("merged") == sh.read("out")


@pytest.mark.parametrize("name", ["month first", "points for thousands", "times and a word"])
@pytest.mark.parametrize(
    "command",
    [
        "cat in.csv | mrsort sort -k k --split-size 8K -j 2",
        "cat in.csv.gz | mrsort sort -k k",
        "mrsort sort -k k in.csv.gz --split-size 8K",
        'mrsort sort -k k in.csv --split-size 8K -o d/; mrsort lookup d --from "$(cat first)"',
    ],
)
def test_a_late_cell_settles_any_kind_of_input_and_output(sh, name, command):
    cells = COLUMNS[name]
    given = table(cells if name == "month first" else cells[::-1])
    sh.write("in.csv", given), sh.write("in.csv.gz", gzip.compress(given.encode()))
    sh.write("first", cells[0])
    assert sh(command) == table(cells)


def test_a_run_that_starts_again_counts_and_rejects_each_row_once(sh):
    rows = ['"waiting",x\n'] * 3000 + ['"10:00",x\n', '"9:05",x\n', '"8:00",x\n']
    sh.write("in.csv", "k,v\n" + "a,b,c\n".join(["".join(rows[:2000]), "".join(rows[2000:])]))
    options = "--bad-rows skip --rejects bad --stats stats --split-size 4K -j 2"
    assert sh(f"mrsort sort -k k in.csv {options}") == "k,v\n" + "".join(rows[::-1])
    assert sh.read("bad") == "a,b,c\n"
    assert sh.counters("stats")["Reduce output records"] == len(rows)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([*["waiting"] * 3000, "$400"], "holds both numbers and text"),
        ([*spelled(DAYS, "%d.%m.%Y") * 3, "unknown"], "in.csv:2102: .* dates and text.*'unknown'"),
        ([*WORDS * 20, "9:05"], "in.csv:2422: '9:05' .* may be a time"),
        ([*WORDS * 20, "13 März 2024"], "in.csv:2422: .* date=FORMAT"),
        (["5", "13/03/2024"], "sorts numbers, then dates"),
        (["Jan 31 23:00:00", "Feb 29 01:00:00"], "have no year"),
        (["23/04/27 08:00", "23/05/03 08:00", "23/05/19 08:00"], "date=%y/%m/%d %H:%M"),
        ([*map(str, range(1000)), "1,234"], "in.csv:1002: .* taken for thousands"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reading_that_may_surprise_gets_a_warning(sh, cells, words):
    with pytest.warns(DataWarning, match=words):
        mrsort.sort(sh.write("in.csv", table(cells)), sh / "out", ["k"])


@pytest.mark.parametrize(
    "cells",
    [
        spelled(DAYS, "%d/%m/%y"),
        spelled(DAYS, "%m/%d/%y"),
        ["10.0.0.1", "10.100.200.123", "192.168.0.1"],
        ["Inf", "Infantry", "Navy"],
    ],
    ids=["day first", "month first", "addresses", "words"],
)
def test_an_ordinary_column_gets_none(sh, cells):
    with warnings.catch_warnings(action="error"):
        mrsort.sort(sh.write("in.csv", table(cells[::-1])), sh / "out", ["k"])
    assert sh.read("out") == table(cells)


def test_a_pipe_is_held_only_so_far_and_a_file_is_read_to_its_end(sh):
    padding = "x" * 1000
    sh(f"(echo d,v; yes 3/2/2022,{padding} | head -70000 || true; echo 1/20/2022,x) > in.csv")
    assert "in the 64 MB held of a pipe" in sh.error("mrsort sort -k d < <(cat in.csv)")
    assert sh("mrsort sort -k d --top 1 in.csv") == "d,v\n1/20/2022,x\n"


def test_a_job_reads_on_too(sh):
    sh.job(
        """
        columns = {"k": date}

        def map(self, row, ctx):
            yield row["k"], None
        """,
        above="from datetime import date",
    )
    given = table(["3/2/2022"] * 5000 + ["1/20/2022"])
    assert sh("mrsort run job.py - - -q | uniq", given) == "2022-01-20\n2022-03-02\n"


@pytest.mark.parametrize(
    ("kind", "good", "odd"),
    [
        ("size", "2K", "1e999999999999999999K"),
        ("num", "2", "\u0663"),
        ("time", "9:05", "9:60"),
        ("date", "2024-03-02", "0000-01-01"),
        ("date", "Jan 31 23:00:00", "Jan 31 24:10:00"),
        ("date", "Jan 31 23:00:00", "Jan 31\u00a024:10:00"),
        ("date", "2024-03-02", "2024-03-02T10:00+99:00"),
        ("date=%Y%j", "2024366", "2023366"),
    ],
)
def test_an_odd_cell_is_a_bad_row_with_its_line(sh, kind, good, odd):
    with pytest.raises(mrsort.DataError, match=r"in\.csv:3: "):
        mrsort.sort(sh.write("in.csv", table([good, odd])), sh / "out", [f"k:{kind}"])
