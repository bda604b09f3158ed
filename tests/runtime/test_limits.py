"""Memory stays within its budget, below the limits and past them."""

import random

import pytest

pytestmark = pytest.mark.slow
PEAK = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1], shell=True); "
    "print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
)


def status_and_megabytes(sh, command):
    """Of the largest process."""
    sh.write("command.sh", command)
    out, said = sh.run(f"python -c '{PEAK}' 'bash command.sh > /dev/null'")
    return *map(int, out.split()), said


@pytest.mark.parametrize(
    "command",
    [
        "sort -k k,n in.csv",
        "sort --group-by k -k n:desc --split in.csv -o out",
        "sort -k k,n -u in.csv",
        "sort -k k -c in.csv",
        "join in.csv in.csv -k k --how anti",
        "join one.csv in.csv -k k --how full",
        "join in.csv in.csv -k k --asof n",
        "sort -k k --duplicates --keep-order in.csv",
        "group -k k -a median:n -a distinct:n -a last:rest in.csv",
        "group -k n -a sum:n -a max:rest in.csv",
        "window -k n:desc -a lead:rest:3 -a rolling_mean:n:100 in.csv",
        "diff in.csv in.csv --ignore n",
        "run job.py in.csv -",
        "stream -input in.csv -output - -mapper cat -reducer cat",
    ],
)
def test_memory_does_not_grow_with_the_input_or_with_one_group(sh, command):
    sh(
        f"(echo k,n,rest; seq 1000000 | sed 's/.*/x,&,{'y' * 90}/') > in.csv; "
        "head -2 in.csv > one.csv"
    )
    sh.job(
        "group_by = 1\ndef map(s, r, c): yield (r['k'], r['n']), r['rest']\n"
        "def reduce(s, g, r, c): yield from r"
    )
    status, megabytes, said = status_and_megabytes(sh, f"mrsort {command} -S 16M -j 2")
    sh("rm -rf in.csv out")
    assert status == 0, said
    assert megabytes < 60


def test_a_long_cell_beside_one_that_keeps_changing_its_size_is_held_within_the_budget(sh):
    sh.write("in.csv", f"t\n{'z' * 20_000}\n" + "b\nbb\n" * 30_000)
    status, megabytes, _ = status_and_megabytes(sh, "mrsort group -a max:t -a last:t in.csv -S 16M")
    assert status == 0 and megabytes < 60


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            "printf 'a,b\\n1,2\\n3,%0200d' 0 > f; truncate -s 10G f; mrsort sort -k a f",
            "f:3: the row is longer",
        ),
        (
            "printf 'a,b\\n1,\"%0200d\\n' 0 > f; truncate -s 10G f; mrsort sort -k a f",
            "f:2: the quote",
        ),
        ("(printf 'a,b\\n1,\"x\\n'; yes 2,y) | mrsort sort -k a", ":2: the quote"),
        ("yes | tr -d '\\n' | mrsort sort", ":1: the row is longer"),
        ("seq -s, 1000000 | mrsort sort", "more than 65,536 columns"),
        ("printf 'n\\n1e1000000000\\n' | mrsort run job.py - -", "digits"),
    ],
)
def test_input_past_a_limit_is_refused_without_being_held(sh, command, words):
    sh.job("columns = {'n': int}\ndef map(s, r, c): yield r['n'], None")
    status, megabytes, said = status_and_megabytes(sh, f"{command} -S 256M")
    sh("rm -f f")
    assert status == 2 and words in said
    assert megabytes < 256


@pytest.mark.parametrize(
    "members",
    [
        "def map(s, r, c): yield from growing()",
        "def map(s, r, c): yield from ((key, 1) for _, key in growing())",
        "def map(s, r, c): yield from ((key, [value]) for key, value in growing())",
        "combine = mrsort.SUM\ndef map_batch(s, b, c): any(c.emit(k, 1) for _, k in growing())",
        "def map(s, r, c): yield 0, 0\ndef combine(s, k, v): yield from (v for _, v in growing())",
    ],
)
def test_records_that_grow_suddenly_stay_within_memory(sh, members):
    growing = "def growing(): return ((n, f'{n:01000000}' * (n >= 3000)) for n in range(3150))"
    sh.job(f"lines = True\ndef reduce(s, g, r, c): pass\n{members}", above=growing)
    status, megabytes, said = status_and_megabytes(sh, "echo | mrsort run job.py - - -S 16M")
    assert status == 0, said
    assert megabytes < 80


def test_long_keys_go_to_a_directory_and_are_found_within_memory(sh):
    keys = [random.Random(n).randbytes(500_000).hex() for n in range(100)]
    sh.write("in.csv", "k\n" + "\n".join(keys))
    command = "mrsort sort -k k in.csv -o out/ -S 64M && mrsort lookup out --from 0 | wc -l > found"
    status, megabytes, said = status_and_megabytes(sh, command)
    sh("rm -rf in.csv out")
    assert (status, sh.read("found")) == (0, "101\n"), said
    assert megabytes < 128


def test_long_group_names_are_not_kept(sh):
    sh("seq -f %050000g 1000 > in")
    command = "mrsort sort --lines in --split -o out -S 16M"
    status, megabytes, said = status_and_megabytes(sh, command)
    assert (status, sh("ls out | grep -c csv; rm -r in out")) == (0, "1000\n"), said
    assert megabytes < 60


def test_many_named_outputs_hold_back_little(sh):
    sh.job("""
        lines, outputs = True, [f"o{n}" for n in range(500)]
        def map(self, row, ctx):
            for n in range(5000):
                ctx.write(f"o{n % 500}", "x" * 20_000)
    """)
    status, megabytes, said = status_and_megabytes(sh, "echo | mrsort run job.py - out -S 16M")
    assert (status, sh("cat out/o* | wc -l; rm -r out")) == (0, "5000\n"), said
    assert megabytes < 60


def test_the_samples_for_many_parts_stay_within_memory(sh):
    sh("seq -f %0300g 400000 > in")
    command = "mrsort sort --lines in --reducers 5000 -o out -S 64M -j 2"
    status, megabytes, said = status_and_megabytes(sh, command)
    sh("cat out/part-* | cmp - in; test -s out/part-r-04900; rm -rf in out")
    assert status == 0, said
    assert megabytes < 100


@pytest.mark.parametrize("key", ["a", "b"])
def test_a_20_mb_cell_works(sh, key):
    huge = '2,"' + "line\n" * 4_000_000 + '"\n'
    sh.write("in.csv", f"a,b\n3,z\n{huge}1,a\n")
    assert sh(f"mrsort sort -k {key} in.csv -S 32M -j 2") == f"a,b\n1,a\n{huge}3,z\n"
