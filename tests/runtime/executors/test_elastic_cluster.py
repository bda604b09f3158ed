"""Workers that come after the run has begun."""

import pytest

from benchmarks.cluster import running_cluster
from tests.support import numbered_rows, wait_until

pytestmark = pytest.mark.slow
GIVEN, SORTED = numbered_rows(20_000)
ADAPTIVE = """
from distributed import Client, LocalCluster
import mrsort

if __name__ == "__main__":
    pages = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", **pages) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="200ms")
        with Client(cluster) as client:
            mrsort.sort("in.csv", "out.csv", "k", cluster=client, split_size="20K")
"""


def test_a_cluster_that_starts_with_no_workers_is_given_work(sh):
    sh.write("in.csv", GIVEN)
    sh.write("app.py", ADAPTIVE)
    sh("python app.py")
    assert sh.read("out.csv") == SORTED


@pytest.fixture
def begun(sh, tmp_path):
    """A run on one worker, whose maps are slow until four workers have had one at once."""
    sh.write("in.csv", GIVEN)
    sh.write("helper.py", "def key(row): return int(row['k']), int(row['n'])")
    sh.job(
        f"""
        def setup(self, ctx):
            os.mkdir(mine := f"{sh.folder}/busy-{{os.getpid()}}")
            for _ in range(100):
                if len(glob.glob("{sh.folder}/busy-*")) == 4:
                    open("{sh.folder}/four", "w").close()
                time.sleep(0 if os.path.exists("{sh.folder}/four") else 0.02)
            os.rmdir(mine)
        def map(self, row, ctx):
            yield helper.key(row), None
        """,
        above="import glob, helper",
    )
    with running_cluster(tmp_path / "cluster", 1) as cluster:
        run = sh.start(f"mrsort run job.py in.csv out --split-size 6K --cluster {cluster.address}")
        wait_until(lambda: list(sh.folder.glob("busy-*")))
        yield cluster, run


def test_workers_that_join_get_the_job_and_are_all_used(sh, begun):
    cluster, run = begun
    cluster.start_workers("second", "third", "fourth")
    sh.finish(run)
    assert (sh / "four").exists() and sh.record("out")["workers"] == 4
    assert "k,n\n" + sh.read("out/part-r-00000") == SORTED


def test_a_worker_that_joins_is_checked(sh, begun):
    cluster, run = begun
    sh.write("old/mrsort/__init__.py", "__version__ = '0.0.1'")
    cluster.start_workers("late", environment={"PYTHONPATH": str(sh / "old")})
    said = sh.finish(run, 2)[1]
    assert "the worker late at" in said and "has mrsort 0.0.1" in said
