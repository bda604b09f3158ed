import re
import shutil

import pytest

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


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize(
    ("before", "options", "expected"),
    [
        ("true", "-o out", "R"),
        ("touch out", "-o out", "SR"),
        ("true", "-o out --fsync", "SRS"),
        ("true", "-o out/ --fsync", "SSSSSRS"),
        ("mrsort sort -k n in -o out/", "-o out/ --overwrite", "SSSSSRS"),
    ],
)
def test_data_is_synced_before_the_rename_that_needs_it(sh, before, options, expected):
    sh.write("in", GIVEN)
    sh(f"{before}; strace -o calls -e 'trace=fsync,/^rename' mrsort sort -k n in {options}")
    calls = re.findall(r'^fsync|^rename.*/out"', sh.read("calls"), re.MULTILINE)
    assert "".join("S" if call == "fsync" else "R" for call in calls) == expected


@pytest.mark.parametrize(
    "options",
    ["--stats in.csv", "--rejects ./in.csv", "-o x --stats x", "--stats x --rejects x"],
)
def test_a_side_file_replaces_neither_an_input_nor_an_output(sh, options):
    sh.write("in.csv", "k\n2\n1\n")
    assert "another name" in sh.error(f"mrsort sort -k k in.csv --bad-rows skip {options}")
    assert sh("ls; cat in.csv") == "in.csv\nk\n2\n1\n"
