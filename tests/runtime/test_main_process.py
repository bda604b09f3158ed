"""The main process hands out tasks. Work that grows with the input would cap many workers."""

import re
import shutil

import pytest

from tests.support import numbered_rows

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "-u"])
def test_workers_read_the_input_and_write_the_output(sh, options):
    given, expected = numbered_rows(600_000, keys=600_001)
    sh.write("in.csv", given)
    calls = "trace=read,pread64,write,pwrite64,pwritev,pwritev2"
    sort = f"mrsort sort -k k in.csv -o out.csv -j 2 --split-size 1M {options}"
    sh(f"strace -y -o calls -e {calls} {sort}")
    assert sh.read("out.csv") == expected
    moved = re.findall(rf"^\w+\(\d+<{sh.folder.parent}/.* = (\d+)$", sh.read("calls"), re.M)
    assert 0 < sum(map(int, moved)) < len(given) / 3  # it sniffs the first megabyte
