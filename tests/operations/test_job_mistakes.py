"""What a job catches, raises, or does by mistake."""

import re

import pytest

import mrsort
import mrsort.testing

ROWS = "k,v\n" + "".join(f"k{n % 7},{n}\n" for n in range(3000))
COLUMNS = 'columns = {"k": str, "v": int}\n'
MAP = 'def map(s, r, c): yield r["k"], r["v"]\n'
PAIR_MAP = 'def map(s, r, c): yield (r["k"], r["v"]), 1\n'
COUNT = "def reduce(s, g, r, c): yield g, sum(r.values())\n"
ONCE = """
calls = []
def fail_once(after):
    calls.append(0)
    if len(calls) == after:
        raise ValueError("once")
def quietly(action, *args):
    try:
        return action(*args)
    except Exception:
        pass
"""


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (
            'def map(s, r, c): quietly(c.emit, r["v"], 1)\n'
            "def combine(s, k, v): fail_once(9); yield sum(v)",
            "once",
        ),
        ('def map_batch(s, b, c): quietly(c.emit, b["v"], [*b["v"][1:], object()])', "object"),
        (
            'outputs = "o"\ndef map(s, r, c): quietly(c.write, "o", "\\ud800" * (r["v"] == 5))',
            "lone",
        ),
        (
            f"{MAP}def compare_groups(s, a, b): fail_once(9); return a != b\n"
            "def reduce(s, g, r, c): yield g, len(quietly(list, r) or ())",
            "once",
        ),
    ],
)
def test_a_job_cannot_go_on_after_a_failure_that_lost_records(sh, members, words):
    sh.job(COLUMNS + members, above=ONCE)
    assert words in sh.error("mrsort run job.py - out -j 1 -S 64K", ROWS)
    assert not (sh / "out").exists()


def test_it_can_after_one_that_changed_nothing(sh):
    members = 'outputs = "o"\ndef map(s, r, c):\n    quietly(c.write, "o", object())\n'
    sh.job(
        f"{COLUMNS}{members}    quietly(c.emit, [0, 0], [1, object()])\n    yield 0, 1\n{COUNT}",
        above=ONCE,
    )
    assert sh("mrsort run job.py - -", ROWS) == "part\t0\t3000\n"


def test_a_damaged_spill_is_made_again_though_the_reducer_caught_that(sh):
    sh.write("in.csv", ROWS)
    damage = "test -e flag || { touch flag; truncate -s 9000 $TMPDIR/mrsort-*/map-00000-0.spill; }"
    reduce = f"def reduce(s, g, r, c): os.system({damage!r}); yield g, len(quietly(list, r) or ())"
    sh.job(f"{COLUMNS}def map(s, r, c): yield 0, r['k'] * 9\n{reduce}", above=ONCE)
    assert sh("mrsort run job.py in.csv - -j 1 -S 256K") == "0\t3000\n"


@pytest.mark.parametrize("memory", ["64K", "1G"])
def test_yielded_and_emitted_records_keep_their_order(sh, memory):
    sh.job(f'{COLUMNS}def map(s, r, c):\n    yield 0, 2 * r["v"]\n    c.emit(0, 2 * r["v"] + 1)')
    assert sh(f"mrsort run job.py - - -S {memory}", ROWS) == "".join(
        f"0\t{n}\n" for n in range(6000)
    )


def warnings_of(sh, members, options=""):
    sh.job(COLUMNS + members)
    _, said = sh.run(f"mrsort run job.py - - -q -j 2 --split-size 4K {options}", ROWS)
    return said.splitlines()


BY_VALUE = "def partition(s, key, n): return key[1] % n\n"
BY_GROUP = "def partition(s, key, n): return int(key[0][1]) % n\n"
SAME_START = "def compare_groups(s, a, b): return a[0] != b[0]\n"


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (f"{MAP}def reduce(s, g, r, c): yield g, (sum(r.values()), len(list(r)))", "only once"),
        (f"{MAP}def reduce(s, g, r, c): v = r.values(); yield g, (sum(v), sum(v))", "only once"),
        (f"{MAP}def combine(s, k, v): yield sum(v) + sum(v)", "only once"),
        (f"{MAP}def combine(s, k, v): yield k, len(list(v))", "yield the value alone"),
        (f"{MAP}def combine(s, k, v): return str(max(v))", "yield it instead"),
        (f"def map(s, r, c): yield r.get('K'), 1\n{COUNT}", "every key is None"),
        ("def map(s, r, c): yield (None, mrsort.desc(None)), 1", "every key is None"),
        (f"group_by = 1\n{PAIR_MAP}{BY_VALUE}{COUNT}", "are of one group"),
        (f"{SAME_START}{PAIR_MAP}{BY_VALUE}{COUNT}", "are of one group"),
        (f"{PAIR_MAP}{COUNT}def compare(s, a, b): return int(a[0][1]) - int(b[0][1])", "one group"),
    ],
)
def test_a_likely_mistake_gets_one_warning(sh, members, words):
    (warning,) = warnings_of(sh, members, "--reducers 3")
    assert words in warning


@pytest.mark.parametrize(
    "members",
    [
        f"{PAIR_MAP}def reduce(s, g, r, c): yield g, (next(r.values()), len(list(r)))",
        f"{MAP}def reduce(s, g, r, c): yield g, (len(list(zip('ab', r))), sum(r.values()))",
        "def map(s, r, c): yield 1, (1, 1)\ndef combine(s, k, v): yield 1, sum(n for _, n in v)",
        f"def map(s, r, c): yield r['v'] if r['v'] == 2999 else None, 1\n{COUNT}",
        f"group_by = 1\n{PAIR_MAP}{BY_GROUP}{COUNT}",
        f"{SAME_START}{PAIR_MAP}{BY_GROUP}{COUNT}",
        f"{PAIR_MAP}{BY_VALUE}{COUNT}",
        f"{MAP}def reduce(s, g, r, c):\n    from itertools import islice\n"
        "    while chunk := list(islice(r, 100)): yield g, len(chunk)",
    ],
)
def test_what_only_looks_like_one_gets_none(sh, members):
    assert warnings_of(sh, members, "--reducers 3") == []


class RowError(mrsort.Error):
    def __init__(self, row, *, reason):
        super().__init__(f"{row} is {reason}")
        self.reason = reason


class Raises(mrsort.Job):
    def map(self, row, ctx):
        error = RowError(row["k"], reason="odd")
        if ctx.params:
            error.unpicklable = lambda: None
        raise error


def test_an_error_of_the_jobs_own_class_reaches_the_caller(sh):
    with pytest.raises(mrsort.Error, match=r"^k0 is odd$"):
        mrsort.run(Raises, sh.write("in", ROWS), sh / "out", workers=2, params={"more": 1})
    with pytest.raises(RowError, match=r"^k0 is odd$") as caught:
        mrsort.run(Raises, sh / "in", sh / "out", workers=2)
    assert caught.value.reason == "odd"


@pytest.mark.parametrize("values", ["1", "70000", "b['v']", "b['v'] ** 3 - 99999"])
def test_map_output_is_counted_before_it_is_summed(sh, values):
    sh.job(f"{COLUMNS}combine = mrsort.SUM\ndef map_batch(s, b, c): c.emit((b['k'], 5), {values})")
    sh("tee in | mrsort run job.py - summed; mrsort run job.py in plain --no-combiner", ROWS)
    for name in ("Map output records", "Map output bytes"):
        assert sh.counters("summed")[name] == sh.counters("plain")[name]


def one(self, row, ctx):
    yield 1, 1


def returning(self, row, ctx):
    if row:
        return row["k"], 1
    yield


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"map": lambda _, r, c: (r["k"], 1)}, "map returned ('a', 1); write `yield key, value`"),
        ({"map": lambda _, r, c: [r["k"], 1]}, "map returned ['a', 1]"),
        ({"map": lambda _, r, c: [(1, 1)], "reduce": lambda *_: 7}, "reduce returned 7"),
        ({"columns": {"k": str}, "map": lambda _, r, c: r["v"]}, "has 'k'; add it there"),
        (
            {"columns": {"k": str}, "map": lambda _, r, c: r["x"]},
            "or in the file, which has 'k', 'v'",
        ),
        ({"map": lambda _, r, c: r["K"]}, "no 'K'; the file's columns are 'k', 'v'"),
        ({"map": lambda _, r, c: r.k}, "write `row['k']`"),
        ({"map": lambda _, r, c: r.split()}, "add `lines = True`"),
        ({"map": lambda _, r, c: r[0]}, "add `lines = True`"),
        ({"map": lambda _, r, c: re.findall("a", r)}, "add `lines = True`"),
        ({"map": lambda _, r, c: [(r, 1)]}, "add `lines = True`"),
        ({"columns": {"K": str}, "map": lambda _, r, c: r["k"]}, "write it as there, 'K'"),
        ({"map": lambda _, key, line: [(line, 1)]}, "`def map(self, row, ctx)`"),
        ({"map": one, "reduce": lambda _, k, r, c: [(k, sum(r))]}, "use `records.values()`"),
        ({"map": one, "reduce": lambda _, k, r, c: [(k, len(r))]}, "write `list(...)`"),
        ({"map": one, "combine": lambda _, k, v: sum(v)}, "combine yields its values"),
        ({"map": lambda _, r, c: [(1, r["v"])] * 2, "combine": mrsort.SUM}, "a cell is text"),
        ({"lines": True, "map": lambda _, r, c: r["k"]}, "a row is one string"),
    ],
)
def test_a_beginners_mistake_is_named(members, words):
    with pytest.raises(mrsort.Error) as caught:
        mrsort.testing.run(type("Job", (mrsort.Job,), members), [{"k": "a", "v": 1}])
    assert words in "\n".join([str(caught.value), *getattr(caught.value, "__notes__", ())])


def test_a_key_that_another_dict_lacks_gets_no_hint():
    job = type("Job", (mrsort.Job,), {"map": lambda _, row, ctx: {}[row["k"]]})
    with pytest.raises(mrsort.JobError, match=r"KeyError: 'a'\Z"):
        mrsort.testing.run(job, [{"k": "a"}])


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (returning, "the pair that it returns is lost"),
        (lambda _, row, ctx: ((1, 2), (3, 4)), "write `yield` for `return`"),
        (lambda _, line, ctx: None, "add `lines = True`"),
    ],
)
def test_one_that_raises_nothing_gets_a_warning(method, words):
    with pytest.warns(mrsort.DataWarning, match=words):
        mrsort.testing.run(type("Job", (mrsort.Job,), {"map": method}), [{"k": "a"}])


def test_prose_that_fails_as_a_table_suggests_lines(sh):
    sh.job("def map(s, text, c): yield len(text), 1")
    assert "add `lines = True`" in sh.error("mrsort run job.py - -", 'a, b\n"c, d\n')
