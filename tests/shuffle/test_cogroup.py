from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from mrsort._kernel.block import Block
from mrsort.shuffle.cogroup import RecordBuffer, cogroup
from mrsort.storage.local import Folder

records = st.lists(st.tuples(st.sampled_from([b"a", b"b", b"c", b"d"]), st.integers(1, 3)))


def as_block(found):
    groups, sides = ([bytearray(each[0]) for each in found], [bytearray([e[1]]) for e in found])
    return Block.frame([groups, sides], [b"%d" % each[2] for each in found], group_fields=1)


def as_records(block):
    pairs = zip(block.keys(), block.values(), strict=True)
    return [(key[:-1], key[-1], int(value)) for key, value in pairs]


@given(records, st.integers(1, 9))
def test_each_group_comes_once_and_whole_wherever_the_blocks_end(found, size):
    found = [(group, side, number) for number, (group, side) in enumerate(sorted(found))]
    pieces = []
    for each in cogroup(as_block(found[at : at + size]) for at in range(0, len(found), size)):
        if isinstance(each, Block):
            pieces += map(as_records, each.by_group())
            continue
        pieces.append([])
        for side, block in each.by_side():
            assert {record[:2] for record in as_records(block)} == {(each.group, side)}
            pieces[-1] += as_records(block)
    assert pieces == [list(group) for _, group in groupby(found, lambda record: record[0])]


def test_a_buffer_spills_past_its_size_and_can_be_read_again(tmp_path):
    found = [(b"a", 1, number) for number in range(100)]
    with RecordBuffer(Folder(str(tmp_path), "", ""), "held", max_size=50) as buffer:
        for record in found:
            buffer.add(as_block([record]))
        for _ in range(2):
            assert as_records(Block.concatenate(buffer.blocks())) == found
        assert next(buffer.blocks()).size < 70
    assert list(tmp_path.iterdir()) == []
