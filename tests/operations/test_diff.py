import csv
import io
from collections import Counter

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.oracle import parse, tuning, written

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")

cells = st.sampled_from(["", "a", " a", "1", "1.0", "x,y", "x;y", 'q"', "two\nlines"])
layouts = st.tuples(
    st.permutations(range(3)),
    st.sampled_from(",;"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
NAMES = ["id", "left", "right"]


def saved(rows, layout=(range(3), ",", "\n", csv.QUOTE_MINIMAL)):
    order, separator, line_end, quoting = layout
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, lineterminator=line_end, quoting=quoting
    )
    writer.writerows([row[at] for at in order] for row in [NAMES, *rows])
    return text.getvalue()


by_id = st.dictionaries(st.integers(0, 12), st.tuples(cells, cells))


@given(by_id, by_id, layouts, st.sampled_from([[], ["right"]]), tuning)
def test_rows_are_compared_by_their_keys(old, new, layout, ignore, options):
    expected = []
    for key in sorted(old | new):
        if key not in old or key not in new:
            expected.append(["added" if key in new else "removed", "", str(key), *(old | new)[key]])
            continue
        pairs = zip(NAMES[1:], old[key], new[key], strict=True)
        if names := "|".join(name for name, a, b in pairs if a != b and name not in ignore):
            expected += [
                ["before", names, str(key), *old[key]],
                ["after", names, str(key), *new[key]],
            ]
    olds, news = ([(key, *rest) for key, rest in each.items()] for each in (old, new))
    found = written(mrsort.diff, [saved(olds), saved(news, layout)], "id", ignore=ignore, **options)
    assert parse(found) == [["change", "columns", *NAMES], *expected]


few = st.lists(st.tuples(st.just("k"), st.sampled_from(["", "a"]), cells), max_size=60)


@given(few, few, layouts, tuning)
def test_with_no_key_each_row_counts_as_often_as_it_occurs(old, new, layout, options):
    removed, added = Counter(old) - Counter(new), Counter(new) - Counter(old)
    expected = [
        ["removed" if row in removed else "added", "", *row]
        for row in sorted((removed + added).elements())
    ]
    assert parse(written(mrsort.diff, [saved(old), saved(new, layout)], **options))[1:] == expected


def test_the_status_and_the_summary_say_whether_they_differ(sh):
    sh.write("a.csv", "id,v\n,x\n1,y\n"), sh.write("b.csv", "id,v,more\n1,y,0\n,x,0\n")
    out, said = sh.run("mrsort diff a.csv b.csv -k id", status=1)
    assert out == "change,columns,id,v\n" and "b.csv: only it has 'more'" in said
    said = sh.run("mrsort diff a.csv b.csv -k id --ignore more")[1]
    assert said == "mrsort: 0 removed, 0 added, 0 changed, 2 rows the same\n"
    assert "did you mean 'more'" in sh.error("mrsort diff a.csv b.csv --ignore mor")


@pytest.mark.parametrize("options", [{}, {"split_size": 1, "memory": 2000, "workers": 2}])
def test_a_key_that_repeats_is_an_error_at_its_second_line(options):
    texts = ["id,v\n1,a\n", 'id,v\n1,"two\nlines"\n\n2,b\n1,a\n1,a\n']
    with pytest.raises(mrsort.DataError, match=r"1\.csv:6: an earlier row has the same key"):
        written(mrsort.diff, texts, "id", **options)


def test_an_empty_file_has_no_rows():
    assert written(mrsort.diff, ["", "id\n1\n"], "id") == "change,columns,id\nadded,,1\n"


def test_json_tells_null_from_empty_text_and_may_gain_members():
    old, new = '{"id":1,"v":null}\n{"id":2}\n', '{"v": "", "id":1}\n{"id":2,"v":null,"w":5}\n'
    assert written(mrsort.diff, [old, new], "id").splitlines() == [
        '{"change":"before","columns":"v","id":1,"v":null,"w":null}',
        '{"change":"after","columns":"v","id":1,"v":""}',
        '{"change":"before","columns":"w","id":2,"w":null}',
        '{"change":"after","columns":"w","id":2,"v":null,"w":5}',
    ]


@pytest.mark.parametrize("keys", ["id", ()])
def test_formats_may_differ(tmp_path, keys):
    old, out = tmp_path / "old.parquet", tmp_path / "out.parquet"
    mrsort.sort(io.BytesIO(b"id,v\n1,\n2,b\n"), old)
    record = mrsort.diff(old, io.BytesIO(b'id,v\n1,""\n3,c\n'), out, keys)
    assert record["counters"]["Diff"]["same"] == 1
    assert [list(row.values()) for row in pq.read_table(out).to_pylist()] == [
        ["removed", None, 2, "b"],
        ["added", None, 3, "c"],
    ]


def test_a_keys_number_is_that_of_the_old_tables_column():
    assert written(mrsort.diff, ["a,b\n1,5\n", "b,a\n5,1\n"], 1) == "change,columns,a,b\n"


def test_a_dumps_null_is_not_its_spelling():
    found = written(mrsort.diff, ["k,v\n1,\\N\n", "k,v\n1,\\\\N\n"], "k", escape="\\")
    assert found.splitlines()[1:] == ["before,v,1,\\N", "after,v,1,\\\\N"]
