import random
from datetime import date, datetime
from decimal import Decimal

import pytest

from mrsort import desc
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.decoding import decode_group
from mrsort.keys.grammar import parse_keys
from mrsort.keys.values import FieldKinds, frame_keys


def round_trip(spec, cell):
    """With a field after it, which shows that all of the first one's bytes were taken."""
    first, last = parse_keys([spec, "b:text"])
    column_format = ColumnFormat(first.type if first.type in ("date", "time") else "number", ".")
    column_format = column_format._replace(text_allowed=not first.type)
    codec = KeyCodec([Field(first, column_format), Field(last)], 2, 2)
    key, fault = codec.encode([cell.encode(), b"end"])
    assert not fault
    text, end = decode_group(key, codec)
    assert end == "end"
    return text


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("", ["007", "1.50", "-0", "1e3", "Oslo", "", "-Inf"]),
        ("text", ["", "a", "Öberg", "a long text, of many words"]),
        ("bytes", [" a\0\1\2b "]),
        ("num", ["0", "1200", "-0.05", "1e+300", "-2.5e-300", "inf", "-inf", ""]),
        ("natural", ["chr10", "a0b", "7", "v1.22.333", "x" + "1234567890" * 30]),
        ("order=low/high", ["low", "high", "other"]),
        ("date", ["2024-02-29", "0001-01-01", "9999-12-31 23:59:59", "2024-03-01 10:00:00.025"]),
        ("time", ["09:05:00", "125:10:39.5", "-00:30:00"]),
    ],
)
def test_a_cell_comes_back_from_its_key(direction, kind, cells):
    spec = f"a:{direction}:{kind}".rstrip(":")
    assert [round_trip(spec, cell) for cell in cells] == cells


def test_any_number_comes_back_with_its_value():
    rng = random.Random(1)
    for _ in range(500):
        number = Decimal(rng.randrange(-(10**18), 10**18) // 10 ** rng.randrange(18))
        number = number.scaleb(rng.randrange(-70, 70))
        text = round_trip(rng.choice(["a:num", "a:num:desc"]), str(number))
        assert Decimal(text) == number or float(text) == number


def test_a_jobs_values_come_back_from_their_key():
    key = (0.1, desc(-7), None, desc("é"), date(2024, 3, 1), datetime(2024, 3, 1, 5), b"\xff", "x")
    kinds = FieldKinds()
    (group,) = frame_keys([key], [b""], 7, kinds).groups()
    shown = ["0.1", "-7", "", "é", "2024-03-01", "2024-03-01 05:00:00", r"\xff"]
    assert decode_group(group, kinds.codec()) == shown


def test_a_group_that_is_cut_short_gives_its_whole_fields():
    kinds = FieldKinds()
    (group,) = frame_keys([("a", 12345, "bcd")], [b""], None, kinds).groups()
    found = {tuple(decode_group(group[:end], kinds.codec())) for end in range(len(group))}
    assert found == {(), ("a",), ("a", "12345")}
