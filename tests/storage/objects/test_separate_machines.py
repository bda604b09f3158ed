"""A cluster whose workers share nothing with the client but the store."""

import signal
from contextlib import closing

import pytest

from benchmarks.cluster import running_cluster
from benchmarks.store import free_ports
from tests.storage.objects.machine import Switch, can_isolate
from tests.storage.objects.test_faults import held_at
from tests.support import numbered_rows, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("store")]
GIVEN, SORTED = numbered_rows(20_000)


@pytest.fixture
def cluster(s3, sh, tmp_path_factory):
    """With no workers yet."""
    s3.put("in.csv", GIVEN)
    with running_cluster(tmp_path_factory.mktemp("cluster"), 0, s3.environment) as running:
        sh.environment["THERE"] = f"--split-size 30K -T {s3.url}/tmp --cluster {running.address}"
        yield running


@pytest.mark.skipif(not can_isolate(), reason="namespaces cannot be made here")
def test_no_disk_is_shared_and_a_worker_may_be_killed(sh, s3, cluster, tmp_path):
    ports = dict(zip(("one", "two", "three"), free_ports(3), strict=True))
    outer = [s3.proxy.server_port, int(cluster.address.rpartition(":")[2])]
    with closing(Switch(str(tmp_path), outer, list(ports.values()))) as switch:
        for name, port in ports.items():
            cluster.launch_worker(name, "--worker-port", str(port), wrapper=switch.wrapper(port))
        cluster.await_workers(*ports)
        sh.write("in.csv", GIVEN)
        assert "cannot see in.csv" in sh.error("mrsort sort -k k in.csv $THERE")

        sh.write("helper.py", "def key(row): return int(row['k']), int(row['n'])")
        sh.job("def map(s, row, ctx): yield helper.key(row), None", above="import helper")
        sh("mrsort run job.py $S/in.csv local $THERE")
        assert "k,n\n" + sh.read("local/part-r-00000") == SORTED

        sh.write("m.sh", "cut -d, -f1")
        commands = "-files m.sh -mapper m.sh -reducer uniq"
        sh(f"mrsort stream -input $S/in.csv -output $S/keys {commands} $THERE")
        assert sorted(s3.get("keys/part-00000").decode().split()) == sorted(
            ["k", *map(str, range(1000))]
        )

        # Two are held as they write, and at least one of them is among the two that are killed.
        held = set()
        _, may_go = held_at(s3, lambda r: r.key.endswith(".spill") and not held.add(r.key))
        run = sh.start("mrsort sort -k k $S/in.csv -o $S/out/ --reducers 4 $THERE")
        wait_until(lambda: len(held) >= 2)
        cluster.kill("one")
        cluster.kill("two")
        may_go.set()
        assert sh.finish(run) == ("", "")
    parts = [s3.get(f"out/part-r-0000{n}").decode().removeprefix("k,n\n") for n in range(4)]
    assert "k,n\n" + "".join(parts) == SORTED


def test_tasks_are_timed_and_stopped_and_a_worker_without_keys_is_named(sh, s3, cluster):
    cluster.start_workers("one", "two")
    mapper = "'mkdir flag 2> /dev/null && sleep 99; cat'"
    timed = f"mrsort stream -input - -output - -mapper {mapper} --task-timeout 1.5 $THERE"
    assert sh(timed, "a\n") == "a\t\n"

    mapper = "'touch began; sleep 0.5; cat'"
    run = sh.start(f"exec mrsort stream -input $S/in.csv -output $S/out -mapper {mapper} $THERE")
    wait_until((sh / "began").exists)
    run.send_signal(signal.SIGINT)
    assert sh.finish(run, 130) == ("", "")
    assert s3.names() == ["in.csv"]

    cluster.start_workers(
        "keyless", environment={"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    )
    said = sh.error("mrsort sort -k k $S/in.csv $THERE")
    assert "the worker keyless at" in said and "no AWS credentials" in said
