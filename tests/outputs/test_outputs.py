import errno
import fcntl
import gzip
import io
import json
import lzma
import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import mrsort
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.group_files import GroupFilesOutput

GIVEN, SORTED = "n\n2\n1\n", "n\n1\n2\n"


def test_an_input_is_replaced_and_keeps_its_mode(sh):
    sh.write("f.csv", GIVEN).chmod(0o640)
    assert sh("mrsort sort -k n f.csv -o f.csv; stat -c %a f.csv; cat f.csv") == "640\n" + SORTED


def test_a_symlink_stays_and_its_target_is_written(sh):
    assert sh("ln -s real link; mrsort sort -k n -o link; test -L link; cat real", GIVEN) == SORTED


def test_devices_and_fifos_are_written_to_and_not_replaced(sh):
    sh.write("in", GIVEN)
    assert sh("mkfifo f; cat f & mrsort sort -k n in -o f; wait; test -p f") == SORTED
    assert (
        sh(
            "mrsort sort -k n in -o /dev/null; test -c /dev/null; "
            "mrsort sort -k n in -o /dev/stdout"
        )
        == SORTED
    )


def test_a_directory_is_replaced_only_if_asked_and_only_if_mrsort_wrote_all_of_it(sh):
    sh.write("in", GIVEN)
    sh("mrsort sort -k n in --reducers 3 -o out")
    assert "--overwrite" in sh.error("mrsort sort -k n in -o out/")
    assert "holds the input" in sh.error("mrsort sort -k n out -o out/ --overwrite")
    assert "holds the input" in sh.error(
        "ln -s out/part-r-00000 link; mrsort sort -k n link -o out/ --overwrite"
    )
    assert sh("mrsort sort -k n in -o out/ --overwrite; cat out/part-*") == SORTED
    assert "notes" in sh.error("touch out/notes; mrsort sort -k n in -o out/ --overwrite")


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_in_the_place_of_a_directory_gets_no_advice_to_overwrite(sh, overwrite):
    given, output = sh.write("in", GIVEN), sh.write("out", "kept")
    with pytest.raises(mrsort.Error, match=r"out: is not a directory; choose a new name$"):
        mrsort.sort(given, output, "n", reducers=2, overwrite=overwrite)
    assert sh.read("out") == "kept"


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize(
    ("before", "options", "expected"),
    [
        ("true", "-o out", "R"),
        ("touch out", "-o out", "SR"),
        ("true", "-o out --fsync", "SRS"),
        ("true", "--fsync > out", "S"),
        ("true", "-o out/ --fsync", "SSSSSRS"),
        ("mrsort sort -k n in -o out/", "-o out/ --overwrite", "SSSSSRS"),
    ],
)
def test_data_is_synced_before_the_rename_that_needs_it(sh, before, options, expected):
    sh.write("in", GIVEN)
    sh(f"{before}; strace -o calls -e 'trace=fsync,/^rename' mrsort sort -k n in {options}")
    calls = re.findall(r'^fsync|^rename.*/out"', sh.read("calls"), re.MULTILINE)
    assert "".join("S" if call == "fsync" else "R" for call in calls) == expected


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize(
    ("before", "options", "is_early"),
    [("true", "", False), ("touch out", "", True), ("true", "--fsync", True)],
)
def test_only_data_that_will_be_synced_is_sent_to_the_disk_early(sh, before, options, is_early):
    sh.write("in", f"{'x' * 999}\n" * 20_000)
    sh(f"{before}; strace -o calls -e trace=/fadvise mrsort sort --lines in -o out -j 1 {options}")
    assert ("POSIX_FADV_DONTNEED" in sh.read("calls")) == is_early
    assert sh.read("out") == sh.read("in")


@pytest.mark.parametrize(
    "options",
    ["--stats in.csv", "--rejects ./in.csv", "-o x --stats x", "--stats x --rejects x"],
)
def test_a_side_file_replaces_neither_an_input_nor_an_output(sh, options):
    sh.write("in.csv", "k\n2\n1\n")
    assert "another name" in sh.error(f"mrsort sort -k k in.csv --bad-rows skip {options}")
    assert sh("ls; cat in.csv") == "in.csv\nk\n2\n1\n"


@pytest.mark.parametrize(
    "options",
    [
        *(f"-o out.{end}" for end in ("xlsx", "XLSX", "csv.lz4", "tar.gz", "zip", "json.gz")),
        *("-o out.orc/", "--lines -o out.parquet", "--stats s.xlsx"),
        *("-o s4://b/out/", "-o s4:/b/out/", "--stats https://127.0.0.1/s"),
        "--bad-rows skip --rejects bad.jsonl",
    ],
)
def test_a_name_that_promises_what_is_not_written_is_refused(sh, options):
    sh.write("in.csv", GIVEN)
    assert re.search(
        "not written|not converted|no kind of store|only read",
        sh.error(f"mrsort sort in.csv {options}"),
    )
    assert sh("ls") == "in.csv\n"


@pytest.mark.parametrize(
    "command", ["join in in -k n -o", "run word-count in", "stream -input in -output"]
)
@pytest.mark.parametrize("name", ["out.orc", "s4://b/out/"])
def test_every_command_refuses_such_names(sh, command, name):
    sh.write("in", GIVEN)
    sh.error(f"mrsort {command} {name}")
    assert sh("ls") == "in\n"


def test_rows_may_keep_the_format_that_their_name_claims(sh):
    assert sh("mrsort sort --lines -o a.jsonl; cat a.jsonl", "[2]\n[1]\n") == "[1]\n[2]\n"
    assert sh("cat > a.xls; mrsort sort a.xls -o b.xls; cat b.xls", GIVEN) == SORTED


@pytest.mark.parametrize(("end", "module"), [("gz", gzip), ("GZ", gzip), ("xz", lzma)])
def test_every_file_is_compressed_as_its_name_says(sh, end, module):
    sh(f"mrsort sort -k n -o o.{end} --stats s.{end} --bad-rows skip --rejects r.{end}", GIVEN)
    sh(f"mrsort report s.{end} -o p.html.{end}")
    stored = [(sh / f"{name}.{end}").read_bytes() for name in ("o", "s", "r", "p.html")]
    output, stats, rejects, page = map(module.decompress, stored)
    assert all(stored) and (output.decode(), rejects) == (SORTED, b"")
    assert json.loads(stats)["name"] == "sort" and page.startswith(b"<!doctype")


@pytest.mark.parametrize(
    "options", ["--stats /dev/full", "--bad-rows skip --rejects /dev/full", "--stats out/s.json"]
)
def test_a_side_file_that_fails_leaves_the_old_output(sh, options):
    sh("mrsort sort -k n -o out/; cp -r out before", GIVEN)
    sh.error(
        f"mrsort sort -k n:num -o out/ --overwrite {options}", "n\n7\n" + "x\n" * ("rej" in options)
    )
    sh("diff -r before out")


def test_counters_that_cannot_be_shown_do_not_fail_the_run(sh):
    sh.environment.pop("PYTHONUNBUFFERED", None)
    assert sh("mrsort run word-count - out 2> /dev/full; cat out/part-*", "a\n") == "a\t1\n"


@pytest.mark.parametrize(
    ("command", "words", "tasks"),
    [
        ("sort -k n:num in", "'x' in 'n'", 1),
        ("sort -k absent in", "absent", 0),
        ("join in absent -k n", "absent", 0),
        ("stream -input 'absent*' -output out", "absent*", 0),
        ("run absent.py in out", "absent.py", 0),
    ],
)
def test_a_failed_run_says_so_in_its_stats(sh, command, words, tasks):
    sh.write("in", GIVEN + "x\n")
    sh("mrsort sort -k n in --stats s")
    assert "error" not in sh.record("s")
    sh.error(f"mrsort {command} --stats s")
    assert words in sh.record("s")["error"] and len(sh.record("s")["tasks"]) == tasks
    assert "The run failed" in sh("mrsort report s")


def test_a_failed_run_does_not_put_its_stats_over_an_input(sh):
    sh.write("in/a.csv", GIVEN)
    assert "another name" in sh.error("mrsort sort -k absent in --stats in/a.csv")
    assert "another name" in sh.error("mrsort sort -k absent --stats in/a.csv < in/a.csv")
    assert sh.read("in/a.csv") == GIVEN


class Cell(io.TextIOBase):
    """As a notebook's stdout is: it takes text, and its descriptor leads elsewhere."""

    text = ""

    def fileno(self):
        return sys.__stdout__.fileno()

    def write(self, text):
        self.text += text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("options", [{}, {"workers": 2, "split_size": 2}])
def test_rows_go_to_a_notebooks_cell(sh, encoding, options):
    path = sh.write("in", "n\né\na\n".encode(encoding))
    with redirect_stdout(Cell()) as cell:
        mrsort.sort(path, keys="n", encoding=encoding, **options)
    assert cell.text == "n\na\né\n"


def test_rows_go_through_whatever_stands_for_standard_output(sh):
    with gzip.open(sh / "out.gz", "wt") as file, redirect_stdout(file):
        print("before")
        mrsort.sort(sh.write("in", GIVEN), keys="n")
    assert sh("zcat out.gz") == "before\n" + SORTED


@pytest.mark.parametrize("refusal", [None, errno.ENOTSUP])
def test_a_system_that_has_a_full_sync_is_asked_for_it(sh, monkeypatch, refusal):
    calls = []

    def control(descriptor, request):
        calls.append(request)
        if refusal:
            raise OSError(refusal, "refused")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    mrsort.sort(sh.write("in", GIVEN), sh / "out", "n", fsync=True)
    assert calls == ([51, "fsync"] if refusal else [51]) * 2


def test_no_group_takes_the_file_of_another(tmp_path):
    names = ["a", "A", "A", "A", "%41", "-", "x" * 300, "x" * 300, "x" * 300]
    with GroupFilesOutput(str(tmp_path / "out"), overwrite=False) as output:
        for number, name in enumerate(names):
            Path(output.staging.locate("fragment")).write_text(str(number))
            output.adopt(Fragment(name, "fragment", 1, []))
        written = sorted(
            path.read_text() for path in Path(output.staging.locate("new")).glob("*.csv")
        )
    assert written == [str(number) for number in range(len(names))]


def test_a_directory_that_is_named_as_if_compressed_gets_a_warning(sh):
    assert "not compressed" in sh.run("mrsort sort -k n --reducers 2 -o out.gz", GIVEN)[1]
    assert sh.run("mrsort run word-count - words.gz --compress -q", GIVEN) == ("", "")


def test_an_input_that_grew_after_it_was_read_is_not_replaced(sh, monkeypatch):
    path = sh.write("in", GIVEN)
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text(GIVEN + "3\n"))
    with pytest.raises(mrsort.Error, match="changed"):
        mrsort.sort(path, path, "n")
    assert sh.read("in") == GIVEN + "3\n"


@pytest.mark.parametrize("option", ["--stats", "--rejects"])
def test_a_side_file_does_not_replace_the_file_of_standard_output(sh, option):
    assert "another name" in sh.error(f"mrsort sort -k n --bad-rows skip {option} o > o", GIVEN)
