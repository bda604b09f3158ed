"""What goes wrong with a store either passes, or is named and leaves the old output."""

import json
import random
import signal
import threading
from collections import Counter

import pytest

import mrsort
from benchmarks.store import KEY, READER_KEY, SECRET
from mrsort.sizes import MB
from mrsort.storage.paths import store_of
from tests.storage.objects.proxy import TRANSIENT_FAULTS
from tests.storage.objects.test_commands import wide_rows
from tests.support import numbered_rows, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("store")]
GIVEN, SORTED = numbered_rows(20_000)
REPLACE = "mrsort sort -k k $S/in.csv -o $S/out/ --reducers 2 --overwrite -j 2"


@pytest.fixture
def old(s3):
    """An output that the test's run is to replace."""
    s3.put("in.csv", GIVEN)
    mrsort.sort(f"{s3.url}/in.csv", f"{s3.url}/out", "n:desc", reducers=3)
    return s3.contents("out/")


def rows_of(s3):
    parts = [text.decode() for name, text in s3.contents("out/").items() if "part" in name]
    return "k,n\n" + "".join(part.removeprefix("k,n\n") for part in parts)


@pytest.mark.parametrize("fault", TRANSIENT_FAULTS)
def test_each_kind_of_request_is_tried_again(sh, s3, old, fault):
    seen = set()

    def spoil_the_first(request):
        is_commit = request.key.endswith(("_job.json", "_SUCCESS"))
        kind = (
            request.method,
            *request.query,
            is_commit and request.key,
            "if-match" in request.headers,
        )
        if kind not in seen:
            seen.add(kind)
            return fault
        return None

    s3.proxy.fault = spoil_the_first
    assert sh.run(f"{REPLACE} --split-size 50K -T $S/tmp") == ("", "")
    assert rows_of(s3) == SORTED
    assert s3.counters("out")["Requests tried again"] >= 1  # aiohttp redoes a few itself


def test_parts_that_are_sent_and_copied_get_through_a_storm(sh, s3):
    given, expected = wide_rows(22_000)
    s3.put("in.csv", given)
    choose, tries = random.Random(5), Counter()

    def storm(request):
        tries[what := (request.method, request.key, str(request.query))] += 1
        return choose.choice(TRANSIENT_FAULTS) if tries[what] % 3 == 1 else None

    s3.proxy.fault = storm
    sh("mrsort sort -k k $S/in.csv -o $S/out.csv -j 2 -T $S/tmp")
    assert s3.get("out.csv") == expected


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("mrsort sort -k k s3://nobody/in.csv", "the bucket 'nobody' does not exist"),
        ("mrsort sort -k k -o s3://nobody/out.csv", "the bucket 'nobody' does not exist"),
        ("mrsort run word-count - - -T s3://nobody/tmp", "the bucket 'nobody' does not exist"),
        ("mrsort sort -k k $S/none.csv", "No such file"),
        ('mrsort sort -k k "$S/*.tsv"', "matches no file"),
        (f"AWS_ACCESS_KEY_ID={READER_KEY} mrsort sort -k k $S/none -o $S/out/", "access is denied"),
        ("AWS_SECRET_ACCESS_KEY=hunter2 mrsort sort -k k $S/in.csv", "refuses the credentials"),
        (
            "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; mrsort sort $S/in.csv",
            "no AWS credentials",
        ),
        (
            "AWS_ACCESS_KEY_ID=$'hunter2\\r' mrsort sort $S/in.csv",
            "a line end in the credentials",
        ),
    ],
)
def test_what_will_not_pass_is_named_at_once_with_no_secret(sh, s3, command, words):
    s3.put("in.csv", GIVEN)
    said = sh.error(f"{command} --stats s", GIVEN)
    assert words in said and len(s3.proxy.requests) < 10
    assert all(secret not in said + sh.read("s") for secret in (SECRET, KEY, "hunter2"))


@pytest.mark.parametrize("scratch", ["", "-T $S/tmp"])
def test_an_object_that_changes_between_two_reads_is_noticed(sh, s3, old, scratch):
    def change_and_change_back(request):
        if request.is_read and request.key.endswith("in.csv"):
            is_sniffed = request.headers["range"].startswith("bytes=0-")
            s3.put("in.csv", GIVEN if is_sniffed else GIVEN.replace("7", "8"))
        elif request.method == "HEAD":
            s3.put("in.csv", GIVEN)

    s3.proxy.fault = change_and_change_back
    assert "in.csv: changed while it was being read" in sh.error(
        f"{REPLACE} --split-size 90K {scratch}"
    )
    assert s3.contents("out/") == old


def test_a_lost_spill_is_made_again(sh, s3):
    s3.put("in.csv", GIVEN)
    lost = []

    def lose_one(request):
        if request.is_read and request.key.endswith("00001-0.spill") and not lost:
            lost.append(s3.delete(request.key.removeprefix(s3.key)))

    s3.proxy.fault = lose_one
    assert sh("mrsort sort -k k $S/in.csv --split-size 50K -j 2 -T $S/tmp") == SORTED
    assert lost


def test_a_refusal_before_the_commit_leaves_the_old_output(sh, s3, old):
    s3.proxy.fault = lambda r: "deny" if r.key.endswith("00001") and r.method == "PUT" else None
    said = sh.error(f"{REPLACE} -T $S/tmp --split-size 50K")
    assert "access is denied" in said and KEY not in said
    assert s3.contents("out/") == old


def test_a_new_directory_is_taken_back_if_its_commit_fails(sh, s3):
    s3.put("in.csv", GIVEN)
    s3.proxy.fault = lambda r: "deny" if r.key.endswith("_SUCCESS") and r.makes_appear else None
    assert "access is denied" in sh.error(REPLACE)
    assert s3.names() == ["in.csv"]


def held_at(s3, is_it):
    """Keeps those requests waiting. Returns what tells that one has come, and what lets them go."""
    has_come, may_go = threading.Event(), threading.Event()

    def hold(request):
        if is_it(request):
            has_come.set()
            may_go.wait(30)

    s3.proxy.fault = hold
    return has_come, may_go


@pytest.mark.parametrize("scratch", ["", "-T $S/tmp"])
def test_a_stopped_run_leaves_the_old_output_and_no_upload(sh, s3, old, scratch):
    s3.put("in.csv", wide_rows(20_000)[0])
    has_come, may_go = held_at(s3, lambda request: "partNumber" in request.query)
    run = sh.start(f"exec {REPLACE} {scratch}")
    assert has_come.wait(30) and s3.uploads()
    run.send_signal(signal.SIGTERM)
    assert sh.finish(run, 143) == ("", "")
    may_go.set()
    assert s3.contents("out/") == old


def test_a_signal_waits_for_a_replacement_that_has_begun(sh, s3, old):
    has_come, may_go = held_at(s3, lambda r: r.key.endswith("00001") and r.makes_appear)
    run = sh.start(f"exec {REPLACE}")
    assert has_come.wait(30)
    run.send_signal(signal.SIGTERM)
    assert b"the run ends once that is done" in run.stderr.readline()
    may_go.set()
    sh.finish(run, 143)
    assert rows_of(s3) == SORTED and "_SUCCESS" in s3.names("out/")


def test_a_commit_that_is_killed_leaves_what_is_refused_and_can_be_replaced(sh, s3, old):
    has_come, may_go = held_at(s3, lambda r: r.key.endswith("00001") and r.makes_appear)
    run = sh.start(f"exec {REPLACE}")
    assert has_come.wait(30)
    run.kill()
    run.wait()
    s3.remove_leftovers()
    may_go.set()
    assert "_SUCCESS" not in s3.names("out/")
    for command in (
        "sort -k k $S/out",
        'sort -k k "$S/out/part*"',
        "sort -k k $S",
        "lookup $S/out 1",
        "report $S/out",
    ):
        assert "has no _SUCCESS" in sh.error(f"mrsort {command}")
    s3.proxy.requests.clear()
    sh(REPLACE)
    assert rows_of(s3) == SORTED
    assert [r.key for r in s3.proxy.requests if r.makes_appear][-1].endswith("out/_SUCCESS")


@pytest.mark.parametrize("is_replacing", [False, True])
def test_of_two_runs_to_one_directory_one_wins_whole(sh, s3, old, is_replacing):
    for name in () if is_replacing else old:
        s3.delete(f"out/{name}")
    has_come, may_go = held_at(s3, lambda r: r.key.endswith("_job.json") and r.makes_appear)
    loser = sh.start(REPLACE.replace("-k k", "-k n"))
    assert has_come.wait(30)
    s3.proxy.fault = lambda request: None
    sh(REPLACE)
    may_go.set()
    assert "something else wrote there" in sh.finish(loser, 2)[1]
    assert rows_of(s3) == SORTED
    assert s3.names("out/") == json.loads(s3.get("out/_job.json"))["files"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"output": "out/"}, "already exists"),
        ({"output": "out"}, "is a directory"),
        ({"output": "in.csv/", "overwrite": True}, "is not a directory"),
        ({"output": "", "overwrite": True}, "holds 'in.csv', which mrsort did not write"),
        ({"inputs": "out/part*", "output": "out/", "overwrite": True}, "holds the input"),
        ({"output": "new.csv", "stats": "in.csv"}, "is already an input"),
    ],
)
def test_nothing_is_replaced_that_would_not_be_on_a_disk(s3, old, arguments, words):
    given = {"inputs": "in.csv"} | arguments
    placed = {k: f"{s3.url}/{v}" if isinstance(v, str) else v for k, v in given.items()}
    with pytest.raises(mrsort.Error, match=words):
        mrsort.sort(keys="k", **placed)
    assert s3.contents("out/") == old and s3.get("in.csv").decode() == GIVEN


@pytest.mark.parametrize("held", ["part-r-00000", "part-r-00002", "_SUCCESS"])
def test_a_commit_that_is_slow_and_taken_over_changes_nothing(sh, s3, held):
    s3.put("in.csv", GIVEN)
    has_come, may_go = held_at(s3, lambda r: r.key.endswith(held) and r.makes_appear)
    loser = sh.start("mrsort sort -k n $S/in.csv -o $S/out/ --reducers 3")
    assert has_come.wait(30)
    wait_until(lambda: len(s3.names("out/")) == 4 + (held == "_SUCCESS"))
    s3.proxy.fault = lambda request: None
    mrsort.sort(f"{s3.url}/in.csv", f"{s3.url}/out/", "k", reducers=2, overwrite=True)
    won = s3.contents("out/")
    may_go.set()
    assert "something else wrote there" in sh.finish(loser, 2)[1]
    assert s3.contents("out/") == won and rows_of(s3) == SORTED


def test_an_object_that_changes_as_it_is_replaced_by_its_sort_is_kept(s3):
    s3.put("in.csv", GIVEN)
    s3.proxy.fault = lambda request: request.makes_appear and s3.put("in.csv", GIVEN + "1,1\n")
    with pytest.raises(mrsort.Error, match="changed while it was being read"):
        mrsort.sort(f"{s3.url}/in.csv", f"{s3.url}/in.csv", "k")
    assert s3.get("in.csv").decode() == GIVEN + "1,1\n"


def test_a_write_that_is_never_answered_is_tried_again(sh, s3):
    def stall_once():
        s3.proxy.stalls = bool
        return True

    s3.proxy.stalls = stall_once
    settings = """FSSPEC_S3='{"config_kwargs": {"read_timeout": 1}}'"""
    sh(f"{settings} mrsort sort -k k -o $S/out.csv", GIVEN)
    assert s3.get("out.csv").decode() == SORTED and not s3.proxy.stalls()


def test_a_slow_store_holds_the_run_back_however_many_files_it_has(s3):
    has_come, may_go = held_at(s3, lambda request: "partNumber" in request.query)
    draft, done = store_of(s3.url).draft(f"{s3.url}/out", is_folder=True), []

    def write():
        for number in range(7):
            done.append(draft.append(str(number), [bytes(8 * MB)]))

    (writer := threading.Thread(target=write)).start()
    assert has_come.wait(30) and wait_until(lambda: len(done) >= 6)
    writer.join(0.5)
    assert len(done) == 6
    may_go.set()
    writer.join()
    draft.close()
