import re

import pytest

from mrsort.cli.main import COMMANDS


def completions(sh, line):
    words = f"COMP_WORDS='{line}' COMP_CWORD={line.count(' ')}"
    return sh(f"{words} _MRSORT_COMPLETE=bash_complete mrsort").split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mrsort so", ["plain,sort"]),
        ("mrsort sort --seco", ["plain,--secondary"]),
        ("mrsort sort --keep l", ["plain,last"]),
        ("mrsort sort da", ["file,da"]),
        ("mrsort run del", ["plain,delay-count", "plain,delay-count-text"]),
        ("mrsort run my", ["file,my"]),
    ],
)
def test_the_shell_completes_commands_options_files_and_jobs(sh, line, expected):
    assert completions(sh, line) == expected


def test_the_shell_gets_a_script_that_sets_completion_up(sh):
    assert "mrsort" in sh('eval "$(_MRSORT_COMPLETE=bash_source mrsort)"; complete -p mrsort')


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"jobs"}))
def test_help_has_an_example(sh, command):
    assert f"    mrsort {command} " in sh(f"mrsort {command} --help")


def test_without_dask_a_cluster_says_what_to_install(sh):
    sh.write("absent/distributed.py", "raise ImportError")
    sh.write("in.csv", "k\n2\n1\n")
    assert sh("PYTHONPATH=absent mrsort sort -k k in.csv") == "k\n1\n2\n"
    assert "mrsort[cluster]" in sh.error("PYTHONPATH=absent mrsort sort -k k in.csv --cluster x")


def test_a_small_sort_imports_nothing_heavy(sh):
    _, imports = sh.run("python -X importtime -m mrsort sort -k k", "k\n2\n1\n")
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "msgpack" in loaded
    assert not loaded & {"numpy", "rich", "distributed", "xopen", "multiprocessing"}


@pytest.mark.parametrize("command", ["sort", "group", "window", "join", "diff", "run", "stream"])
def test_help_is_short_and_names_every_option_that_the_long_help_explains(sh, command):
    brief, full = (sh(f"COLUMNS=100 mrsort {command} --help{more}") for more in ("", "-all"))
    assert len(brief.splitlines()) <= 55
    assert "Tries for each task" in full
    assert "Tries for each task" not in brief
    assert set(re.findall(r"--[\w-]+", full)) <= set(re.findall(r"--[\w-]+", brief))
