"""Jobs of several steps, and of several inputs."""

import gzip
from collections import Counter, namedtuple
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import mrsort
import mrsort.testing

WORDS = [f"w{n * n % 101} w{n % 7}" for n in range(3000)]
COUNTS = Counter(" ".join(WORDS).split())
SPECTRUM = sorted(Counter(COUNTS.values()).items(), reverse=True)
Point = namedtuple("Point", "x y")


class Count(mrsort.Job):
    lines, combine, outputs = True, mrsort.SUM, ("seen",)

    def map(self, line, ctx):
        return [(word, 1) for word in line.split()]

    def reduce(self, word, records, ctx):
        ctx.count("Steps", "groups")
        ctx.write("seen", word)
        yield word, sum(records.values())


class ByCount(mrsort.Job):
    outputs = ("seen", "last")

    def map(self, pair, ctx):
        yield mrsort.desc(pair[1]), pair[0]

    def reduce(self, count, records, ctx):
        ctx.count("Steps", "groups")
        ctx.write("seen", count)
        yield count, len(list(records))


class Spectrum(mrsort.Pipeline):
    steps = (Count, ByCount)


def job_of(**members):
    return type("Made", (mrsort.Job,), members)


def pipeline_of(*steps, **members):
    return type("Line", (mrsort.Pipeline,), {"steps": steps, **members})


def emitting(pairs):
    return job_of(lines=True, map=lambda *_: [(0, 0)], reduce=lambda *_: pairs)


@pytest.mark.parametrize("compress", [False, True])
def test_only_the_last_output_appears_with_all_named_outputs_and_counters(sh, compress):
    source = sh.write("in.txt", "\n".join(WORDS))
    record = mrsort.run(
        Spectrum, source, sh / "out", compress=compress, split_size="8K", temp_dir=sh.temp
    )
    suffix, read = (".gz", gzip.decompress) if compress else ("", bytes)
    assert record["files"][2:] == [f"part-r-00000{suffix}", f"seen-r-00000{suffix}"]
    part, seen = (read((sh / "out" / name).read_bytes()).decode() for name in record["files"][2:])
    assert part == "".join(f"{count}\t{words}\n" for count, words in SPECTRUM)
    assert seen.split() == [*sorted(COUNTS), *(str(count) for count, _ in SPECTRUM)]
    assert record["counters"]["Steps"] == {"groups": len(COUNTS) + len(SPECTRUM)}
    assert [(step["name"], step["counters"]["Steps"]["groups"]) for step in record["steps"]] == [
        ("Count", len(COUNTS)),
        ("ByCount", len(SPECTRUM)),
    ]
    assert {task["step"] for task in record["tasks"]} == {1, 2}


def test_the_report_shows_each_step(sh):
    mrsort.run(Spectrum, sh.write("in.txt", "a b a"), sh / "out", workers=1)
    page = sh("mrsort report out")
    assert all(words in page for words in ("1 row in", "Step 1: Count", "Step 2: ByCount"))


def test_a_pipeline_can_be_tested_whole_or_a_step_at_a_time():
    result = mrsort.testing.run(Spectrum, WORDS)
    assert (result, result.outputs["last"]) == (SPECTRUM, [])
    assert len(result.outputs["seen"]) == len(COUNTS) + len(SPECTRUM)
    assert mrsort.testing.run(ByCount, COUNTS.items()) == SPECTRUM


def test_pairs_keep_their_types_between_steps():
    when = datetime(2024, 1, 2, tzinfo=UTC)
    values = [None, True, 1.0, "007", b"\xff", "\ud800", 2**70, Decimal("1.50"), date.min, when]
    values += [(), [], (1, [2, (3,)]), {1: [2], (3,): {}}, Point(1, [Point(2, 3)])]
    pairs = [(each, [each]) for each in values] + [(0, each) for each in values]
    shown = job_of(map=lambda _, pair, ctx: [(0, repr(pair))])
    found = mrsort.testing.run(pipeline_of(emitting(pairs), shown), ["x"])
    assert [text for _, text in found] == list(map(repr, pairs))


def test_a_step_with_no_map_gets_the_pairs_as_they_are_and_only_reduces():
    class Total(mrsort.Job):
        total = 0

        def reduce(self, key, records, ctx):
            self.total += 1
            yield key, next(records.values())

        def cleanup(self, ctx):
            yield "total", self.total

    first = emitting([(("a", mrsort.desc(n)), [n]) for n in (1, 3, 2)])
    found = mrsort.testing.run(pipeline_of(first, Total), ["x"])
    assert found == [(("a", 3), [3]), (("a", 2), [2]), (("a", 1), [1]), ("total", 3)]


def test_steps_may_be_computed_instances_or_pipelines():
    class Add(mrsort.Job):
        def __init__(self, amount):
            self.amount = amount

        def map(self, pair, ctx):
            yield pair[0], pair[1] + self.amount

    class Rounds(mrsort.Pipeline):
        def steps(self):
            return [Spectrum, *[Add(10)] * int(self.params["rounds"])]

    assert mrsort.testing.run(Rounds, ["a"], params={"rounds": "3"}, reducers=0) == [(1, 31)]


def test_a_steps_data_is_freed_when_the_next_is_done(sh):
    def look(self, pair, ctx):
        ctx.count(
            "Files",
            str(pair[1]),
            sum(b"pairs" in p.read_bytes()[:20] for p in sh.temp.glob("*/*-0")),
        )
        yield 0, pair[1] + 1

    line = pipeline_of(emitting([(0, 0)]), *[job_of(map=look)] * 3)
    record = mrsort.run(line, sh.write("in", "x"), sh / "out", temp_dir=sh.temp, workers=1)
    assert record["counters"]["Files"] == {"0": 1, "1": 1, "2": 1}


def test_a_failure_names_its_step_and_its_key_and_commits_nothing(sh):
    above = """
        class A(mrsort.Job):
            lines, outputs = True, "o"
            def map(s, text, c): c.write("o", 1); yield text, 0
    """
    sh.job("def map(s, p, c): yield p['k'], 1\n", above=above)
    sh.write("job.py", sh.read("job.py") + "class P(mrsort.Pipeline): steps = A, Job")
    said = sh.error("mrsort run job.py - out --stats s.json", "word\n")
    assert all(words in said for words in ("step 2 of 2, Job", "key 'word'", "key, value = pair"))
    assert not (sh / "out").exists()
    assert [step["name"] for step in sh.record("s.json")["steps"]] == ["A", "Job"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (pipeline_of(), "has no steps"),
        (pipeline_of(Count, len), "among the steps of Line, is not a job"),
        (pipeline_of(job_of(reduce=print), Count), "has no map"),
        (pipeline_of(Count, job_of(map_batch=print)), "map_batch does not take"),
        (pipeline_of(Count, job_of(inputs={"a": Count})), "only a first step"),
        (type("Set", (mrsort.Pipeline,), {"steps": {Count}}), "has no order"),
        (pipeline_of(Count, reduce=print), "move it to a step"),
        (type("Loop", (mrsort.Pipeline,), {"steps": lambda self: [type(self)]}), "holds itself"),
        (type("Long", (mrsort.Pipeline,), {"steps": lambda _: iter(ByCount, 0)}), "1,000 steps"),
    ],
)
@pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
def test_a_pipeline_that_cannot_run_is_refused(line, words):
    with pytest.raises(mrsort.Error, match=words):
        mrsort.testing.run(line, [{"a": 1}])


def test_steps_that_write_to_one_path_share_its_header_or_are_refused(sh):
    def writing(*columns):
        def reduce(self, key, records, ctx):
            ctx.write_to("both", 1, 2)
            yield 3, 4

        return job_of(map=lambda *_: [(0, 0)], reduce=reduce, output_columns=columns)

    source, options = sh.write("in", "k\n1\n"), {"format": "csv", "workers": 1}
    mrsort.run(pipeline_of(writing("a", "b"), writing("a", "b")), source, sh / "out", **options)
    assert sh.read("out/both-r-00000") == "a,b\n1,2\n1,2\n"
    with pytest.raises(mrsort.Error, match="output_columns differ"):
        mrsort.run(pipeline_of(writing("a", "b"), writing("a", "c")), source, sh / "no", **options)


def test_a_step_that_no_pipeline_names_gets_a_warning(sh):
    sh.job("lines = True\ndef map(s, text, c): yield text, 1", above="class Next(mrsort.Job): pass")
    with pytest.warns(mrsort.DataWarning, match="only Job is run, and Next is not"):
        assert mrsort.testing.run(sh / "job.py", ["a"]) == [("a", 1)]


class Planes(mrsort.Job):
    columns = {"id": str, "n": float}

    def map(self, row, ctx):
        yield (row["id"], 0), row["n"]


class Log(mrsort.Job):
    lines = True

    def setup(self, ctx):
        self.side = 1

    def map(self, line, ctx):
        yield (line.split()[0], self.side), line


class Sums(mrsort.Job):
    columns = {"id": str, "n": float}

    def map_batch(self, batch, ctx):
        ctx.emit((batch["id"], 2), batch["n"])


class Joined(mrsort.Job):
    inputs = {"planes": Planes, "log": Log, "sums": Sums()}
    group_by = 1

    def reduce(self, group, records, ctx):
        yield group[0], list(records.values())


class TestNamedInputs:
    def test_each_is_read_by_its_own_job_in_its_own_spelling(self, sh):
        given = {
            "log": [sh.write("1.log", 'a "one\n'), sh.write("k=v/2.log", "b two\n")],
            "sums": sh.write("sums.csv", "n;id\n1.234,5;a\n"),
            "planes": sh.write("planes.csv", 'id,n\na,"1,234.25"\n'),
        }
        mrsort.run(Joined, given, sh / "out", format="lines")
        assert sh.read("out/part-r-00000") == 'a\t[1234.25, "a \\"one", 1234.5]\nb\t["b two"]\n'

    def test_they_can_be_tested_in_a_pipeline(self):
        rows = {"planes": [{"id": "a", "n": "2"}], "log": ["a b"], "sums": []}
        assert mrsort.testing.run(pipeline_of(Joined), rows) == [("a", [2.0, "a b"])]

    @pytest.mark.parametrize(
        ("given", "words"),
        [
            (["planes=in", "log=in"], "'sums' is not given"),
            (["in"], "give planes=PATH log=PATH sums=PATH"),
            (["plane=in"], "plane=in: does not begin"),
            (["planes="], "lacks a path"),
            ({"plane": "in"}, "no input named 'plane'"),
        ],
    )
    def test_a_wrong_name_is_refused(self, sh, given, words):
        with pytest.raises(mrsort.Error, match=words):
            mrsort.run(Joined, given, sh / "out")

    def test_a_forgotten_output_does_not_take_an_inputs_place(self):
        with pytest.raises(mrsort.Error, match="give the output last"):
            mrsort.run(Joined, ["planes=a", "log=b", "sums=c"], "log=d")

    def test_a_path_is_not_split_for_a_job_that_has_other_uses_for_the_names(self, sh):
        sh.write("a=b", "x\n")
        sh.job("lines, inputs, steps = True, {'a': 1}, 3\ndef map(s, text, c): yield text, s.steps")
        assert sh("mrsort run job.py a=b -") == "x\t3\n"

    def test_a_file_means_the_class_that_no_other_uses(self, sh):
        above = """
            class Base(mrsort.Job):
                lines = True
                def map(s, text, c): yield text, s.side
            class A(Base): side = "a"
            class B(Base): side = "b"
        """
        sh.job("inputs = {'a': A, 'b': B}", above=above)
        sh.write("x=1", "k\n")
        assert sh("mrsort run job.py b=x=1 a=- b=x=1 -", "k\n") == "k\tb\nk\ta\nk\tb\n"
        assert "already an input" in sh.error("mrsort run job.py a=x=1 b=x=1 - --stats x=1")
