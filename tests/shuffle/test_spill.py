import io

import msgpack
import pytest

from mrsort._kernel.block import Block
from mrsort.errors import DamagedSpillError
from mrsort.shuffle.spill import SpillWriter, read_index, read_segment
from mrsort.storage.compression import decompressing
from mrsort.storage.local import Folder
from tests.support import numbered_rows

VALUES = [b"x" * 40, b"y" * 40]


@pytest.fixture
def spilled(tmp_path, request):
    store = Folder(str(tmp_path), "", "")
    store.is_scarce = getattr(request, "param", False)
    blocks = [Block.frame([[n, n + 1]], VALUES, group_fields=1) for n in (1, 5)]
    with SpillWriter(store, "s") as writer:
        for partition, block in enumerate(blocks):
            writer.add(block, partition)
        return store, writer.finish(), blocks


def test_stock_msgpack_reads_a_whole_spill(spilled, tmp_path):
    with (tmp_path / "s").open("rb") as file:
        header, *blocks, index, _ = msgpack.Unpacker(file)
    assert header == {"mrsort": "spill", "format": 1}
    assert [[value for *_, value in block[2]] for block in blocks] == [VALUES] * 2
    assert index["partitions"] == [0, 1]


@pytest.mark.parametrize("spilled", [True], indirect=True)
def test_stock_msgpack_finds_a_compressed_block_as_a_zstd_frame(spilled, tmp_path):
    with (tmp_path / "s").open("rb") as file:
        _, *blocks, _, _ = msgpack.Unpacker(file)
    frames = [decompressing(io.BytesIO(block[2]), "zst").read() for block in blocks]
    assert frames == [block.data for block in spilled[2]]


@pytest.mark.parametrize("spilled", [False, True], indirect=True)
def test_any_changed_or_lost_byte_is_caught(spilled, tmp_path):
    store, segment, blocks = spilled
    assert [each.data for each in read_segment(store, segment)] == [each.data for each in blocks]
    whole = (tmp_path / "s").read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (tmp_path / "s").write_bytes(damaged)
            with pytest.raises(DamagedSpillError):
                read_index(store, "s"), list(read_segment(store, segment))


def test_the_kept_folder_is_named_unless_the_run_is_quiet(sh):
    said = sh.run("mrsort sort --keep-temp -T .", "k\n1\n")[1]
    (folder,) = sh.folder.iterdir()
    assert said == f"mrsort: keeping temporary files in {folder}\n"
    assert sh.run("mrsort sort --keep-temp -T . -q", "k\n1\n")[1] == ""


def test_inspect_shows_a_kept_spill(sh):
    sh.write("in.csv", numbered_rows(50)[0])
    sh("mkdir kept; mrsort sort -k k in.csv --partial --reducers 2 -o out --keep-temp -T kept")
    shown = sh("mrsort inspect kept/*/map-00000-0.spill")
    assert "spill, format 1: 50 records" in shown
    assert "partition 0:" in shown and "partition 1:" in shown
    assert shown.count("  key ") == 5
    assert "not a spill or an index" in sh.error("mrsort inspect in.csv")
    assert "damaged" in sh.error("head -c 99 kept/*/map-00000-0.spill > cut; mrsort inspect cut")


@pytest.mark.parametrize("options", ["-o out.csv", "-S 300K -j 2 > out.csv"])
def test_compressed_spills_are_smaller_and_give_the_same_rows(sh, options):
    given, expected = numbered_rows(100_000)
    sh.write("in.csv", given)
    sizes = []
    for flag in ("", "--compress-temp"):
        sh(f"rm -rf kept; mkdir kept; mrsort sort -k k in.csv --keep-temp -T kept {flag} {options}")
        assert sh.read("out.csv") == expected
        sizes.append(sum(path.stat().st_size for path in (sh / "kept").glob("*/map-*.spill")))
    assert 0 < sizes[1] < sizes[0] / 2
    assert "  key " in sh("mrsort inspect kept/*/map-00000-0.spill")
