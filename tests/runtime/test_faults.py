"""Real faults in real processes. The output is whole and right, or what was there is untouched."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from mrsort.storage.workspace import Workspace, sweep
from tests.support import numbered_rows, wait_until

GIVEN, SORTED = numbered_rows(20_000)
RECORDS = [
    "Map input records",
    "Map output records",
    "Reduce input records",
    "Reduce output records",
]
TOOLS = """
import glob
def once(name):
    try:
        return not os.mkdir(name)
    except FileExistsError:
        return False
def spills():
    return sorted(glob.glob(os.environ["TMPDIR"] + "/mrsort-*/*.spill"))
"""


def job_that(sh, phase, action):
    """A job that sorts, and does `action` in the middle of one phase."""
    sh.write("in.csv", GIVEN)
    body = f"""
        columns = {{"k": int, "n": int}}
        def fault(self, phase, n):
            if phase == {phase!r} and n == 19_000:
                {action}
        def map(self, row, ctx):
            self.fault("map", row["n"])
            yield (row["k"], row["n"]), None
        def reduce(self, group, records, ctx):
            self.fault("reduce", group[1])
            ctx.count("Own", "rows")
            yield group, None
    """
    sh.job(body, above=TOOLS)
    return "mrsort run job.py in.csv out -j 2 --split-size 40K"


def assert_as_in_a_clean_run(sh):
    assert "k,n\n" + sh.read("out/part-r-00000") == SORTED
    assert [sh.counters("out")[name] for name in RECORDS] == [20_000] * 4
    assert sh.counters("out", "Own") == {"rows": 20_000}


@pytest.mark.slow
@pytest.mark.parametrize("phase", ["map", "reduce"])
@pytest.mark.parametrize(
    "action",
    ["os.kill(os.getpid(), 9)", "os.kill(os.getpid(), 11)", "os._exit(0)", "time.sleep(99)"],
)
def test_a_task_that_dies_or_hangs_runs_again(sh, phase, action):
    timeout = " --task-timeout 3" if "sleep" in action else ""
    sh(job_that(sh, phase, f"once('flag') and {action}") + timeout)
    assert_as_in_a_clean_run(sh)
    assert [task["kind"] for task in sh.record("out")["tasks"] if task["attempt"] == 2] == [phase]


def test_a_task_that_always_dies_ends_the_run(sh):
    assert "after 3 attempts" in sh.error(job_that(sh, "map", "os.abort()") + " --attempts 3")
    assert not (sh / "out").exists()


@pytest.mark.parametrize("waits_for", ["temp/mrsort-*/*.spill", "work/.mrsort-*/new"])
def test_a_sort_survives_the_killing_of_its_workers(sh, waits_for):
    sh("(echo n; seq 3000000 -1 1) > in.csv")
    process = sh.start(
        "exec mrsort sort -k n in.csv -o out.csv -j 2 -S 8M --split-size 1M --stats s"
    )
    wait_until(lambda: list(sh.temp.parent.glob(waits_for)))
    for worker in psutil.Process(process.pid).children():
        worker.kill()
    sh.finish(process)
    sh("(echo n; seq 3000000) | cmp - out.csv")
    assert any("error" in task for task in sh.record("s")["tasks"])


DAMAGES = [
    "os.unlink(spills()[0])",
    "os.truncate(spills()[0], 900)",
    "os.pwrite(os.open(spills()[0], 1), b'??', 900)",
]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_spill_is_made_again_unless_it_came_from_a_pipe(sh, damage):
    command = job_that(sh, "map", f"once('flag') and {damage}")
    sh(command)
    assert_as_in_a_clean_run(sh)
    said = sh.error("rm -r flag out; cat in.csv | " + command.replace("in.csv", "-"))
    assert "cannot be read twice" in said
    assert not (sh / "out").exists()


@pytest.mark.parametrize(
    "change",
    ["os.truncate('in.csv', 10)", "open('in.csv', 'a').write('1,2')", "os.unlink('in.csv')"],
)
def test_an_input_that_changes_is_an_error(sh, change):
    assert "in.csv: changed" in sh.error(job_that(sh, "map", change))
    assert not (sh / "out").exists()


SLEEPER = (
    "exec mrsort stream -input in.csv -output out -j 2 --split-size 40K -mapper 'touch "
    "began; sleep 99 | cat'"
)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(
    "command", [SLEEPER, "touch began; exec mrsort sort -k k -o out --split-size 10K"]
)
def test_a_signal_stops_everything_and_leaves_nothing(sh, number, command):
    sh.write("in.csv", GIVEN)
    process = sh.start(command)
    if "sort -k" in command:
        process.stdin.write(GIVEN.encode() + b"1,1\n" * 400_000)
        process.stdin.flush()
    wait_until(lambda: (sh / "began").exists() and list(sh.temp.glob("mrsort-*/*[0-9]*")))
    process.send_signal(number)
    process.wait(10)
    assert sh.finish(process, 128 + number) == ("", "")
    wait_until(lambda: not sh.processes(), 5)
    assert not (sh / "out").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_in_a_finalizer_is_not_lost(sh, number):
    sh.write("in.csv", GIVEN)
    signaller = f"class Signaller:\n    def __del__(self): os.kill(os.getpid(), {number:d})\n"
    body = """
        def map(self, row, ctx):
            Signaller()
            time.sleep(99)
            yield 1, 1
    """
    sh.job(body, above=signaller)
    process = sh.start("exec mrsort run job.py in.csv out -j 1")
    process.wait(10)
    assert sh.finish(process, 128 + number) == ("", "")
    assert not (sh / "out").exists()


def test_a_closed_pipe_ends_the_run_quietly(sh):
    sh("(echo n; seq 900000) > in.csv")
    assert sh.run("mrsort sort -k n:r in.csv --split-size 1M | head -2", status=141) == (
        "n\n900000\n",
        "",
    )
    assert sh.run(SLEEPER.replace("out ", "- ").removeprefix("exec") + " | true", status=141) == (
        "",
        "",
    )


def test_after_the_main_process_is_killed_the_next_run_sweeps_up_only_what_is_dead(sh):
    sh.write("in.csv", GIVEN)
    (sh.temp / "mrsort-0123456789ab").mkdir()
    live = sh.start(SLEEPER.replace("began", "live").replace("out ", "other "))
    wait_until((sh / "live").exists)
    of_live, live_processes = set(sh.leftovers()), psutil.Process(live.pid)
    doomed = sh.start(SLEEPER)
    wait_until((sh / "began").exists)
    assert {path.stat().st_mode & 0o777 for path in set(sh.leftovers()) - of_live} == {0o700}
    doomed.kill()
    wait_until(
        lambda: set(sh.processes()) <= {live_processes, *live_processes.children(recursive=True)}, 5
    )
    sh("mrsort sort -k k in.csv -o out.csv")
    assert set(sh.leftovers()) == of_live
    live.terminate()
    live.wait()
    (sh.temp / "mrsort-0123456789ab").rmdir()


@pytest.mark.parametrize("options", ["", "--split-size 150K", "--split-size 9K"])
def test_a_file_size_limit_leaves_the_old_output(sh, options):
    sh.write("in.csv", GIVEN)
    assert "ulimit -f" in sh.error(
        f"echo old > out.csv; ulimit -f 100; mrsort sort -k k in.csv -o out.csv {options}"
    )
    assert sh.read("out.csv") == "old\n"


@pytest.mark.parametrize(
    ("options", "remedy"),
    [("-T small -o out.csv", "--temp-dir"), ("-o small/out.csv", "somewhere else")],
)
def test_a_full_disk_names_the_place_and_leaves_the_old_output(sh, options, remedy):
    mounting = "unshare --map-root-user --mount"
    if not shutil.which("unshare") or subprocess.run([*mounting.split(), "true"]).returncode:
        pytest.skip("a private file system cannot be mounted here")
    sh.write("in.csv", GIVEN)
    script = (
        "mount -t tmpfs -o size=64k none small; echo old | tee out.csv > small/out.csv; "
        f"mrsort sort -k k in.csv --split-size 40K {options}; echo $?; "
        "cat out.csv small/out.csv; ls -A small"
    )
    out, said = sh.run(f"mkdir small; {mounting} sh -c '{script}'")
    assert out == "2\nold\nold\nout.csv\n"
    assert "mrsort: small" in said and "No space left" in said and remedy in said


def test_a_full_device_on_standard_output_is_an_error(sh):
    assert "No space left" in sh.error("mrsort sort -k k > /dev/full", GIVEN)


@pytest.mark.slow
def test_thousands_of_inputs_and_spills_need_few_descriptors(sh):
    for number, row in enumerate(GIVEN.splitlines()[1:2001]):
        sh.write(f"in/{number:04}.csv", f"k,n\n{row}\n")
    assert (
        sh("ulimit -n 32; mrsort sort -k k in -j 2 --split-size 1K --stats s")
        == numbered_rows(2000)[1]
    )
    assert sh("ulimit -n 32; mrsort sort -k k in -j 64 --split-size 1K") == numbered_rows(2000)[1]


@pytest.mark.parametrize("overwrite", ["", "--overwrite"])
def test_of_two_runs_with_one_directory_one_wins_whole(sh, overwrite):
    if overwrite:
        sh("echo old | mrsort stream -input - -output out")
    slow = sh.start(
        f"echo slow | mrsort stream -input - -output out {overwrite} -mapper 'touch began; "
        "until test -e go; do sleep 0.05; done; cat'"
    )
    wait_until((sh / "began").exists)
    sh(f"echo quick | mrsort stream -input - -output out {overwrite}; touch go")
    assert "something else wrote there" in sh.finish(slow, 2)[1]
    assert sh.read("out/part-00000") == "quick\t\n"


def test_a_task_that_fails_after_some_of_its_rows_were_sent_is_not_run_again(sh):
    out, said = sh.run(
        "echo | mrsort stream -input - -output - -reducer 'seq 1000000; exit 1'", status=2
    )
    lines = out.split()
    assert lines and lines == [str(n) for n in range(1, len(lines) + 1)]
    assert "after some of its rows were sent" in said


@pytest.mark.parametrize("which", [0, 1])
def test_a_spill_of_a_compressed_file_is_made_again(sh, which):
    command = job_that(sh, "map", f"once('flag') and os.unlink(spills()[{which}])")
    sh("gzip in.csv; " + command.replace("in.csv", "in.csv.gz"))
    assert_as_in_a_clean_run(sh)


def test_a_hundred_named_outputs_need_few_descriptors(sh):
    sh.job("""
        lines, outputs = True, [f"o{n}" for n in range(100)]
        def map(self, row, ctx):
            ctx.write(f"o{int(row) % 100}", row)
    """)
    sh("ulimit -n 32; seq 0 99999 | mrsort run job.py - out -j 2")
    assert sh("cat out/o99-*").split() == [str(n) for n in range(99, 100_000, 100)]


def test_a_job_that_swallows_a_signal_is_stopped_all_the_same(sh):
    sh.job("""
        lines = True
        def map(self, row, ctx):
            try:
                os.kill(os.getpid(), signal.SIGTERM)
                yield row, None
            except:
                pass
    """)
    assert sh.run("mrsort run job.py - out -j 1", "a\n", status=143) == ("", "")
    assert not (sh / "out").exists()


@pytest.mark.parametrize(
    "command", ["run job.py in out", "stream -input in -output out -mapper ./slow"]
)
def test_there_are_no_more_workers_than_descriptors_allow(sh, command):
    for number in range(40):
        sh.write(f"in/{number}", f"{number}\n")
    sh.job("lines = True\ndef map(self, row, ctx): yield row, time.sleep(0.3)")
    sh.write("slow", "#!/bin/sh\nsleep 0.3; cat\n").chmod(0o755)
    sh(f"ulimit -n 32; mrsort {command} -j 64")
    assert sorted(map(int, sh("cat out/part-*").split())) == list(range(40))
    assert 4 < sh.record("out")["workers"] < 32


def test_a_folder_of_another_machine_is_never_swept(tmp_path, monkeypatch):
    """Its lock can be taken from here, as on NFS with local locks."""
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(os, "uname", lambda: SimpleNamespace(nodename="elsewhere"))
        theirs = Workspace(tmp_path)
    ours = Workspace(tmp_path)
    for workspace in (theirs, ours):
        workspace.create()
        workspace._unlock()
    sweep(tmp_path)
    assert list(map(str, tmp_path.iterdir())) == [theirs.path]


@pytest.mark.parametrize("is_dead", [False, True])
def test_a_lock_is_closed_before_it_is_removed(tmp_path, monkeypatch, is_dead):
    def unlink(path, **options):
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
        os.remove(path, **options)

    workspace = Workspace(tmp_path)
    workspace.create()
    monkeypatch.setattr(os, "unlink", unlink)
    if is_dead:
        workspace._unlock()
        sweep(tmp_path)
    else:
        workspace.remove()
    assert list(tmp_path.iterdir()) == []


def test_a_late_task_cannot_keep_the_folder_from_being_removed(tmp_path, monkeypatch):
    def unlink(path, **options):
        with suppress(FileNotFoundError):
            os.mkdir(f"{workspace.path}/late")
        os.remove(path, **options)

    workspace = Workspace(tmp_path)
    workspace.create()
    monkeypatch.setattr(os, "unlink", unlink)
    workspace.remove()
    assert list(tmp_path.iterdir()) == []
