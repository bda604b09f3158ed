"""Each key type's byte order is its value order, in both directions."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.formats.csv.scanner import ScannedRows
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.column_format import SPACES, ColumnFormat
from mrsort.keys.grammar import Key
from mrsort.keys.values import FieldKinds, frame_keys

ZONES = st.sampled_from([UTC, timezone(timedelta(hours=9)), timezone(-timedelta(minutes=210))])
MOMENTS = st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=ZONES)
NUMBERS = st.from_regex(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30})?(e-?[0-9]{1,3})?", fullmatch=True)
INTEGERS = st.integers(-(10**9), 10**9).map(str) | st.integers(-120, 120).map(lambda n: f"{n:03}")
TEXTS = (st.text("aAbß\0\1é\u0301e한\u1112", max_size=12) | st.text()).filter(
    lambda t: t.strip(SPACES)
)


def composed(text):
    return unicodedata.normalize("NFC", text.strip(SPACES))


def natural(text):
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", text))]


def size(text):
    return Decimal(text[:-1]) * 1024 ** "BKMGT".index(text[-1])


TYPES = {
    "num": (NUMBERS | INTEGERS, Decimal),
    "text": (TEXTS, composed),
    "nocase": (TEXTS, lambda text: unicodedata.normalize("NFC", composed(text).casefold())),
    "bytes": (st.text("a \0\1\2é", max_size=10), str.encode),
    "date": (MOMENTS.map(datetime.isoformat), datetime.fromisoformat),
    "natural": (st.text("ab0019", min_size=1, max_size=14), natural),
    "size": (st.from_regex(r"[0-9]{1,4}(\.[0-9]{1,2})?[BKMGT]", fullmatch=True), size),
}


def encode(key, cells):
    """Numbers go unquoted, so that the kernel's short path is among those compared."""
    spelled = (cell if key.type == "num" else '"' + cell.replace('"', '""') + '"' for cell in cells)
    data = "".join(f"{cell},padding\n" for cell in spelled).encode()
    column_format = ColumnFormat("date") if key.type == "date" else ColumnFormat("number", ".")
    encoder = RowEncoder(KeyCodec([Field(key, column_format)]), [0])
    return encoder.keys(ScannedRows(data, Dialect(), Selection([0], 2)))


def assert_same_order(keys, values, descending):
    assert len(keys) == len(values)
    for (key_a, a), (key_b, b) in combinations(zip(keys, values, strict=True), 2):
        assert (key_a == key_b) == (a == b)
        if a != b:
            assert (key_a < key_b) == ((a < b) != descending)
            assert not key_a.startswith(key_b) and not key_b.startswith(key_a)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("name", TYPES)
@given(data=st.data())
def test_cells_order_by_value(name, descending, data):
    strategy, value_of = TYPES[name]
    cells = data.draw(st.lists(strategy, min_size=2, max_size=8))
    key = Key("k", "text" if name == "nocase" else name, descending, nocase=name == "nocase")
    assert_same_order(encode(key, cells), list(map(value_of, cells)), descending)


@pytest.mark.parametrize("descending", [False, True])
def test_short_integers_encode_as_their_longer_spellings_do(descending):
    numbers = [
        *range(-1100, 1100),
        *(sign * 10**n + d for sign in (1, -1) for n in range(9) for d in (-1, 0, 1)),
    ]
    key = Key("k", "num", descending)
    assert encode(key, map(str, numbers)) == encode(key, [f"{n}.0" for n in numbers])


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("name", ["num", "text", "date", "natural", "size"])
def test_missing_is_last_in_both_directions_unless_asked(name, descending):
    cells = ["2024-01-01" if name == "date" else "5", ""]
    present, missing = encode(Key("k", name, descending), cells)
    assert present < missing
    present, missing = encode(Key("k", name, descending, nulls_first=True), cells)
    assert present > missing


VALUES = [
    st.integers() | st.floats(allow_nan=False) | st.decimals(allow_nan=False) | st.booleans(),
    st.text(),
    st.binary(),
    st.dates(),
    MOMENTS,
]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("strategy", VALUES)
@given(data=st.data())
def test_a_jobs_values_order_as_python_orders_them(strategy, descending, data):
    values = data.draw(st.lists(strategy, min_size=2, max_size=8))
    keys = [mrsort.desc(value) if descending else value for value in values]
    block = frame_keys(keys, [b""] * len(keys), None, FieldKinds())
    assert_same_order(block.keys(), values, descending)
