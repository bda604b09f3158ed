import contextlib
import ctypes
import gc
import random
import sys
import tracemalloc
from array import array

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block, MergeOutput
from mrsort._kernel.columns import CellColumn, Conversion
from mrsort._kernel.dialect import Dialect
from mrsort._kernel.groups import FoldKind, fold
from mrsort._kernel.pairs import VALUE_FIRST, PairForm
from mrsort._kernel.rows import Selection
from mrsort.formats.csv.scanner import ScannedRows
from mrsort.formats.pairs.codec import unpack
from mrsort.keys.cells import Field
from mrsort.keys.characters import composed, page_of
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.grammar import Key
from mrsort.shuffle.order import ByteOrder, RowsInByteOrder

keys = st.lists(st.sampled_from([b"\0", b"a", b"\xff", b"shared prefix " * 2]), max_size=5).map(
    b"".join
)


def frame(pairs):
    return kernel.frame([[bytearray(key) for key, _ in pairs]], [value for _, value in pairs], 1)


def unframe(blocks):
    unpacker = msgpack.Unpacker()
    unpacker.feed(b"".join(blocks))
    return [(key, value) for _, key, value in unpacker]


def taken(sorter, stop, size):
    """Each block comes with the measure that a pass over it would give."""
    while block := Block(*sorter.take(stop, size)):
        assert block.measure() == Block(block.data).measure()
        yield block.data


def numbered(found):
    return [(key, b"%d" % at) for at, key in enumerate(found)]


def by_key(pairs):
    return sorted(pairs, key=lambda pair: pair[0])


@given(st.lists(keys, max_size=50), st.integers(1, 60))
def test_the_sorter_is_a_stable_sort(found, repeats):
    pairs, sorter = numbered(found * repeats), kernel.Sorter(1)
    sorter.add(frame(pairs), b"")
    (count,) = sorter.sort()
    assert unframe(taken(sorter, count, 100)) == by_key(pairs)


@pytest.mark.parametrize("partitions", [1, 3])
@pytest.mark.parametrize("odds", [1, 20])
def test_keys_that_tie_at_many_depths_are_sorted(partitions, odds):
    """At long odds, most keys go on together each time that a few part from them."""
    chance = random.Random(odds)
    pieces, weights = [b"seven b", b"seven c", "жук".encode(), b"\0"], [odds, 1, 1, 1]
    found = [
        b"".join(chance.choices(pieces, weights, k=chance.randint(0, 40))) for _ in range(5000)
    ]
    pairs, sorter = numbered(found * 2), kernel.Sorter(partitions)
    chosen = array("I", (len(key) % partitions for key, _ in pairs))
    sorter.add(frame(pairs), chosen.tobytes())
    sorter.sort()
    expected = sorted(pairs, key=lambda pair: (len(pair[0]) % partitions, pair[0]))
    assert unframe(taken(sorter, len(pairs), 1 << 24)) == expected


@given(st.lists(keys, max_size=200), st.integers(1, 30))
def test_the_merge_gives_ties_to_the_earlier_run(found, size):
    pairs = numbered(found)
    runs = [by_key(pairs[at : at + size]) for at in range(0, len(pairs), size)]
    blocks = [[Block(frame(run[at : at + 3])) for at in range(0, len(run), 3)] for run in runs]
    outputs = {
        ByteOrder(): frame(by_key(pairs)),
        RowsInByteOrder(MergeOutput.VALUES): b"".join(value for _, value in by_key(pairs)),
        RowsInByteOrder(MergeOutput.KEYS_AND_VALUES): b"".join(map(b"".join, by_key(pairs))),
    }
    for order, expected in outputs.items():
        merged = list(order.merge([iter(run) for run in blocks], 50))
        assert b"".join(block for block, _, _ in merged) == expected
        assert sum(count for _, count, _ in merged) == len(pairs)
        assert sum(size for _, _, size in merged) == len(frame(pairs))


@pytest.mark.parametrize("size", [1, 64, 1000])
def test_a_block_is_whole_whether_it_falls_short_of_its_room_or_outgrows_it(size):
    for length in range(2 * size + 10):
        pairs, sorter = [(b"a", b"x" * (size // 2)), (b"b", b"y" * length)], kernel.Sorter(1)
        sorter.add(frame(pairs), b"")
        sorter.sort()
        assert unframe(taken(sorter, 2, size)) == pairs
        merged = ByteOrder().merge([iter([Block(frame([pair]))]) for pair in pairs], size)
        assert unframe(block for block, _, _ in merged) == pairs
        assert kernel.values(frame(pairs)) == (pairs[0][1] + pairs[1][1], 2)


@pytest.mark.parametrize(
    ("kind", "function"), [(FoldKind.SUM, sum), (FoldKind.MIN, min), (FoldKind.MAX, max)]
)
@given(values=st.lists(st.integers(-(2**40), 2**40) | st.integers(-200, 200), min_size=1))
def test_folds_read_every_width_of_integer(kind, function, values):
    blocks = [Block(frame([(b"k", msgpack.packb([value, "rest"]))])) for value in values]
    ((_, folded),) = unframe(block.data for block in fold(blocks, kind))
    assert msgpack.unpackb(folded) == [function(values), "rest"]


@given(
    st.lists(keys, min_size=1, max_size=8), st.integers(0), st.binary(max_size=3), st.integers(0, 3)
)
def test_damaged_blocks_are_refused_or_read_within_their_bounds(found, at, junk, lost):
    block = frame(numbered(found))
    at %= len(block)
    block = block[:at] + junk + block[at + lost :]
    assert len(kernel.values(block, True)[0]) <= len(block)
    assert max(kernel.seek(block, b"a", True), kernel.group_end(block, at)) <= max(len(block), at)
    assert len(kernel.top(block, 2, b"", 0)[0]) <= len(block)
    assert len(kernel.fold(b"", block, kernel.KEEP_LAST)[0]) <= len(block)
    kernel.join(block, (True, True, True, b"\n", 1000), (0, 0, 0))
    with contextlib.suppress(ValueError):
        kernel.Sorter(3).add(block, b"")
        list(ByteOrder().merge([iter([Block(block)]), iter([Block(block)])], 20))


def malloc_in_use():
    """In bytes. The kernel's own buffers come from there, where tracemalloc does not look."""

    class Usage(ctypes.Structure):
        _fields_ = [("figures", ctypes.c_size_t * 10)]

    if not (mallinfo := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        return 0
    mallinfo.restype = Usage
    figures = mallinfo().figures
    return figures[4] + figures[7]  # in mapped blocks, and in others


def test_calls_leak_neither_memory_nor_references():
    data, text = b'1,"a""b"\n2,e\xcc\x81\n' * 20, "key" * 9

    def exercise():
        table = ScannedRows(data, Dialect(), Selection([0, 1], 2))
        block = kernel.frame([[text] * 40, list(range(40))], table.cells(1), 1)
        table.texts(1), kernel.parts(block, 0), kernel.respelled(block)
        listed, helpers = (data,), (page_of, composed)
        reader = kernel.CellReader(
            kernel.AS_LISTED, 0, bytes(256), b"", b"", listed, listed, helpers
        )
        column = CellColumn(table, 0, Field(Key("k", "num"), ColumnFormat("number")).reader())
        column.convert(Conversion.FLOAT), column.spellings(), reader.classify(data)
        kernel.histogram(table.classify(0, reader)[0])
        RowEncoder(KeyCodec([Field(Key("k", "text"))]), [1]).keys(table)
        kernel.fold(b"", block, kernel.KEEP_FIRST), kernel.top(block, 1, b"", 0)
        kernel.values(block)
        for form in (VALUE_FIRST, PairForm.line(",", ",", quotes=True, width=0)):
            form.take(
                iter([(text, 1e300), (text, {text: [text]}), (text, data)]),
                [],
                [],
                room=999,
                overhead=0,
            )
        VALUE_FIRST.take(iter([(text, {text: [(text,)]})]), packed := [], room=999, overhead=0)
        unpack(packed[0], 1)
        with pytest.raises(ValueError, match="malformed"):
            unpack(packed[0][:-1], 1)
        with pytest.raises(ZeroDivisionError):
            VALUE_FIRST.take(((text, 1 / n) for n in (1, 0)), [], room=999, overhead=0)
        list(ByteOrder().merge([iter([Block(block)]), iter([Block(block)])], 20))
        sorter = kernel.Sorter(3)
        sorter.add(block, b""), sorter.take(sum(sorter.sort()), 100)
        kernel.Merger(2, kernel.VALUES).advance(1000)  # let go in the middle of a block
        with pytest.raises(TypeError):
            kernel.frame([[text, 1.5]], [data, data], 1)

    exercise()
    references = sys.getrefcount(data), sys.getrefcount(text)
    tracemalloc.start()
    for _ in range(2000):
        exercise()
    gc.collect()  # which empties Python's own lists of free tuples
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000
    assert (sys.getrefcount(data), sys.getrefcount(text)) == references

    before = malloc_in_use()
    for _ in range(5000):
        exercise()
    gc.collect()
    after, kept = malloc_in_use(), kernel.Sorter(1)
    kept.add(frame([(b"k", bytes(1_000_000))]), b"")
    if malloc_in_use() - after < 1_000_000:
        pytest.skip("malloc does not report its use here")
    assert after - before < 100_000  # the smallest block, on each call, would be 160,000
