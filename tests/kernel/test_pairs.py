"""The kernel's loop over a job's pairs, against Python's way with the same pairs."""

import random
from contextlib import suppress

import msgpack
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mrsort._kernel.pairs import KEY_FIRST, VALUE_FIRST, unpack_values
from mrsort.formats.pairs.codec import unpack
from mrsort.formats.pairs.lines import DELIMITED, kernel_form, line_under

EDGES = [
    sign * 2**bits + step
    for bits in (5, 7, 8, 15, 16, 31, 32, 62)
    for sign in (1, -1)
    for step in (-1, 0, 1)
]
SCALARS = st.none() | st.sampled_from(EDGES) | st.floats() | st.text('a,\t"\r\né\0', max_size=3)
FIELDS = SCALARS | st.lists(SCALARS, max_size=3).map(tuple)
VALUES = st.recursive(
    SCALARS | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.text(max_size=1) | st.tuples(st.integers(0, 9)), inner, max_size=2)
    ),
    max_leaves=8,
)


def taken(form, pairs):
    records = []
    count, _, left = form.take(iter(pairs), records, room=1 << 30, overhead=0)
    assert (count, left) == (len(records), tuple(pairs[count : count + 1]))
    return records


@given(VALUES, VALUES)
@example("x" * 70_000, (["y" * 300] * 70_000, dict.fromkeys(range(20), "z" * 32)))
def test_a_packed_pair_comes_back_with_its_types(key, value):
    (packed,) = taken(KEY_FIRST, [(key, value)])
    assert repr(unpack(packed, 1)) == repr(((key, value),))


def test_numbers_take_the_bytes_that_msgpack_gives_them():
    numbers = [*EDGES, 2**63 - 1, -(2**63), 0.5]
    assert taken(VALUE_FIRST, [(0, n) for n in numbers]) == [msgpack.packb((n, 0)) for n in numbers]


@pytest.mark.parametrize("narrow", [False, True])
def test_it_reads_every_form_that_msgpack_writes(narrow):
    sizes = (0, 1, 2, 4, 8, 16, 17, 32, 300, 70_000)
    values = [*EDGES, 2**64 - 1, -(2**63), 0.5, None, True, False]
    for size in sizes:
        values += ["x" * size, b"y" * size, (0,) * size, dict.fromkeys(range(size))]
        values.append(msgpack.ExtType(9, b"z" * size))
    data = b"".join(msgpack.packb(each, use_single_float=narrow) for each in values)
    assert repr(unpack_values(data, len(values), msgpack.ExtType, lists=False)) == repr(
        tuple(values)
    )


def test_no_bytes_make_it_read_past_their_end():
    pick, (whole,) = random.Random(4), taken(KEY_FIRST, [(("é", -300), [{1.5: (None,)}, 2**40])])
    for data in (*(whole[:size] for size in range(len(whole))), whole + b"\0", b"\x91" * 100_000):
        with pytest.raises(ValueError, match="malformed"):
            unpack(data, 1)
    for _ in range(5000):
        changed = bytearray(whole)
        changed[pick.randrange(len(whole))] = pick.randrange(256)
        with suppress(ValueError, TypeError, LookupError, ArithmeticError):
            assert len(unpack(bytes(changed), 1)) == 1


def test_extensions_do_not_hide_how_deep_a_value_is():
    data = b"\0"
    for _ in range(200):
        data = msgpack.packb(msgpack.ExtType(2, b"\x93\xa1T\xa1x" + b"\x91" * 1000 + data))
    with pytest.raises(ValueError, match="malformed"):
        unpack(data, 1)


def test_what_it_does_not_know_is_left_to_python():
    endless = []
    endless.append(endless)
    for pair in [(1, 2**63), ("\ud800", 1), (1, endless), (1, [{1}]), [1, 2], (1, 2, 3)]:
        assert len(taken(KEY_FIRST, [(0, 0), pair, (0, 0)])) == 1


@pytest.mark.parametrize("name", DELIMITED)
@given(FIELDS, FIELDS, st.sampled_from(["", "a", "ab", "abc"]))
def test_a_line_is_the_one_that_python_writes(name, key, value, columns):
    for line in taken(kernel_form(columns, name), [(key, value)]):
        assert line == line_under(columns, name)(key, value)


def test_floats_are_written_as_python_prints_them():
    pick = random.Random(3)
    numbers = [0.0, -0.0, 1e-4, 9.9e-5, 1e9, 999999999.999999, 0.1 + 0.2, 1e16, float("nan")]
    numbers += [
        round(pick.uniform(-1, 1) * 10 ** pick.randint(-5, 11), pick.randint(0, 8))
        for _ in range(20_000)
    ]
    lines = taken(kernel_form((), "csv"), [(each, None) for each in numbers])
    assert lines == [f"{each}\n" for each in numbers]
