import io
import statistics
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.operations.figures import MISSING, number, numbers, tables, total
from tests.oracle import identity, in_order, parse, text_of, tuning, written

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


def percentile(values, percent):
    ordered, position = sorted(map(Fraction, values)), (len(values) - 1) * Fraction(percent) / 100
    low, high = ordered[int(position)], ordered[min(int(position) + 1, len(values) - 1)]
    return low + (high - low) * (position % 1)


def aggregates(rows):
    values = numbers(rows)
    cells = [row.cells[0] for row in rows if row.cells[0] not in MISSING]
    memos = [row.cells[2] for row in rows if row.cells[2].strip(" \r") not in MISSING]

    def as_float(function, *arguments):
        return repr(float(function(list(map(Fraction, values)), *arguments))) if values else ""

    return {
        "count": str(len(rows)),
        "count:memo": str(len(memos)),
        "distinct:memo": str(len({memo.strip(" \r") for memo in memos})),
        "distinct:n:num": str(len(set(values))),
        "sum:n": total(values),
        "mean:n": as_float(statistics.mean),
        "median:n": as_float(statistics.median),
        **{f"p{each}:n": as_float(percentile, each) for each in ("0", "12.5", "90", "100")},
        "min:n": min(cells, key=number, default=""),
        "max:n": max(cells, key=number, default=""),
        "first:memo": memos[0] if memos else "",
        "last:memo": memos[-1] if memos else "",
    }


@given(tables(), st.sampled_from([[], ["w"], ["w:nocase:desc"]]), tuning)
def test_each_function_agrees_with_plain_python(table, specs, options):
    ordered = in_order(table, specs, len(specs))
    groups = [list(each) for _, each in groupby(ordered, lambda row: identity(specs, row))]
    calls = [*aggregates([]), "stddev:n"]
    _, *found = parse(written(mrsort.group, [text_of(table)], specs, calls, decimal=".", **options))
    for (*cells, spread), rows in zip(found, groups if specs else [table], strict=True):
        assert cells == [*(rows[0].cells[1] for _ in specs), *aggregates(rows).values()]
        values = list(map(Fraction, numbers(rows)))
        if len(values) > 1:
            assert float(spread) == pytest.approx(statistics.stdev(values), rel=1e-15, abs=0)
        else:
            assert spread == ""


def test_percentiles_interpolate_as_numpys_do():
    values = np.random.default_rng(1).integers(1000, size=57)
    text, percents = "n\n" + "".join(f"{each}\n" for each in values), [1, 33.3, 50, 99.9]
    _, found = parse(written(mrsort.group, [text], (), [f"p{each}:n" for each in percents]))
    assert list(map(float, found)) == pytest.approx(np.percentile(values, percents), rel=1e-14)


def test_sums_are_combined_before_they_are_spilled(sh):
    sh("(echo k,n; seq 100000 | sed 's/.*\\(.\\)/\\1,&/') > in.csv")
    sh("mrsort group -k k -a sum:n -a max:n in.csv --split-size 200K --reducers 2 -o out")
    assert sh.counters("out")["Spilled Records"] <= 50
    assert sh.read("out/part-r-00000").startswith("k,sum_n,max_n\n0,500050000,100000\n")


@pytest.mark.parametrize(
    ("text", "calls", "expected"),
    [
        ("n\n", "count sum:n distinct:n median:n", "0,,0,"),
        ("", "count max:n", "0,"),
        ("n\ninf\n1\n", "sum:n mean:n stddev:n p0:n max:n", "inf,inf,nan,1.0,inf"),
        ('n\n"$1,200.50"\n(0.75)\n5%\n', "sum:n", "1199.80"),
        ("n\n1.5K\n2\n", "sum:n:size", "1538.0"),
        ("d\n13/01/2024\n02/03/2023\nNA\n", "min:d max:d", "02/03/2023,13/01/2024"),
        ("d\n01/02/2024\n02/01/2024\n", "distinct:d max:d:date=%m/%d/%Y", "2,02/01/2024"),
        ("c\nNA\nNO\n", "count:c count:c:text", "1,2"),
        ('n,m\n"1,5",x\n"2,25",x\n', "sum:n mean:n", '"3,75","1,875"'),
        ("n;m\n" + "1;x\n" * 2000 + "0,5;x\n", "sum:n", "2000,5"),
        ("n;m\n" + "1;3\n" * 2000 + "1,0;3\n", "mean:n mean:m", "1,0;3,0"),
    ],
)
def test_cells_are_read_as_keys_read_them(text, calls, expected):
    assert written(mrsort.group, [text], (), calls.split()).splitlines()[1] == expected


def test_a_bad_row_is_skipped_or_kept_for_every_function(sh):
    sh.write("in.csv", "k,n\na,1\na,lots\n")
    group = "mrsort group -k k -a count -a sum:n in.csv"
    assert "in.csv:3: 'lots' in 'n' is not a number" in sh.error(group)
    assert sh(f"{group} --bad-rows skip --rejects bad.csv") == "k,count,sum_n\na,1,1\n"
    assert sh.read("bad.csv") == "a,lots\n"
    assert sh(f"{group} --bad-rows keep") == "k,count,sum_n\na,2,1\n"


def test_a_bad_key_that_is_kept_joins_no_other():
    found = written(
        mrsort.group, ["k,n\n1,1\nx,2\n,4\ny,8\n,16\n"], "k:num", "p50:n", bad_rows="keep"
    )
    assert found == "k,p50_n\n1,1.0\n,10.0\nx,2.0\ny,8.0\n"


def test_what_may_make_a_figure_wrong_gets_a_warning(sh):
    sh.write("de.csv", "k;n\na;1.234\n;\n;\n"), sh.write("us.csv", "k,n\na,1.25\n")
    said = sh.run("mrsort group -a count -a sum:n de.csv us.csv")[1]
    assert "de.csv:3: this row has only separators" in said and "of 2 bare rows" in said
    assert "de.csv:2: '1.234' in 'n' reads two ways" in said


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("meen:amount", "did you mean 'mean'"),
        ("avg:amount", "did you mean 'mean'"),
        ("sum(amount)", "write 'sum:amount'"),
        ("sum:amont", "did you mean 'amount'"),
        ("sum:amount,mean:amount", "give each its own -a"),
        ("sum", "give sum:COLUMN"),
        ("p101:amount", "from 0 to 100"),
        ("sum:amount:date", "give num or size"),
        ("max:amount:desc", "only a key can have"),
        ("sum:amount", "0.csv:2: '1e401' in 'amount' has more than 400 digits"),
    ],
)
def test_a_mistake_gets_a_hint(call, said):
    with pytest.raises(mrsort.Error) as raised:
        written(mrsort.group, ["amount\n1e401\n"], (), call)
    assert said in str(raised.value)


def test_json_keeps_its_cells_and_gets_numbers(sh):
    lines = '{"u":{"id":1},"n":0.10,"t":[1]}\n{"u":{"id":1},"n":"0.2"}\n{"n":null}\n'
    assert sh("mrsort group -k u.id -a sum:n -a last:t -a max:n", lines) == (
        '{"u.id":1,"sum_n":0.30,"last_t":[1],"max_n":"0.2"}\n'
        '{"u.id":null,"sum_n":null,"last_t":null,"max_n":null}\n'
    )


def test_parquet_gets_types_that_hold_its_results(tmp_path):
    cents = pa.array([Decimal("0.10"), Decimal("99.99")], pa.decimal128(4, 2))
    table = {
        "d": cents,
        "i": pa.array([100, 100], pa.int8()),
        "f": [0.5, np.nan],
        "c": ["NA", None],
    }
    pq.write_table(pa.table(table), path := tmp_path / "in.parquet")
    calls = ["sum:d", "sum:i", "sum:f", "mean:i", "max:i", "count:c"]
    mrsort.group(path, out := tmp_path / "out.parquet", (), calls)
    found = pq.read_table(out)
    assert list(found.to_pylist()[0].values()) == [Decimal("100.09"), 200, 0.5, 100.0, 100, 1]
    names = ["decimal128(38, 2)", "int64", "double", "double", "int8", "int64"]
    assert list(map(str, found.schema.types)) == names


def test_a_sum_that_parquet_cannot_hold_is_refused_or_pointed_out():
    def add_up(text):
        mrsort.group(io.BytesIO(text), io.BytesIO(), (), "sum:n", format="parquet")

    with pytest.raises(mrsort.Error, match="too large for an integer"):
        add_up(b"n\n%d\n%d\n" % (2**62, 2**62))
    with pytest.warns(mrsort.DataWarning, match="is rounded"):
        add_up(b"n\n1e20\n0.01\n")
