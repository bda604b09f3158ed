import gzip
import os

import pytest

import mrsort
from tests.support import numbered_rows


def table(text):
    return text.replace(" ", "\n") + "\n"


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ("-k a", "a x 10 9 -1", "a -1 9 10 x"),
        ("-k a:desc", "a,b ,1 x,2 9,3 y,4 10,5", "a,b 10,5 9,3 y,4 x,2 ,1"),
        ("-k a:n:nulls-first", "a 2 NULL 1", "a NULL 1 2"),
        ("-k a:text", "a 9 10", "a 10 9"),
        (
            "-k a:n",
            "a 18446744073709551617 18446744073709551616",
            "a 18446744073709551616 18446744073709551617",
        ),
        ("-k a:n", "a 1e1000000000 9 -1e-1000000000", "a -1e-1000000000 9 1e1000000000"),
        ("-k a:V", "a b10 b2 a", "a a b2 b10"),
        ("-k a:h", "a 1.5M 900K 12", "a 12 900K 1.5M"),
        (
            "-k a:date",
            "a 2024-01-01T01:00+00:00 2024-01-01T09:00+09:00",
            "a 2024-01-01T09:00+09:00 2024-01-01T01:00+00:00",
        ),
        ("-k a:date=%H:%M", "a 10:00 9:30", "a 9:30 10:00"),
        ("-k a,b:r", "a,b 1,1 0,0 1,2", "a,b 0,0 1,2 1,1"),
        (r"-k 'x\:y'", "x:y 2 1", "x:y 1 2"),
        ("-t, -k2,2nr -s --parallel 2", "p,-2.5 q,40 r,7", "q,40 r,7 p,-2.5"),
        ("-r -k a -k b:n", "a,b 1,2 2,1 1,1", "a,b 2,1 1,1 1,2"),
        ("-f -u -k a", "a b B A", "a A b"),
        ("-u -k a", "a 7 007 7", "a 007 7"),
        ("-u -k a:n", "a 7 007", "a 7"),
        ("-u -k a:n --bad-rows keep", "a x x NA NA", "a NA x x"),
        ("--keep last -k a", "a,b 1,x 1,y", "a,b 1,y"),
        ("--count -k b", "a,b 1,x 2,y 3,x", "b,count x,2 y,1"),
        ("--count --top 1 -k a", "a 2 1 1", "a,count 1,2"),
        ("--group-by a -k b:desc --top 1", "a,b x,1 y,2 x,3", "a,b x,3 y,2"),
        ("--secondary", "1988,10\t5 1988,2\t7 1987,12\t1", "1987,12\t1 1988,2\t7 1988,10\t5"),
        ("--lines", 'b"x 10 B 9', '10 9 B b"x'),
        ("--lines -n", "10 9", "9 10"),
        ("--lines -t: -k2,2n", 'a":10 b:9', 'b:9 a":10'),
        ("--lines --count", "b a b", "a\t1 b\t2"),
    ],
)
def test_keys_and_operations(sh, options, given, expected):
    assert sh(f"mrsort sort {options}", table(given)) == table(expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-k lood", "did you mean 'load'"),
        ("-k2,4", "-k 2 -k 4"),
        ("-k1.2,1.3", "whole columns"),
        ("-k load:numb", "unknown modifier"),
        ("-h", "COLUMN:size"),
        ("-V", "COLUMN:natural"),
        ("-R", "give --shuffle"),
        ("-c load", "give it with -k"),
        ("-f depot -nr load", "give it with -k"),
        ("--split -k depot", "name it with -o"),
        ("--top 0", "above 0"),
        ("-u --count", "--count"),
        ("-S 50%", "give a size"),
        ("-c -o out", "writes nothing"),
    ],
)
def test_a_mistake_or_another_tools_flag_gets_a_hint(sh, options, words):
    assert words in sh.error(f"mrsort sort {options}", "depot,load\nwest,9\n")


def test_a_clean_sort_says_nothing(sh):
    assert sh.run("mrsort sort -k Origin -k DepDelay $FLIGHTS/generated-*")[1] == ""


def test_check_exits_with_1_and_merge_with_2_at_the_row_out_of_order(sh):
    sh.write("in.csv", table("t 2 10 10 9"))
    assert "in.csv:5:" in sh.error("mrsort sort -c -k t in.csv", status=1)
    assert "in.csv:4:" in sh.error("mrsort sort -c -u -k t in.csv", status=1)
    assert "in.csv:5:" in sh.error("mrsort sort -m -k t in.csv -o out.csv")
    assert not (sh / "out.csv").exists()


@pytest.mark.parametrize("options", ["--top 10", "-u", "--count"])
def test_shrinking_operations_spill_little(sh, options):
    sh.write("in.csv", numbered_rows(100_000, keys=20)[0])
    sh(f"mrsort sort -k k {options} in.csv --split-size 200K --stats s.json")
    assert sh.counters("s.json")["Spilled Records"] <= 100


@pytest.mark.slow
def test_split_makes_100000_files_with_40_descriptors(sh):
    sh(
        "(echo k,v; seq 100000 | sed 's/$/,x/') > in.csv; ulimit -n 40; "
        "mrsort sort --group-by k --split -o out in.csv"
    )
    assert len(os.listdir(sh / "out")) == 100_003
    assert sh("cat out/17.csv; mrsort lookup out 99999; rm -r out") == "k,v\n17,x\nk,v\n99999,x\n"


def test_split_names_stay_inside_and_apart(sh):
    values = [
        "../up",
        "/",
        "_SUCCESS",
        ".x",
        "a",
        "A",
        "%41",
        "",
        "(empty)",
        "x" * 300,
        "x" * 301,
        "$(id)",
    ]
    sh("mrsort sort --group-by k --split -o out", "k,v\n" + "".join(f"{v},1\n" for v in values))
    names = [name for name in os.listdir(sh / "out") if name[0] not in "_."]
    assert len({name.lower() for name in names}) == len(values)
    assert os.listdir(sh.folder) == ["out"]
    assert sorted(sh.read(f"out/{name}") for name in names) == sorted(
        f"k,v\n{v},1\n" for v in values
    )


def test_output_is_compressed_if_its_name_says_so(sh):
    given, expected = numbered_rows(30_000)
    sh("mrsort sort -k k -o out.csv.gz --split-size 50K -j 2", given)
    assert gzip.decompress((sh / "out.csv.gz").read_bytes()).decode() == expected


def test_the_library_returns_the_job_record_and_raises_its_own_errors(sh):
    record = mrsort.sort(sh.write("in.csv", table("a 2 1")), sh / "out.csv", keys=["a"])
    assert sh.read("out.csv") == table("a 1 2")
    assert record["counters"]["Map-Reduce Framework"]["Reduce output records"] == 2
    with pytest.raises(mrsort.DataError) as caught:
        mrsort.sort(sh.write("bad.csv", table("a 2 x")), sh / "out.csv", keys="a:num")
    assert caught.value.line == 3
    with pytest.raises(TypeError, match="memroy"):
        mrsort.sort(sh / "in.csv", memroy="1G")


@pytest.mark.parametrize(
    ("key", "order"), [("2,2:desc", "acb"), ("1h", "bca"), ("24h", "cab"), ("2n", "bca")]
)
def test_a_name_is_not_taken_for_a_gnu_key(sh, key, order):
    rows = sh(f"mrsort sort --header -k {key}", "id,1h,24h\na,30,2\nb,1,10\nc,4,1\n")
    assert "".join(row[0] for row in rows.splitlines()[1:]) == order


def test_one_large_group_is_in_order_in_a_file_and_whole_in_a_part(sh):
    sh("(echo g,n; seq 100000 | sed s/^/x,/) > in.csv")
    sort = "mrsort sort --secondary -k g -k n:desc in.csv -j 2 --split-size 100K"
    sh(f"{sort} -o file; {sort} --reducers 2 -o parts")
    assert sh.read("file") == "g,n\n" + "".join(f"x,{n}\n" for n in range(100_000, 0, -1))
    assert sh.read("parts/part-r-00000") == sh.read("file")
