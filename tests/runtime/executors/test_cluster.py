"""On a real Dask scheduler and two real workers, which cannot import the tests' jobs."""

import shutil
import signal
import socket
import subprocess

import psutil
import pytest
from distributed import Client

import mrsort
from benchmarks.cluster import running_cluster
from tests.support import numbered_rows, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]
GIVEN, SORTED = numbered_rows(20_000)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def test_every_port_is_on_the_loopback(cluster):
    sockets = [
        each for p in cluster.processes.values() for each in psutil.Process(p.pid).net_connections()
    ]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "command",
    [
        "sort -k k,n:desc in.csv --reducers 1 -o OUT",
        "sort -k n quoted.csv -o OUT",
        "sort -k k -u -o OUT < in.csv",
        "sort -k n dump.txt -t :: --escape '\\' --comment '#' --skip-footer 1 -o OUT",
        "join in.csv quoted.csv -k n -o OUT",
        "group -k k -a median:n -a sum:n in.csv -o OUT",
        "window --group-by k -k n -a lead:n -a cumsum:n in.csv --reducers 2 -o OUT",
        "diff in.csv in.csv -k n -o OUT",
        "sort -k k -u --keep-order in.csv -o OUT",
        "run delay-count $FLIGHTS OUT --reducers 3",
        "run jobs/job.py in.csv OUT --reducers 2",
        "run jobs/steps.py rows=in.csv OUT --reducers 2 --total",
        "stream -input in.csv -output OUT -files jobs/m.sh -mapper m.sh -reducer 'uniq -c'",
    ],
)
def test_results_and_counters_are_those_of_a_local_run(sh, cluster, command):
    sh.write("in.csv", GIVEN)
    lines = (f'{n % 97}::a\\\n{n}\\::\n#{n}::"\n' for n in range(4000))
    sh.write("dump.txt", f'n::memo\n{"".join(lines)}"end\n')
    sh.write(
        "quoted.csv",
        "n,memo\n" + "".join(f'{n % 97},"a\n{n},6"" nail"\n{n},6" nail\n' for n in range(4000)),
    )
    sh.write("jobs/m.sh", "cut -d, -f1")
    sh.write(
        "jobs/helper.py",
        "from typing import NamedTuple\nclass Key(NamedTuple):\n  k: str\n"
        "  def twice(s): return s.k * 2",
    )
    sh.job(
        "def map(s, r, c): yield helper.Key(r['k']), 1\n"
        "def reduce(s, g, r, c): yield g.twice(), sum(r.values())",
        "jobs/job.py",
        above="import helper",
    )
    sh.write(
        "jobs/steps.py",
        "import mrsort, job\nclass First(mrsort.Job): inputs = {'rows': job.Job}\n"
        "class Last(mrsort.Job): reduce = job.Job.reduce\n"
        "class Both(mrsort.Pipeline): steps = First, Last",
    )
    for name, where in (("here", ""), ("there", f"--cluster {cluster.address}")):
        sh(f"mrsort {command.replace('OUT', name)} --split-size 20K --stats {name}.json {where}")
    sh("diff -r -x _job.json -x _index here there")
    here, there = (sh.counters(f"{name}.json") for name in ("here", "there"))
    assert all(
        here[name] == there[name]
        for name in ("Map input records", "Map output records", "Reduce output records")
    )


def test_a_client_can_be_given_and_stays_open(sh, cluster):
    with Client(cluster.address) as client:
        mrsort.sort(
            sh.write("in.csv", GIVEN), sh / "out.csv", "k", cluster=client, split_size="20K"
        )
        assert client.submit(abs, -1).result() == 1
    assert sh.read("out.csv") == SORTED


def test_all_workers_share_the_tasks_and_write_one_file(sh, cluster):
    given, expected = numbered_rows(400_000)
    sh.write("in.csv", given)
    sh(f"mrsort sort -k k in.csv -o out --split-size 200K --stats s --cluster {cluster.address}")
    assert sh.read("out") == expected
    assert len({task["worker"] for task in sh.record("s")["tasks"]}) == 2


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_worker_that_is_killed_changes_nothing(sh, cluster, phase):
    sh.write("in.csv", GIVEN)
    sh.job(
        f"""
        def setup(self, ctx):
            if ctx.phase == {phase!r}:
                try:
                    os.symlink(str(os.getpid()), {str(sh / "pid")!r})
                except FileExistsError:
                    return
                time.sleep(99)
        def map(self, row, ctx):
            yield (int(row["k"]), int(row["n"])), None
        """
    )
    run = sh.start(f"mrsort run job.py in.csv out --split-size 20K --cluster {cluster.address}")
    pid = int(wait_until(lambda: (sh / "pid").is_symlink() and str((sh / "pid").readlink())))
    cluster.kill(next(name for name, process in cluster.processes.items() if process.pid == pid))
    sh.finish(run)
    cluster.start_workers(f"after-{phase}")
    assert "k,n\n" + sh.read("out/part-r-00000") == SORTED
    assert sh.counters("out")["Map input records"] == 20_000


def test_a_command_that_hangs_is_ended_and_tried_again(sh, cluster):
    mapper = "'mkdir flag 2> /dev/null && sleep 99; cat'"
    assert (
        sh(
            f"mrsort stream -input - -output - -mapper {mapper} --task-timeout 2 --cluster "
            f"{cluster.address}",
            "a\n",
        )
        == "a\t\n"
    )


def test_a_task_is_not_timed_by_the_file_servers_clock(sh, cluster):
    mapper = "'touch -t 200001010000 mrsort-*/attempt-*; sleep 2; cat'"
    options = f"-T . --task-timeout 60 --attempts 1 --cluster {cluster.address}"
    assert sh(f"mrsort stream -input - -output - -mapper {mapper} {options}", "a\n") == "a\t\n"


def test_ctrl_c_cancels_the_tasks_and_cleans_up(sh, cluster):
    sh.write("in.csv", GIVEN)
    run = sh.start(
        "exec mrsort stream -input in.csv -output out -mapper 'touch began; "
        f"sleep 99' --split-size 9K --cluster {cluster.address}"
    )
    wait_until((sh / "began").exists)
    run.send_signal(signal.SIGINT)
    assert sh.finish(run, 130) == ("", "")
    wait_until(
        lambda: not any(psutil.Process(p.pid).children() for p in cluster.processes.values()), 10
    )
    assert not (sh / "out").exists()


@pytest.mark.parametrize(
    ("package", "words"),
    [("__version__ = '0.0.1'", "has mrsort 0.0.1"), ("raise ImportError", "has no mrsort")],
)
def test_a_worker_with_another_version_is_named(sh, cluster, package, words):
    sh.write("old/mrsort/__init__.py", package)
    name = f"odd-{len(package)}"
    cluster.start_workers(name, environment={"PYTHONPATH": str(sh / "old")})
    said = sh.error(f"mrsort sort -k k --cluster {cluster.address}", GIVEN)
    cluster.kill(name)
    assert name in said and words in said


def test_a_worker_that_cannot_see_the_storage_is_named(sh, cluster):
    """To each process, /proc/self/cwd is its own working folder."""
    said = sh.error(
        f"mkdir mine; mrsort sort -k k -T /proc/self/cwd/mine --cluster {cluster.address}", GIVEN
    )
    assert "the worker " in said and "cannot see /proc/self/cwd/mine (--temp-dir)" in said


def test_an_unreachable_scheduler_is_an_error_that_keeps_secrets(sh):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        said = sh.error(
            f"mrsort sort -k k --cluster tcp://127.0.0.1:{unused.getsockname()[1]}?token=hunter2",
            GIVEN,
        )
        assert "hunter2" not in said
        said = sh.error(
            f"mrsort sort -k k --cluster tcp://127.0.0.1:{unused.getsockname()[1]}", GIVEN
        )
    assert "cannot reach a Dask scheduler at tcp://127.0.0.1" in said


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_dasks_tls_settings_work(sh, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = {
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(certificate),
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    }
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        tls[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = str(key)
        tls[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = str(certificate)
    with running_cluster(tmp_path / "cluster", 1, tls, "tls") as secured:
        assert "TLS" in sh.error(f"mrsort sort -k k --cluster {secured.address}", GIVEN)
        sh.environment |= tls
        assert sh(f"mrsort sort -k k --cluster {secured.address} --stats s", GIVEN) == SORTED
    assert "pem" not in sh.read("s")


def test_a_job_has_one_copy_of_its_globals_for_each_thread(sh, tmp_path):
    for name, rows in (("a", 3), ("b", 2), ("c", 1)):
        sh.write(f"in/{name}", "k\n" + "1\n" * rows)
    sh.write("conf.py", "FILE = None\ndef load(name):\n  global FILE\n  FILE = name[-1]")
    sh.job(
        """
        combine = mrsort.SUM
        def setup(self, ctx):
            conf.load(ctx.input_file or "-")
            time.sleep(0.3)
        def map(self, row, ctx):
            yield f"{conf.FILE} {decimal.Decimal(1) / 3}", 1
        """,
        above="import conf, decimal\ndecimal.getcontext().prec = 2",
    )
    with running_cluster(tmp_path / "cluster", 0) as threaded:
        threaded.launch_worker("threads", "--nthreads", "3")
        threaded.await_workers("threads")
        found = sh(f"mrsort run job.py in - --cluster {threaded.address}")
    assert found == "a 0.33\t3\nb 0.33\t2\nc 0.33\t1\n"


def test_a_job_that_hangs_on_every_worker_is_tried_again(sh, cluster):
    sh.job(
        f"""
        def map(self, row, ctx):
            tried = len(glob.glob("{sh.folder}/attempt*"))
            os.mkdir(f"{sh.folder}/attempt{{tried}}")
            time.sleep(999 if tried < 2 else 0)
            yield 1, 1
        """,
        above="import glob",
    )
    options = f"--task-timeout 0.5 --cluster {cluster.address}"
    assert sh(f"mrsort run job.py - - {options}", "k\n1\n") == "1\t1\n"
    assert len(list(sh.folder.glob("attempt*"))) == 3


def test_a_task_that_crashes_takes_only_as_many_workers_as_it_has_attempts(sh, cluster):
    sh.job("def map(self, row, ctx): os._exit(1)")
    said = sh.error(f"mrsort run job.py - - --attempts 1 --cluster {cluster.address}", "k\n1\n")
    dead = [name for name, process in cluster.processes.items() if process.poll() is not None]
    for name in dead:
        cluster.kill(name)
        cluster.start_workers(f"after-{name}")
    assert "failed after 1 attempt: its worker died" in said and len(dead) == 1
