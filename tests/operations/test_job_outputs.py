"""The files that a job writes: their formats, their names and their order."""

import gzip
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import msgpack
import pyarrow.parquet as pq
import pytest

import mrsort
from mrsort.formats.pairs.blocks import END
from tests.support import ROOT, numbered_rows


@pytest.fixture
def run(sh):
    """Runs a job of one line of input, whose reducer yields those pairs."""

    def run(pairs, members=None, output="out", **options):
        own = {"lines": True, "map": lambda *_: [(0, 0)], "reduce": lambda *_: pairs}
        job = type("Made", (mrsort.Job,), own | (members or {}))
        place = sh / output if isinstance(output, str) else output
        return mrsort.run(job, sh.write("in", "x\n"), place, workers=1, overwrite=True, **options)

    return run


def read_back(sh, source, **options):
    class Shown(mrsort.Job):
        def map(self, row, ctx):
            yield repr(row), None

    found = io.BytesIO()
    mrsort.run(Shown, source, found, reducers=0, format="lines", workers=1, **options)
    return found.getvalue().decode().splitlines()


PAIRS = [(("a,b", 1), 'say "x"'), (("c\td", 2), None), (None, ("e", 3, "f"))]
NAMES = {"output_columns": ("k", "2020", "v")}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("csv", 'k,2020,v\n"a,b",1,"say ""x"""\nc\td,2,\ne,3,f\n'),
        ("tsv", 'k\t2020\tv\na,b\t1\t"say ""x"""\n"c\td"\t2\t\ne\t3\tf\n'),
        ("lines", 'a,b,1\tsay "x"\nc\td,2\n\te,3,f\n'),
    ],
)
def test_output_columns_are_the_header_of_a_delimited_file(sh, run, name, text):
    run(PAIRS, NAMES, format=name)
    assert sh.read("out/part-r-00000") == text


@pytest.mark.parametrize("name", ["csv", "tsv", "jsonl", "parquet"])
def test_the_next_job_reads_those_columns_by_name(sh, run, name):
    run(
        [(("k", "2020"), "v"), (("1", "2"), "3"), (("", ""), "")],
        NAMES,
        format=name,
        reducers=2,
        compress=True,
    )
    assert read_back(sh, sh / "out") == [
        "{'k': 'k', '2020': '2020', 'v': 'v'}",
        "{'k': '1', '2020': '2', 'v': '3'}",
        "{'k': '', '2020': '', 'v': ''}",
    ]


def test_each_part_has_the_header_and_a_stream_has_it_once(sh, run):
    def reduce(self, key, records, ctx):
        ctx.write("other", 1)
        ctx.write_to("a/b", 1, (2, 3))

    run((), {"reduce": reduce, "outputs": "other", **NAMES}, format="csv", reducers=2)
    found = sorted(path.read_text() for path in (sh / "out").rglob("*-r-*"))
    assert found == ["1\n", "k,2020,v\n", "k,2020,v\n", "k,2020,v\n1,2,3\n"]
    run([(1, (2, 3))], NAMES, stream := io.BytesIO(), format="csv", reducers=3)
    assert stream.getvalue() == b"k,2020,v\n1,2,3\n"


@pytest.mark.parametrize("name", ["csv", "jsonl", "parquet"])
def test_a_record_of_another_width_is_refused(run, name):
    with pytest.raises(mrsort.Error, match="4 fields, and has 3 output_columns"):
        run([((1, 2), (3, 4))], NAMES, format=name)


class TestParquet:
    def test_a_column_has_a_type_that_holds_all_its_values(self, sh, run):
        when = datetime(2024, 1, 2, 3, tzinfo=UTC)
        columns = {
            "int": [None, 2**60],
            "float": [1, 0.5],
            "decimal": [Decimal("1.25"), 10**40],
            "bytes": [b"\xff", None],
            "date": [date(2024, 1, 2)] * 2,
            "when": [when, None],
            "list": [[{"a": 1, "b": [True]}], []],
        }
        rows = [(row[0], row[1:]) for row in zip(*columns.values(), strict=True)]
        rows = rows[:1] * 3000 + rows[1:]
        run(rows, {"output_columns": list(columns)}, format="parquet", reducers=2)
        tables = [pq.read_table(path) for path in sorted((sh / "out").glob("*.parquet"))]
        assert tables[0].schema == tables[1].schema
        assert max(tables, key=len)[-2:].to_pydict() == columns

    def test_values_that_no_type_holds_are_text_with_a_warning(self, run):
        with pytest.warns(mrsort.DataWarning, match="'value' is written as text"):
            run(
                [((1, "a"), 2**60), ((2, "b"), 0.5)],
                None,
                file := io.BytesIO(),
                format="parquet",
                reducers=2,
            )
        assert pq.read_table(file).to_pylist() == [
            {"key": {"1": 1, "2": "a"}, "value": str(2**60)},
            {"key": {"1": 2, "2": "b"}, "value": "0.5"},
        ]

    @pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
    @pytest.mark.parametrize("value", ["\udc80", {"\udc80": 1}, 10**5000], ids=range(3))
    def test_a_value_that_it_cannot_hold_is_refused(self, run, value):
        with pytest.raises(mrsort.Error, match="the job wrote"):
            run([(1, value)], format="parquet")


class TestTypedPairs:
    PAIRS = [((n, "007"), [Decimal(n), "x" * 50]) for n in range(3000)]

    @pytest.mark.parametrize("compress", [False, True])
    def test_another_run_gets_them_as_they_were_whatever_its_splits(self, sh, run, compress):
        run(self.PAIRS, format="msgpack", compress=compress, reducers=2)
        sh.write("both", b"".join(path.read_bytes() for path in (sh / "out").glob("part*")) * 2)
        assert read_back(sh, sh / "both", split_size="1K") == list(map(repr, self.PAIRS)) * 2

    def test_any_msgpack_reader_opens_them(self, run):
        run([("a", 1)], None, file := io.BytesIO(), format="msgpack")
        header, block, end = msgpack.Unpacker(io.BytesIO(file.getvalue()))
        assert (header, block[2], end[2]) == ({"mrsort": "pairs", "format": 1}, [["a", 1]], [])

    def test_a_pipelines_directory_of_release_0_2_0_opens(self, sh):
        stored = ROOT / "tests/stored/release-0.2.0/pairs"
        assert read_back(sh, stored) == [
            f"((Decimal('{amount}'), '{city}'), [datetime.date(2024, 3, 1)])"
            for amount, city in [("32.00", "Lima"), ("19.00", "Oslo"), ("9.50", "Seoul")]
        ]
        assert "Step 2: Largest" in sh(f"mrsort report {stored}")

    def test_a_stored_file_of_the_first_format_opens(self, sh):
        assert read_back(sh, ROOT / "tests/stored/pairs-1") == [
            "(('a', 1), [1.5, (None, True), {'k': b'x'}])",
            "(datetime.date(2024, 1, 2), Decimal('1.50'))",
            "(1180591620717411303424, Point(x=1, y=datetime.datetime(2024, 1, 2, 3, 0)))",
        ]

    @pytest.mark.parametrize(
        ("change", "words"),
        [
            (lambda data: data[: -len(END)], "cut short"),
            (lambda data: data[:-100], "cut short"),
            (lambda data: data[:5], "cut short"),
            (lambda data: b"", "cut short"),
            (lambda data: data[: -len(END)] + data, "damaged"),
            (lambda data: data.replace(b"007", b"008", 1), "part-r-00000:1: .* fails its checksum"),
            (lambda data: data.replace(b"mrsort", b"mrport"), "damaged header"),
            (lambda data: data.replace(b"format\x01", b"format\x02"), "newer"),
        ],
    )
    def test_a_damaged_or_newer_file_is_refused(self, sh, run, change, words):
        run(self.PAIRS, format="msgpack")
        sh.write("out/part-r-00000", change((sh / "out/part-r-00000").read_bytes()))
        with pytest.raises(mrsort.Error, match=words):
            read_back(sh, sh / "out")

    def test_other_commands_refuse_them(self, sh, run):
        run([(1, 2)], format="msgpack")
        with pytest.raises(mrsort.Error, match="only `mrsort run` reads"):
            mrsort.sort(sh / "out", sh / "sorted", lines=True)


class TestComputedPaths:
    def writing(self, paths):
        def reduce(self, key, records, ctx):
            for number, path in enumerate(paths):
                ctx.write_to(path, number)

        return {"reduce": reduce}

    def test_each_file_has_one_spelling(self, sh, run):
        record = run(
            (), self.writing(["a/b", "./a//b", 2024, "a/", "é \n*", "a"]), lazy_output=True
        )
        found = {name[:-8]: sh.read(f"out/{name}") for name in record["files"] if name[0] != "_"}
        assert found == {"a/b": "0\n1\n", "2024": "2\n", "a/": "3\n", "é \n*": "4\n", "a": "5\n"}
        assert len(run((), self.writing(["c"]))["files"]) == 4  # it overwrites them

    @pytest.mark.parametrize("path", ["../x", "a/../../x", "/x", "", "./", "a\0", "x" * 300, None])
    def test_one_that_is_no_place_in_the_output_is_refused(self, sh, run, path):
        with pytest.raises(mrsort.Error, match="wrote to the path"):
            run((), self.writing([path]))
        assert [each.name for each in sh.folder.iterdir()] == ["in"]

    def test_a_folder_cannot_have_a_files_name(self, run):
        with pytest.raises(mrsort.Error, match="'a-r-00000/b-r-00000' clashes"):
            run((), self.writing(["a", "a-r-00000/b"]))

    def test_one_that_readers_pass_over_gets_a_warning(self, run):
        with pytest.warns(mrsort.DataWarning, match="'a/_b'.*skips it"):
            run((), self.writing(["a/_b"]))

    def test_on_a_stream_a_line_begins_with_its_path(self, run):
        run((), self.writing(["a/b", "c\td"]), stream := io.BytesIO())
        assert stream.getvalue() == b'a/b\t0\n"c\td"\t1\n'

    def test_they_keep_their_order_among_yielded_records(self, sh, run):
        def reduce(self, key, records, ctx):
            for number in range(0, 3000, 2):
                yield number, None
                ctx.write_to("part", number + 1)

        run((), {"reduce": reduce}, memory="64K")
        assert sh.read("out/part-r-00000").split() == list(map(str, range(3000)))

    @pytest.mark.parametrize("paths", [300, pytest.param(100_000, marks=pytest.mark.slow)])
    def test_any_number_need_few_descriptors_and_little_memory(self, sh, paths):
        sh.job("lines = True\ndef map(s, n, c): c.write_to(f'{int(n) % 97}/{n}', n)")
        sh(f"seq {paths} > n; cat n n > in")
        sh("ulimit -n 32 -v 2000000; mrsort run job.py in out --compress --split-size 1G -S 16M")
        for number in (1, paths // 2, paths):
            path = sh / f"out/{number % 97}/{number}-m-00000.gz"
            assert gzip.decompress(path.read_bytes()) == b"%d\n" % number * 2
        assert len(sh.record("out")["files"]) == paths + 3


class ByKey(mrsort.Job):
    columns, group_by = {"k": int, "n": int}, 1

    def map(self, row, ctx):
        yield (mrsort.desc(row["k"]), row["n"]), None

    def partition(self, key, n):
        return key[0] % 4

    def reduce(self, group, records, ctx):
        yield group, sum(1 for _ in records)

    def cleanup(self, ctx):
        ctx.count("Cleanups", ctx.phase)


class TestTotalOrder:
    def parts(self, sh, job, **options):
        source = sh.write("in.csv", numbered_rows(5000, keys=50)[0])
        record = mrsort.run(job, source, sh / "out", total=True, split_size="8K", **options)
        parts = [sh.read(f"out/{name}").splitlines() for name in record["files"][2:]]
        assert [line for part in parts for line in part] == [f"{k}\t100" for k in range(49, -1, -1)]
        assert record["counters"]["Cleanups"]["reduce"] == len(parts)
        return list(map(len, parts))

    def test_the_parts_are_one_whole_and_no_group_is_cut(self, sh):
        sizes = self.parts(sh, ByKey, params={"mapreduce.job.reduces": "3"})
        assert (len(sizes), min(sizes) > 10) == (3, True)

    @pytest.mark.parametrize(
        "members",
        [
            {"compare": lambda _, a, b: b[0] - a[0]},
            {"compare_groups": lambda _, a, b: a[0] - b[0], "group_by": None},
        ],
    )
    def test_keys_that_a_comparator_judges_go_to_one_part(self, sh, members):
        def reduce(self, group, records, ctx):
            yield group[0], sum(1 for _ in records)

        job = type("Judged", (ByKey,), members | {"reduce": reduce})
        with pytest.warns(mrsort.DataWarning, match="one reducer gets every record"):
            assert self.parts(sh, job, reducers=3, workers=1) == [50, 0, 0]


def test_hadoops_property_for_the_reducers_yields_to_the_option(run):
    assert len(run((), params={"mapred.reduce.tasks": 2})["partitions"]) == 2
    assert len(run((), params={"mapreduce.job.reduces": "2"}, reducers=3)["partitions"]) == 3
    with pytest.raises(mrsort.Error, match="reduces is 'two'"):
        run((), params={"mapreduce.job.reduces": "two"})


def test_setup_may_choose_the_reduce_and_an_output_may_be_a_number(sh, run):
    def setup(self, ctx):
        self.reduce = lambda key, records, ctx: ctx.write(1, "chosen")

    run((), {"setup": setup, "outputs": range(2)})
    assert sh.read("out/1-r-00000") == "chosen\n"
