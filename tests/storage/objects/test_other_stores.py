"""URLs that are not S3's. None of these needs a store's server."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mrsort
from benchmarks.store import HOST
from tests.support import numbered_rows

GIVEN, SORTED = numbered_rows(5000)


def test_a_file_url_is_a_path(sh):
    here = sh.folder.as_uri()
    sh.write("a b.csv", GIVEN)
    mrsort.sort(f"{here}/a%20b.csv", f"{here}/out/", "k", temp_dir=here, stats=f"{here}/s")
    assert sh.read("out/part-r-00000") == SORTED and sh.record("s")["name"] == "sort"
    assert next(mrsort.lookup(f"{here}/out", 0)) == b"0,0\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"inputs": "s4://b/in.csv"}, "s4:// is no kind of store"),
        ({"inputs": "oci://b/in.csv"}, "needs an fsspec package"),
        ({"inputs": "s3://key:hunter2/x@b/in.csv"}, "holds a password"),
        ({"inputs": f"http://{HOST}/in.csv?token=hunter2"}, "or a query"),
        ({"inputs": "-", "temp_dir": "s3://b/tmp", "resume": True}, "keeps its work on a disk"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused(arguments, words):
    with pytest.raises(mrsort.Error, match=words) as raised:
        mrsort.sort(**arguments)
    assert "hunter2" not in str(raised.value)


@pytest.mark.slow
def test_s3_needs_its_extra_and_a_store_that_answers(sh):
    assert f"cannot connect to {HOST}:" in sh.error("mrsort sort s3://b/in.csv")
    sh.write("without/s3fs.py", "raise ImportError")
    assert "mrsort[s3]" in sh.error("PYTHONPATH=without mrsort sort s3://b/in.csv")


@pytest.mark.slow
def test_any_of_fsspecs_stores_holds_inputs_spills_and_outputs(sh):
    """fsspec's `local` is a store like any other to mrsort."""
    sh.write("in/a.csv", GIVEN)
    sh.environment["S"] = f"local://{sh.folder}"
    for key in "nk":
        sh(f'mrsort sort -k {key} "$S/in/*.csv" -o $S/out/ --overwrite -T $S/t --split-size 9K')
    assert sh.read("out/part-r-00000") == SORTED
    assert sh("ls -A out; find t -mindepth 1").split() == [
        "_SUCCESS",
        "_index",
        "_job.json",
        "part-r-00000",
    ]
    assert sh("mrsort lookup $S/out 0 | head -n 2") == "k,n\n0,0\n"
    sh("mrsort sort -m -k k $S/out -o $S/again.csv")
    assert sh.read("again.csv") == SORTED


@pytest.mark.slow
def test_a_web_server_that_ignores_ranges_is_not_misread(sh):
    sh.write("small.csv", GIVEN)
    handler = partial(SimpleHTTPRequestHandler, directory=sh.folder)
    with ThreadingHTTPServer((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            said = sh.error(f"mrsort sort -k k http://{HOST}:{server.server_port}/small.csv")
        finally:
            server.shutdown()
    assert "cannot be read by ranges" in said


def test_a_name_in_another_store_is_not_taken_for_a_pattern(sh):
    import fsspec

    mrsort.sort(sh.write("in.csv", GIVEN), "memory://o[1]/out.csv", "k")
    assert fsspec.filesystem("memory").cat_file("o[1]/out.csv").decode() == SORTED
