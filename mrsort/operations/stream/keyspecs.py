"""Hadoop's `-k F[.C][nr][,F[.C][nr]]`, for its key-field comparator and partitioner."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.keys.codec import encode_number, encode_text

POSITION = r"([1-9][0-9]*)(?:\.([0-9]+))?([nr]*)"
OPTION = re.compile(rf"\s*(?:-k\s*{POSITION}(?:,{POSITION})?|-([nr]+))(?=\s|$)\s*")
leading_number = re.compile(rb"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)").match


class KeySpec(NamedTuple):
    """One `-k`. Fields and characters count from 1, and a last one of 0 means the end."""

    first_field: int = 1
    first_character: int = 1
    last_field: int = 0
    last_character: int = 0
    letters: str = ""


def parse_specs(options: str, name: str) -> list[KeySpec]:
    specs, letters, at = [], "", 0
    options = options.strip().strip("'\"")
    while at < len(options):
        if not (match := OPTION.match(options, at)):
            raise Error(
                f"{name} is {quote(options)}", remedy="give key specs such as '-k1,1 -k2,2nr'"
            )
        first, start, own, last, stop, more, shared = match.groups("")
        if first:
            specs.append(
                KeySpec(
                    int(first), int(start or 1) or 1, int(last or 0), int(stop or 0), own + more
                )
            )
        letters, at = letters + shared, match.end()
    if letters and not specs:
        specs = [KeySpec()]
    return [spec._replace(letters=spec.letters or letters) for spec in specs]


class KeyFields(NamedTuple):
    specs: Sequence[KeySpec]
    separator: bytes

    def parts(self, key: bytes) -> list[bytes]:
        step = len(self.separator)
        starts = [0, *accumulate(len(field) + step for field in key.split(self.separator))]
        parts = []
        for spec in self.specs:
            start = starts[min(spec.first_field, len(starts)) - 1] + spec.first_character - 1
            stop = len(key)
            if 0 < spec.last_field < len(starts):
                stop = starts[spec.last_field] - step
                if spec.last_character:
                    stop = starts[spec.last_field - 1] + spec.last_character
            parts.append(key[start:stop])
        return parts

    def encode(self, key: bytes) -> bytearray:
        """The sort key. As in Hadoop, a number ends at the first byte that cannot be part of one,
        and a field with no number is 0."""
        encoded = bytearray()
        for spec, part in zip(self.specs, self.parts(key), strict=True):
            descending = "r" in spec.letters
            if "n" in spec.letters:
                number = leading_number(part)
                encoded += encode_number(number[0] if number else b"0", descending=descending)
            else:
                encoded += encode_text(part, descending=descending)
        return encoded

    def hash(self, key: bytes) -> int:
        if self.specs:
            return java_hash(memoryview(b"".join(self.parts(key))).cast("b"), 0)
        return java_hash(memoryview(key.decode(errors="replace").encode("utf-16")[2:]).cast("H"), 0)


def text_hash(key: bytes) -> int:
    return java_hash(memoryview(key).cast("b"), 1)


def java_hash(units: Iterable[int], code: int) -> int:
    """Java's hash of the units, starting from `code`, without its sign bit."""
    for unit in units:
        code = (31 * code + unit) & 0x7FFFFFFF
    return code
