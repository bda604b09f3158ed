"""What users of GNU sort type does as it does there, or is refused."""

import random
import subprocess

import pytest

import mrsort

FLAGS = {"f": "ignore_case", "n": "numeric", "h": "human_numeric", "r": "reverse", "u": "unique"}
TEXT = [*'aAbBzZ_^ \t,"1é', "É", "\r", "\u00a0"]


def some_text(chance):
    return "".join(chance.choices(TEXT, k=chance.randint(0, 3)))


def numbered_line(chance):
    number = chance.choice(["", "-"]) + chance.choice(
        ["0", "7", "007", "2000", "1.5", ".50", "9" * 25]
    )
    rest = chance.choice(["", "", "K", "k", "M", "G", " pear", "K\tfolder", "M/a", "x5", " e 3"])
    return chance.choice(["", "   ", "\t"]) + number + rest


@pytest.mark.parametrize(
    "flags", ["", "r", "u", "f", "fu", "fr", "fru", "n", "nr", "nu", "nfu", "h", "hr", "hu"]
)
def test_lines_with_no_key_come_as_from_gnu_sort(sh, flags):
    if "GNU" not in sh("sort --version || true"):
        pytest.skip("GNU sort is not installed")
    chance, spell = random.Random(1987), numbered_line if set(flags) & set("nh") else some_text
    path = sh.write("in", "".join(f"{spell(chance)}\n" for _ in range(3000)))
    expected = subprocess.check_output(["env", "LC_ALL=C", "sort", f"-s{flags}", path])
    options = {FLAGS[flag]: True for flag in flags}
    mrsort.sort(path, sh / "out", lines=True, split_size=2000, **options)
    assert (sh / "out").read_bytes() == expected
    mrsort.sort(sh / "out", lines=True, check=True, **options)


def test_a_line_that_is_one_number_keeps_its_value(sh):
    assert sh("mrsort sort --lines -n", "1e3\n$5\n\n20 x\n2\n") == "2\n$5\n20 x\n1e3\n\n"


def test_addresses_go_by_their_first_numbers(sh):
    lines = ["10.0.0.1\n", "192.168.100.200\n", "203.0.113.5\n"]
    assert sh("mrsort sort --lines -n", "".join(lines[::-1])) == "".join(lines)


def test_a_line_that_begins_with_no_number_is_not_0(sh):
    assert "<stdin>:2" in sh.error("mrsort sort --lines -n", "1 a\nb\n")
    assert sh("mrsort sort --lines -nu --bad-rows keep", "c\n1 a\nb\n") == "1 a\nc\nb\n"


def test_a_range_of_neighbours_is_two_keys(sh):
    given = "c1\t100\t200\nc1\t20\t300\nc1\t20\t30\n"
    assert sh("mrsort sort -H -k 1,1 -k 2,3n", given) == "c1\t20\t30\nc1\t20\t300\nc1\t100\t200\n"


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("--lines -du", "dictionary"),
        ("--lines -d -u", "dictionary"),
        ("-H -k1,1i", "-k 1,1f"),
        ("-H -k1,3", "own -k"),
        ("-h", "COLUMN:size"),
    ],
)
def test_a_habit_that_would_mislead_is_refused_with_a_hint(sh, options, hint):
    assert hint in sh.error(f"mrsort sort {options}", "b,c,d\na,c,d\n")


def test_a_name_that_is_a_number_wins_with_a_warning(sh):
    out, said = sh.run("mrsort sort -k 1 --header", "id,1\na,y\nb,x\n")
    assert out == "id,1\nb,x\na,y\n" and "'id'" in said
