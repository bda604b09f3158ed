"""What a run shows on a terminal, and what it keeps out of a log."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

pytestmark = pytest.mark.slow
RUN = "mrsort run job.py in.csv out/ --split-size 8 --reducers 4"


@pytest.fixture
def slow_job(sh):
    sh.write("in.csv", "k\n" + "".join(f"{n}\n" for n in range(10, 26)))
    sh.job("""
        def map(s, r, c): time.sleep(0.15); c.count("Mine", "rows\x1b[2J", 1000); yield r["k"], 1
        def reduce(s, g, r, c): time.sleep(0.05)
    """)


def on_a_terminal(sh, command):
    ours, theirs = pty.openpty()
    environment = sh.environment | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(command.split(), cwd=sh.folder, env=environment, stderr=theirs) as run:
        os.close(theirs)
        with suppress(OSError):  # which is how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert run.returncode == 0
    return shown.decode()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_long_run_shows_each_phase_and_ends_with_its_counters(sh, slow_job, workers):
    shown = on_a_terminal(sh, f"{RUN} -j {workers}")
    assert re.search(r"map .*/s  \d+:\d\d left", shown)
    assert re.search(r"reduce .*/s", shown)
    assert re.search(r"'rows\\x1b\[2J' +16,000", shown)
    assert "\x1b[2J" not in shown


def test_quiet_shows_nothing(sh, slow_job):
    assert on_a_terminal(sh, f"{RUN} -j 2 -q") == ""


def test_a_log_gets_the_counters_and_no_control_codes(sh, slow_job):
    _, log = sh.run(f"FORCE_COLOR=1 {RUN} -j 2")
    assert re.search(r"^  Map input records +16$", log, re.M)
    assert log.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("sort -k k:num in", 2),
        ("sort -k k:num in --bad-rows skip", 0),
        ("sort -k absent in", 2),
        ("sort -k k in --stats in/*", 2),
        ("run job.py in -", 2),
        ("lookup in/* 1", 2),
        ("inspect in in/*", 2),
    ],
)
def test_control_codes_in_a_name_are_spelled_out(sh, command, status):
    sh.write("in/a\x1b]0;T\x07\r\n\x9b\u202e.csv", "k\n1\nx\n")
    sh.job("def map(self, row, ctx): 1 / 0")
    _, said = sh.run(f"mrsort {command}", status=status)
    assert r"a\x1b]0;T\x07\r\n\x9b\u202e.csv" in said
    assert said.replace("\n", "").isprintable()
