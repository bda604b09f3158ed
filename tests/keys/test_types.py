"""The types of key that take an argument, and `--null`, as a user gives them."""

import pytest

import mrsort
from tests.support import append_checksums

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


@pytest.fixture
def sort(sh):
    def run(cells, key, **options):
        path = sh.write("in.csv", "k,v\n" + "".join(f'"{cell}",x\n' for cell in cells))
        mrsort.sort(path, sh / "out", [key], **options)
        return [line[1:-3] for line in sh.read("out").splitlines()[1:]]

    return run


@pytest.fixture
def icu():
    return pytest.importorskip("icu")


@pytest.mark.parametrize(
    ("key", "cells"),
    [
        ("k", ["8:45:30", "9:59:59", "10:00:00", "11:05", "2:05 PM", "24:20:00", ""]),
        ("k", ["Jan  9 22:10:00", "Jan 31 23:00:00", "Feb 29 01:00:00", "Apr 20 02:00:00"]),
        ("k", ["[28/Mar/2023:17:00:00 +0200]", "28/Mar/2023:16:00:00", "[03/Apr/2023:09:00:00"]),
        ("k", ["-infinity", "Sun Dec 04 04:47:44 2005", "Fri Jan  6 01:00:00 2006", "infinity"]),
        ("k", ["-Inf", "-7", "2.5", "Inf"]),
        ("k", ["-3,-", "5,50", "20,- €", "kr 100,\u2013", "1.000,--"]),
        ("k", ["7.50-", "5.50", "CHF 20.\u2013", "100.-"]),
        ("k:date=%Y-W%V", ["2021-W52", "2021-W53", "2022-W01"]),
        ("k:time:desc", ["100:00", "0:00:00.5", "0:00", "-0:30", "NA"]),
        ("k:order=high/medium/low", ["high", " medium", "low", "High", "urgent", ""]),
        ("k:desc:order=high/low", ["low", "high", "b", "a", ""]),
        ("k:nocase:order=Über/a", ["üBER", "A", "0"]),
        (r"k:order=\@x/n\/a/1,5/9:05/7", ["@x", "n/a", "1,5", "9:05", "7", "007"]),
    ],
)
def test_cells_come_in_the_order_of_their_type(sort, key, cells):
    assert sort(cells[::-1], key) == cells


def test_a_file_lists_an_order_in_its_first_cells(sh, sort):
    path = sh.write("order.csv", '\ufeffz,last letter\r\n"a,b",two\r\n\r\nm,middle\r\nz,again\r\n')
    assert sort(["b", "m", "a,b", "z"], f"k:order=@{path}") == ["z", "a,b", "m", "b"]


def test_an_index_keeps_the_list_of_a_file_that_is_gone(sh):
    sh(
        "printf 'z\\nm\\na\\n' > list; mrsort sort -k k:order=@list -o out/; rm list",
        "k\na\nm\nz\n",
    )
    assert sh("mrsort lookup out --from m") == "k\nm\na\n"


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("k:order=a/b:desc", "order= comes last"),
        ("k:date=%d/%m/%Y:desc", "date= comes last"),
        ("k:order=", "unknown modifier"),
        ("k:order=@absent", "absent"),
        ("k:order=@/dev/null", "lists no values"),
        ("k:num:order=a", "one type"),
        ("k:date=%Q", "not a date format"),
    ],
)
def test_a_key_that_makes_no_sense_is_refused(sort, key, words):
    with pytest.raises(mrsort.Error, match=words):
        sort(["a"], key)


@pytest.mark.parametrize(
    ("tag", "cells"),
    [
        ("sv", ["Andersson", "olsson", "Zorn", "Öberg", ""]),
        ("sv_SE.UTF-8", ["Zorn", "Öberg"]),
        ("de", ["Andersson", "Öberg", "olsson", "Zorn"]),
        ("de", ["Muff", "Müller"]),
        ("de-u-co-phonebk", ["Müller", "Muff"]),
    ],
)
def test_a_locale_gives_its_languages_order(sort, icu, tag, cells):
    assert sort(cells[::-1], f"k:locale={tag}") == cells
    assert sort(cells * 50, f"k:locale={tag}", unique=True, split_size=100, workers=2) == cells


def test_texts_that_a_locale_ties_stay_apart_unless_nocase_joins_them(sort, icu):
    cells = ["é", "e\u0301", "É", "e", "e\u200b"]
    assert len(sort(cells, "k:locale=en-u-ks-level1", unique=True)) == 4
    assert len(sort(cells, "k:nocase:locale=en", unique=True)) == 3
    assert sort(["İ", "i", "I", "\u0131"], "k:nocase:locale=tr", unique=True) == ["I", "İ"]


def test_a_locale_that_icu_does_not_know_is_refused(sort, icu):
    with pytest.raises(mrsort.Error, match="not a locale"):
        sort(["a"], "k:locale=swedish")


def test_a_locale_without_its_extra_says_what_to_install(sh):
    sh.write("icu.py", "raise ImportError")
    assert "[locale]" in sh.error("PYTHONPATH=. mrsort sort -k k:locale=sv", "k\na\n")


def test_a_lookup_under_another_icu_warns_and_finds_its_rows(sh, icu):
    sh("mrsort sort -k k:locale=sv -o out/", "k\nö\nz\na\n")
    assert sh.run("mrsort lookup out --from z") == ("k\nz\nö\n", "")
    index, version = sh / "out/_index", icu.ICU_VERSION.encode()
    index.write_bytes(index.read_bytes()[:-13].replace(version, b"0" * len(version), 1))
    append_checksums(index)
    rows, said = sh.run("mrsort lookup out ö")
    assert rows == "k\nö\n" and "sorted by ICU" in said


@pytest.mark.parametrize(
    ("key", "cell"),
    [
        *((key, "5") for key in ("k", "k:num", "k:size", "k:text", "k:bytes", "k:natural")),
        ("k:date", "2024-03-02"),
        ("k:date=%Y", "2024"),
        ("k:time", "9:05"),
        ("k:order=-999/5", "5"),
    ],
)
def test_a_stated_null_is_missing_in_every_type_of_key(sort, key, cell):
    assert sort(["-999", cell, "!"], key, null=["!", "-999"]) == [cell, "-999", "!"]
    assert sort(["-999", cell, "!"], key, null=["!", "-999"], unique=True) == [cell, "-999"]


def test_a_stated_null_is_none_to_a_job(sh):
    sh.job(
        """
        columns = {"a": int, "b": str, "c": bool, "d": float}

        def map(self, row, ctx):
            yield str(list(row.values())), None
        """
    )
    found = sh(
        "mrsort run job.py - - -q --null=-9 --reducers 0", "a,b,c,d\n-9,-9,-9,-9\n1,,y,-90\n"
    )
    assert found == """"[None, None, None, None]"\n"[1, '', True, -90.0]"\n"""
