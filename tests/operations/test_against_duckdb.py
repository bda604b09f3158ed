"""On the real flights of the sample data."""

import duckdb
import pytest

import mrsort
from tests.oracle import parse
from tests.support import FLIGHTS

PATH = FLIGHTS / "nycflights13-slice.csv"
TABLE = f"(SELECT *, row_number() OVER () AS line FROM read_csv('{PATH}', nullstr = 'NA'))"
OPTIONS = {"null": "NA", "workers": 2, "split_size": "40K", "memory": "1M"}


def check(path, columns, query):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return None if cell in ("", "NA") else cell

    found = [[value(cell) for cell in row[-columns:]] for row in parse(path.read_text())[1:]]
    expected = duckdb.sql(query).fetchall()
    assert len(found) == len(expected) > 100
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == [
            pytest.approx(each, rel=1e-12) if isinstance(each, float) else each for each in theirs
        ]


def test_group(tmp_path):
    functions = {
        "count": "count(*)",
        "count:dep_delay": "count(dep_delay)",
        "distinct:dest": "count(DISTINCT dest)",
        "sum:distance": "sum(distance)",
        "mean:dep_delay": "avg(dep_delay)",
        "stddev:dep_delay": "stddev_samp(dep_delay)",
        "median:dep_delay": "median(dep_delay)",
        "p90:arr_delay": "quantile_cont(arr_delay, 0.9)",
        "min:arr_delay": "min(arr_delay)",
        "max:tailnum": "max(tailnum)",
        "first:tailnum": "arg_min(tailnum, line)",
        "last:dep_delay": "arg_max(dep_delay, line)",
    }
    mrsort.group(PATH, tmp_path / "out", "carrier,month", functions, **OPTIONS)
    query = f"SELECT carrier, month, {', '.join(functions.values())} FROM {TABLE}"
    check(tmp_path / "out", 2 + len(functions), f"{query} GROUP BY ALL ORDER BY 1, 2")


def test_window(tmp_path):
    functions = {
        "row_number": "row_number() OVER by_row",
        "rank": "rank() OVER by_day",
        "dense_rank": "dense_rank() OVER by_day",
        "lag:dest": "lag(dest) OVER by_row",
        "lead:dep_delay:2": "lead(dep_delay, 2) OVER by_row",
        "delta:dep_delay": "dep_delay - lag(dep_delay) OVER by_row",
        "cumsum:distance": "sum(distance) OVER by_row",
        "rolling_mean:dep_delay:5": "avg(dep_delay) OVER (by_row ROWS 4 PRECEDING)",
    }
    mrsort.window(PATH, tmp_path / "out", "month,day", functions, group_by="carrier", **OPTIONS)
    by_day = "PARTITION BY carrier ORDER BY month, day"
    query = f"""
        SELECT {", ".join(functions.values())} FROM {TABLE}
        WINDOW by_day AS ({by_day}), by_row AS ({by_day}, line)
        ORDER BY carrier, month, day, line"""
    check(tmp_path / "out", len(functions), query)


def test_as_of_join(tmp_path):
    right, out = tmp_path / "right.csv", tmp_path / "out"
    mrsort.group(PATH, right, "dest,sched_dep_time", "worst=max:arr_delay")
    asof = {"asof": "dep_time", "right_asof": "sched_dep_time", "suffix": "_due", "how": "left"}
    mrsort.join(PATH, right, out, "dest", **asof, **OPTIONS)
    query = f"""
        SELECT due.sched_dep_time, worst FROM {TABLE} AS flown ASOF LEFT JOIN '{right}' AS due
        ON flown.dest = due.dest AND dep_time >= due.sched_dep_time
        ORDER BY flown.dest, dep_time, line"""
    check(out, 2, query)
