import msgpack
import pytest
from xxhash import xxh3_64_digest

import mrsort
from mrsort.outputs.pages import PAGE_SIZE
from tests.support import ROOT, append_checksums, numbered_rows


@pytest.fixture
def sorted_folder(sh):
    sh("mrsort sort -k k --partial --reducers 2 -o out", numbered_rows(200_000, keys=50_000)[0])
    return sh / "out"


def bytes_read():
    with open("/proc/self/io") as file:
        return int(file.readline().split()[1])


def test_a_lookup_reads_a_few_blocks(sorted_folder):
    list(mrsort.lookup(sorted_folder, 1))
    before = bytes_read()
    assert len(list(mrsort.lookup(sorted_folder, 25_000))) == 4
    assert bytes_read() - before < sum(p.stat().st_size for p in sorted_folder.iterdir()) / 8


@pytest.fixture
def large_index(sh, monkeypatch):
    """Of 10,000 entries, as a gigabyte of rows has."""
    monkeypatch.setattr("mrsort.operations.sort.writing.INDEX_BLOCK_SIZE", 1)
    monkeypatch.setattr("mrsort.shuffle.budget.Budget.block", 1)
    rows = "".join(f"{n * 7919 % 10_000:0200}\n" for n in range(10_000))
    mrsort.sort(sh.write("in", "k\n" + rows), sh / "out", "k:num", reducers=3, workers=1)
    return sh / "out" / "_index"


def test_a_lookup_reads_a_few_pages_of_the_index(large_index):
    for key in (0, 1, 3333, 5000, 9999):
        before = bytes_read()
        assert list(mrsort.lookup(large_index.parent, key)) == [b"%0200d\n" % key]
        assert bytes_read() - before < large_index.stat().st_size / 5
    found = mrsort.lookup(large_index.parent, low=3000, high=7000)
    assert list(map(int, found)) == list(range(3000, 7001))


def test_a_damaged_page_of_the_index_is_never_believed(sh, large_index):
    with large_index.open("r+b") as file:
        file.seek(40 * PAGE_SIZE + 300)
        file.write(b"?")
    assert "damaged" in sh.error("mrsort lookup out --from 0")
    assert "damaged" in sh.error("mrsort inspect out")


@pytest.mark.parametrize("options", ["--reducers 3", "--partial --reducers 3"])
def test_keys_too_long_for_the_index_are_found(sh, options):
    keys = [f"{'x' * (50_000 if n % 3 else 5)}{n % 20:02}" for n in range(60)]
    rows = [f"{key},{n}\n" for n, key in enumerate(keys)]
    sh(f"mrsort sort -k k {options} -o out", "k,n\n,\n" + "".join(rows))
    assert (sh / "out/_index").stat().st_size < 5000
    for key in {*keys, "x", "y"}:
        expected = [row.encode() for row in rows if row.startswith(f"{key},")]
        assert list(mrsort.lookup(sh / "out", key)) == expected


def test_not_found_prints_the_header_and_exits_with_1(sh, sorted_folder):
    assert sh.run("mrsort lookup out -5", status=1) == ("k,n\n", "")


def test_a_copy_of_a_directory_works(sh, sorted_folder):
    assert sh("cp -r out copy; mrsort lookup copy 7") == sh("mrsort lookup out 7")


@pytest.mark.parametrize(
    "change",
    [
        "echo 1,2 >> out/part-r-00001",
        "rm out/part-r-00001",
        "touch -r out/part-r-00001 t; printf x | "
        "dd of=out/part-r-00001 bs=1 seek=900000 conv=notrunc; touch -r t out/part-r-00001",
    ],
)
def test_a_part_that_has_changed_is_an_error(sh, sorted_folder, change):
    assert "part-r-00001" in sh.error(f"{change}; mrsort lookup out 0")


def test_an_index_cannot_point_outside_its_folder(sh, sorted_folder):
    index = sorted_folder / "_index"
    body = index.read_bytes()[:-13]
    for name, status in ((b"part-r-00000", 0), (b"../../passwd", 2)):
        index.write_bytes(body.replace(b"part-r-00000", name))
        append_checksums(index)
        assert ("damaged" in sh.run("mrsort lookup out 0", status=status)[1]) == bool(status)


def test_nor_can_one_of_format_1(sh):
    sh("cp -r $ROOT/tests/stored/format-1 out")
    body = (sh / "out/_index").read_bytes()[:-10].replace(b"part-r-00000", b"../../passwd")
    sh.write("out/_index", body + msgpack.packb(xxh3_64_digest(body)))
    assert "damaged" in sh.error("mrsort lookup out Oslo")


def test_a_directory_that_is_not_there_is_named_as_any_input_is(sh):
    assert sh.error("mrsort lookup absent 1") == sh.error("mrsort sort -k a absent")


def test_a_newer_or_damaged_index_is_refused(sh, sorted_folder):
    index = sorted_folder / "_index"
    whole = index.read_bytes()
    index.write_bytes(whole.replace(b"format\x05", b"format\x06", 1))
    assert "newer" in sh.error("mrsort lookup out 0")
    index.write_bytes(whole[:-30])
    assert "damaged" in sh.error("mrsort lookup out 0")


@pytest.mark.parametrize(
    ("options", "given", "query", "expected"),
    [
        ("-k d", "d\n28/02/2023\n01/03/2023\n", "01/03/2023", "d\n01/03/2023\n"),
        ("-k p", "p;q\n1,5;a\n1.000,5;b\n", "--from 2", "p;q\n1.000,5;b\n"),
        ("-k a:desc", "a\n1\n2\n3\n4\n", "--from 2 --to 3", "a\n3\n2\n"),
        ("--secondary -k a,b", "a,b\nx,3\nx,1\ny,2\n,\n", "x --from 2", "a,b\nx,3\n"),
        ("-k b --count", "a,b\n1,x\n2,x\n", "x", "b,count\nx,2\n"),
        ("-k t", "t\n10:00\n9:05\n8:00\n", "--from 9:00", "t\n9:05\n10:00\n"),
        ("-k a:order=z/x/y", "a\nx\ny\nz\nw\n", "--from z --to x", "a\nz\nx\n"),
        ("-k a --null -", "a,b\n-,1\nx,2\n,3\n", "''", "a,b\n-,1\n,3\n"),
        ("--lines -n", "10 a\n9 b\n", "9", "9 b\n"),
        ("--lines", 'b\na,"\nb\n', "b", "b\nb\n"),
        ("--lines --count", "a\tb\na\na\tb\n\t\n", "$'a\\tb'", "a\tb\t2\n"),
        ("--lines --count", "a\tb\na\na\tb\n\t\n", "a", "a\t1\n"),
        ("--lines --count -f --split", "a\tb\na\tc\nA\tC\n", "$'a\\tC'", "a\tc\t2\n"),
        ("--lines --count --header", "h\na\tb\na\n", "a", "h\tcount\na\t1\n"),
    ],
)
def test_values_are_read_as_the_sort_read_its_cells(sh, options, given, query, expected):
    assert sh(f"mrsort sort {options} -o out/; mrsort lookup out {query}", given) == expected


@pytest.mark.parametrize("end", ["--from 2025", "--to 2024-02", "--from 2024-02-30"])
def test_a_range_of_dates_needs_dates_for_its_ends(sh, end):
    sh("mrsort sort -k d -o out/", "d\n25/03/2024\n01/02/2024\n")
    assert "is not a date" in sh.error(f"mrsort lookup out {end}")


def test_inspect_shows_an_index(sh, sorted_folder):
    shown = sh("mrsort inspect out/_index")
    assert "index, format 5: partial order, 2 files" in shown
    assert "key 'k'" in shown


def test_a_directory_of_format_1_still_opens(sh):
    stored = ROOT / "tests" / "stored" / "format-1"
    assert (
        sh(f"mrsort lookup {stored} Oslo --from 02/01/2024")
        == "city;day;sum\nOslo;13/01/2024;1,5\n"
    )
    assert "Map input records" in sh(f"mrsort report {stored}")
    sh(f"cp -r {stored} old; mrsort sort -k a -o old/ --overwrite", "a\n1\n")


@pytest.mark.parametrize(
    ("name", "query", "expected"),
    [
        ("times", "9:59:59", "t,n\n9:59:59,2\n"),  # which it sorted as text
        ("weekdays", "Mon", "d,n\nMon,2\n"),  # which all tied
        ("no-year", "'Feb 1 22:00:00'", "t,n\nFeb 1 22:00:00,3\n"),  # whose hours were years
        ("dashes", "20,-", "p;n\n20,-;3\n"),  # which it took for signs
    ],
)
def test_format_1_finds_its_rows_where_their_order_was_corrected_later(sh, name, query, expected):
    assert sh(f"mrsort lookup $ROOT/tests/stored/format-1-{name} {query}") == expected


def test_format_1_finds_counted_lines_whole(sh):
    stored = "$ROOT/tests/stored/format-1-counted"
    assert sh(f"mrsort lookup {stored} $'b\\tc'") == "b\tc\t2\n"


@pytest.mark.parametrize("version", [2, 3])
def test_a_directory_of_a_later_format_still_opens(sh, version):
    stored = ROOT / "tests" / "stored" / f"format-{version}"
    assert sh(f"mrsort lookup {stored} low --from 9:30") == "rank,at\nLow,10:00\n"
    assert sh(f"mrsort lookup {stored} high ''") == "rank,at\nhigh,none\n"


def test_a_directory_of_format_4_still_opens_in_its_dialect(sh):
    stored, header = ROOT / "tests" / "stored" / "format-4", "rank::at::note\n"
    assert sh(f"mrsort lookup {stored} low --from 9:30") == f"{header}Low::10:00::x\n"
    assert sh(f"mrsort lookup {stored} a::b 1:00") == f"{header}a\\::b:: '1:00'::'y::z'\n"


def test_a_directory_of_format_5_still_opens_as_compressed_json_lines(sh):
    stored = ROOT / "tests" / "stored" / "format-5"
    assert sh(f"mrsort lookup {stored} é --from 2") == '{"at":{"city":"\\u00e9"},"n":2.5}\n'
    assert sh(f"mrsort lookup {stored} ''") == '{"at":{"city":""},"n":3}\n'


def test_a_directory_of_release_0_2_0_still_opens_with_its_record(sh):
    stored = ROOT / "tests" / "stored" / "release-0.2.0" / "sorted"
    assert sh(f"mrsort lookup {stored} Oslo --to 2024-03-03") == (
        "city,day,amount\nOslo,2024-03-02,10.50\n"
    )
    assert all(words in sh(f"mrsort report {stored}") for words in ("sales.csv", "Lima"))


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("layout", ["--reducers 2", "--group-by g --split"])
def test_a_compressed_directory_is_read_whole_and_by_its_index(sh, codec, layout):
    rows = [f"{n % 2},{n * 7919 % 30011},{'x' * 20}\n" for n in range(15000)]
    sh.write("in.csv", "g,k,v\n" + "".join(rows))
    keys = "-k k" if "split" in layout else "-k g,k"
    sh(f"mrsort sort {keys} {layout} --codec {codec} in.csv -o out/ --split-size 100K")
    assert all(name.endswith(f".{codec}") for name in sh.record("out")["files"] if name[0] != "_")
    assert sh("mrsort lookup out 1 7919") == "g,k,v\n" + rows[1]
    assert sh("mrsort sort -m -k g,k out") == sh("mrsort sort -k g,k in.csv")
