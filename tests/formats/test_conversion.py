"""From one format to another, and joins between them."""

import csv
import datetime as dt
import io
import json
from decimal import Decimal
from itertools import product

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort

FORMATS = ["csv", "jsonl", "parquet"]


def converted(text, to, keys="n", **options):
    given = io.BytesIO(text.encode() if isinstance(text, str) else text)
    mrsort.sort(given, output := io.BytesIO(), keys, format=to, workers=1, **options)
    return output.getvalue()


def as_csv(cells):
    csv.writer(text := io.StringIO()).writerows([("n", "c"), *enumerate(cells)])
    return text.getvalue()


def column_of(data):
    return pq.read_table(io.BytesIO(data))["c"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "", "-9223372036854775808"], "int64"),
        (["1.50", "2", "1e-3", "0.30000000000000004"], "double"),
        (["true", "FALSE"], "bool"),
        (["2024-02-29", ""], "date32[day]"),
        (["2024-02-29 10:00:00", "2024-02-29T10:00:00.25"], "timestamp[us]"),
        (
            ["2024-02-29T10:00:00Z", "2024-02-29 10:00:00.5+00", "2024-02-29 10:00:00+00:00"],
            "timestamp[us, tz=UTC]",
        ),
        *(
            (["1.5", odd], "string")
            for odd in (
                "00501",
                "+1",
                " 1",
                "1.",
                "9007199254740993",
                "1e999",
                "1e-999",
                "0.1234567890123456789",
            )
        ),
        (["1", "9223372036854775808"], "string"),
        (["2024-02-29", "2023-02-29"], "string"),
        (["2024-02-29T10:00:00+02:00"], "string"),
        (["2024-02-29T10:00:00.123456789"], "string"),
    ],
)
def test_a_column_gets_a_type_only_if_no_cell_would_change(cells, kind):
    column = column_of(converted(as_csv(cells), "parquet"))
    assert str(column.type) == kind
    assert column.equals(pa.chunked_array([[cell or None for cell in cells]]).cast(column.type))


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False).map(repr)
        | st.from_regex(r"-?[0-9]{1,20}(\.[0-9]{1,18})?(e-?[0-9]{1,3})?", fullmatch=True),
        min_size=1,
        max_size=3,
    )
)
def test_no_number_changes_its_value(cells):
    lines = converted(as_csv(cells), "jsonl").splitlines()
    from_json = [json.loads(line, parse_float=Decimal)["c"] for line in lines]
    for cell, first, second in zip(
        cells, from_json, column_of(converted(as_csv(cells), "parquet")).to_pylist(), strict=True
    ):
        assert first == (cell if isinstance(first, str) else Decimal(cell))
        if isinstance(second, float):
            digits = len(Decimal(cell).normalize().as_tuple().digits)
            assert Decimal(cell) in (Decimal(repr(second)), Decimal(f"{second:.{digits - 1}e}"))
        else:
            assert second == (cell if isinstance(second, str) else int(cell))


@given(st.lists(st.text('a ,"\\\n\r\t\0é😀', min_size=1), min_size=1, max_size=4))
def test_text_comes_through_every_format(cells):
    data = as_csv(cells)
    for name in ("jsonl", "parquet", "tsv", "parquet", "jsonl", "csv"):
        data = converted(data, name, **({"quote": '"'} if data[:2] == b"n\t" else {}))
    assert list(csv.reader(io.StringIO(data.decode(), newline="")))[1:] == [
        [str(n), cell] for n, cell in enumerate(cells)
    ]


@pytest.mark.parametrize("source", ["in.csv", "< in.csv"])
def test_the_last_row_bears_on_the_type(sh, source):
    sh.write("in.csv", as_csv([*range(1, 20000), "007"]))
    sh(f"mrsort sort -k n {source} -o out.parquet --split-size 30K -j 2")
    assert pq.read_table(sh / "out.parquet")["c"].to_pylist() == [*map(str, range(1, 20000)), "007"]


@pytest.mark.parametrize(
    ("given", "options", "expected", "warning"),
    [
        ('k,s\n2,""\n1,\n', "--format jsonl", '{"k":1,"s":null}\n{"k":2,"s":""}\n', ""),
        ("k,v\n1,NA\n2,5\n", "--format jsonl", '{"k":1,"v":"NA"}\n{"k":2,"v":"5"}\n', "--null NA"),
        ("k,v\n1,NA\n2,5\n", "--format jsonl --null NA", '{"k":1,"v":null}\n{"k":2,"v":5}\n', ""),
        ("k, v,\n1,x,\n", "--format jsonl", '{"k":1,"v":"x"}\n', ""),
        ("k;v\n1;1.234\n", "--format jsonl", '{"k":1,"v":"1.234"}\n', ""),
        ("k,a,a,\n1,2,3,4\n", "--format jsonl", '{"k":1,"a":2,"a_2":3,"4":4}\n', "'a_2'"),
        ("\ufeff# note\nk,v\r\n1\r\n", "--format jsonl", '{"k":1,"v":null}\n', "missing ones"),
        ('sep=;\nk;v\n1;"a;b"\n2;c,d\n', "--format csv", 'k,v\n1,"a;b"\n2,"c,d"\n', ""),
        ('k\tv\n1\t5" disk\n', "--format csv", 'k,v\n1,"5"" disk"\n', ""),
        ("k,v\n1,a\tb\n", "--format tsv", 'k\tv\n1\t"a\tb"\n', ""),
        ('k\tv\n1\t"a\\tb\n', "--format csv --quote none --escape '\\'", 'k,v\n1,"""a\tb"\n', ""),
        ("k,v\n1,a\n", "-o o.tsv; cat o.tsv", "k,v\n1,a\n", "--format tsv"),
        (
            '{"k":2,"s":""}\n{"k":1,"o":[1, 2]}',
            "-o o.tsv; cat o.tsv",
            'k\ts\to\n1\t\t[1, 2]\n2\t""\t\n',
            "",
        ),
        ("", "--format jsonl", "", ""),
    ],
)
def test_text_is_converted(sh, given, options, expected, warning):
    output, message = sh.run(f"mrsort sort -k k {options}", given)
    assert output == expected
    assert warning in message if warning else not message


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--format jsonl", "in.csv:3: a cell is not UTF-8"),
        ("-o out.parquet", "in.csv:3: a cell is not UTF-8"),
        ("--lines --format csv", "never converts"),
        ("--format jsonl -o out.parquet", "its name says parquet"),
        ("-o out.json", "not converted"),
        ("-o out.parquet.gz", "compresses itself"),
        ("-o out.parquet --codec xz", "no codec"),
        ("-o out.csv --compress", "end it in .gz"),
    ],
)
def test_what_cannot_be_written_is_refused(sh, options, problem):
    sh.write("in.csv", b"k,v\n1,a\n2,\xe9\n")
    assert problem in sh.error(f"mrsort sort -k 1 in.csv {options}")
    assert sh("ls") == "in.csv\n"


def test_nested_json_becomes_lists_and_structs():
    rows = [
        {"n": 0, "m": {"x": 1, "tags": [{"t": "a"}, None]}, "mixed": [1], "grid": [[1.5], []]},
        {"n": 1, "m": None, "mixed": {"a": 1}, "grid": None},
        {"n": 2, "m": {"x": None, "tags": []}, "mixed": "s", "grid": [[2.0]]},
    ]
    data = converted("".join(json.dumps(row) + "\n" for row in rows), "parquet")
    found = pq.read_table(io.BytesIO(data)).to_pylist()
    assert [row | {"mixed": json.loads(row["mixed"])} for row in found] == rows


def test_stored_values_are_written_as_text():
    table = pa.table(
        {
            "n": pa.array([2**64 - 1], pa.uint64()),
            "at": pa.array([1500], pa.timestamp("ms", "Asia/Seoul")),
            "day": pa.array([-800000], pa.date32()),
            "price": [Decimal("1.10")],
            "x": [float("nan")],
            "l": [[float("-inf"), 0.1]],
        }
    )
    pq.write_table(table, file := io.BytesIO())
    assert converted(file.getvalue(), "jsonl") == (
        b'{"n":18446744073709551615,"at":"1970-01-01T00:00:01.500Z","day":"-0221-09-04",'
        b'"price":1.10,"x":"NaN","l":["-Infinity",0.1]}\n'
    )


def save(rows, path):
    table = pl.DataFrame(rows)
    {".csv": table.write_csv, ".jsonl": table.write_ndjson, ".parquet": table.write_parquet}[
        path.suffix
    ](path)
    return path


def load(path):
    return {".csv": pl.read_csv, ".jsonl": pl.read_ndjson, ".parquet": pl.read_parquet}[
        path.suffix
    ](path)


@pytest.mark.parametrize(("left", "right", "result"), list(product(FORMATS, repeat=3)))
def test_any_two_formats_join_to_any(sh, left, right, result):
    lefts = [{"a": "x,y", "id": 10}, {"a": "z", "id": 9}, {"a": "w", "id": None}]
    rights = [{"key": 9, "b": 1.5}, {"key": 9, "b": None}, {"key": 11, "b": 2.5}]
    inputs = save(lefts, sh / f"l.{left}"), save(rights, sh / f"r.{right}")
    matched = [("z", 9, 1.5), ("z", 9, None)]
    expected = {
        "inner": matched,
        "full": [*matched, ("x,y", 10, None), (None, 11, 2.5), ("w", None, None)],
        "anti": [("x,y", 10), ("w", None)],
    }
    for how, rows in expected.items():
        mrsort.join(*inputs, sh / f"out.{result}", "id", right_keys="key", how=how, workers=1)
        found = load(sh / f"out.{result}")
        assert found.select(["a", "id", "b"][: len(rows[0])]).rows() == rows
        assert found.width == len(rows[0])


def test_a_join_of_json_keeps_members_that_clash_or_lie_within_others(sh):
    sh.write("l.jsonl", '{"m":{"id":1},"v":1.50}\n{}\n')
    sh.write("r.jsonl", '{"id":1,"v":"r"}\n{"id":2,"late":[1]}\n')
    output, warning = sh.run("mrsort join l.jsonl r.jsonl -k m.id --right-key id --how full")
    assert output.splitlines() == [
        '{"m":{"id":1},"v":1.50,"id":1,"v_2":"r"}',
        '{"m":null,"v":null,"id":2,"late":[1]}',
        '{"m":null,"id":null,"v_2":null,"late":null}',
    ]
    assert "'v_2'" in warning


def test_a_join_keeps_stored_types_and_reads_each_sides_own_numbers(sh):
    left = pa.table({"k": pa.array([Decimal("1.250")]), "at": pa.array([1], pa.timestamp("ns"))})
    pq.write_table(left, sh / "l.parquet")
    sh.write("r.csv", "k;zip\n1,25;00501\n1250;x\n")
    sh("mrsort join l.parquet r.csv -k k -o out/ --reducers 2")
    assert pq.read_table(sh / "out").equals(left.append_column("zip", [["00501"]]))


def test_inputs_of_several_formats_are_one_table(sh):
    for at, name in enumerate(FORMATS):
        save([{"n": -at, "s": name}], sh.write(f"in/{at}.{name}", ""))
    for name in FORMATS:
        mrsort.sort(sh / "in", sh / f"out.{name}", "n")
        assert load(sh / f"out.{name}").rows() == [(-2, "parquet"), (-1, "jsonl"), (0, "csv")]


ROWS = [
    {"n": n * 7 % 10, "s": f'é "{n}"', "x": n / 4 if n else None, "l": [n], "m": {"ok": n > 4}}
    for n in range(10)
]
WRITERS = {
    ("duckdb", "parquet"): lambda table, path: duckdb.from_arrow(table).write_parquet(path),
    ("duckdb", "jsonl"): lambda table, path: duckdb.from_arrow(table).query(
        "t", f"COPY t TO '{path}'"
    ),
    ("polars", "parquet"): lambda table, path: pl.from_arrow(table).write_parquet(path),
    ("polars", "jsonl"): lambda table, path: pl.from_arrow(table).write_ndjson(path),
    ("pyarrow", "parquet"): pq.write_table,
}
READERS = {
    "parquet": [pq.read_table, lambda path: pl.read_parquet(path).to_arrow()],
    "jsonl": [pyarrow.json.read_json, lambda path: pl.read_ndjson(path).to_arrow()],
}


@pytest.mark.slow
@pytest.mark.parametrize("writer", WRITERS, ids="-".join)
@pytest.mark.parametrize("result", READERS)
def test_other_tools_read_what_was_made_of_their_files(sh, writer, result):
    source, output = str(sh / f"in.{writer[1]}"), str(sh / f"out.{result}")
    WRITERS[writer](pa.Table.from_pylist(ROWS), source)
    sh(f"mrsort sort -k n {source} -o {output} -j 2 --split-size 10")
    tables = [pa.table(duckdb.sql(f"FROM '{output}'")), *(read(output) for read in READERS[result])]
    for table in tables:
        assert table.to_pylist() == sorted(ROWS, key=lambda row: row["n"])


def test_a_job_gets_stored_cells_with_their_types(sh):
    class Show(mrsort.Job):
        columns = {"at": dt.datetime, "price": Decimal, "x": float, "s": str, "raw": bytes}

        def map(self, row, ctx):
            yield repr(list(row.values())), None

    row = [
        dt.datetime(2024, 3, 2, 1, 2, 3, 4, dt.UTC),
        Decimal("1.10"),
        float("nan"),
        "",
        b"\0\xff",
    ]
    pq.write_table(
        pa.table({name: [cell, None] for name, cell in zip(Show.columns, row, strict=True)}),
        sh / "in",
    )
    mrsort.run(Show, sh / "in", output := io.BytesIO(), reducers=0, format="jsonl")
    assert [json.loads(line)["key"] for line in output.getvalue().splitlines()] == [
        repr(row),
        repr([None] * 5),
    ]


def parquet_of(cells, kind=None):
    pq.write_table(
        pa.table({"n": range(len(cells)), "c": pa.array(cells, kind)}), file := io.BytesIO()
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([3.0, -0.0, 1e22], pa.float64(), ["3.0", "-0.0", "1e+22"]),
        ([1500, -1, 0], pa.duration("ms"), ["1.500", "-0.001", "0"]),
        (
            ['{\n"a": 1}', '"s"', "[1", '"a\nb"'],
            pa.json_(),
            ['{ "a": 1}', '"s"', '"[1"', r'"\"a\nb\""'],
        ),
    ],
)
def test_stored_values_are_written_as_what_they_are(cells, kind, expected):
    lines = converted(parquet_of(cells, kind), "jsonl").decode().splitlines()
    assert lines == [f'{{"n":{n},"c":{cell}}}' for n, cell in enumerate(expected)]


def test_a_path_leads_into_stored_json():
    given = b'{"n":0,"c":{"a":10}}\n{"n":1,"c":"s"}\n{"n":2,"c":{"a":9}}\n'
    lines, stored = given.splitlines(True), converted(given, "parquet")
    assert converted(stored, "jsonl", "c.a") == lines[2] + lines[0] + lines[1]
    with pytest.raises(mrsort.Error, match=r"no column 'c\.b'"):
        converted(stored, "jsonl", "c.b")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (parquet_of([True, False]), b"c\nTrue\n"),
        (
            parquet_of([b"\xab" * 16, b"\0" * 16], pa.uuid()),
            b"c\nABABABAB-ABAB-ABAB-ABAB-ABABABABABAB\n",
        ),
        (parquet_of([1, 1000], pa.duration("s")), parquet_of([1000], pa.duration("ms"))),
    ],
    ids=["bool", "uuid", "duration"],
)
@pytest.mark.filterwarnings("ignore:.*several columns are named")
def test_a_join_matches_values_and_not_their_spellings(left, right):
    mrsort.join(
        io.BytesIO(left), io.BytesIO(right), output := io.BytesIO(), "c", workers=1, suffix="_r"
    )
    assert pq.ParquetFile(output).read().column(0).to_pylist() == [0]


@pytest.mark.parametrize("source", ["jsonl", "parquet"])
def test_a_path_that_becomes_a_column_has_its_values_type(source):
    given = converted('{"n":1,"m":{"l":[5]}}\n', source)
    counts = pq.read_table(io.BytesIO(converted(given, "parquet", "m.l.0", count=True)))
    assert counts.to_pylist() == [{"m.l.0": 5, "count": 1}]
    for to, read in (("parquet", pq.read_table), ("jsonl", pyarrow.json.read_json)):
        sides, output = (io.BytesIO(b"k\n7\n"), io.BytesIO(given)), io.BytesIO()
        mrsort.join(*sides, output, "k", right_keys="m.l.0", how="full", format=to, workers=1)
        assert read(io.BytesIO(output.getvalue()))["k"].to_pylist() == [5, 7]


@pytest.mark.parametrize(
    ("inputs", "column"),
    [
        ([parquet_of([1]), b"n,c\n1,3.5\n"], "c"),
        ([b'{"n":1,"c":18446744073709551615}\n'], "c"),
        ([b'{"n":1,"c":{"x":[1,"a"]}}\n'], "c.x.0"),
    ],
    ids=["stored", "long", "mixed"],
)
def test_values_that_become_strings_get_a_warning(inputs, column):
    with pytest.warns(mrsort.DataWarning, match=f"'{column}' is written as text"):
        mrsort.sort(map(io.BytesIO, inputs), io.BytesIO(), "n", format="parquet", workers=1)


def test_a_directory_that_a_lookup_would_misread_is_refused(sh):
    command = "mrsort sort -k k --decimal , --format csv -o out/"
    assert "decimal commas" in sh.error(command, '{"k":1.500}\n{"k":"1,25"}\n')


def test_an_empty_cell_is_null_beside_a_format_that_has_nulls(sh):
    sh.write("a.parquet", parquet_of(["", None, "b"]))
    sh.write("b.csv", 'n,c\n3,\n4,""\n')
    assert sh.run("mrsort join a.parquet b.csv -k c --format csv")[0] == 'n,c,n\n0,"",4\n'
    for inputs in ("a.parquet b.csv", "b.csv a.parquet"):
        sh(f"mrsort sort -k c:bytes -k n {inputs} --format csv -o out/ --overwrite")
        assert sh.read("out/part-r-00000") == 'n,c\n0,""\n4,""\n2,b\n1,\n3,\n'
        assert sh("mrsort lookup out --from a") == "n,c\n2,b\n"


def test_a_key_that_is_stated_to_be_text_stays_text():
    stored = converted(as_csv(["1.10", "1.1"]), "parquet", "c:natural")
    assert column_of(stored).to_pylist() == ["1.1", "1.10"]
