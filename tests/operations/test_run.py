"""Users' own jobs."""

import gzip
import json
from collections import namedtuple
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from mrsort import desc
from tests.oracle import tuning

Point = namedtuple("Point", "x y")
pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


def yielding(pairs, **members):
    return type("Yielding", (mrsort.Job,), {"lines": True, "map": lambda *_: pairs, **members})


def through(pairs, **members):
    return mrsort.testing.run(yielding(pairs, **members), ["go"])


class ByFields(mrsort.Job):
    columns = {"g": str, "n": int, "id": int}
    group_by = 1

    def map(self, row, ctx):
        yield (row["g"], desc(row["n"])), row["id"]

    def reduce(self, group, records, ctx):
        yield group[0], " ".join(f"{n}:{at}" for (_, n), at in records)


class ByBatches(ByFields):
    def map_batch(self, batch, ctx):
        ctx.emit((batch["g"], desc(batch["n"])), batch["id"])


class ByComparators(ByFields):
    group_by = None

    def map(self, row, ctx):
        yield (row["g"], row["n"]), row["id"]

    def compare(self, a, b):
        return (
            self.compare_groups(a, b)
            or (a[1] is None) - (b[1] is None)
            or (b[1] or 0) - (a[1] or 0)
        )

    def compare_groups(self, a, b):
        return ord(a[0]) - ord(b[0])

    def partition(self, key, n):
        return ord(key[0]) % n


@pytest.mark.parametrize(
    "job",
    [
        ByFields,
        *(pytest.param(each, marks=pytest.mark.slow) for each in (ByBatches, ByComparators)),
    ],
)
@given(
    rows=st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers(-3, 3)), max_size=40),
    reducers=st.integers(1, 3),
    options=tuning,
)
def test_a_secondary_sort_is_the_same_however_it_is_said(
    job, rows, reducers, options, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("job")
    lines = (f"{g},{'NA' if n is None else n},{at}\n" for at, (g, n) in enumerate(rows))
    (folder / "in").write_text("g,n,id\n" + "".join(lines))
    mrsort.run(job, folder / "in", folder / "out", reducers=reducers, **options)
    ordered = sorted(enumerate(rows), key=lambda r: (r[1][0], r[1][1] is None, -(r[1][1] or 0)))
    assert sorted(
        line for p in (folder / "out").glob("part-*") for line in p.read_text().splitlines()
    ) == [
        f"{g}\t" + " ".join(f"{n}:{at}" for at, (_, n) in members)
        for g, members in groupby(ordered, lambda r: r[1][0])
    ]


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize(
    "fold",
    [
        mrsort.SUM,
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (mrsort.MIN, mrsort.MAX, staticmethod(lambda _, values: [sum(values)]))
        ),
    ],
)
@given(
    rows=st.lists(
        st.tuples(
            st.integers(0, 2), st.integers(-9, 9) | st.integers(2**62, 2**63 - 1) | st.integers()
        ),
        max_size=30,
    ),
    options=tuning,
)
def test_combiners_are_exact_past_64_bits(fold, in_batches, rows, options, tmp_path_factory):
    members = {"columns": {"k": int, "v": int}, "combine": fold}
    if in_batches:
        members["map_batch"] = lambda _, batch, ctx: ctx.emit(batch["k"], batch["v"])
    else:
        members["map"] = lambda _, row, ctx: [(row["k"], row["v"])]
    folder = tmp_path_factory.mktemp("job")
    (folder / "in").write_text("k,v\n" + "".join(f"{k},{v}\n" for k, v in rows))
    mrsort.run(type("J", (mrsort.Job,), members), folder / "in", folder / "out", **options)
    function = getattr(fold, "function", sum)
    assert (folder / "out" / "part-r-00000").read_text() == "".join(
        f"{k}\t{function(v for _, v in same)}\n"
        for k, same in groupby(sorted(rows), lambda r: r[0])
    )


VALUES = [
    *(None, True, 2**70, -(2**70), 1.5, "\udc80 é ", b"\xff", Decimal("1.10"), date(2024, 2, 29)),
    *(
        datetime(2024, 1, 1, 5, tzinfo=UTC),
        (1, "a"),
        Point(1, None),
        ((), [()]),
        [1, (2,)],
        {(1, 2): [3], "a": {}},
    ),
]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_values_reach_the_reducer_as_they_were_yielded(value):
    assert repr(through([(1, value)])) == repr([(1, value)])


@pytest.mark.parametrize("key", VALUES[:12], ids=ascii)
def test_keys_reach_the_reducer_as_they_were_yielded(key):
    ((found, _),) = through([(key, 1)])
    assert (type(found), repr(found)) == (type(key), repr(key))


def test_a_sum_of_decimals_is_not_rounded():
    pairs = [(1, Decimal("1" * 34 + ".56")), (1, Decimal("0.01"))]
    assert through(pairs, combine=mrsort.SUM) == [(1, Decimal("1" * 34 + ".57"))]


def test_numbers_compare_by_value_and_none_is_last():
    keys = [None, 2.5, Decimal(2), np.int64(3), 10**30, -1, True]
    assert [key for key, _ in through([(key, 0) for key in keys])] == [
        -1,
        1,
        2,
        2.5,
        3,
        10**30,
        None,
    ]


def test_datetimes_with_offsets_go_by_instant_to_the_calendars_ends():
    zones = [timezone(timedelta(seconds=each)) for each in (3600, -18_000, 0, 30_472, -17_762)]
    clocks = [datetime.max, datetime(5000, 1, 1), datetime(4999, 12, 31, 23), datetime.min]
    clocks += [datetime(2000, 1, 1), datetime(1999, 12, 31, 23)]
    keys = [clock.replace(tzinfo=zone) for clock in clocks for zone in zones]
    found = through([(key, at) for at, key in enumerate(keys)])
    assert [at for _, at in found] == sorted(range(len(keys)), key=keys.__getitem__)


def test_a_datetime_with_a_narrower_range_is_a_key_at_both_its_ends():
    ends = [datetime(1677, 9, 22, tzinfo=UTC), datetime(2262, 4, 11, tzinfo=UTC)]

    class Timestamp(datetime):
        def __add__(self, span):
            moment = super().__add__(span)
            if not ends[0] <= moment.replace(tzinfo=UTC) <= ends[1]:
                raise OverflowError
            return moment

    found = through([(Timestamp.fromisoformat(end.isoformat()), 0) for end in reversed(ends)])
    assert [key for key, _ in found] == ends


def test_a_datetime64_of_nanoseconds_is_a_datetime_and_not_an_integer():
    moment = datetime(2024, 3, 2, 14, 5)
    assert through([(np.datetime64(moment, "ns"),) * 2]) == [(moment, moment)]


@pytest.mark.parametrize("cell", ["9999-12-31T23:59:59-05:00", "0001-01-01T00:00:00+01:00"])
@pytest.mark.parametrize("fold", [None, mrsort.SUM])
def test_a_batch_cannot_emit_an_instant_that_python_has_no_year_for(cell, fold):
    class Moments(mrsort.Job):
        columns = {"at": datetime}
        combine = fold

        def map_batch(self, batch, ctx):
            ctx.emit(batch["at"], 1)

    with pytest.raises(mrsort.Error, match="outside Python's years"):
        mrsort.testing.run(Moments, [{"at": cell}])


def test_a_value_that_is_changed_after_it_was_yielded_is_not_affected():
    def pairs():
        shared = []
        for n in range(2):
            shared.append(n)
            yield n, shared

    assert through(pairs()) == [(0, [0]), (1, [0, 1])]


def test_columns_are_parsed_as_their_types():
    columns = {"i": int, "f": float, "d": date, "t": datetime, "m": Decimal, "b": bool, "s": str}
    job = yielding(
        (), lines=False, columns=columns, map=lambda _, row, ctx: [(0, list(row.values()))]
    )
    rows = [
        ["1.2e1", "$1,200.50", "28/02/2023", "2024-01-01 10:00", "0.10", "yes", " NA"],
        ["NA"] * 7,
    ]
    assert mrsort.testing.run(job, [dict(zip(columns, row, strict=True)) for row in rows]) == [
        (
            0,
            [12, 1200.5, date(2023, 2, 28), datetime(2024, 1, 1, 10), Decimal("0.10"), True, " NA"],
        ),
        (0, [*[None] * 6, "NA"]),
    ]


def test_setup_and_cleanup_run_once_a_task_and_a_reducer_may_stop_early():
    class Job(mrsort.Job):
        lines, outputs = True, ("log",)

        def setup(self, ctx):
            self.seen = 0
            ctx.count("Tasks", ctx.phase)

        def map(self, row, ctx):
            self.seen += 1
            yield row, self.seen

        def reduce(self, group, records, ctx):
            ctx.write("log", ctx.params["word"])
            yield group, next(records.values())

        def cleanup(self, ctx):
            yield ctx.phase, self.seen

    result = mrsort.testing.run(Job, ["a", "b", "a"], params={"word": "hi"})
    assert result == [("a", 1), ("b", 2), ("map", 3), ("reduce", 0)]
    assert result.outputs == {"log": [("hi", None)] * 3}
    assert result.counters["Tasks"] == {"map": 1, "reduce": 1}


@pytest.mark.parametrize(
    ("pairs", "members", "words"),
    [
        ([([1], 0)], {}, "unsupported type list"),
        ([((1, (2,)), 0)], {}, "unsupported type tuple"),
        ([(1, {2})], {}, "unsupported type set"),
        ([(1, 0), ("a", 0)], {}, "mixes numbers and str"),
        (["ab"], {}, "yield a pair"),
        ([(1, 0)], {"partition": lambda _, key, n: n}, "out of range"),
        ([(1, 0)], {"reduce": lambda _, g, r, ctx: ctx.write("nope", 1)}, "unknown output 'nope'"),
        ([], {"setup": lambda *_: (yield)}, "setup yields"),
        ([(1, 0), (2, 0)], {"compare": lambda _, a, b: a > b}, "return a number"),
        ([(1, 0), (2, 0)], {"compare": lambda _, a, b: a < b}, "return a number"),
        ([(1, 0), (2, 0)], {"compare_groups": lambda _, a, b: a == b}, "return a number"),
        ([(1, 2), (1, None)], {"combine": mrsort.SUM}, "leave out missing values"),
        ([(1, Decimal("1e99999")), (1, 1)], {"combine": mrsort.SUM}, "over 10,000 digits"),
        ([], {"outputs": ("../x",)}, "an output named"),
    ],
)
def test_a_misuse_gets_a_plain_message(pairs, members, words):
    with pytest.raises(mrsort.Error, match=words) as caught:
        through(pairs, **members)
    assert "Traceback" not in str(caught.value)


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ("def map(self, row, ctx):\n    yield 1 / row['n'], None", "in.csv:3"),
        (
            "def map(self, r, c): yield r['n'], 0\ndef reduce(self, n, r, c):\n    yield 1 / n, 0",
            "at the key 0",
        ),
        (
            "def map(self, r, c): yield r['n'], 0\ndef combine(self, n, v):\n    yield 1 / n",
            "at the key 0",
        ),
        (
            "def map(self, r, c): yield r['n'], 0\ndef compare(self, a, b):\n    return 1 / 0",
            "compare failed on",
        ),
    ],
)
def test_a_mistake_shows_the_users_own_traceback_and_is_not_retried(sh, body, place):
    sh.write("in.csv", "n\n1\n0\n")
    sh.job(f"columns = {{'n': int}}\ndef setup(self, ctx): print('in', ctx.phase)\n{body}")
    said = sh.error("mrsort run job.py in.csv out -j 2")
    assert place in said and "ZeroDivisionError" in said and "job.py" in said
    assert said.count("File ") == 1
    assert said.count("in map\n") <= 2 and said.splitlines().count("in map") == 1
    assert not (sh / "out").exists()


@pytest.mark.parametrize("workers", [1, 2])
def test_print_goes_to_standard_error(sh, workers):
    sh.job(
        "lines = True\ndef map(self, row, ctx):\n    print('saw', row)\n    yield row, None",
        above="print('top')",
    )
    assert sh.run(f"mrsort run job.py - - -q -j {workers}", "a\r\n") == ("a\n", "top\nsaw a\n")


def test_breakpoint_works_with_one_worker(sh):
    sh.write("in.txt", "hello\n")
    sh.job("lines = True\ndef map(self, row, ctx):\n    breakpoint()\n    yield row, None")
    out, said = sh.run("mrsort run job.py in.txt - -q -j 1", "p row * 2\nc\n")
    assert out == "hello\n" and "'hellohello'" in said


AWKWARD = "lines = True\ndef map(self, row, ctx):\n    yield ('a,b', 'c\\td', '\"e', 'f\\ng'), 7"


def test_output_formats(sh):
    sh.job(AWKWARD)
    assert sh("mrsort run job.py - -", "x") == '"a,b","c\td","""e","f\ng"\t7\n'
    assert sh("mrsort run job.py - - --format csv", "x") == '"a,b",c\td,"""e","f\ng",7\n'
    assert json.loads(sh("mrsort run job.py - - --format jsonl", "x")) == {
        "key": ["a,b", "c\td", '"e', "f\ng"],
        "value": 7,
    }


@pytest.mark.parametrize(
    "options", ["", "--format csv", "--compress", "--reducers 0", "--reducers 3"]
)
def test_one_jobs_output_is_the_next_ones_input(sh, options):
    sh.job(AWKWARD)
    sh.job("def map(self, row, ctx):\n    yield 0, list(row.values())", "next.py")
    out, said = sh.run(
        f"mrsort run job.py - out -q {options}; mrsort run next.py out - -q --format jsonl", "x"
    )
    assert (json.loads(out)["value"], said) == (["a,b", "c\td", '"e', "f\ng", "7"], "")


def test_map_only_lazy_and_compressed_outputs_have_hadoops_names(sh):
    sh.job("lines = True\noutputs = ('odd',)\ndef map(self, row, ctx):\n    ctx.write('odd', row)")
    listing = sh("mrsort run job.py - a --reducers 0; ls a", "b\na\n").split()
    assert listing == ["_SUCCESS", "_job.json", "odd-m-00000", "part-m-00000"]
    listing = sh("mrsort run job.py - b --lazy-output --compress; ls b", "b\na\n").split()
    assert listing == ["_SUCCESS", "_job.json", "odd-m-00000.gz"]
    assert gzip.decompress((sh / "b/odd-m-00000.gz").read_bytes()) == b"b\na\n"


def test_jobs_are_found_by_file_class_module_and_entry_point(sh):
    source = "import mrsort\n" + "".join(
        f"class {name}(mrsort.Job):\n  'About {name}.'\n  lines = True\n"
        f"  def map(s, r, c): yield '{name}', None\n"
        for name in "AB"
    )
    sh.write("two.py", source)
    sh.write("two-1.dist-info/METADATA", "Name: two\nVersion: 1\n")
    sh.write("two-1.dist-info/entry_points.txt", "[mrsort.jobs]\nmine = two:B\n")
    sh.environment["PYTHONPATH"] = str(sh.folder)
    assert (
        sh("for job in two.py:A two:B mine; do echo x | mrsort run $job - -; done") == "A\nB\nB\n"
    )
    assert "two.py:A or two.py:B" in sh.error("mrsort run two.py - -")
    assert "About B." in sh("mrsort jobs | grep mine")


def test_word_count(sh):
    assert (
        sh("mrsort run word-count - -", "to be, or\n\nnot to be,\n")
        == '"be,"\t2\nnot\t1\nor\t1\nto\t2\n'
    )


def test_comparators_that_give_a_bool_and_are_consistent_work():
    members = {
        "compare": lambda _, a, b: -(a < b) or a > b,
        "compare_groups": lambda _, a, b: a // 2 != b // 2,
        "reduce": lambda _, group, records, ctx: [(group, len(list(records)))],
    }
    assert through([(n, 0) for n in (3, 1, 2, 2)], **members) == [(1, 1), (2, 3)]


def test_a_member_under_another_frameworks_name_gets_a_warning():
    with pytest.warns(mrsort.DataWarning, match="name it `reduce`"):
        through([], reducer=lambda *_: ())


@pytest.mark.parametrize("line", [1, 2, 3])
@pytest.mark.parametrize("verb", ["return [(next(iter(row)), 1)]", "yield next(iter(row)), 1"])
def test_stop_iteration_from_a_job_is_a_mistake_and_not_the_end_of_the_rows(sh, verb, line):
    sh.job(f"lines = True\ndef map(self, row, ctx):\n    {verb}".replace("row)", "row.strip('-'))"))
    rows = "".join("-\n" if n == line else "a\n" for n in (1, 2, 3))
    said = sh.error("mrsort run job.py - -", rows)
    assert f"<stdin>:{line}:" in said and said.endswith("StopIteration\n")
    assert said.count("File ") == 1


def test_jsonl_is_strict_json_whatever_the_value(sh):
    value = "{(1, 2): float('nan'), date(2024, 1, 2): [b'\\xff', '\\ud800']}"
    sh.job(f"lines = True\ndef map(s, r, c): yield 1, {value}", above="from datetime import date")
    out = sh("mrsort run job.py - - --format jsonl", "x").encode()
    assert json.loads(out)["value"] == {"[1, 2]": "nan", "2024-01-02": ["\udcff", "\ud800"]}
    assert "lone surrogate" in sh.error("mrsort run job.py - -", "x")


def test_a_test_run_keeps_each_output_as_it_was_when_written():
    def running(_, group, records, ctx):
        seen = []
        for value in records.values():
            seen.append(value)
            yield group, seen

    assert through([(0, "a"), (0, "b")], reduce=running) == [(0, ["a"]), (0, ["a", "b"])]
