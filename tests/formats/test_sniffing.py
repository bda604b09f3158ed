"""A file as people save it gives the result of a clean one, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from collections import Counter

import pytest

import mrsort
from mrsort.errors import DataWarning
from tests.support import numbered_rows

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


@pytest.fixture
def sort(sh):
    def run(given, *keys, **options):
        files = [given] if isinstance(given, str | bytes) else given
        paths = [sh.write(f"{'abc'[at]}.csv", content) for at, content in enumerate(files)]
        mrsort.sort(paths, sh / "out", keys, **options)
        return sh.read("out")

    return run


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("v;k\nb;2\na;1\n", "v;k\na;1\nb;2\n"),
        ("v\tk\nb,x\t2\na,y\t1\n", "v\tk\na,y\t1\nb,x\t2\n"),
        ("v|k\nb|2\na|1\n", "v|k\na|1\nb|2\n"),
        ("sep=;\nv;k\nb;2\na;1\n", "sep=;\nv;k\na;1\nb;2\n"),
        ("\ufeffk,v\r\n2,b\r\n1,a", "\ufeffk,v\r\n1,a\r\n2,b\r\n"),
        ('\ufeff"k","v"\n"2","b"\n"1","a"\n', '\ufeff"k","v"\n"1","a"\n"2","b"\n'),
        ("k,v\r2,b\r1,a\r", "k,v\r1,a\r2,b\r"),
        ("k,v\n2,b\rc\r\n1,a\n", "k,v\n1,a\n2,b\rc\r\n"),
        ("Stock\n\nk,v\n2,b\n\n  \n1,a\n", "Stock\n\nk,v\n1,a\n2,b\n"),
        ("Stock,,\n,,\nk,v,w\n2,b,\n1,a,\n", "Stock,,\n,,\nk,v,w\n1,a,\n2,b,\n"),
        ("k,v\n,\n,x\n1,a\n", "k,v\n1,a\n,x\n,\n"),
        ("k\n2\n\n1\n", "k\n1\n2\n\n"),
        (" K ,v\n 2 ,b\n1,a\n", " K ,v\n1,a\n 2 ,b\n"),
        ("k,v\n2,b,,\n1\n", "k,v\n1\n2,b,,\n"),
        ('k,v\n2,6" nail\n1,"a\n0,b"\n', 'k,v\n1,"a\n0,b"\n2,6" nail\n'),
        ("k,v", "k,v\n"),
        ("", ""),
    ],
)
@pytest.mark.parametrize("split_size", [None, 3])
def test_a_layout_is_told_and_kept(sort, given, expected, split_size):
    assert sort(given, "k", split_size=split_size) == expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("V,K\na,1\n", "1,a\n"),
        ('v;k\na,"b;1\n', '1,"a,""b"\n'),
        ("k,v\r1,a\r", "1,a\n"),
        ("k,v,\n1,a,\n", "1,a,\n"),
        ("Title\nk,v\n1,a\n", "1,a\n"),
        ("", ""),
    ],
)
def test_later_files_go_under_the_first_ones_header(sort, second, expected):
    assert sort(["k,v\n3,c\n", second], "k") == f"k,v\n{expected}3,c\n"


def test_files_with_other_columns_are_refused(sort):
    with pytest.raises(mrsort.Error, match="lacks 'v' and it adds 'w'"):
        sort(["k,v\n3,c\n", "k,w\n1,a\n"], "k")


@pytest.mark.parametrize(
    ("given", "expected"), [("2,b\n1,a\n", "1,a\n2,b\n"), ("c\nb\na\n", "c\na\nb\n")]
)
def test_a_guess_about_the_header_gets_a_warning(sort, given, expected):
    with pytest.warns(DataWarning, match="--header or -H"):
        assert sort(given, 1) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["($40.00)", "$95.10", "$1,200.00"],
        ["9,75", "12,5", "1.234,5"],
        ["\u22123", "7%", "12%", "1"],
        ["999", "1 000", "1\u202f000\u202f000,5"],
        ["-€5", "4,50 €", "1.200,00 €"],
        ["01/12/2022", "28/02/2023", "02/03/2023"],
        ["12/1/22", "2/28/23", "3/2/23"],
        ["9.1.2023", "10.1.2023", "1.2.2023"],
        ["Dec 1, 2022", "2 February 2023", "01-Mar-2023"],
        ["Dec-23", "Jan-24", "Feb-24"],
        ["1/13/2023 9:05 AM", "1/13/2023 1:00 PM"],
    ],
)
def test_spelled_numbers_and_dates_sort_by_value(sort, cells):
    def text(found):
        return "k,v\n" + "".join(f'"{cell}",x\n' for cell in found)

    assert sort(text(cells[::-1]), "k") == text(cells)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("k\n02/03/2023\n03/02/2023\n", "date=%d/%m/%Y"),
        ("k;v\n1.234;a\n2,500;b\n", "--decimal"),
        (["k\n13/01/2023\n", "k\n01/13/2023\n"], "differently"),
        ("k\n" + "13/01/2023\n" * 1500 + "01/13/2023\n", "a.csv:1502"),
        ("k\n" + "2023-01-03\n1/13/2023\n" * 600 + "13/1/2023\n", "a.csv:1202"),
        (["k,v\n1.250,a\n5,b\n", "k;v\n2,5;c\n"], "mark decimals differently"),
        ("k\tv\n1.234 €\ta\n999 €\tb\n", "--decimal"),
        ("Account:,123\n\nk,v\n2,a\n", "a.csv:3: .* --skip 2"),
        ('k,v\n1,"two\nlines"\n2,"oops\n3,c\n', "a.csv:4: the quote"),
        ('k,v\n1,"oops\n2,"b"\n', "a.csv:2: the quote"),
        ("k,v\n1,a\n2,b,c\n3,c\n", "a.csv:3: 3 cells"),
        ("k,k\n1,2\n", "several columns"),
        ("k,v\n1,a\n".encode("utf-16"), "--encoding utf-16"),
        (b"\xd0\xcf\x11\xe0 and so on", "workbook"),
        (gzip.compress(numbered_rows(9000)[0].encode())[:-2000], "truncated"),
        (bz2.compress(numbered_rows(9000)[0].encode())[:-20], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_safely_is_an_error_that_names_the_cause(sort, given, words):
    with pytest.raises(mrsort.Error, match=words):
        sort(given, "k")


@pytest.mark.parametrize(
    ("cell", "remedy"),
    [
        (b"1/13/2024 10:00 EST", "date=FORMAT"),
        (b"Tue Jan 02 10:00:00 +0000 2024", "date=FORMAT"),
        ("13 März 2024".encode(), "date=FORMAT"),
        (b"5-Jan", "date=FORMAT"),
        (b"11:05 PM EST", "date=FORMAT"),
        *((cell, "date=FORMAT") for cell in (b"25.03.", b"3/25", b"2024-3", b"9.30 am")),
        *((cell, "date=FORMAT") for cell in (b"3/2024", b"03-2024", "2024년 3월".encode())),
        *((b"10:00:00" + zone, "date=FORMAT") for zone in (b"Z", b" EST", b"+02:00", b".5-05")),
        (b"09:00-10:00", None),
        (b"2024-03-02 9:05:00 CET", "date=FORMAT"),
        (b"2024-03-02 10:05:00 CET", None),
        (b"2024-03", None),
        (b"$1.5M", "plain numbers"),
        *((cell, "plain numbers") for cell in (b"100.00 CR", b"Rs. 5", b"Rp5.000", b"5 Ft")),
        (b"\xa3100", "--encoding"),
        *(
            (cell, None)
            for cell in (b"9:05", b"11:05 PM", b"May", b"10.0.0.1", b"N123UA", b"12 High St")
        ),
    ],
)
def test_dates_and_amounts_that_cannot_be_read_get_a_warning(sh, cell, remedy):
    given = b"k,v\n%b,1\n" % cell
    _, warning = sh.run("mrsort sort -k k", given)
    assert remedy in warning if remedy else not warning
    assert sh.run("mrsort sort -k k:text", given)[1] == ""


def test_skip_counts_a_sep_line_and_cannot_pass_the_end(sh, sort):
    assert sort("sep=;\nk;v\n2;a\n1;b\n", "k", skip=1) == "sep=;\nk;v\n1;b\n2;a\n"
    assert "only 4 lines" in sh.error("mrsort sort -k k --skip 5 a.csv -o a.csv")
    assert sh.read("a.csv") == "sep=;\nk;v\n2;a\n1;b\n"


def test_a_huge_skip_in_a_long_file_is_an_error_too(sh):
    sh.write("long.csv", "0123456789\n" * 100_000)
    assert "only 100,000 lines" in sh.error(f"mrsort sort --skip {10**20} long.csv")


@pytest.mark.parametrize(
    ("options", "given", "remedy"),
    [
        ("-k 3", "c,unknown,5\na,3,6\nb,1,7\n", "--no-header"),
        ("--lines -k 2", "b 10\na 9 p,q\nc 2 a,z\n", "-t"),
    ],
)
def test_a_layout_that_the_rows_leave_in_doubt_gets_a_warning(sh, options, given, remedy):
    assert remedy in sh.run(f"mrsort sort {options}", given)[1]


def test_a_date_format_for_one_input_leaves_iso_dates_readable(sh):
    sh.write("us.csv", "day,a\n01/02/2024,x\n")
    sh.write("iso.csv", "day,b\n2024-02-01,no\n2024-01-02,yes\n")
    joined = sh("mrsort join us.csv iso.csv -k day:date --date-format %m/%d/%Y")
    assert joined == "day,a,b\n01/02/2024,x,yes\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_output_has_the_stated_encoding(sh, sort, encoding):
    sort("é,v\r\nz,1\r\nà,2\r\nb,3\r\n".encode(encoding), "é", encoding=encoding, split_size=4)
    assert (sh / "out").read_bytes() == "é,v\r\nb,3\r\nz,1\r\nà,2\r\n".encode(encoding)


def test_other_bytes_pass_through(sh, sort):
    sort(b"n,town\n2,Malm\xf6\n1,N\xeemes\n", "n")
    assert (sh / "out").read_bytes() == b"n,town\n1,N\xeemes\n2,Malm\xf6\n"


def zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("readme.html", "about")
        archive.writestr("table.csv", data)
    return file.getvalue()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("files", [1, 2])
def test_line_numbers_are_right_in_compressed_files_after_multi_line_cells(sort, compress, files):
    good = "k,v\n" + '1,"a\nb"\n' * 3000
    given = [compress(good.encode())] * (files - 1) + [compress(f"{good}x,c\n".encode())]
    with pytest.raises(mrsort.DataError, match=r"csv:6002: 'x' in 'k' is not a number"):
        sort(given, "k:num", split_size=1000, workers=2)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_output_reads_back_from_a_pipe(sh, suffix):
    given, expected = numbered_rows(5000)
    assert (
        sh(
            f"mrsort sort -k n:r -o x.{suffix} --split-size 9K; cat x.{suffix} | "
            "mrsort sort -k k,n",
            given,
        )
        == expected
    )


def test_warnings_are_summed_over_workers_and_given_once(sh):
    sh.write("in.csv", "k,v\n" + "1,a\n" * 2000 + "2\nten,b\n" * 500)
    _, said = sh.run("mrsort sort -k k in.csv -j 2 --split-size 1K -q")
    short, mixed = said.splitlines()
    assert "in.csv:2002" in short and "500 short rows" in short
    assert "in.csv:2003" in mixed and "'ten'" in mixed


@pytest.mark.parametrize(("rule", "rest"), [("skip", ""), ("keep", "ten,b\n")])
def test_bad_rows_are_kept_or_skipped_and_collected(sh, rule, rest):
    out, said = sh.run(
        f"mrsort sort -k n:num --bad-rows {rule} --rejects bad", "n,v\n2,a\nten,b\n1,c\n"
    )
    assert out == f"n,v\n1,c\n2,a\n{rest}"
    assert "<stdin>:3" in said
    assert sh.read("bad") == "ten,b\n"


def test_public_files_sort_with_no_row_lost_or_changed(sh, public_data):
    def rows(path):
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            return Counter(tuple(row) for row in csv.reader(file) if row)

    paths = list((public_data / "csv").rglob("*.csv"))
    assert paths
    for path in paths:
        mrsort.sort(path, sh / "out")
        assert rows(sh / "out") == rows(path), path


def test_cells_of_csv_spectrum_are_read_as_its_json_gives_them(sh, public_data):
    class Echo(mrsort.Job):
        def map(self, row, ctx):
            yield None, row

    folder = public_data / "csv" / "csv-spectrum"
    for path in (folder / "csvs").iterdir():
        mrsort.run(Echo, path, sh / path.stem, format="jsonl", header=True)
        found = [
            json.loads(line)["value"]
            for line in (sh / path.stem / "part-r-00000").read_bytes().splitlines()
        ]
        assert found == json.loads((folder / "json" / f"{path.stem}.json").read_text())


@pytest.mark.parametrize("blank", ["\n", " \r\n", ",\n"])
@pytest.mark.parametrize("size", [2**20 - 6, 1_100_000, 5_000_000])
def test_many_blank_lines_on_top_are_as_a_few(sh, blank, size):
    top = blank * (size // len(blank))
    out, said = sh.run("mrsort sort -k 1", top + "k,v\n2,a\n1,b\n")
    assert (out.removeprefix(top), said) == ("k,v\n1,b\n2,a\n", "")


def test_blank_lines_past_the_limit_are_called_so(sh):
    assert "blank lines" in sh.error("mrsort sort --max-row-size 2M", "\n" * 5_000_000 + "k\n1\n")
