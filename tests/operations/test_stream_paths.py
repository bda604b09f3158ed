import os

import pytest

import mrsort

FILES = (
    "a/1",
    "a/2",
    "a/_log",
    "a/.crc",
    "b/1",
    "b/12",
    "c/deep/1",
    "c/_tmp/1",
    "c/2",
    "x,y",
    "q?",
)
FOLDERS = "mapreduce.input.fileinputformat.input.dir"


@pytest.fixture
def tree(sh):
    """Each file holds its own name."""
    for name in FILES:
        sh.write(name, f"{name}\n")
    return sh


def names_read(sh, options):
    return sh(f"mrsort stream {options} -output - -reducer NONE").split()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{a,b}/1", "a/1 b/1"),
        ("{a/{1,2},b/1{,2}},c/2", "a/1 a/2 b/1 b/12 c/2"),
        ("{a,missing}", "a/1 a/2"),
        ("b/{1,1*}", "b/1 b/12"),
        ("a/*", "a/1 a/2"),
        ("a/[^1],[!a]/1", "a/2 b/1"),
        ("x,y", "x,y"),
        (r"x\,y,q\?", "x,y q?"),
        ("file://$PWD/a/1,file:$PWD/{b,c}/?,file://localhost$PWD/b/12", "a/1 b/1 c/2 b/12"),
    ],
)
def test_inputs_are_lists_of_hadoops_patterns(tree, given, expected):
    assert names_read(tree, f'-input "{given}"') == expected.split()


@pytest.mark.parametrize(
    ("given", "problem"),
    [("{y,z}/1", "matches no file"), ("{a,b", "not closed"), ("a/1,", "empty name")],
)
def test_a_bad_pattern_is_an_error(tree, given, problem):
    assert problem in tree.error(f"mrsort stream -input '{given}' -output -")


def test_a_folder_in_an_input_folder_is_refused_read_or_skipped(tree):
    assert f"{FOLDERS}.recursive" in tree.error("mrsort stream -input c -output -")
    assert names_read(tree, "-input c -D mapred.input.dir.recursive=true") == ["c/2", "c/deep/1"]
    assert names_read(tree, f"-input c -D {FOLDERS}.nonrecursive.ignore.subdirs=true") == ["c/2"]


def test_a_codec_that_cannot_be_read_is_not_taken_for_text(sh):
    sh.write("in.snappy", b"\0\0\0\2\0\0\0\4\2\4a\n")  # one block of Hadoop's, of the line `a`
    assert "in.snappy" in sh.error("mrsort stream -input in.snappy -output -")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-input a -output viewfs://b/out", "no kind of store"),
        ("-input a -output MAPRFS:/out", "no kind of store"),
        ("-input a -output file://host/out", "not this machine"),
        ("-input a,git+ssh://b/in -output out", "no kind of store"),
        ("-input a -output out -cacheFile s3://b/words#words", "must be local"),
    ],
)
def test_other_file_systems_are_refused(tree, options, words):
    tree("mkdir -p viewfs:/b/out")
    before = sorted(os.listdir(tree.folder))
    assert words in tree.error(f"mrsort stream {options} --overwrite")
    assert sorted(os.listdir(tree.folder)) == before


@pytest.mark.parametrize("option", ["-input '\033[2J*'", "-file '\033[2J'", "-file 's3://\033[2J'"])
def test_control_codes_in_names_are_escaped(sh, option):
    said = sh.error(f"mrsort stream -input - -output - {option}")
    assert "\\x1b[2J" in said and "\033" not in said


@pytest.mark.parametrize(
    "option",
    [
        "-cacheFile file://$PWD/a/1#one b/12",
        "-D mapred.cache.files=a/1#one,b/12",
        "-D tmpfiles=a/1#one -file b/12",
    ],
)
def test_cache_files_are_linked(tree, option):
    assert names_read(tree, f"{option} -input a/2 -mapper 'cat one 12'") == ["a/1", "b/12"]


def test_the_library_takes_patterns_and_uris(tree):
    mrsort.stream(f"{tree.folder}/{{a,b}}/1", f"file:{tree / 'out'}", temp_dir=tree.temp)
    assert tree.read("out/part-00000") == "a/1\t\nb/1\t\n"
