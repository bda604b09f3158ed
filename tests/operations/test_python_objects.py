"""`mrsort.sorted`, and files that are open."""

import gzip
import io
import tracemalloc
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.support import numbered_rows

KEYS = [
    st.integers(-3, 3) | st.floats(allow_nan=False) | st.integers(),
    st.text("ab\0é", max_size=3),
    st.dates(),
    st.lists(st.text("a\0", max_size=2), max_size=3).map(tuple),
]


@given(st.sampled_from(KEYS).flatmap(st.lists), st.booleans())
def test_it_agrees_with_pythons_sorted(keys, reverse):
    items = [{"key": key, "n": [n, (None, b"x")]} for n, key in enumerate(keys)]
    options = {"key": lambda item: item["key"], "reverse": reverse}
    assert list(mrsort.sorted(iter(items), memory="2K", **options)) == sorted(items, **options)
    assert repr(list(mrsort.sorted(keys, reverse=reverse))) == repr(sorted(keys, reverse=reverse))


def test_an_object_that_is_used_again_is_copied():
    def rows():
        row = {"day": date(2024, 1, 1)}
        for n in range(3):
            row["price"] = Decimal(n)
            yield row

    found = mrsort.sorted(rows(), key=lambda row: mrsort.desc(row["price"]))
    assert [row["price"] for row in found] == [2, 1, 0]


@pytest.mark.parametrize("ending", ["drop", "close", "fail"])
def test_it_is_lazy_and_leaves_nothing_behind(sh, ending):
    children, read = psutil.Process().children(), []

    def items():
        read.append(True)
        yield from range(20000, 0, -1)
        if ending == "fail":
            raise KeyError

    found = mrsort.sorted(items(), memory="100K", temp_dir=sh.temp)
    assert (read, sh.leftovers()) == ([], [])
    if ending == "fail":
        with pytest.raises(KeyError):
            next(found)
    else:
        assert next(found) == 1
        assert len(list(sh.temp.glob("*/*.spill"))) > 1
        found = found.close() if ending == "close" else None
    assert (sh.leftovers(), psutil.Process().children()) == ([], children)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="delimiter"):
        mrsort.sorted([], delimiter=",")
    with pytest.raises(mrsort.Error, match="mixes numbers and str"):
        list(mrsort.sorted([1, "a"]))
    with pytest.raises(mrsort.Error, match="unsupported type set"):
        list(mrsort.sorted([{1}], key=len))


def test_a_star_import_leaves_pythons_sorted_alone(sh):
    assert sh("python -c 'from mrsort import *; print(sorted([2, 1]))'") == "[1, 2]\n"


def test_open_files_are_read_from_where_they_stand_and_stay_open(sh):
    given, expected = numbered_rows(20000)
    with (
        open(sh.write("in", f"title\n{given}"), "rb") as source,
        gzip.open(sh / "out.gz", "wb") as output,
    ):
        source.readline()
        output.write(b"before\n")
        mrsort.sort(source, output, "k", workers=2, split_size="20K")
        assert not source.closed
        output.write(b"after\n")
    assert gzip.decompress((sh / "out.gz").read_bytes()).decode() == f"before\n{expected}after\n"


def test_every_function_takes_them(sh):
    right = [io.BytesIO(gzip.compress(b"k,b\n1,y\n")), sh.write("more.csv", "k,b\n1,z\n")]
    with open(sh / "out.jsonl", "wb") as output:
        mrsort.join(io.BytesIO(b"k,a\n1,x\n"), right, output, "k")
        assert sh.read("out.jsonl") == '{"k":1,"a":"x","b":"y"}\n{"k":1,"a":"x","b":"z"}\n'
    mrsort.run("word-count", io.BytesIO(b"b a b\n"), counted := io.BytesIO())
    mrsort.stream(io.BytesIO(b"b\t2\na\t1\n"), streamed := io.BytesIO(), reducer="cat")
    assert counted.getvalue() == streamed.getvalue() == b"a\t1\nb\t2\n"


def test_files_that_will_not_do_are_refused(sh):
    path = sh.write("in.csv", "k\n1\n")
    with pytest.raises(mrsort.Error, match="not a binary file"):
        mrsort.sort(io.StringIO("k\n1\n"))
    with pytest.raises(mrsort.Error, match="--reducers writes a directory"):
        mrsort.sort(path, io.BytesIO(), reducers=2)
    with open(path, "rb") as file, pytest.raises(mrsort.Error, match="not open for writing"):
        mrsort.sort(path, file)
    with open(path, "rb") as file, pytest.raises(mrsort.Error, match="given twice"):
        mrsort.join(file, file, io.BytesIO(), "k")


@pytest.mark.parametrize("kind", [pd.Timestamp, np.datetime64])
def test_nanoseconds_are_not_dropped_in_silence(kind):
    with pytest.warns(mrsort.DataWarning, match="nanoseconds"):
        assert list(mrsort.sorted([kind("2024-01-01T00:00:00.000000002")])) == [
            datetime(2024, 1, 1)
        ]


def test_the_missing_moment_of_pandas_is_refused():
    with pytest.raises(mrsort.Error, match="NaTType"):
        list(mrsort.sorted([pd.NaT]))


def test_long_keys_count_against_memory():
    tracemalloc.start()
    try:
        ordered = list(mrsort.sorted(range(2000), lambda n: f"{-n:06}" * 2000, memory="16M"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert ordered == [*range(1, 2000), 0]
    assert peak < 16_000_000


def test_sort_takes_total_as_run_does(tmp_path):
    record = mrsort.sort(io.BytesIO(b"n\n2\n1\n"), tmp_path / "out", "n", total=True, reducers=2)
    assert [each["rows"] for each in record["partitions"]] == [1, 1]
    with pytest.raises(mrsort.Error, match="three ways"):
        mrsort.sort(io.BytesIO(b"n\n1\n"), tmp_path / "other", total=True, partial=True)
