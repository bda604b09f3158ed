import random

import pytest

from mrsort.storage.aligned import AlignedWriter
from mrsort.storage.local import Folder, SharedFileRegion

PIECE = AlignedWriter.PIECE


@pytest.mark.parametrize("offset", [0, 7, PIECE - 1, PIECE])
@pytest.mark.parametrize("size", [0, 100, PIECE, 5 * PIECE + 3])
def test_a_region_that_diverts_its_ends_writes_only_whole_pieces(tmp_path, offset, size):
    data, diverted = random.Random(size).randbytes(size).replace(b"\0", b"x"), {}
    writer = SharedFileRegion(
        Folder(str(tmp_path), "", ""), "f", offset, diverted.__setitem__
    ).create("")
    for at in range(0, size, 100_000):
        writer.write(data[at : at + 100_000])
    writer.finish()

    content = bytearray((tmp_path / "f").read_bytes())
    pieces = [content[at : at + PIECE] for at in range(0, len(content), PIECE)]
    assert all(len(piece) == PIECE and piece.count(0) in (0, PIECE) for piece in pieces)
    assert len(diverted) <= 2
    content = content.ljust(offset + size, b"\0")
    for at, end in diverted.items():
        content[at : at + len(end)] = end
    assert content[offset:] == data
