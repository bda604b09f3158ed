"""Small files share map tasks, and nothing else changes."""

import gzip

import pytest

from tests.support import numbered_rows

GIVEN, SORTED = numbered_rows(1200, keys=50)


@pytest.fixture
def files(sh):
    for number, row in enumerate(GIVEN.splitlines()[1:]):
        text = f"k,n\n{row}\n" if number % 5 != 1 else f"n;k\r\n{number};{row.split(',')[0]}"
        sh.write(f"in/{number:04}", text if number % 7 else gzip.compress(text.encode()))


def map_tasks(sh, name):
    return [task for task in sh.record(name)["tasks"] if task["kind"] == "map"]


def test_small_files_share_tasks_and_spills_on_all_workers(sh, files):
    assert sh("mrsort sort -k k in -j 2 --split-size 16M --keep-temp -T . --stats s") == SORTED
    tasks = map_tasks(sh, "s")
    assert len(tasks) == sum(task["spills"] for task in tasks) == 8
    assert {task["worker"] for task in tasks} == {0, 1}


def test_a_late_file_decides_how_all_are_read_and_names_its_own_lines(sh):
    for number in range(1100):
        sh.write(f"in/{number:04}", f"p;n\n{number % 9 + 1};{number}\n")
    sh.write("in/last", "p;n\n0,5;0\n")
    assert sh("mrsort sort -k p --top 2 in") == "p;n\n0,5;0\n1;0\n"
    sh.write("in/1050", "p;n\n1;1\n1;2;3\n")
    assert "in/1050:3:" in sh.error("mrsort sort -k p in")


@pytest.mark.parametrize("reducers", [0, 1])
def test_a_job_still_gets_each_file_on_its_own(sh, files, reducers):
    sh.job("""
        def setup(self, ctx): self.file, self.rows = ctx.input_file, 0
        def map(self, row, ctx): self.rows += 1
        def cleanup(self, ctx): return [(self.file, self.rows)] if self.file else []
    """)
    sh(f"ulimit -n 32; mrsort run job.py in out --header -j 2 --reducers {reducers}")
    assert sh("cat out/part-*") == "".join(f"in/{number:04}\t1\n" for number in range(1200))
    assert sh("ls out | grep -c part") == ("1\n" if reducers else "1200\n")
    assert len(map_tasks(sh, "out")) < 40


def test_a_shared_spill_is_made_again(sh, files):
    sh.job("""
        columns = {"k": int, "n": int}
        def setup(self, ctx):
            if ctx.input_file == "in/1199":
                os.system("rm $TMPDIR/mrsort-*/map-00000-0.spill")
        def map(self, row, ctx): yield (row["k"], row["n"]), None
    """)
    assert "k,n\n" + sh("mrsort run job.py in - -j 1 --stats s") == SORTED
    assert [task["number"] for task in map_tasks(sh, "s") if task["attempt"] > 1] == [0]


def test_many_empty_files_need_few_descriptors(sh):
    assert sh("touch e{1..200}; echo a > f; ulimit -n 32; mrsort sort --lines e* f") == "a\n"


def test_each_files_records_are_combined_by_its_own_instance(sh, files):
    sh.job("""
        def setup(self, ctx): self.file = ctx.input_file
        def map(self, row, ctx): yield 0, self.file
        def combine(self, key, values): yield self.file
        def reduce(self, group, records, ctx): yield group, len(set(records.values()))
    """)
    assert sh("mrsort run job.py in - --header -j 2") == "0\t1200\n"
