"""`-m` reads its inputs where they are. test_sort_properties.py holds its order to the oracle."""

import gzip
import re
import shutil
import signal
import threading

import pytest

import mrsort
from tests.support import wait_until


def dealt(sh, files, rows, name="in/{:04}.csv", save=str.encode):
    """Writes sorted files that share their keys, and returns their stable merge."""
    tables = [
        [(n * 500 // rows + at % 7, at * rows + n) for n in range(rows)] for at in range(files)
    ]
    for at, table in enumerate(tables):
        sh.write(name.format(at), save(text_of(table)))
    return text_of(sorted(row for table in tables for row in table))


def text_of(table):
    return "k,n\n" + "".join(f"{k},{n}\n" for k, n in table)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("workers", [1, 3])
def test_it_needs_no_temporary_file_and_reads_each_byte_once(sh, workers):
    expected = dealt(sh, 2, 300_000)
    merge = f"mrsort sort -m -k k in -j {workers} -o out.csv --stats s.json"
    sh(f"strace -ff -y -o calls -e trace=openat,mkdir,read,pread64 {merge}")
    assert sh.read("out.csv") == expected
    assert sh.counters("s.json").get("Spilled Records", 0) == 0
    assert sh.counters("s.json")["Map input records"] == 600_000
    calls = sh("cat calls.*")
    assert f"{sh.temp}/" not in calls
    size = sum(path.stat().st_size for path in (sh / "in").iterdir())
    read = sum(map(int, re.findall(r"read(?:64)?\(\d+<[^>]*/in/.* = (\d+)$", calls, re.M)))
    assert size <= read < 1.5 * size  # the first megabyte of each is also sniffed


@pytest.mark.parametrize(
    ("name", "save"),
    [("in/{:04}.csv", str.encode), ("in/{:04}.csv.gz", lambda text: gzip.compress(text.encode()))],
)
def test_it_takes_more_inputs_than_descriptors(sh, name, save):
    expected = dealt(sh, 150, 2000, name, save)
    assert sh("ulimit -n 32; mrsort sort -m -k k in -S 48M --stats s.json") == expected
    assert sh.counters("s.json").get("Spilled Records", 0) == 0


def test_pipes_merge_with_files(sh):
    expected = dealt(sh, 3, 50_000)
    inputs = "<(cat in/0000.csv) in/0001.csv - < <(gzip < in/0002.csv)"
    assert sh(f"mrsort sort -m -k k {inputs}") == expected


@pytest.mark.parametrize("options", ["-j 1", "-j 2", "--attempts 2", "--reducers 2"])
def test_a_row_out_of_order_is_named_wherever_it_is(sh, options):
    dealt(sh, 2, 80_000)
    lines = sh.read("in/0001.csv").splitlines(keepends=True)
    sh.write("in/0001.csv", "".join([*lines[:70_000], "2,0\n", *lines[70_000:]]))
    assert "0001.csv:70001: not sorted" in sh.error(f"mrsort sort -m -k k in -o out {options}")
    assert not (sh / "out").exists()


@pytest.mark.parametrize("options", ["-u", "--keep last", "--count", "--top 3"])
def test_ties_that_are_spelled_apart_fold_as_in_a_sort(sh, options):
    for name in "ab":
        rows = (f"{'0' * (n % 3)}{n // 9000},{name}{n}\n" for n in range(30_000))
        sh.write(f"in/{name}.csv", "k,n\n" + "".join(rows))
    assert sh(f"mrsort sort -m -k k in {options} -S 1M") == sh(f"mrsort sort -k k in {options}")


def test_rejects_come_in_the_order_of_the_inputs(sh):
    sh.write("a.csv", "k,n\n5,a\nx,a\n9,a\n")
    sh.write("b.csv", "k,n\ny,b\n1,b\n7,b\n")
    merged = sh("mrsort sort -m -k k:num a.csv b.csv --bad-rows skip --rejects bad.csv")
    assert merged == "k,n\n1,b\n5,a\n7,b\n9,a\n"
    assert sh.read("bad.csv") == "x,a\ny,b\n"


def test_a_stream_gets_no_row_twice_when_the_run_starts_again(sh):
    """The last row shows that 1.500 is no fraction, when the first have long been sent."""
    rows = "".join(f"1.500,{n:090}\n" for n in range(100_000))
    sh.write("a.csv", f'k,n\n{rows}"2.000,5",a\n')
    assert sh("mrsort sort -m -k k a.csv -", "k,n\n1,b\n") == f'k,n\n1,b\n{rows}"2.000,5",a\n'
    sh.write("b.csv", "k,n\n7,b\n")
    assert "already sent are wrong" in sh.error("mrsort sort -m -k k a.csv b.csv")
    sh("mrsort sort -m -k k a.csv b.csv -o out.csv")
    assert sh.read("out.csv") == f'k,n\n7,b\n{rows}"2.000,5",a\n'


def test_a_signal_stops_it_while_it_waits_for_a_pipe(sh):
    dealt(sh, 2, 100_000)
    process = sh.start("exec mrsort sort -m -k k in - -o out.csv -j 2")
    process.stdin.write(b"k,n\n" + b"1,1\n" * 2_000_000)
    process.stdin.flush()
    wait_until(sh.leftovers)
    process.send_signal(signal.SIGINT)
    process.wait(10)
    assert sh.finish(process, 130) == ("", "")
    assert not (sh / "out.csv").exists()


def test_it_leaves_no_thread_and_a_record_that_can_be_shown(sh):
    expected, before = dealt(sh, 2, 100_000), threading.enumerate()
    mrsort.sort(sh / "in", f"{sh / 'out'}/", "k", merge=True, workers=2)
    assert set(threading.enumerate()) <= set(before)
    assert sh("cat out/part-*") == expected
    assert "200,000" in sh("mrsort report out")
