"""Memory stays within its budget, below the limits and past them."""

import pytest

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


@pytest.mark.parametrize("key", ["a", "b"])
def test_a_20_mb_cell_works(sh, key):
    huge = '2,"' + "line\n" * 4_000_000 + '"\n'
    sh.write("in.csv", f"a,b\n3,z\n{huge}1,a\n")
    assert sh(f"mrsort sort -k {key} in.csv -S 32M -j 2") == f"a,b\n1,a\n{huge}3,z\n"
