"""An input is read to its true end, or the run fails."""

import bz2
import gzip
import lzma
import os
import subprocess
import time
import zlib

import pytest

import mrsort
from mrsort.storage.compression import COMPRESSIONS, compress
from tests.support import numbered_rows

GIVEN, SORTED = numbered_rows(30_000)
PARTS = [GIVEN.encode()[at : at + 100_000] for at in range(0, len(GIVEN), 100_000)]
OTHER_WRITERS = {"gz": gzip, "bz2": bz2, "xz": lzma, "deflate": zlib}


def streams(compression):
    if compression in OTHER_WRITERS:
        return [OTHER_WRITERS[compression].compress(part) for part in PARTS]
    return [compress(part, compression) for part in PARTS]


@pytest.mark.parametrize(
    ("compression", "padding"), [*((each, 0) for each in COMPRESSIONS), ("xz", 4), ("xz", 200_000)]
)
def test_every_stream_of_a_compressed_file_is_read(sh, compression, padding):
    every = [compress(b"", compression), *streams(compression)]
    sh.write(f"in.{compression}", b"".join(each + bytes(padding) for each in every))
    assert sh(f"mrsort sort -k k in.{compression}") == SORTED


DAMAGES = {
    "header": lambda stream: b"??" + stream[2:],
    "start": lambda stream: stream[:20] + b"XXXX" + stream[24:],
    "check": lambda stream: stream[:-12] + b"XXXXXXXX" + stream[-4:],
    "cut short": lambda stream: stream[:-1],
    "only begun": lambda stream: stream[:2],
}


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_damaged_stream_is_an_error_wherever_it_is(sh, compression):
    for at in (0, 1, -1):
        for damage in DAMAGES.values():
            every = streams(compression)
            every[at] = damage(every[at])
            path = sh.write(f"in.{compression}", b"".join(every))
            with pytest.raises(mrsort.Error, match=r"in\.\w+: the compressed file is"):
                mrsort.sort(path, sh / "out", lines=True)
    assert not (sh / "out").exists()


@pytest.mark.parametrize(
    ("name", "content"), [("a", b"\x04\x22\x4d\x18 and more"), ("a.snappy", b"\0\0\0\x09 and more")]
)
def test_another_compression_is_not_sorted_as_lines(sh, name, content):
    sh.write(name, content)
    assert "decompress it first" in sh.error(f"mrsort sort --lines {name}")


def test_zip_files_end_to_end_are_not_taken_for_the_last(sh):
    sh("for n in 1 2; do echo $n > $n.csv; python -m zipfile -c $n.zip $n.csv; done")
    assert "several zip files" in sh.error("cat 1.zip 2.zip > both.zip; mrsort sort both.zip")


def test_a_file_that_is_compressed_twice_is_not_sorted_as_lines(sh):
    assert "twice" in sh.error("seq 9 | xz | gzip | mrsort sort --lines")


def test_text_is_read_whatever_its_name(sh):
    assert sh("printf 'k\\n20\\n10\\n' > a.gz; mrsort sort -k k a.gz") == "k\n10\n20\n"
    assert sh("printf 'x^2\\nx^1\\n' | mrsort sort --lines") == "x^1\nx^2\n"


@pytest.mark.slow
@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("compression", ["", "xz"])
def test_a_slow_pipe_is_waited_for(sh, blocking, compression):
    data, (ours, theirs) = compress(GIVEN.encode(), compression), reversed(os.pipe())
    os.set_blocking(theirs, blocking)
    command = ["mrsort", "sort", "-k", "k", "-o", sh / "out"]
    with subprocess.Popen(command, stdin=theirs, env=sh.environment) as run:
        os.close(theirs)
        with open(ours, "wb") as pipe:
            for piece in (data[:1], data[1:5000], data[5000:]):
                pipe.write(piece)
                pipe.flush()
                time.sleep(0.4)
    assert run.returncode == 0
    assert sh.read("out") == SORTED


def test_a_full_pipe_that_does_not_block_is_waited_for(sh):
    given, expected = numbered_rows(300_000)
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    command = ["mrsort", "sort", "-k", "k", sh.write("in.csv", given)]
    with subprocess.Popen(command, stdout=theirs, env=sh.environment) as run, open(ours) as pipe:
        os.close(theirs)
        first = pipe.read(1)
        time.sleep(0.3)
        assert first + pipe.read() == expected
    assert run.returncode == 0


def sort_with_faulty_reads(sh, read, options):
    """The real command, on a file system whose reads do `read`."""
    sh.write("in.csv", GIVEN)
    sh.write(
        "faulty.py",
        "import os\nfrom mrsort.cli.main import main\npread = os.pread\n"
        "def name(file): return os.readlink(f'/proc/self/fd/{file}')\n"
        f"os.pread = lambda file, size, offset: {read}\nmain()",
    )
    return f"python faulty.py sort -k k {options} -j 2 --split-size 50K"


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
class TestShortReads:
    @pytest.mark.parametrize("options", ["in.csv", "< in.csv"])
    def test_they_are_carried_on(self, sh, options):
        assert (
            sh(sort_with_faulty_reads(sh, "pread(file, min(size, 999), offset)", options)) == SORTED
        )

    @pytest.mark.parametrize(
        ("file", "options", "words"),
        [
            ("in.csv", "in.csv", "in.csv: cannot read: it ends after"),
            ("spool-", "< in.csv", "temporary copy was damaged"),
            ("reduce-", "in.csv", "was damaged"),
        ],
    )
    def test_an_early_end_is_an_error(self, sh, file, options, words):
        size = f"max(0, min(size, 999 - offset)) if {file!r} in name(file) else size"
        read = f"pread(file, {size}, offset)"
        assert words in sh.error(sort_with_faulty_reads(sh, read, options))


@pytest.mark.skipif(not os.path.exists("/sys/devices/system/cpu/online"), reason="needs /sys")
def test_a_file_whose_size_is_made_up_is_read(sh):
    path = "/sys/devices/system/cpu/online"
    assert sh(f"mrsort sort --lines {path}") == sh(f"cat {path}")
