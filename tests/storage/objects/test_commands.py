"""Whatever is read from an object store, or written to one, is what it would be on a disk."""

import gzip
import io
import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mrsort
from mrsort.sizes import MB
from mrsort.storage.listing import list_files
from mrsort.storage.paths import store_of
from tests.support import numbered_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("store")]
GIVEN, SORTED = numbered_rows(20_000)
QUOTED = "n,memo\n" + "".join(f'{n % 97},"a\n{n},6"" nail"\n{n},6" nail\n' for n in range(4000))


def wide_rows(count):
    """Of 1 KB each, and the same sorted."""
    choose = random.Random(1)
    rows = [
        b"%d,%s\n" % (choose.randrange(5000), choose.randbytes(500).hex().encode())
        for _ in range(count)
    ]
    ordered = sorted(rows, key=lambda row: int(row.partition(b",")[0]))
    return b"k,v\n" + b"".join(rows), b"k,v\n" + b"".join(ordered)


def files_in(folder):
    found = [folder] if folder.is_file() else filter(Path.is_file, folder.rglob("*"))
    return {str(path)[len(str(folder)) :]: path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("command", "is_scratch_there"),
    [
        ("sort -k n IN/quoted.csv -o OUT", False),
        ("sort -k k IN/in.csv --reducers 3 --compress -o OUT", True),
        ("sort -k k -u --keep-order IN/in.csv -o OUT", True),
        ("sort -k n IN/in.csv --format parquet --reducers 1 -o OUT", True),
        ("join IN/in.csv IN/quoted.csv -k n -o OUT", True),
        ("group -k k -a median:n IN/in.csv -o OUT --resume", False),
        ("run steps.py rows=IN/in.csv OUT --reducers 2 --total", True),
        ("run word-count IN/quoted.csv OUT --reducers 0", False),
        (
            "stream -input 'IN/{in,x}.c*' -output OUT -files bin -mapper bin/m.sh -reducer uniq",
            True,
        ),
    ],
)
def test_a_command_writes_what_it_does_on_a_disk(sh, s3, command, is_scratch_there):
    for name, text in (("in.csv", GIVEN), ("quoted.csv", QUOTED)):
        s3.put(name, sh.write(name, text).read_bytes())
    sh.write("bin/m.sh", "#!/bin/sh\ncut -d, -f1").chmod(0o755)
    sh.job("def map(s, r, c): yield r['k'], 1\ndef reduce(s, g, r, c): yield g, sum(r.values())")
    sh.write(
        "steps.py",
        "import mrsort, job\nclass First(mrsort.Job): inputs = {'rows': job.Job}\n"
        "class Last(mrsort.Job): reduce = job.Job.reduce\n"
        "class Both(mrsort.Pipeline): steps = First, Last",
    )
    for place, options in ((".", ""), (s3.url, "-T $S/tmp" if is_scratch_there else "")):
        placed = command.replace("OUT", "IN/out").replace("IN", place)
        sh(f"mrsort {placed} --split-size 20K -j 2 {options}")
    here, there = files_in(sh / "out"), s3.contents("out")
    assert here.keys() == there.keys()
    if "parquet" in command:  # whose row groups follow the ranges
        here, there = (
            {"": pq.read_table(io.BytesIO(each["/part-r-00000.parquet"]))} for each in (here, there)
        )
    assert all(here[name] == there[name] for name in here.keys() - {"/_job.json", "/_index"})


def as_parquet(text):
    keys, numbers = zip(*(map(int, line.split(",")) for line in text.split()[1:]), strict=True)
    pq.write_table(pa.table({"k": keys, "n": numbers}), file := io.BytesIO(), row_group_size=999)
    return file.getvalue()


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("in.csv", text)
    return content.getvalue()


def as_json_lines(text):
    return "".join('{{"k":{},"n":{}}}\n'.format(*line.split(",")) for line in text.split()[1:])


@pytest.mark.parametrize(
    "pack",
    [
        as_parquet,
        as_json_lines,
        zipped,
        lambda text: gzip.compress(as_parquet(text)),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_every_format_is_read(sh, s3, pack):
    s3.put("in", pack(GIVEN))
    assert sh("mrsort sort -k k $S/in --format csv --split-size 30K -T $S/tmp") == SORTED


def test_a_large_object_comes_once_and_goes_in_parts(sh, s3):
    given, expected = wide_rows(45_000)
    s3.put("in.csv", given)
    sh("mrsort sort -k k $S/in.csv -o $S/out.csv -j 2 --split-size 3M --stats s")
    assert s3.get("out.csv") == expected
    counted = sh.counters("s", "Object Store")
    assert len(given) <= counted["Bytes read"] < 1.05 * len(given)
    assert counted["Requests"] == len(s3.proxy.requests) - 1 < 30  # all but the commit
    parts = {
        int(r.query["partNumber"][0]): r.size for r in s3.proxy.requests if "partNumber" in r.query
    }
    assert len(parts) > 2 and all(parts[number] >= 5 * MB for number in range(1, len(parts)))


def test_spills_are_read_in_few_requests_and_the_store_copies_the_output(sh, s3):
    given, expected = wide_rows(45_000)
    sh.write("in.csv", given)
    sh("mrsort sort -k k in.csv -o $S/out/ -j 2 --split-size 8M -T $S/tmp")
    assert s3.get("out/part-r-00000") == expected
    reads = [
        r for r in s3.proxy.requests if r.key.endswith(".spill") and r.method in ("GET", "HEAD")
    ]
    assert len(spills := {r.key for r in reads}) == 6
    assert len(reads) == len(spills) * 3  # its index, and two ranges
    assert s3.counters("out")["Bytes copied in the store"] == len(expected)


def test_little_memory_means_more_passes_and_the_same_rows(sh, s3):
    given, expected = numbered_rows(4000)
    assert sh("mrsort sort -k k -S 40K -j 2 -T $S/tmp --compress-temp --stats s", given) == expected
    assert max(task.get("merge_passes", 0) for task in sh.record("s")["tasks"]) > 1


def test_a_listing_of_many_pages_is_read_and_deleted_whole(s3):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: s3.put(f"in/{n:04}.csv", ""), range(1005)))
    paths = [file.path for file in list_files([f"{s3.url}/in"])]
    assert paths == [f"{s3.url}/in/{n:04}.csv" for n in range(1005)]
    assert sum("continuation-token" in request.query for request in s3.proxy.requests) == 1
    store_of(s3.url).remove_all(paths)
    assert sum("delete" in request.query for request in s3.proxy.requests) == 2 and not s3.names()


@pytest.mark.parametrize(
    ("given", "found"),
    [
        ("in", "1 2 3 4"),
        ("in/", "1 2 3 4"),
        ("in/*.csv", "1 4"),
        ("i?/**/*.csv", "1 2 3 4"),
        ("in/su*", "2 3"),
        ("in/z[1].csv", "4"),
        ("in/a b+%41&é#?.csv", "1"),
        ("*/sub/[b]*", "2"),
    ],
)
def test_an_input_is_a_file_a_prefix_or_a_pattern(sh, s3, given, found):
    names = ["a b+%41&é#?.csv", "sub/b.csv", "sub/deep/c.csv", "z[1].csv", "_hidden", ".x/y.csv"]
    for number, name in enumerate(names, 1):
        s3.put(f"in/{name}", f"k,n\n0,{number}\n")
    s3.put("input.csv", "k,n\n0,9\n")
    s3.put("in/empty", "")
    mrsort.sort(f"{s3.url}/{given}", sh / "out", "k")
    assert sh.read("out").split()[1:] == [f"0,{number}" for number in found.split()]


def test_folders_with_odd_names_are_written_replaced_and_read_again(sh, s3):
    given = "k,n\na b,1\na=b,2\n50%,3\né+,4\n"
    sh("mrsort sort --split --hive -k k -o $S/'x y=z'/", given + "gone,5\n")
    sh("mrsort sort --split --hive -k k -o $S/'x y=z'/ --overwrite", given)
    assert s3.names("x y=z/") == json.loads(s3.get("x y=z/_job.json"))["files"]
    assert sh("mrsort sort -k n $S/'x y=z'") == "n,k\n1,a b\n2,a=b\n3,50%\n4,é+\n"


def test_a_lookup_reads_little_and_a_report_is_drawn(sh, s3):
    given, expected = wide_rows(6000)
    mrsort.sort(sh.write("in.csv", given), f"{s3.url}/out/", "k", reducers=2)
    rows = expected.splitlines(keepends=True)[1:]
    s3.proxy.requests.clear()
    key = rows[4000].partition(b",")[0]
    found = mrsort.lookup(f"{s3.url}/out", int(key))
    assert list(found) == [row for row in rows if row.startswith(key + b",")]
    assert sum("part-" in r.key for r in s3.proxy.requests if r.is_read) <= 2
    s3.proxy.requests.clear()
    assert list(mrsort.lookup(f"{s3.url}/out", low=0)) == rows
    assert sum("part-" in r.key for r in s3.proxy.requests if r.is_read) <= 8
    s3.put("out/part-r-00000", s3.get("out/part-r-00000")[:-2] + b"x\n")
    assert "has changed since it was sorted" in sh.error(f"mrsort lookup $S/out {int(key)}")
    sh("mrsort report $S/out -o $S/report.html")
    assert b"Requests to write" in s3.get("report.html")


def test_an_object_is_sorted_onto_itself_with_its_side_files_beside_it(sh, s3):
    s3.put("in.csv", GIVEN + "x,1\n")
    sh("mrsort sort -k k:num $S/in.csv -o $S/in.csv --bad-rows skip --rejects $S/bad --stats $S/s")
    assert (s3.get("in.csv").decode(), s3.get("bad")) == (SORTED, b"x,1\n")
    assert json.loads(s3.get("s"))["name"] == "sort"


def test_a_program_may_give_paths_and_sort_its_own_objects(sh, s3):
    mrsort.sort(sh.write("in.csv", GIVEN), Path(s3.url, "out.csv"), "k")
    assert s3.get("out.csv").decode() == SORTED
    numbers = [n * 7919 % 5000 for n in range(5000)]
    assert list(mrsort.sorted(numbers, memory="100K", temp_dir=s3.url)) == sorted(numbers)


def test_a_merge_into_the_store_is_not_held_in_memory(sh, s3):
    s3.put("in.csv", SORTED)
    sh("mrsort sort -m -k k $S/in.csv -o $S/out.csv -T $S/tmp --keep-temp")
    assert s3.get("out.csv").decode() == SORTED
    assert list(s3.contents("tmp/").values()) == [SORTED.encode()]
    s3.remove_leftovers()
