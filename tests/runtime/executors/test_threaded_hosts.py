"""mrsort is a safe guest in a program that has threads. Each test is such a program."""

import os
import shutil
import textwrap

import pytest

from tests.support import numbered_rows, wait_until

pytestmark = pytest.mark.slow
PRELUDE = """
import fcntl, io, logging, os, socket, sqlite3, sys, threading, time
import mrsort

def beside(function, *args, **options):
    thread = threading.Thread(target=function, args=args, kwargs=options, daemon=True)
    thread.start()
    return thread

def wait_for(*paths):
    while not all(map(os.path.exists, paths)):
        time.sleep(0.005)

def job_of(function):
    def map(self, row, ctx):
        yield row["k"], function(row["k"])
    return type("Job", (mrsort.Job,), {"columns": {"k": int}, "map": map})

def waiting_job(name):
    def wait(k):
        open(f"{name}.began", "w").close()
        wait_for(f"{name}.go")
    return job_of(wait)

def run(job, output="-", **options):
    mrsort.run(job, "in.csv", output, **{"workers": 2, "split_size": 2, **options})
"""
POLARS = """
import polars as pl
NAMES = pl.DataFrame({"k": range(50000), "name": [f"n{k}" for k in range(50000)]}).sort("name")

def name_of(k):
    return NAMES.lazy().filter(pl.col("k") == k).sort("name").collect()["name"][0]
"""
NAMED = "3\tn3\n5\tn5\n"


def program(sh, *parts):
    sh.write("in.csv", "k\n5\n3\n")
    sh.write("app.py", "".join(map(textwrap.dedent, (PRELUDE, *parts))))
    return "exec timeout --foreground 40 python app.py"


@pytest.mark.parametrize(
    ("call", "rows"),
    [
        ('mrsort.sort("in.fifo", "out/", "k", **options)', 40_000),
        ('mrsort.join("in.fifo", "in.csv", "out/", "k", how="left", **options)', 40_000),
        ('mrsort.stream("in.fifo", "out", mapper="cat", **options)', 40_001),
        ('mrsort.run(job_of(lambda k: pipe.name), "in.fifo", "out", **options)', 40_000),
    ],
)
def test_a_pipe_that_another_thread_feeds_comes_to_its_end(sh, call, rows):
    feeding = """
        def feed():
            global pipe
            with open("in.fifo", "w") as pipe:
                pipe.write("k\\n" + f"1{' ' * 99}\\n" * 40_000)

        os.mkfifo("in.fifo")
        beside(feed)
        options = {"workers": 2, "split_size": "256K"}
    """
    sh(program(sh, feeding, call))
    assert sh.counters("out")["Reduce output records"] == rows


def test_runs_in_threads_can_feed_one_another(sh):
    given, expected = numbered_rows(200_000)
    sh.write("big.csv", given)
    chain = """
        os.mkfifo("between")
        beside(mrsort.sort, "big.csv", "between", "n:desc", workers=2, split_size="64K")
        mrsort.sort("between", None, ["k", "n"], workers=2, split_size="64K")
    """
    assert sh(program(sh, chain)) == expected


def test_a_worker_keeps_no_pipe_socket_or_file_lock_of_the_program(sh):
    body = """
        out, into = os.pipe()
        near, far = socket.socketpair()
        fcntl.flock(locked := open("lock", "w"), fcntl.LOCK_EX)
        thread = beside(run, waiting_job("a"), "out")
        wait_for("a.began")
        os.close(into), near.close(), locked.close()
        print(os.read(out, 1), far.recv(1), fcntl.flock(open("lock"), fcntl.LOCK_EX))
        open("a.go", "w").close()
        thread.join()
    """
    assert sh(program(sh, body)) == "b'' b'' None\n"


def test_the_workers_of_every_run_end_with_a_killed_program(sh):
    body = """
        def restarting(name):
            # Its second worker is forked while every run is under way.
            def wait(k):
                if not os.path.exists(f"{name}.first"):
                    open(f"{name}.first", "w").close()
                    wait_for("a.first", "b.first", "c.first")
                    os._exit(1)
                open(f"{name}.second", "w").close()
                time.sleep(30)
            return job_of(wait)

        for name in "abc":
            job = restarting(name)
            job.database = sqlite3.connect(":memory:")  # so its workers keep files and sockets
            beside(run, job, name, workers=1, attempts=2)
        wait_for("a.second", "b.second", "c.second")
        os.kill(os.getpid(), 9)
    """
    sh.start(program(sh, body)).wait()
    wait_until(lambda: not sh.processes(), seconds=10)
    assert len(sh.leftovers()) == 6
    sh("mrsort sort in.csv -o sorted.csv")


def test_a_job_still_has_what_it_holds_and_what_the_program_changed(sh):
    sh.write("rates.py", "RATE = 1\n")
    body = """
        import csv, rates
        beside(time.sleep, 60)
        rates.RATE = 10
        csv.register_dialect("bars", delimiter="|")
        logging.basicConfig(filename="log", level=logging.INFO, format="%(message)s")
        notes, (out, into) = open("notes", "a", 1), os.pipe()
        database = sqlite3.connect("db", check_same_thread=False)
        database.executescript("create table t(x); insert into t values (100)")

        def holding(k):
            notes.write("note\\n"), os.write(into, b"!"), logging.info("logged")
            return k * rates.RATE, csv.get_dialect("bars").delimiter

        run(job_of(holding))
        run(job_of(lambda k: database.execute("select x from t").fetchone()[0]))
        print(os.read(out, 9))
    """
    assert sh(program(sh, body)) == "3\t30,|\n5\t50,|\n3\t100\n5\t100\nb'!!'\n"
    assert (sh.read("notes"), sh.read("log")) == ("note\n" * 2, "logged\n" * 2)


def test_what_a_job_reaches_by_a_long_way_round_is_kept(sh):
    sh.write("own/__init__.py", "")
    sh.write("own/pipes.py", "import os\nout, into = os.pipe()\ninto = open(into, 'wb', 0)\n")
    sh.write("own/jobs.py", "def send(k):\n    from . import pipes\n    pipes.into.write(b'!')\n")
    body = """
        import logging.handlers, multiprocessing, own.jobs, own.pipes
        queue, notes = multiprocessing.Queue(), open("notes", "a", 1)
        logging.root.addHandler(logging.handlers.QueueHandler(queue))
        queue.put_nowait = lambda entry: queue._writer.send(entry.msg)  # with no thread to wait for
        beside(time.sleep, 60)

        job = job_of(lambda k: (own.jobs.send(k), logging.warning("logged"))[0])
        job.table = {str(n): [n] for n in range(150_000)}
        run(job_of(own.jobs.send), "a"), run(job, "b")
        run(job_of(lambda k: logging.warning("again")), "c")
        run(job_of(lambda k: globals()["no" + "tes"].write("note\\n")), "d")
        print(os.read(own.pipes.out, 9), *(queue._reader.recv() for _ in range(4)))
    """
    assert sh(program(sh, body)) == "b'!!!!' logged logged again again\n"
    assert sh.read("notes") == "note\n" * 2


def test_a_lock_that_another_thread_holds_is_free_in_a_worker(sh):
    body = """
        class Stuck(io.FileIO):
            def write(self, data):
                if os.getpid() == main:
                    open("holding", "w").close()
                    time.sleep(60)
                return super().write(data)

        main, lock, log = os.getpid(), threading.Lock(), io.BufferedWriter(Stuck("log", "w"))

        def note(k):
            with lock:
                log.write(b"%d" % k)
                log.flush()

        beside(note, 0)
        wait_for("holding")
        run(job_of(note))
        os._exit(0)
    """
    assert sh(program(sh, body)) == "3\n5\n"
    assert sorted(sh.read("log")) == ["3", "5"]


def test_a_module_that_another_thread_is_importing_can_be_used(sh):
    sh.write("slow.py", "import time\nopen('importing', 'w').close()\ntime.sleep(1)\nX = 1\n")
    body = """
        beside(__import__, "slow")
        wait_for("importing")
        run(job_of(lambda k: __import__("slow").X))
    """
    assert sh(program(sh, body)) == "3\t1\n5\t1\n"


def test_an_import_that_begins_just_before_the_fork_is_begun_again(sh):
    sh.write("slow.py", "import time\nopen('importing', 'w').close()\ntime.sleep(1)\nX = 1\n")
    body = """
        beside(time.sleep, 60)
        go, fork = threading.Event(), os.fork
        beside(lambda: go.wait() and __import__("slow"))
        os.fork = lambda: go.set() or wait_for("importing") or fork()
        run(job_of(lambda k: __import__("slow").X))
    """
    assert sh(program(sh, body)) == "3\t1\n5\t1\n"


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_a_job_can_use_openmp_after_its_program_has(sh):
    source = "int f(void) { int n = 0;\n#pragma omp parallel num_threads(3) reduction(+:n)\n"
    sh("gcc -fopenmp -shared -fPIC -x c - -o omp.so", source + "n++;\nreturn n; }")
    body = """
        count = __import__("ctypes").CDLL("./omp.so").f
        count(), run(job_of(lambda k: count())), print(count())
    """
    assert sh(program(sh, body)) == "3\t3\n5\t3\n3\n"


class TestJobsThatNeedThreads:
    @pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs /proc")
    def test_one_is_forked_while_polars_has_started_no_pool(self, sh):
        body = "def map(self, row, ctx): yield SEEN[hash('a')], pl.Series([2, 1]).sort()[0]"
        sh.job(body, above="import polars as pl\nSEEN = {hash('a'): 'same'}\n")
        assert sh("timeout 40 mrsort run job.py - - -j 2 -q", "k\n5\n") == "same\t1\n"

    def test_a_large_table_does_not_hide_its_code_nor_pickling_its_traceback(self, sh):
        body = """
            table = {str(n): [n] for n in range(150_000)}
            def map(self, row, ctx):
                raise KeyError(name_of(5))
        """
        sh.job(body, above=POLARS)
        said = sh.error("timeout 40 mrsort run job.py - - -j 2", "k\n5\n")
        assert 'job.py", line' in said and "raise KeyError(" in said and "KeyError: 'n5'" in said

    @pytest.mark.parametrize("job", ["own.Job", "'own:Job'"])
    @pytest.mark.parametrize("held", ["None", "sqlite3.connect(':memory:')"])
    def test_a_module_that_the_program_has_changed_is_never_loaded_again(self, sh, job, held):
        above = f"{POLARS}import functools, sqlite3\nHELD, RATE = {held}, 1\n"
        above += "@functools.cache\ndef rate(): return (HELD, RATE)[1]\n"
        sh.job("def map(self, row, ctx): yield NAMES.width, rate()", "own.py", above)
        out, said = sh.run(program(sh, f"import own\nown.RATE = 100\nrun({job})"))
        assert out == "2\t100\n" * 2
        assert ("cannot be pickled" in said) == (held != "None")

    @pytest.mark.parametrize(
        ("above", "loads"),
        [
            (POLARS, 1),
            (POLARS + "import sqlite3\nname_of.held = sqlite3.connect(':memory:')\n", 2),
            (
                "from concurrent.futures import ThreadPoolExecutor\n"
                "POOL = ThreadPoolExecutor(1)\nPOOL.submit(int).result()\n"
                "def name_of(k): return POOL.submit('n{}'.format, k).result()\n",
                1,
            ),
        ],
        ids=["polars", "polars and what cannot be pickled", "a pool"],
    )
    def test_a_file_is_loaded_again_only_if_it_cannot_be_pickled(self, sh, above, loads):
        body = "columns = {'k': int}\ndef map(self, row, ctx): yield row['k'], name_of(row['k'])"
        sh.job(body, above=f"{above}print('loading')\n")
        out, said = sh.run("timeout 40 mrsort run job.py - - -j 2 -q", "k\n5\n3\n")
        assert (out, said) == (NAMED, "loading\n" * loads)

    def test_a_closure_keeps_the_state_and_the_log_of_its_program(self, sh):
        sh.write("rates.py", "RATE = 1\n")
        body = """
            import decimal, rates
            rates.RATE, decimal.getcontext().prec = 10, 3
            logging.basicConfig(filename="log", level=logging.INFO, format="%(message)s")

            def described(k):
                import rates
                logging.getLogger("job").info("hash %d", hash("text"))
                print("printed")
                return name_of(k), decimal.Decimal(rates.RATE) / 3

            run(job_of(described))
        """
        out, said = sh.run(program(sh, POLARS, body))
        assert (out, said.count("printed")) == ("3\tn3,3.33\n5\tn5,3.33\n", 2)
        first, second = sh.read("log").splitlines()
        assert first == second

    def test_its_own_error_comes_back_and_a_killed_worker_is_replaced(self, sh):
        body = """
            class Mine(mrsort.Error):
                pass

            def fail(k):
                if not os.path.exists("died"):
                    open("died", "w").close()
                    os.kill(os.getpid(), 9)
                raise Mine(name_of(k))

            try:
                run(job_of(fail), workers=1, attempts=2)
            except Mine as error:
                print(error)
        """
        assert sh(program(sh, POLARS, body)) == "n5\n"

    @pytest.mark.parametrize("held", ["sqlite3.connect(':memory:')", "Unloadable()"])
    def test_one_that_cannot_be_sent_is_still_forked(self, sh, held):
        body = f"""
            class Unloadable:
                def __reduce__(self):
                    return int, ("no number",)

            held = {held}
            run(job_of(lambda k: held and f"n{{k}}" if NAMES.width else None))
        """
        assert sh(program(sh, POLARS, body)) == NAMED


def test_only_what_jobs_print_goes_to_standard_error(sh):
    body = """
        def printing(name):
            job = waiting_job(name)
            job.cleanup = lambda self, ctx: print("job", name)
            return job

        stdout, threads = sys.stdout, []
        for name, output in (("a", "out"), ("b", "-")):
            threads.append(beside(run, printing(name), output, workers=1, split_size=None))
            wait_for(f"{name}.began")
        print("during", flush=True)
        for name, thread in zip("ab", threads):
            open(f"{name}.go", "w").close()
            thread.join()
        print("after", sys.stdout is stdout)
    """
    assert sh.run(program(sh, body)) == (
        "during\n3\n5\nafter True\n",
        "job a\njob a\njob b\njob b\n",
    )


def test_what_a_jobs_own_thread_prints_stays_out_of_the_data(sh):
    body = """
        beside(time.sleep, 60)
        run(job_of(lambda k: beside(print, "debug").join()), workers=1)
    """
    assert sh.run(program(sh, body)) == ("3\n5\n", "debug\ndebug\n")


@pytest.mark.parametrize("above", ["name_of = 'n{}'.format\n", POLARS], ids=["forked", "fresh"])
def test_a_run_may_begin_after_the_main_thread_has_ended(sh, above):
    body = """
        def last():
            threading.main_thread().join()
            run(job_of(name_of))

        threading.Thread(target=last).start()
    """
    assert sh(program(sh, above, body)) == NAMED
