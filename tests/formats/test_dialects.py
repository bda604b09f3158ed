"""The text tables of other trades give the right result, or a message that names the option."""

import gzip
import warnings

import pytest

import mrsort
import mrsort.testing
from tests.support import FLIGHTS


@pytest.fixture
def sort(sh):
    """Gives the output and the warnings."""

    def run(given, *keys, **options):
        files = [given] if isinstance(given, str | bytes) else given
        paths = [sh.write("abc"[at], content) for at, content in enumerate(files)]
        with warnings.catch_warnings(action="ignore"):
            said = mrsort.sort(paths, sh / "out", keys, workers=1, **options)["warnings"]
        return sh.read("out"), "\n".join(said)

    return run


def contigs(count):
    lines = (f"##contig=<ID=c{n},length=900,assembly=x>\n" for n in range(count))
    return f'##fileformat=VCFv4.2\n{"".join(lines)}##note=a,"b\n#CHROM\tPOS\tINFO\n'


VCF_ROWS = "c1\t100\ta;b;c;d;e\n", "c1\t20\ta;b,c;d;e;f\n"
GFF_ROWS = 'c1\t700\tid "b"; x; y; z;\n', 'c1\t60\tid "a"; x; y; z;\n'


@pytest.mark.parametrize(
    ("top", "rows", "keys"),
    [
        (contigs(3), VCF_ROWS, [1, 2]),
        (contigs(3), VCF_ROWS, ["#CHROM", "POS"]),
        (contigs(3), VCF_ROWS, ["chrom", "pos"]),
        (contigs(100_000), VCF_ROWS, [2]),
        (contigs(3), (), [1, 2]),
        ("\ufeff# a, b, c\r\n\r\n# d\r\nk,v\r\n", ("b,20\r\n", "a,3\r\n"), [2]),
        ("# k,v\nk,v\n", ("b,x\n", "a,y\n"), ["k"]),
        ("# run 7,2024\nk,v\n", ("b,20\n", "a,3\n"), [2]),
        ("# units\tm\n#name\tsize\n", ("b\t20\n", "a\t3\n"), [2]),
        ("# note\nname\n", ("b\n", "a\n"), ["name"]),
        ("#\tn\n", ("#a\t20\n", "b\t3\n"), [2]),
        ("#id,v,n\n", ("#a,x,20\n", '#b,"p\nq",3\n'), [3]),
        ("#,name\n", ("20,b\n", "3,a\n"), ["#"]),
        ("#colour,n\n", ("#f00,20\n", "red,3\n"), ["n"]),
        ("#colour,n\n", ("#f00,20\n", "#0f0,3\n"), [2]),
        ("#id,v\n", ("b,v\n", "a,a\n"), ["v"]),
        ("##x\n#CHROM\tPOS\tQUAL\n", ("c1\t100\tlow\n", "c1\t20\t9\n"), [2]),
        ("#name\tn\tq\n", ("b\t100\t.\n", "a\t20\t9\n"), [2]),
        ("#order,n\n", ("#1002,5\n", "#1001,4\n", "1003,3\n"), [2]),
        ('#,"long\nname",n\n', ("1,x,3\n", "2,y,2\n"), ["n"]),
        ("track\tn\n", ("b\t20\n", "a\t3\n"), [2]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_comments_on_top_stay_there(sort, top, rows, keys):
    assert sort(top + "".join(rows), *keys) == (top + "".join(rows[::-1]), "")


@pytest.mark.parametrize(
    ("top", "rows"),
    [
        ("##gff-version 3\n", GFF_ROWS),
        ("##gff-version 3\n", ()),
        ('browser position c1:1-9\ntrack name="a, b" x=1\n', ("c1\t20\t30\n", "c1\t3\t9\n")),
        ("", ("#f00,20\n", "red,3\n")),
        ("", ("#f00,20\n", "#0f0,3\n")),
        ("", ('#f00,20,"a\nb"\n', "red,3,c\n")),
        ("", ('#1,20,"a\n#b"\n', "x,3,c\n")),
        ("", ("#3,9,c\n", "#2,8\n", "#1,7,a\n", "4,1,d\n")),
        ("", ("#a,9,c\n", "#b,8,d\n", "Total,1\n")),
        ("##gff-version 3\n", ("c1\t700\t.\n", "c1\t60\t5\n")),
        ("track name=x\tdesc=y\n", ("c1\t700\n", "c1\t60\n")),
        ("@HD\tVN:1.6\n@CO\tsome, text\n", ("r1\t500\tc\n", "r2\t50\tc\n")),
        ("# colours\n", ("#f00,20\n", "#0f0,4\n", "red,3\n")),
    ],
)
@pytest.mark.parametrize("header", [None, False])
def test_rows_with_no_header_may_follow_comments_or_begin_as_they_do(sort, top, rows, header):
    assert sort(top + "".join(rows), 2, header=header)[0] == top + "".join(rows[::-1])


def test_a_row_of_text_does_not_make_comments_of_the_rows_above_it(sort):
    out, _ = sort("#tag,n\n#b,7\n#z,5\nall,unknown\n#c,1\n#d,2\n", 2, header=True)
    assert out == "#tag,n\n#c,1\n#d,2\n#z,5\n#b,7\nall,unknown\n"
    out, said = sort("#id,len\nunit,cm\nb,5\na,2\n", 2)
    assert out == "#id,len\nunit,cm\na,2\nb,5\n" and "--skip 0" in said


def test_plain_lines_and_a_jobs_output_have_no_comments(sh, sort):
    assert sort("#b\n#c\n!a\n", lines=True) == ("!a\n#b\n#c\n", "")
    sh.job("""
        lines = True
        def map(self, line, ctx):
            yield tuple(line.split("/")), None
    """)
    sh("mrsort run job.py - lines", '#b\nc/ "d"\n')
    assert sh("mrsort sort -k 1:desc lines") == 'c, "d"\n#b\n'
    assert sh("mrsort sort -k 2:desc --count --top 1 lines -o s/; cut -f1 s/part*") == ' "d",1\n'


def test_a_long_file_of_rows_that_begin_with_a_hash_is_not_read_whole(sort):
    lines = [f"#{n:099}\n" for n in range(180_000)]
    out, said = sort("".join(lines[::-1]) + "a\n", 1, header=False)
    assert out == "".join(lines) + "a\n"
    assert "--comment" in said
    assert sort("".join(lines) + "k,v\n2,a\n1,b\n", "k")[0].endswith("\nk,v\n1,b\n2,a\n")


def test_the_comments_of_a_later_input_are_kept_or_said_to_be_left_out(sort):
    files = ["#a\nk,v\n2,x\n", "#b\nk,v\n1,y\n", "#a\nk,v\n"]
    out, said = sort(files, "k")
    assert out == "#a\nk,v\n1,y\n2,x\n"
    assert "--comment" in said and "the first of" not in said
    files = ["#0\n", "#a\nk,v\n2,x\n#b\n", gzip.compress(b"#c\nk,v\n")]
    assert sort(files, "k", comment="#") == ("#a\nk,v\n#0\n#b\n#c\n2,x\n", "")
    assert sort("#a\n#b\n", "k", comment="#") == ("#a\n#b\n", "")


def test_a_header_may_be_the_last_of_the_comments(sort):
    given = contigs(1) + "".join(VCF_ROWS)
    assert sort(given, "POS", comment="#") == (contigs(1) + "".join(VCF_ROWS[::-1]), "")


MIXED = "k,v\n#1\nb,2\na,1\n#1\nb,3\nTotal,6"


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"top": 1}, "a,1\n"),
        ({"top": 1, "secondary": True}, "a,1\nb,2\n"),
        ({"keep": "last"}, "a,1\nb,3\n"),
    ],
)
def test_comments_and_a_footer_are_no_rows_to_any_kind_of_sort(sort, options, rows):
    out, _ = sort(MIXED, "k", comment="#", skip_footer=1, split_size=4, **options)
    assert out == f"k,v\n#1\n#1\n{rows}Total,6\n"


def test_counts_have_no_footer(sort):
    assert (
        sort(MIXED, "k", comment="#", skip_footer=1, count=True)[0] == "k,count\n#1\n#1\na,1\nb,2\n"
    )


def test_a_merge_keeps_all_comments_and_the_first_footer(sort):
    files = ["k\n1\n#a\n3\nend a\n", "k\n2\n#b\n4\nend b\n"]
    out, _ = sort(files, "k", merge=True, comment="#", skip_footer=1)
    assert out == "k\n#a\n#b\n1\n2\n3\n4\nend a\n"


def test_plain_lines_may_have_comments_and_a_footer(sh):
    out = sh("mrsort sort --lines --comment // --skip-footer 1 --split-size 3", "b\n//x\n\na\n!\n")
    assert out == "//x\n\na\nb\n!\n"
    assert sh("mrsort sort --lines --comment // -r", "//x\n\n//y\na\n") == "//x\n//y\na\n\n"
    command = "mrsort stream -input - -output - -numReduceTasks 0 --comment // --skip-footer 1"
    assert sh(command, "b\n//x\na\n!\n") == "b\t\na\t\n"


@pytest.mark.parametrize("layout", ["--reducers 2", "--reducers 3 --partial", "--split"])
def test_a_directory_has_them_once_and_a_lookup_never_meets_them(sh, layout):
    sh(f"mrsort sort -k k --comment '#' --skip-footer 1 {layout} -o out/", MIXED)
    assert sh("mrsort lookup out --from a") == "k,v\na,1\nb,2\nb,3\n"
    files = "out/_comments.csv out/?.csv out/_footer.csv" if "split" in layout else "out/part*"
    first, second, *rows, last = sh(f"grep -hv k,v {files}").splitlines()
    assert (first, second, sorted(rows), last) == ("#1", "#1", ["a,1", "b,2", "b,3"], "Total,6")
    assert sh.counters("out")["Reduce output records"] == 3


def test_a_footer_is_counted_in_lines(sort):
    out, said = sort("k\n2\n1\nend\n\n", "k:text", skip_footer=1)
    assert out == "k\n1\n2\nend\n\n" and "a:5" in said and "--skip-footer" in said
    with pytest.raises(mrsort.Error, match="smaller --skip-footer"):
        sort("k\n1\n", "k", skip_footer=3)


FUSED = 't3\t"Heroes\nt1\tPlain\n\nt4\tMix 12"\n'


@pytest.mark.parametrize(
    ("given", "line"),
    [
        (f"id\ttitle\n{FUSED}", 2),
        ("id\ttitle\n" + "t0\tx\n" * 2000 + FUSED, 2002),
        ('"Heroes\t1\nPlain\t2\nMix\t12"\n', 1),
        ('id\ttitle\nt3\t"Heroes\t\nt1\tPlain\t\nt4\tMix 12"\t\n', 2),
    ],
    ids=["early", "late", "first", "trailing"],
)
def test_plain_tsv_is_never_fused(sort, given, line):
    with pytest.raises(mrsort.DataError, match=f"a:{line}: .* --quote none"):
        sort(given, 1, split_size=1000)
    out, _ = sort(given, 1, quote="none", header=False)
    assert out.splitlines() == sorted(filter(None, given.splitlines()))


def test_quoted_tsv_is_read_if_it_is_stated_or_reads_one_way(sort):
    assert sort(f"id\tt\nt5\tx\n{FUSED}", "id", quote='"') == (f"id\tt\n{FUSED}t5\tx\n", "")
    assert sort('k\tv\n2\t"a\nb"\n1\tc\n', "k") == ('k\tv\n1\tc\n2\t"a\nb"\n', "")
    rows = '2\t"b\nc"\t8\n', '1\t"d\ne"\t9\n'
    assert sort("k\tv\tn\n" + "".join(rows), "k") == ("k\tv\tn\n" + "".join(rows[::-1]), "")


@pytest.mark.parametrize(
    ("given", "option"),
    [
        ('k,v\n1,"open\n', "--quote none"),
        ('k,v\n1,"a\n2,"b"\n', "--quote none"),
        ('k\tv\tw\n1\t"a\tb"\n2\tc\td\n', "--quote none"),
        ('k\tv\tw\n3\t"a\tb\n1\tc\n2\t12"\td\n', "--quote none"),
        ('k, v\n3, "x"\n2, "open\n1, 6"\n', "--quote none"),
        ("k,v\n1,a\n(1 row)\n", "--skip-footer"),
        ("k,v\n1,'a,b'\n2,c\n", '--quote "\'"'),
        ('k,v\n1,"say \\"so, then\\""\n2,c\n', "--escape"),
        ('k,v\n1,"say \\"so\\" now"\n', "--escape"),
        ("k\tv\n1\ta\\\nb\n2\tc\n", "--escape"),
        ("k\tv\n1\ta\\\tb\n2\tc\n", "--escape"),
        ("k,v\n1,a\n# b\n2,c\n", "--comment"),
        ("k,v\n1,a\n# b, c, d\n2,c\n", "--comment"),
        ("  k   v\n  1   a\n", "-t blanks"),
    ],
)
def test_a_file_in_another_dialect_gets_a_message_that_names_its_option(sort, given, option):
    try:
        _, said = sort(given, "k")
    except mrsort.Error as error:
        said = str(error)
    assert option in said


@pytest.mark.parametrize(
    ("given", "option"),
    [("  2 b\n 10 a\n", "-t blanks"), ("b,c\0012\n", "001"), ("1::a|b\n", "-t ::")],
)
def test_one_column_that_looks_like_several_gets_a_warning(sort, given, option):
    assert option in sort(given, 1, header=False)[1]


def test_a_dump_has_nulls_and_control_characters(sort):
    given = "a\\tz\t\\N\naa\t10\n\\N\t9\n"
    options = {"names": "k,n", "escape": "\\", "quote": "none"}
    assert sort(given, "n", **options) == ("\\N\t9\naa\t10\na\\tz\t\\N\n", "")
    assert sort(given, "k", null="\\N", **options) == (given, "")
    with pytest.raises(mrsort.DataError, match="a:1: the last row never ends"):
        sort("a\tb\\", "k", **options)


def test_an_escape_takes_a_whole_crlf(sort):
    assert sort("2,a\\\r\nb\r\n1,c\r\n", 1, header=False, escape="\\")[0] == "1,c\r\n2,a\\\r\nb\r\n"


PS = "USER  PID CMD\n", 'root  100 sh -c "cut sh\n', 'al     20 b"\n', "al\t3 a\n"


def test_the_last_column_among_blanks_has_the_rest_of_the_line(sh, sort):
    out, said = sort("".join(PS), "PID", delimiter="blanks")
    assert out == "".join([PS[0], *PS[:0:-1]]) and "a:2" in said and "--lines" in said
    sh.write("users", "USER room\nal 7\n")
    joined = sh("mrsort join a users -t blanks -k USER --how left").splitlines()
    assert joined == ["USER PID CMD room", 'al 20 b" 7', "al 3 a 7", 'root 100 "sh -c ""cut sh" ""']
    sh("mrsort sort -t blanks -k CMD a -o out.d/")
    assert sh("mrsort lookup out.d 'sh -c \"cut sh'") == PS[0] + PS[1]


def test_an_escaped_quote_in_a_log_gets_a_warning(sort):
    assert "--escape" in sort('1 "GET /a\\" 5" 200\n', 3, delimiter="blanks", header=False)[1]


def test_sizes_with_no_type_get_a_warning_and_seats_do_not(sort):
    assert ":size" in sort("48K\ta\n1.5M\tb\n116K\tc\n", 1, header=False)[1]
    assert sort("12K\n12A\n3C\n14B\n", 1, header=False)[1] == ""


def test_words_with_no_header_may_vary_in_number(sort):
    assert sort(["20 a b\n", "3 c\n9 d e f g\n"], 1, delimiter="blanks", header=False) == (
        "3 c\n9 d e f g\n20 a b\n",
        "",
    )
    out, _ = sort(" a  x y\nb x\nc\n", 2, delimiter="blanks", lines=True, count=True)
    assert out == "x 2\n 1\n"


def test_a_cell_that_cannot_be_written_is_refused(sh):
    sh.write("a.tsv", "k\tv\n1\tx\n")
    sh.write("b.csv", "k,w\n1,y\n1,y\tz\n1,y\n")
    assert "b.csv:3" in sh.error("mrsort join a.tsv b.csv -k k --quote none")
    assert sh("mrsort join a.tsv b.csv -k k --quote none --escape ^").count("y^\tz") == 1
    sh.write("c", "k::v\n1::x:\n")
    assert sh("mrsort join c c -k k -t ::") == 'k::v::v\n1::"x:"::"x:"\n'


@pytest.mark.parametrize(
    ("spelling", "separator"),
    [
        ("\\001", "\1"),
        ("\\x1f", "\x1f"),
        ("\\t\\t", "\t\t"),
        ("\\", "\\"),
        ("§", "§"),
        ("\\0", "\0"),
    ],
)
def test_a_separator_has_several_spellings(sort, spelling, separator):
    rows = f"bbbb{separator}10\n", f"aaaa{separator}9\n"
    assert sort("".join(rows), 2, header=False, delimiter=spelling)[0] == "".join(rows[::-1])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"delimiter": "blank"}, "tab or blanks"),
        ({"delimiter": "\\s+"}, "tab or blanks"),
        ({"delimiter": ":" * 17}, "16 bytes"),
        ({"delimiter": "'", "quote": "'"}, "--quote none"),
        ({"quote": "ab"}, "--quote is"),
        ({"escape": "e"}, "--escape is"),
        ({"comment": ""}, "--comment is"),
        ({"skip_footer": -1}, "below 0"),
        ({"names": "k,v", "header": True}, "--skip 1"),
        ({"lines": True, "escape": "\\"}, "plain lines"),
    ],
)
def test_options_that_make_no_dialect_are_refused(sort, options, words):
    with pytest.raises(mrsort.Error, match=words):
        sort("k,v\n", 1, **options)


@pytest.mark.parametrize(
    "rows",
    [
        ('2, "b, c"\n', '1, "d"\n'),
        ('2, "b\nc"\n', "1,d\n", '0, "e"\n'),
        ('2, "b,c,d\ne"\n', "1,d\n"),
        ('3, "Heroes\n', "2,x\n", '1,Mix 12"\n'),
        ('2, "b, c"\n', "1,d\n" * 2000),
    ],
    ids=lambda rows: rows[0],
)
def test_spaces_before_a_quote_are_ignored_if_it_quotes_the_cell(sort, rows):
    assert sort("k,v\n" + "".join(rows), "k") == ("k,v\n" + "".join(rows[::-1]), "")
    assert sort("k,v\n" + "".join(rows[::-1]), "k:desc") == ("k,v\n" + "".join(rows), "")


@pytest.mark.parametrize("again", ["k,v\n", "\ufeffk,v\r\n", '"k","v"\n'])
@pytest.mark.parametrize("key", ["v", 2])
def test_a_repeated_header_is_left_out(sort, again, key):
    rows = "k,2\n" * 50
    out, said = sort(f"k,v\n{rows}{again}{rows}{again}kk,1\n", key, split_size=150)
    assert out == f"k,v\nkk,1\n{rows}{rows}"
    assert "a:52" in said and "2 repeated headers" in said and "\n" not in said


def test_a_row_like_the_header_stays_if_that_may_be_data(sort):
    assert sort("b,x\nc,y\nb,x\n", 1)[0] == "b,x\nb,x\nc,y\n"
    assert sort('a b,c\nab,c\n"""a b""",c\n', "c") == ('a b,c\nab,c\n"""a b""",c\n', "")
    assert sort("k\nz\nk\n", "k") == ("k\nk\nz\n", "")

    class Echo(mrsort.Job):
        def map(self, row, ctx):
            yield row["k"], row["v"]

    assert mrsort.testing.run(Echo, [{"k": "k", "v": "v"}]) == [("k", "v")]


def test_a_header_from_r_leaves_the_first_column_unnamed(sh, sort):
    out, said = sort("ctl\ttrt\ng1\t30\t1\ng2\t5\t2\n", "ctl")
    assert out == "ctl\ttrt\ng2\t5\t2\ng1\t30\t1\n" and "a:1" in said
    assert sh("mrsort join a a -k 1 | head -2") == "\tctl\ttrt\tctl\ttrt\ng1\t30\t1\t30\t1\n"
    assert sort('"n"\n"a" 30\n"b" 5\n', "n", delimiter="blanks")[0] == '"n"\n"b" 5\n"a" 30\n'
    assert sort("k,v\n2,a,\n1,b,\n", "k") == ("k,v\n1,b,\n2,a,\n", "")
    with pytest.raises(mrsort.DataError, match="2 cells where 1"):
        sort("name\nDoe, Jane\nRoe, Al\n", "name")
    with pytest.raises(mrsort.DataError, match="3 cells where 2"):
        sort("name,city\nbob,Paris, FR\nal,Rome, IT\n", "name")
    with pytest.raises(mrsort.DataError, match="3 cells where 2"):
        sort("k,v\n1,a,b\n", "k")


def test_names_serve_every_command_and_only_a_join_writes_them(sh):
    sh.write("a", "b,20\na,3\n")
    sh.write("b", "item,price\na,7\n")
    assert sh("mrsort sort --names item,qty -k qty --count a") == "3,1\n20,1\n"
    assert sh("mrsort join --names item,qty -k item a b") == "item,qty,price\na,3,7\n"
    assert "--names has 1" in sh.error("mrsort sort --names item a")
    assert "--skip" in sh.run("mrsort sort --names x,y -k y b")[1]
    sh.job("""
        columns = {"qty": int}
        def map(self, row, ctx):
            yield row["qty"] + 1, None
    """)
    assert sh("mrsort run job.py a - --names item,qty -q") == "4\n21\n"


@pytest.mark.parametrize("given", ["\n\n\n", '""\n""\n""\n'])
def test_one_column_of_empty_cells_keeps_them(sort, given):
    assert sort(given, 1, header=False)[0] == sort(given)[0] == given
    assert sort(given, 1, header=False, count=True)[0] == given[: len(given) // 3 - 1] + ",3\n"
    assert sort([given, "1\n"], 1, header=False)[0] == f"1\n{given}"
    assert sort([given, "2,a\n"], 1, header=False)[0] == "2,a\n"
    assert sort(["k\n1\n", given], "k")[0] == "k\n1\n"


def test_a_file_has_as_many_splits_as_their_size_says(sh):
    path = sh.write("in", "".join(f"{n},{'x' * (n % 50)}\n" for n in range(3000)))
    size = path.stat().st_size // 20 + 1
    tasks = mrsort.sort(path, sh / "out", 1, header=False, split_size=size, workers=2)["tasks"]
    assert [task["kind"] for task in tasks].count("map") == 20


def test_delay_count_reads_a_data_expo_file_with_columns_added(sh):
    path = FLIGHTS / "generated-1987.csv"
    sh.write("wide.csv", "".join(f"{line},x,7\n" for line in path.read_text().splitlines()[1:]))
    counts = sh(f"mrsort run delay-count {path} -")
    assert counts and sh("mrsort run delay-count wide.csv -") == counts
