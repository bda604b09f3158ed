"""How Java spells classes and numbers, and how it orders strings."""

import math
import re
from decimal import Decimal

from mrsort.errors import Error

is_long = re.compile(rb"[-+]?[0-9]+").fullmatch
match_double = re.compile(
    rb"[\0- ]*([-+]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[fFdD]?"
    rb"|(0[xX])[0-9a-fA-F.]+[pP][-+]?[0-9]+[fFdD]?))[\0- ]*"
).fullmatch
# In UTF-16, the characters from U+E000 to U+FFFF come after those that take two units.
UTF16_ORDER = bytes.maketrans(b"\xee\xef", b"\xf5\xf6")


def simple_name(name: str) -> str:
    """One of Hadoop's classes without its package. Any other name stays whole."""
    return name.rpartition(".")[2] if name.startswith("org.apache.hadoop.") else name


def java_class(name: str | None, role: str, *known: str) -> str:
    """The simple name of a Hadoop class that is among `known`, or nothing for no name."""
    simple = simple_name((name or "").strip())
    if simple and simple not in known:
        raise Error(
            f"the {role} {name!r} is a Java class that mrsort does not have",
            remedy=f"use {' or '.join(known)}",
        )
    return simple


def as_long(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def parse_long(text: bytes) -> int:
    if not is_long(text) or not -(2**63) <= (number := int(text)) < 2**63:
        raise ValueError(text)
    return number


def parse_double(text: bytes) -> float:
    if not (match := match_double(text)):
        raise ValueError(text)
    number = match[1].rstrip(b"fFdD").decode()
    try:
        return float.fromhex(number) if match[2] else float(number)
    except OverflowError:
        return -math.inf if number.startswith("-") else math.inf


def show_double(number: float) -> bytes:
    """As `Double.toString` does: the fewest digits that tell it apart, but at least two."""
    if not math.isfinite(number):
        return b"NaN" if math.isnan(number) else b"Infinity" if number > 0 else b"-Infinity"
    if not number or 1e-3 <= abs(number) < 1e7:
        return b"%r" % number
    shortest = Decimal(repr(number))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    mantissa, _, exponent = (
        f"{number:.1e}" if len(digits) == 1 else f"{shortest:.{len(digits) - 1}e}"
    ).partition("e")
    return f"{mantissa}E{int(exponent)}".encode()


def string_order(text: bytes) -> bytes:
    """A sort key for UTF-8 that orders as `String.compareTo` does."""
    return text.translate(UTF16_ORDER)
