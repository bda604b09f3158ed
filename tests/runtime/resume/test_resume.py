"""A run that is killed or fails, and is then given again."""

import os
import random
import re
import shutil
import signal
import struct
import tempfile
import time
from functools import cache

import pytest

import mrsort
from mrsort.operations.run.digests import digests_of
from mrsort.operations.run.maker import load
from mrsort.runtime.resume.journal import Journal
from mrsort.shuffle.spill import Spill
from tests.support import numbered_rows, wait_until

GIVEN, SORTED = numbered_rows(20_000)
KILLED = "python $ROOT/tests/runtime/resume/killed.py"
RECORDS = ("Map input records", "Map output records", "Reduce output records")
PIPELINE = """
import mrsort

class Sums(mrsort.Job):
    columns, outputs = {"k": int, "n": int}, ("odd", "big")

    def map(self, row, ctx):
        ctx.count("Rows", "seen")
        if row["n"] % 999 == 1:
            ctx.write("odd", row["n"])
        yield row["n"] // 2, row["k"]

    def reduce(self, key, records, ctx):
        ctx.write("big", key) if key % 100 == 0 else None
        yield sum(records.values()), [key] * 9

class Last(mrsort.Job):
    outputs = "big"

    def reduce(self, key, records, ctx):
        ctx.write("big", key)
        yield key, next(records.values())

class Both(mrsort.Pipeline):
    steps = Sums, Last
"""
MAPS, BOTH = ["1:map"], ["1:map", "1:reduce"]
STEPS = [*BOTH, "2:map", "2:reduce"]
SKIPPING = "--bad-rows skip --rejects OUT.bad"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def kept(sh):
    (folder,) = sh.temp.glob("mrsort-kept-*")
    return folder


def log_of(sh):
    return [tuple(line.split()) for line in sh.read("log").splitlines()]


def kill(sh, command, phase, tasks, seconds=1e-6):
    return sh.run(f"{KILLED} {phase} {tasks} {seconds} {command} --resume; true", status=137)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "phases"),
    [
        ("sort -k k in.csv -o OUT", BOTH),
        (f"run job.py bad.csv OUT --reducers 8 {SKIPPING}", STEPS),
        slow(f"sort -k k:num bad.csv -o OUT --reducers 2 {SKIPPING}", BOTH),
        slow("sort -k k in.csv.gz > OUT", MAPS),
        slow("sort -k k in.csv -o OUT --reducers 8 --partial --compress", BOTH),
        slow("sort -k k --split --hive in.csv -o OUT", BOTH),
        slow("sort -k k --top 15 --keep-order in.csv -o OUT", [*MAPS, "1:rekey", "1:reduce"]),
        slow("sort -k n -m in.csv in.csv -o OUT", BOTH),
        slow("join -k n in.csv in.csv --suffix 2 -o OUT --format parquet", BOTH),
        slow("group -k k -a median:n in.csv -o OUT", BOTH),
        slow("window --group-by k -k n -a cumsum:n in.csv -o OUT --reducers 3", BOTH),
        slow("diff in.csv in.csv -k n -o OUT", BOTH),
        slow("run job.py in.csv - --reducers 8 --total > OUT", STEPS[:3]),
        slow("run job.py in.csv OUT --reducers 8 --format parquet", STEPS),
        slow("stream -input in.csv -output OUT -reducer 'uniq -c' -numReduceTasks 8", BOTH),
    ],
)
def test_a_run_that_is_killed_in_each_phase_ends_as_a_clean_one_does(sh, command, phases):
    sh.write("in.csv", GIVEN)
    sh.write("bad.csv", GIVEN.replace("\n7,", "\nseven,"))
    sh.write("job.py", PIPELINE)
    sh("gzip -k in.csv")
    command += " --split-size 12K -q --stats OUT.json"
    sh(f"{KILLED} never 1 1 {command.replace('OUT', 'clean')} -j 2")
    chance, command, workers = random.Random(command), command.replace("OUT", "out"), 2
    for phase in phases:
        for _ in range(2):
            limits = f"-j {workers} -S {chance.choice(['1G', '64M'])}"
            killing = f"{phase} {chance.randint(1, 2)} {chance.uniform(1e-6, 0.002)}"
            sh.run(f"{KILLED} {killing} {command} {limits} --resume; true", status=137)
            workers = chance.choice([1, 2])
    before = len(log_of(sh))
    sh(f"{KILLED} never 1 1 {command} --resume")
    sh("diff -r -x _job.json -x _index clean out; test ! -e clean.bad || cmp clean.bad out.bad")

    clean, resumed, log = sh.record("clean.json"), sh.record("out.json"), log_of(sh)
    assert [sh.counters("out.json")[name] for name in RECORDS] == [
        sh.counters("clean.json")[name] for name in RECORDS
    ]
    assert resumed["counters"].get("Rows") == clean["counters"].get("Rows")
    assert resumed["warnings"] == clean["warnings"]
    for at, (event, *task) in enumerate(log):
        assert event == "began" or ("began", *task) not in log[at:]
    assert {phase for event, phase, _ in log[:before] if event == "finished"} >= set(phases)
    listed = [
        (f"{task.get('step', 1)}:{task['kind']}", str(task["number"])) for task in resumed["tasks"]
    ]
    assert sorted(listed) == sorted(
        each[1:] for each in log[before:] if each[0] == "began" and "rekey" not in each[1]
    )


FAILING = """
lines = True
def map(s, text, c):
    if text == "0,19000" and os.path.exists("fail"):
        raise ValueError
    yield text, c.params.get("p", helper.VALUE)
"""
RUN = "mrsort run job.py in.csv out --split-size 12K --resume -j 1 -q"


@pytest.fixture
def failed(sh):
    """A job has failed near the end of its input, and would not fail again."""
    sh.write("in.csv", GIVEN)
    sh.write("helper.py", "VALUE = 1")
    sh.job(FAILING, above="import helper")
    said = sh.error(f"touch fail; {RUN}")
    assert f"kept in {kept(sh)}; to go on" in said
    assert [each.name for each in sh.folder.glob("*out*")] + sh.leftovers()[1:] == []
    (sh / "fail").unlink()
    return sh


def test_a_run_that_failed_goes_on_and_a_mistyped_one_costs_nothing(failed):
    assert "is not a directory" in failed.error(f"{RUN} -T nowhere")
    assert "cannot read" in failed.error(RUN.replace("in.csv", "typo.csv"))
    assert "resuming from" in failed.run(RUN.removesuffix(" -q") + " -S 1M -j 2 --keep-temp")[1]
    record = failed.record("out")
    assert record["resumed"]["maps"] > 10 > len(record["tasks"])
    assert f"had finished {record['resumed']['maps']} map tasks" in failed("mrsort report out")
    (spills,) = failed.temp.iterdir()
    assert "kept" not in spills.name
    shutil.rmtree(spills)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (
            "cp -p in.csv was; printf K | dd of=in.csv conv=notrunc; touch -r was in.csv",
            "",
            "the input in.csv",
        ),
        ("echo '# more' >> job.py", "", "job.py has changed"),
        ("echo VALUE = 2 > helper.py", "", "helper.py has changed"),
        ("", "-D p=2", "a parameter has changed"),
        ("", "--reducers 2", "an option has changed"),
    ],
)
def test_a_change_starts_afresh_and_says_so(failed, change, options, words):
    said = failed.run(f"{change}\n{RUN} {options}")[1]
    assert (words in said, "starts afresh" in said) == (True, True)
    assert "resumed" not in failed.record("out")
    assert len(failed.record("out")["tasks"]) > 14


def test_the_job_of_another_checkout_is_a_change_and_an_old_output_is_not(failed):
    failed("mkdir new; cp *.py new; echo >> new/job.py; touch new/fail")
    again = f"mrsort run job.py {failed.folder}/in.csv ../out --split-size 12K --resume -j 1"
    failed.error(f"touch fail; {again.replace('../', '')}")
    assert "job.py has changed" in failed.error(f"cd new; {again}")
    failed(f"cd new; rm fail; mrsort run job.py job.py ../out; {again} --overwrite")
    assert failed.record("out")["resumed"]["maps"] > 10


def test_less_memory_changes_no_batch_and_no_byte(sh):
    sh.write("in.csv", GIVEN)
    sh.job("def map_batch(s, b, c): yield from [(len(b), n) for n in b['n'].tolist()]")
    command = "run job.py in.csv OUT --split-size 50K --format msgpack --total --reducers 2"
    kill(sh, f"{command.replace('OUT', 'out')} -j 1", "1:map", 1)
    sh(f"mrsort {command.replace('OUT', 'out')} --resume -S 100K")
    sh(f"mrsort {command.replace('OUT', 'clean')} -j 1; diff -r -x _job.json out clean")


class Failing(mrsort.Job):
    lines = True

    def __init__(self, marker, words):
        self.marker, self.words = marker, words

    def map(self, line, ctx):
        yield line, len(self.words)

    def reduce(self, key, records, ctx):
        os.stat(self.marker)
        yield from records


def test_from_python_a_jobs_state_and_the_version_count_too(sh, monkeypatch):
    def run(*words):
        job = Failing(sh / "marker", set(words))
        return mrsort.run(job, source, sh / "out", resume=True, workers=1, temp_dir=sh.temp)

    source = sh.write("in", "a\n")
    with pytest.raises(mrsort.JobError) as caught:
        run("x")
    assert str(kept(sh)) in caught.value.__notes__[0]
    with (
        pytest.raises(mrsort.JobError),
        pytest.warns(mrsort.DataWarning, match="the job has changed"),
    ):
        run("y", "z")
    monkeypatch.setattr(mrsort, "__version__", "9")
    with (
        pytest.raises(mrsort.JobError),
        pytest.warns(mrsort.DataWarning, match="version of mrsort"),
    ):
        run("y", "z")
    (sh / "marker").touch()
    assert run("z", "y")["resumed"] == {"steps": 0, "maps": 1, "reduces": 0}


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("sort -k k:order=@extra in.csv -o out", "echo 5 >> extra"),
        ("sort --shuffle in.csv -o out --seed 1$(wc -l < extra)", "echo >> extra"),
        ("stream -input in.csv -output out -mapper 'sh $PWD/ex*.sh'", "echo cat -s > extra.sh"),
        ("stream -input in.csv -output out -mapper 'sh extra.sh'", "echo cat -s > extra.sh"),
    ],
)
def test_another_seed_order_file_or_script_starts_afresh(sh, command, change):
    sh.write("in.csv", GIVEN)
    command += " --split-size 40K"
    sh("echo cat | tee extra extra.sh")
    assert "keeping finished work in" in kill(sh, command, "1:map", 1)
    assert "starts afresh" in sh.run(f"{change}; mrsort {command} --resume")[1]


def typed_in(number):
    names = {}
    exec(f"def inner(): return {number}\nclass Helper:\n def own(s): return inner()", names)
    return names["Helper"]()


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [[12.0, 1.0], [2.0, 1.01]][n],
        lambda n: re.compile(f"a{n}"),
        lambda n: struct.Struct(f"{n}s"),
        lambda n: {n: 0}.keys(),
        lambda n: cache(lambda: n),
        typed_in,
    ],
)
def test_whatever_a_job_holds_is_compared(make):
    def digests(held):
        return digests_of(load(type("Held", (mrsort.Job,), {"held": held}), {}, combiner=True))

    assert digests(make(0)) == digests(make(0)) != digests(make(1))


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("phase", "pattern", "damage", "maps_again"),
    [
        ("1:map", "map-00000-0.spill", lambda path: flip(path, 5000), {"0"}),
        ("1:map", "map-00001-0.spill", lambda path: path.unlink(), {"1"}),
        ("1:map", "step-1/journal", lambda path: os.truncate(path, path.stat().st_size - 1), {"1"}),
        slow("1:map", "work-*/journal", lambda path: flip(path, 40), {"0", "1"}),
        ("1:reduce", "map-00000-0.spill", lambda path: flip(path, 5000), set()),
        ("1:reduce", "output", lambda path: flip(path, 100), {"0", "1", "2"}),
    ],
)
def test_what_is_damaged_is_done_again(sh, phase, pattern, damage, maps_again):
    """The spills are large enough for their merged starts to be freed."""
    rows = [f"{n * 7919 % 30_000},{'x' * 100}\n" for n in range(30_000)]
    sh.write("in.csv", "k,v\n" + "".join(rows))
    command = "sort -k k in.csv -o out --split-size 1100K -j 1"
    kill(sh, command, phase, 2 if phase == "1:map" else 70)
    finished = {
        number for event, own, number in log_of(sh) if (event, own) == ("finished", "1:map")
    }
    (path,) = kept(sh).rglob(pattern)
    damage(path)
    sh(f"{KILLED} never 1 1 {command} -S 1M --resume --stats s.json")
    assert sh.read("out") == "k,v\n" + "".join(sorted(rows, key=lambda row: int(row.split(",")[0])))
    again = {str(task["number"]) for task in sh.record("s.json")["tasks"] if task["kind"] == "map"}
    assert again & finished == maps_again


def test_a_damaged_step_is_done_again(sh):
    sh.write("in.csv", GIVEN[:5000].rpartition("\n")[0])
    sh.write("job.py", PIPELINE)
    kill(sh, "run job.py in.csv out -j 1", "2:map", 1)
    for path in kept(sh).rglob("step-1/*"):
        flip(path, 1)
    assert "step 1 wrote is damaged" in sh.run("mrsort run job.py in.csv out --resume")[1]
    sh("mrsort run job.py in.csv clean; diff -r -x _job.json clean out")


def test_a_drawn_seed_and_a_corrected_guess_are_kept(sh):
    sh.write("in.csv", GIVEN + "".join(f"word{n},0\n" for n in range(25_000)))
    command = "sort -k k --shuffle in.csv -o out --split-size 40K -j 1"
    seed = kill(sh, command, "1:reduce", 1).split("--seed ")[1].split()[0]
    command += f" --seed {seed} --max-row-size 1M"
    kill(sh, command, "1:reduce", 1)
    sh(f"{KILLED} never 1 1 {command.partition(' --seed')[0]} --resume --stats s.json")
    sh(f"mrsort {command} -o clean")
    assert sh.read("out") == sh.read("clean")
    assert {task["kind"] for task in sh.record("s.json")["tasks"]} == {"reduce"}


def test_two_runs_cannot_take_the_same_work_and_a_stopped_one_says_where_it_is(sh):
    waiting = "os.mkdir('began'); time.sleep(99 * os.path.exists('wait'))"
    sh.job(f"lines = True\ndef map(s, text, c): yield 0, 0\ndef reduce(s, k, r, c): {waiting}")
    command = "mrsort run job.py job.py out --resume"
    first = sh.start(f"touch wait; exec {command}")
    wait_until((sh / "began").exists)
    assert "another run is using" in sh.error(command)
    first.send_signal(signal.SIGINT)
    assert f"kept in {kept(sh)}" in sh.finish(first, 130)[1]
    sh(f"rm -r wait began; {command}")
    assert sh.record("out")["resumed"]["maps"] == 1


def test_a_failure_before_any_task_keeps_what_was_there(sh):
    sh.write("in.csv", GIVEN)
    command = "sort -k k in.csv -o out --split-size 40K --bad-rows skip --rejects bad/rows"
    sh("mkdir bad")
    kill(sh, command, "1:map", 2)
    assert "work is kept" in sh.error(f"rm -r bad; mrsort {command} --resume")
    sh(f"mkdir bad; mrsort {command} --resume --stats s.json")
    assert (sh.read("out"), sh.record("s.json")["resumed"]["maps"] >= 2) == (SORTED, True)


def test_other_runs_sweep_kept_work_only_after_seven_days(failed):
    for days, is_left in ((6.9, True), (7.1, False)):
        os.utime(kept(failed), (time.time() - days * 86_400,) * 2)
        mrsort.sort(failed / "helper.py", failed / "other", lines=True, temp_dir=failed.temp)
        assert bool(failed.leftovers()) == is_left


@pytest.mark.parametrize("command", ["sort", "sort in /dev/stdin", "group -a count fifo"])
def test_a_pipe_is_refused_at_the_start(sh, command):
    assert "cannot be resumed" in sh.error(f"mkfifo fifo; echo a > in; mrsort {command} --resume")


@pytest.mark.skipif(not os.path.isdir("/dev/shm"), reason="there is no other file system at hand")
@pytest.mark.parametrize(("output", "phase"), [("out/", "1:reduce"), ("out", "1:map")])
def test_the_output_may_be_on_another_disk(sh, output, phase):
    sh.write("in.csv", GIVEN)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        command = f"sort -k k in.csv -o {output} --split-size 40K -T {folder}"
        kill(sh, command, phase, 2)
        sh(f"{KILLED} never 1 1 {command} --resume --stats s.json")
        assert os.listdir(folder) == []
    assert sh.read("out/part-r-00000" if output == "out/" else "out") == SORTED
    assert sh.record("s.json")["resumed"]["reduces" if output == "out/" else "maps"] >= 2


def test_a_journal_is_read_as_far_as_it_is_whole_and_only_as_known_types(tmp_path):
    path, entries = tmp_path / "journal", [(1, [2**99, "\udc80"]), {3: b""}, Spill("a", 1, 2, 3)]
    journal = Journal(str(path), [Spill])
    for entry in entries:
        journal.add(entry)
    whole = path.read_bytes()
    assert list(Journal(str(path), ()).read()) == entries[:2]
    for size in range(len(whole)):
        path.write_bytes(whole[:size] + b"\xff" * 20)
        torn = Journal(str(path), [Spill])
        found = list(torn.read())
        torn.add("more")
        assert found == entries[: min(2, len(found))]
        assert list(Journal(str(path), [Spill]).read()) == [*found, "more"]
