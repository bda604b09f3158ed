"""Folders to any depth, and Hive's among them."""

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import mrsort

CITIES = ["Oslo", "oslo", " Oslo", "a/b=c", "../..", "é 50%+", "_x", "NULL", None]
ROWS = [{"n": n, "year": 2023 + n % 2, "city": city} for n, city in enumerate(CITIES * 2)]


def in_order(table):
    return sorted(
        pa.table(table).select(["n", "year", "city"]).to_pylist(), key=lambda row: row["n"]
    )


def test_folders_are_read_to_any_depth_in_name_order(sh):
    for name in ("b.csv", "a/z/1.csv", "c/1.csv", "_temporary/1.csv", "a/.x/1.csv", "a/_x.csv"):
        sh.write(f"in/{name}", f"k,file\n1,{name}\n")
    assert sh("mrsort sort -k k in") == "k,file\n1,a/z/1.csv\n1,b.csv\n1,c/1.csv\n"
    assert "leads back" in sh.error("ln -s .. in/c/up; mrsort sort -k k in")


@pytest.mark.parametrize("name", ["csv", "jsonl", "parquet"])
def test_others_read_the_folders_that_are_written_and_so_does_mrsort(sh, name):
    pq.write_table(pa.Table.from_pylist(ROWS), sh / "in.parquet")
    sh(f"mrsort sort -k n in.parquet -o source.{name}")
    sh(f"mrsort sort --group-by year,city -k n --split --hive source.{name} -o out/ -j 2")
    assert (sh / f"out/year=2023/city=Oslo/part-r-00000.{name}").is_file()
    assert in_order(duckdb.sql(f"FROM '{sh / 'out'}/*/*/*.{name}'")) == ROWS
    if name == "parquet":
        assert in_order(pl.read_parquet(sh / "out/**/*.parquet", hive_partitioning=True)) == ROWS
        assert in_order(pyarrow.dataset.dataset(sh / "out", partitioning="hive").to_table()) == ROWS
        assert pq.read_schema(sh / "out/year=2023/city=Oslo/part-r-00000.parquet").names == ["n"]
    for result in ("parquet", "jsonl"):
        mrsort.sort(sh / "out", sh / f"again.{result}", "n")
        assert pa.table(duckdb.sql(f"FROM '{sh / 'again'}.{result}'")).to_pylist() == ROWS


@pytest.mark.parametrize("writer", ["duckdb", "polars", "pyarrow"])
def test_the_folders_of_others_are_read(sh, writer):
    table, folder, by = pa.Table.from_pylist(ROWS), str(sh / "in"), ["year", "city"]
    if writer == "duckdb":
        duckdb.from_arrow(table).write_parquet(folder, partition_by=by)
    elif writer == "polars":
        pl.from_arrow(table).write_parquet(folder, partition_by=by)
    else:
        pq.write_to_dataset(table, folder, by)
    mrsort.sort(folder, sh / "out.parquet", ["year:desc", "n"])
    assert pq.read_table(sh / "out.parquet").to_pylist() == sorted(
        ROWS, key=lambda row: -row["year"]
    )


def test_a_folders_column_is_a_key_a_cell_and_a_jobs_column(sh):
    sh.write("in/zip=00501/a.csv", "n;v\r\n1\r\n")
    sh.write("in/zip=a%3Bb/a.csv", "v;n\r\nx;2\r\n")
    sh.write("in/zip=other/a.csv", "n;v;zip\r\n3;y;own\r\n")
    assert sh("mrsort sort -k zip:desc in") == 'n;v;zip\r\n1;;00501\r\n3;y;own\r\n2;x;"a;b"\r\n'
    assert sh("mrsort sort -k n in/zip=00501") == "n;v\r\n1\r\n"
    assert sh("mrsort join - in -k zip", "zip,place\n00501,NY\n") == "zip,place,n,v\n00501,NY,1,\n"
    sh.job("columns = {'zip': str}\ndef map(self, row, ctx):\n    yield row['zip'], None")
    assert sh("mrsort run job.py in -") == "00501\na;b\nown\n"
    assert sh("mrsort sort --lines in --top 1") == "1\r\n"


def test_each_spelling_has_its_own_folder_since_the_files_lack_it(sh):
    sh("mrsort sort --group-by k:num --split --hive --compress -o out/", "k,v\n1,a\n1.0,b\n,c\n")
    assert sh("mrsort sort -k v out") == "v,k\na,1\nb,1.0\nc,\n"


def test_a_header_of_numbers_is_known_for_one_in_its_own_folders(sh):
    sh("mrsort sort --group-by g --split --hive -o out/", "g,2020\na,1\nb,2\n")
    assert sh.run("mrsort sort -k g out") == ("2020,g\n1,a\n2,b\n", "")


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ("", "g\tt\nx\ta,b\ny\tc,d\n", "t\tg\na,b\tx\nc,d\ty\n"),
        ("", "g,t\nx,a;b\ny,c;d\n", "t,g\na;b,x\nc;d,y\n"),
        ("--names g,n", "x,1\ny,2\n", "n,g\n1,x\n2,y\n"),
        ("", "g,a,b\nx,,\ny,1,2\n", "a,b,g\n,,x\n1,2,y\n"),
    ],
)
def test_its_own_folders_are_read_back_whatever_is_left_in_the_files(sh, options, given, expected):
    sh(f"mrsort sort {options} --group-by g --split --hive -o out/", given)
    assert sh(f"mrsort sort {options} -k g out") == sh("mrsort sort -k g out") == expected
    sh.job("columns = {'g': str}\ndef map(self, row, ctx):\n    yield row['g'], None")
    assert sh("mrsort run job.py out -") == "x\ny\n"


@pytest.mark.parametrize("name", ["csv", "jsonl"])
def test_as_lines_they_lose_none(sh, name):
    sh(f"mrsort sort --group-by g --split --hive --format {name} -o out/", "g,n\nx,1\nx,2\n")
    assert sh("mrsort run word-count out -") == sh("cat out/*/* | mrsort run word-count - -")


def test_a_folders_column_is_added_to_each_file_of_json_that_lacks_it(sh):
    sh.write("in/g=a/1.jsonl", '{"v":1,"g":"a"}\n')
    sh.write("in/g=b/1.jsonl", '{"v":2}\n')
    assert sh("mrsort sort -k g --count in") == '{"g":"a","count":1}\n{"g":"b","count":1}\n'


def test_files_that_are_named_below_their_folders_get_a_warning(sh):
    for name in ("g=a/1.csv", "g=a/2.csv", "g=b/1.csv"):
        sh.write(f"in/{name}", "v\n1\n")
    assert "'g' is left out" in sh.run("mrsort sort -k v in/*/*.csv")[1]
    assert sh.run("mrsort sort -k v in/g=a/*.csv") == ("v\n1\n1\n", "")


def test_counts_go_in_folders_too(sh):
    sh("mrsort sort --group-by k --count --split --hive -o out/", "k,v\na,1\na,2\n")
    assert sh.read("out/k=a/part-r-00000.csv") == "count\n2\n"


def test_only_its_own_folders_are_overwritten(sh):
    sh.write("in.csv", "k,v\n1,a\n")
    command = "mrsort sort --group-by k --split --hive -o out/ --overwrite --fsync"
    sh(f"{command} in.csv; {command} in.csv")
    assert "holds the input" in sh.error("cd out; mrsort sort -k v . -o ../out/ --overwrite")
    sh.write("out/k=1/mine", "")
    assert "'k=1/mine', which mrsort did not write" in sh.error(f"{command} in.csv")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("-k k --hive", "with --split"),
        ("--group-by k,v --split --hive", "every column"),
        ("-H --group-by 1 --split --hive", "--names"),
        ("--group-by v --split --hive", "too long"),
    ],
)
def test_what_folders_cannot_hold_is_refused(sh, options, problem):
    assert problem in sh.error(f"mrsort sort {options} -o out/", f"k,v\n1,{'x' * 300}\n")
    assert sh("ls") == ""
