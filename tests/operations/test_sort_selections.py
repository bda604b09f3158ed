"""`--duplicates`, `--keep-order` and `--shuffle`."""

import io
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests.oracle import HEADER, identity, in_order, keys, rows, text_of, tuning, written

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


@given(rows(), keys, st.booleans(), st.sampled_from([None, "first", "last"]), st.booleans(), tuning)
def test_the_rows_that_survive_are_in_key_order_or_in_input_order(
    table, specs, duplicates, keep, keep_order, options
):
    duplicates = duplicates or not keep
    of_key = {}
    for row in table:
        of_key.setdefault(identity(specs, row), []).append(row)
    kept = {"first": slice(1), "last": slice(-1, None), None: slice(None)}[keep]
    survivors = [row for each in of_key.values() if len(each) > duplicates for row in each[kept]]
    expected = [row for row in table if row in survivors]
    found = written(
        mrsort.sort,
        [text_of(table)],
        specs,
        duplicates=duplicates,
        keep=keep,
        keep_order=keep_order,
        **options,
    )
    assert found == text_of(expected if keep_order else in_order(expected, specs, len(specs)))


@given(rows(), st.lists(st.sampled_from(["n", "w"]), max_size=1), st.integers(), tuning)
def test_a_shuffle_keeps_every_row_and_depends_on_no_setting(table, specs, seed, options):
    found = written(mrsort.sort, [text_of(table)], specs, shuffle=True, seed=seed, **options)
    assert found == written(mrsort.sort, [text_of(table)], specs, shuffle=True, seed=seed)
    by_id = written(mrsort.sort, [found], "id")
    assert by_id == text_of(table) and found.startswith(HEADER)
    if specs:
        assert written(mrsort.sort, [found], specs) == found


@pytest.mark.slow
def test_each_order_of_three_rows_is_about_as_likely():
    def shuffled(seed):
        mrsort.sort(
            io.BytesIO(b"a\nb\nc\n"), out := io.BytesIO(), lines=True, shuffle=True, seed=seed
        )
        return out.getvalue()

    counts = Counter(map(shuffled, range(600)))
    assert len(counts) == 6 and all(70 < count < 130 for count in counts.values())


def test_a_shuffle_names_the_seed_that_it_drew(sh):
    sh("seq 100 > a; cp a b")
    out, said = sh.run("mrsort sort --shuffle a b -q")
    assert out == sh(f"mrsort sort --shuffle {re.search('--seed [0-9]+', said)[0]} - b < a")
    lines = out.split()
    assert sorted(lines) == sorted(2 * sh.read("a").split()) and lines[::2] != lines[1::2]


def test_a_sample_of_each_group_may_keep_its_input_order(sh):
    sh.write("in.csv", "g,n\n" + "".join(f"{n % 3},{n}\n" for n in range(300)))
    out = sh("mrsort sort --group-by g --shuffle --seed 3 --top 2 --keep-order in.csv")
    numbers = [int(line[2:]) for line in out.split()[1:]]
    assert Counter(n % 3 for n in numbers) == {0: 2, 1: 2, 2: 2}
    assert numbers == sorted(numbers) != list(range(6))


def test_input_order_holds_across_files_parts_and_comments(sh):
    sh.write("a", "z\n# one\nb\nz\n"), sh.write("b", "a\nb\n# two\nc\n")
    assert sh("mrsort sort --lines -u --keep-order a b") == "z\n# one\nb\na\n# two\nc\n"
    sh("mrsort sort --lines --comment '#' -u --keep-order a b --reducers 2 -o out")
    assert sh("cat out/part*") == "# one\n# two\nz\nb\na\nc\n"


def test_duplicates_can_be_counted(sh):
    assert sh("mrsort sort -k k --duplicates --count", "k\nb\na\nb\n") == "k,count\nb,2\n"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--keep-order", "give it with -u"),
        ("--keep-order --count", "does not go with --count"),
        ("--shuffle -u", "does not go with -u"),
        ("--shuffle --secondary", "no key to group by"),
        ("--seed 1", "give it with --shuffle"),
    ],
)
def test_options_that_cannot_be_met_are_refused(options, said, sh):
    assert said in sh.error(f"mrsort sort {options}", "k\n1\n")
