"""What other writers put in a Parquet file beside Arrow's types."""

import io
import json

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mrsort

SPARK = b"org.apache.spark.sql.parquet.row.metadata"


def test_a_pandas_index_that_counts_up_stays_with_its_rows(sh):
    frame = pd.DataFrame({"name": list("cabed")}, pd.RangeIndex(10, 20, 2, name="id"))
    frame.to_parquet(sh / "in.parquet", row_group_size=2)
    assert pq.read_schema(sh / "in.parquet").names == ["name"]
    mrsort.sort(sh / "in.parquet", sh / "out.parquet", "name", workers=1, split_size=1)
    assert pd.read_parquet(sh / "out.parquet").equals(frame.sort_values("name"))
    assert sh("mrsort sort -k id:desc --top 1 in.parquet --format csv") == "name,id\nd,18\n"
    assert sh("mrsort sort -k id --count --top 1 in.parquet --format csv") == "id,count\n10,1\n"


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"b": list("xyz"), "k": [3, 1, 2]}, pd.RangeIndex(10, 13, name="a")).set_index(
            "b", append=True
        ),
        pd.DataFrame({"id": [1, 2, 3], "k": [3, 1, 2]}).set_index("id", drop=False),
        pd.DataFrame({"k": [3, 1, 2]}, pd.RangeIndex(10, 13, name=0)),
    ],
    ids=["level", "also a column", "number"],
)
def test_so_does_one_that_cannot_have_its_name(sh, frame):
    frame.to_parquet(sh / "in.parquet")
    mrsort.sort(sh / "in.parquet", sh / "out.parquet", "k", workers=1)
    assert pd.read_parquet(sh / "out.parquet").equals(frame.sort_values("k"))


def test_an_index_with_no_name_is_no_column(sh):
    pd.DataFrame({"k": [2, 1]}).to_parquet(sh / "in.parquet")
    mrsort.sort(sh / "in.parquet", sh / "out.parquet", "k", workers=1)
    before, after = (pq.read_schema(sh / name) for name in ("in.parquet", "out.parquet"))
    assert after.equals(before, check_metadata=True)


def test_pandas_reads_folders_whose_column_it_had_described(sh):
    pd.DataFrame({"g": pd.array([1, 2], "Int64"), "v": [3, 4]}).to_parquet(sh / "in.parquet")
    mrsort.sort(sh / "in.parquet", sh / "out", group_by="g", split=True, hive=True, workers=1)
    assert pd.read_parquet(sh / "out").to_dict("list") == {"v": [3, 4], "g": [1, 2]}


def test_metadata_that_would_hide_columns_or_rows_is_not_kept(sh):
    for year in (1, 2):
        geo = {"columns": {"g": {"crs": None, "bbox": [year] * 4, "geometry_types": ["Point"]}}}
        metadata = {SPARK: '{"fields": [{"name": "g"}]}', "geo": json.dumps(geo), "own": "kept"}
        (sh / f"in/year={year}").mkdir(parents=True)
        pq.write_table(pa.table({"g": [b""]}, metadata=metadata), sh / f"in/year={year}/a.parquet")
    mrsort.sort(sh / "in/year=1", sh / "one.parquet", workers=1)
    assert pq.read_schema(sh / "one.parquet").metadata.keys() == {SPARK, b"geo", b"own"}
    mrsort.sort(sh / "in", sh / "all.parquet", workers=1)
    found = pq.read_schema(sh / "all.parquet").metadata
    assert found.keys() == {b"geo", b"own"}
    assert json.loads(found[b"geo"])["columns"] == {"g": {"crs": None, "geometry_types": []}}


@pytest.fixture
def typed(sh):
    cells = (
        "range AS k, to_days(k::INT) AS span, [span] AS spans, {'a': k}::VARIANT AS free, "
        "'10:00:00+00'::TIMETZ AS clock, 'POINT(1 2)'::GEOMETRY AS place"
    )
    duckdb.sql(f"SELECT {cells} FROM range(3)").write_parquet(str(sh / "in.parquet"))
    return sh / "in.parquet"


def test_types_that_arrow_lacks_are_kept(sh, typed):
    def read(path):
        table = duckdb.sql(f"FROM '{path}' ORDER BY k")
        return list(map(str, table.types)), table.select("COLUMNS(*)::TEXT").fetchall()

    assert sh.run("mrsort sort -k k:desc in.parquet -o sorted.parquet") == ("", "")
    mrsort.join(typed, io.BytesIO(b"k\n0\n1\n2\n"), sh / "joined.parquet", "k", workers=1)
    assert read(sh / "sorted.parquet") == read(sh / "joined.parquet") == read(typed)
    assert "INTERVAL" in read(typed)[0]


def test_their_raw_bytes_do_not_pass_for_values(sh, typed):
    assert "INTERVAL, which has no order" in sh.error("mrsort sort -k span in.parquet")
    assert "raw bytes" in sh.run("mrsort sort -k k in.parquet -o out.csv")[1]
