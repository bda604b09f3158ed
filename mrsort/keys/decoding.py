"""Turns an encoded group back into text, to name it to the user. `_kernel/key.c` has the encoding.

A key holds only what decides its order, so the text may differ from the cell: `nocase` has folded
it, and `num` has dropped its leading zeros.
"""

import io
import re
from datetime import datetime, timedelta
from decimal import Decimal

from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.keys.grammar import Key

# As in `_kernel/key.h`.
MISSING, LOWEST, HIGHEST, NAN = (0x01, 0xF0), 0x08, 0xA8, 0xA9
ZERO, DATE, TIME, FAR_DATES, TEXT = 0x50, 0xA0, 0xA1, (0x9F, 0xA2), 0xB0
SCALE_TINY, SCALE_HUGE, EXPONENT_BIAS = 1, 62, 21
FIRST_DAY = 307  # 0001-01-01, as `day_number` in `_kernel/date.c` counts
UNITS = ("", *"KMGTPEZYRQ")
MAX_PLAIN_EXPONENT = 40


def decode_group(group: bytes, codec: KeyCodec) -> list[str]:
    """One text for each of its fields. A group that is cut short gives those that it has whole."""
    reader, texts, spelled = _Reader(group), list[str](), list[int]()
    try:
        for at, field in enumerate(codec.fields[: codec.group_fields]):
            if field.key.type == "line":  # which is its own key, with no tag
                return [*texts, _shown(reader.read().removesuffix(b"\n"))]
            tag = reader.take(1)[0]
            texts.append(_field(reader, tag, field))
            if at < codec.spelled_fields and not field.key.type and tag not in (TEXT, *MISSING):
                spelled.append(at)
        for at in spelled:
            reader.take(1)
            texts[at] = _shown(reader.text(inverted=False))
    except EOFError:
        pass
    return texts


class _Reader(io.BytesIO):
    def take(self, size: int, *, inverted: bool = False) -> bytes:
        if len(data := self.read(size)) < size:
            raise EOFError
        return bytes(byte ^ 0xFF for byte in data) if inverted else data

    def integer(self, size: int, *, inverted: bool) -> int:
        return int.from_bytes(self.take(size, inverted=inverted))

    def text(self, *, inverted: bool) -> bytes:
        escaped = b"".join(iter(lambda: self.take(1, inverted=inverted), b"\0"))
        return re.sub(rb"(?s)\x01(.)", lambda match: bytes([match[1][0] - 1]), escaped)


def _field(reader: _Reader, tag: int, field: Field) -> str:
    key = field.key
    if tag in MISSING:
        return ""
    if tag == TEXT:
        return _text(reader, key)
    if tag == NAN:
        return "NaN"
    if tag in (LOWEST, HIGHEST):
        return "-inf" if (tag == LOWEST) != key.descending else "inf"
    if tag in (DATE, TIME):
        return _timestamp(reader, tag, key)
    if tag in FAR_DATES:
        year = _number(reader, reader.take(1)[0], key)
        reader.take(1)
        return f"{year:+05f}{_shown(reader.text(inverted=key.descending))}"
    if abs(tag - ZERO) > SCALE_HUGE:  # a bad cell's, which comes of the row's number
        raise EOFError
    number = _number(reader, tag, key)
    if key.listed:
        return key.listed[int(number) - 1]
    if key.type == "leading size":
        amount = _number(reader, reader.take(1)[0], key)
        return _plain(amount) + UNITS[abs(int(number))]
    return _plain(number)


def _text(reader: _Reader, key: Key) -> str:
    text = reader.text(inverted=key.descending)
    if key.type == "locale":  # that was ICU's key
        reader.take(1)
        text = reader.text(inverted=key.descending)
    return _shown(_from_natural_form(text) if key.type == "natural" else text)


def _from_natural_form(form: bytes) -> bytes:
    reader, text = _Reader(form), bytearray()
    while byte := reader.read(1):
        if not byte.isdigit():
            text += byte
            continue
        length = int(byte)
        if length == 9:
            length = reader.integer(reader.integer(1, inverted=False), inverted=False)
        pairs = b"".join(b"%02d" % (pair - ord("0")) for pair in reader.take(length // 2))
        text += pairs + reader.take(length % 2) or b"0"
    return bytes(text)


def _number(reader: _Reader, tag: int, key: Key) -> Decimal:
    if tag == ZERO:
        return Decimal()
    scale, mirrored = abs(tag - ZERO), tag < ZERO
    exponent = scale - EXPONENT_BIAS
    if scale in (SCALE_TINY, SCALE_HUGE):
        exponent = int.from_bytes(reader.take(8, inverted=mirrored), signed=True)
    digits, has_more = "", 1
    while has_more:
        pair, has_more = divmod(reader.integer(1, inverted=mirrored), 2)
        digits += f"{pair:02}"
    sign = "-" if mirrored != key.descending else ""
    try:
        return Decimal(f"{sign}0.{digits.rstrip('0')}e{exponent}")
    except ArithmeticError:  # an exponent past Decimal's
        raise EOFError from None


def _plain(number: Decimal) -> str:
    """A job's float is in its key with all of its digits, and is shown with the fewest."""
    text = f"{number:f}" if abs(number.adjusted()) < MAX_PLAIN_EXPONENT else f"{number:e}"
    return min(text, repr(float(number)), key=len) if float(number) == number else text


def _timestamp(reader: _Reader, tag: int, key: Key) -> str:
    """In UTC, if it had a time zone."""
    seconds, fraction = reader.integer(5, inverted=key.descending), ""
    if high := reader.integer(1, inverted=key.descending):
        word = ((high - 1) << 24) + reader.integer(3, inverted=key.descending)
        nanoseconds, has_rest = divmod(word, 2)
        reader.take(8 if has_rest else 0)
        fraction = f".{nanoseconds:09}".rstrip("0").rstrip(".")
    if tag == TIME:
        seconds -= 1 << 39
        minutes, second = divmod(abs(seconds), 60)
        sign = "-" if seconds < 0 else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{second:02}{fraction}"
    try:
        text = (datetime.min + timedelta(days=-FIRST_DAY, seconds=seconds)).isoformat(
            " "
        ) + fraction
    except OverflowError:  # its time zone moved it out of the years 1 to 9999
        raise EOFError from None
    return text.removesuffix(" 00:00:00")


def _shown(text: bytes) -> str:
    return text.decode(errors="backslashreplace")
