import statistics
from fractions import Fraction
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.operations.figures import EXACT, number, numbers, shown, tables, total
from tests.oracle import identity, in_order, parse, text_of, tuning, written

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


def added(rows, at, order, away):
    def delta(at):
        pair = [number(row.cells[0]) for row in rows[max(0, at - 1) : at + 1]]
        return EXACT.subtract(pair[1], pair[0]) if at and None not in pair else None

    keys = [identity(order, row) for row in rows[: at + 1]]
    recent = list(map(Fraction, numbers(rows[max(0, at + 1 - away) : at + 1])))
    return {
        "row_number": at + 1,
        "rank": keys.index(keys[-1]) + 1,
        "dense_rank": len(set(keys)),
        f"lag:memo:{away}": rows[at - away].cells[2] if at >= away else "",
        f"lead:memo:{away}": rows[at + away].cells[2] if at + away < len(rows) else "",
        "lead:n": rows[at + 1].cells[0] if at + 1 < len(rows) else "",
        "delta:n:num": "" if delta(at) is None else shown(delta(at)),
        "cumsum:n": total(numbers(rows[: at + 1])),
        f"rolling_mean:n:{away}": float(statistics.mean(recent)) if recent else "",
        "session:n:7": 1 + sum((delta(each) or 0) > 7 for each in range(at + 1)),
    }


@given(
    tables().filter(bool),
    st.sampled_from([([], []), ([], ["w"]), (["w"], []), (["w"], ["n:bytes:desc"])]),
    st.integers(1, 4),
    st.none() | st.integers(1, 3),
    tuning,
)
def test_each_function_agrees_with_plain_python(table, keys, away, top, options):
    (group, order), expected = keys, []
    order = [key.replace("w", "w:text") for key in order]
    ordered = in_order(table, group + order, len(group))
    for rows in (list(each) for _, each in groupby(ordered, lambda row: identity(group, row))):
        for at, row in enumerate(rows[:top]):
            expected.append(row.cells + list(map(str, added(rows, at, order, away).values())))
    calls = list(added(table, 0, order, away))
    options |= {"group_by": group, "top": top, "decimal": "."}
    assert parse(written(mrsort.window, [text_of(table)], order, calls, **options))[1:] == expected


@pytest.mark.parametrize(
    ("cells", "call", "expected"),
    [
        ("2024-03-31T01:00+01:00 2024-03-31T03:00:00.25+02:00", "delta:x", "3600.25"),
        ("28/02/2024 01/03/2024", "delta:x", "172800"),
        ("9:59:30 10:00", "delta:x", "30"),
        ("9:00 10:30:01", "session:x:1.5h", "2"),
        ("9:00 10:30", "session:x:1.5h", "1"),
        ("inf 1 3", "rolling_mean:x:2", "2.0"),
    ],
)
def test_dates_and_times_differ_by_seconds(cells, call, expected):
    text = "x\n" + "\n".join(cells.split()) + "\n"
    assert parse(written(mrsort.window, [text], (), call))[-1][1] == expected


def test_a_keys_format_holds_for_a_function_of_its_column():
    found = written(mrsort.window, ["d\n0201\n0101\n"], "d:date=%d%m", "delta:d")
    assert found == "d,delta_d\n0101,\n0201,86400\n"


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("delta:x", "0.csv:4: '5' in 'x' is not a date"),
        ("rank:x", "takes no column"),
        ("lag:x:0", "give lag:COLUMN[:N], where N is from 1 to 100,000"),
        ("session:x", "give session:COLUMN:GAP"),
        ("rownumber", "did you mean 'row_number'"),
    ],
)
def test_a_mistake_gets_a_hint(call, said):
    with pytest.raises(mrsort.Error) as raised:
        written(mrsort.window, ["x\n2024-01-01\n2024-01-02\n5\n"], (), call)
    assert said in str(raised.value)


def test_a_row_is_otherwise_unchanged(sh):
    window = "mrsort window -k n -a lag:t"
    assert sh(window, 'n;t\r\n"2"; b\r\n1;"a;"\r\n') == 'n;t;lag_t\r\n1;"a;";\r\n"2"; b;"a;"\r\n'
    assert sh(window, '{"t": "\\u0041" , "n": 2.0}\n{ "n":1, "t": [ ] }\n') == (
        '{ "n":1, "t": [ ],"lag_t":null}\n{"t": "\\u0041" , "n": 2.0,"lag_t":[ ]}\n'
    )
    assert sh("mrsort window -a rank", "{}\n") == '{"rank":1}\n'
    assert sh("mrsort window -k 1 -a rank", "2,5\n1,6\n") == "1,6,1\n2,5,2\n"


def test_sessions_of_a_descending_key_get_a_warning():
    with pytest.warns(mrsort.DataWarning, match="leave out :desc"):
        written(mrsort.window, ["at\n1\n99\n"], "at:desc", "session:at:5")
