"""A key's field, made from a cell.

The encoding is in `_kernel/key.c`, and the kernel applies it to most cells by itself. It hands back
the others: spelled numbers and dates, text that may not be in NFC, natural order and sizes. Here
such a cell is brought to a plain spelling, and goes through the same encoder.
"""

import re
import unicodedata
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.keys.dates import read_formatted
from mrsort.keys.grammar import Key
from mrsort.keys.numbers import read_infinity, split_size
from mrsort.keys.reading import SPACES, BadCellError, Reading, is_missing

KERNEL_TYPES = {
    "text": kernel.AS_TEXT,
    "bytes": kernel.AS_BYTES,
    "line": kernel.AS_WHOLE_KEY,
    "natural": kernel.AS_OTHER,
    "size": kernel.AS_OTHER,
}
NOUNS = {"num": "a number", "size": "a size", "date": "a date"}


class Field(NamedTuple):
    key: Key
    reading: Reading = Reading()

    @property
    def kernel_type(self) -> int:
        if self.reading.kind == "date":
            return kernel.AS_OTHER if self.reading.date_format else kernel.AS_DATE
        return KERNEL_TYPES.get(self.key.type, kernel.AS_NUMBER)

    @property
    def flags(self) -> int:
        untyped = not self.key.type
        return (
            kernel.DESCENDING * self.key.descending
            | kernel.MISSING_FIRST * self.key.nulls_first
            | kernel.FOLD_CASE * self.key.nocase
            | kernel.UNTYPED * untyped
            | kernel.ANY_TEXT * (untyped and self.reading.kind == "plain")
        )

    @property
    def point(self) -> int:
        return ord(self.reading.decimal or "\0")

    def encode(self, cell: bytes) -> bytes:
        """Raises BadCellError if the cell is not what the key holds."""
        text = cell.decode(errors="surrogateescape").strip(SPACES)
        plain, kernel_type = self._plain_spelling(text) if text else (None, 0)
        spelling = None if plain is None else plain.encode(errors="surrogateescape")
        return kernel.encode_field(spelling, kernel_type, self.flags)

    def _plain_spelling(self, text: str) -> tuple[str | None, int]:
        stated = self.key.type
        if stated == "natural":
            return re.sub("[0-9]+", _counted_digits, self._composed(text)), kernel.AS_TEXT
        if stated == "text" or (not stated and is_missing(text)):
            return self._composed(text), kernel.AS_TEXT
        if is_missing(text):
            return None, 0
        if self.reading.kind != "date" and (number := self._number(text)):
            return number, kernel.AS_NUMBER
        if self.reading.kind in ("date", "unknown") and (date := self._date(text)):
            return date, kernel.AS_DATE
        if self.reading.text_allowed:
            return self._composed(text), kernel.AS_TEXT
        if not stated:
            raise BadCellError("is not a date, as the first rows are; sort the key as :text")
        like = f" like {self.reading.date_format}" if self.reading.date_format else ""
        raise BadCellError(f"is not {NOUNS[stated]}{like}; correct it")

    def _date(self, text: str) -> str | None:
        if self.key.date_format:
            return read_formatted(text, self.key.date_format)
        return self.reading.date(text, stated=bool(self.key.type))

    def _number(self, text: str) -> str | None:
        if self.key.type == "size":
            return self._size(text)
        if self.reading.kind == "plain":
            mark = re.escape(self.reading.decimal)
            plain = re.fullmatch(rf"[-+]?(?=.?[0-9])[0-9]*{mark}?[0-9]*(?:[eE][-+]?[0-9]+)?", text)
            return self.reading.number(text) if plain else None
        return self.reading.number(text) or (read_infinity(text) if self.key.type else None)

    def _size(self, text: str) -> str | None:
        amount, power = split_size(text)
        number = self.reading.number(amount)
        if not number or not power:
            return number
        from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

        exact = Context(prec=len(number) + 30, Emin=MIN_EMIN, Emax=MAX_EMAX)
        return str(exact.multiply(Decimal(number), 1024**power))

    def _composed(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        return unicodedata.normalize("NFC", text.casefold()) if self.key.nocase else text


def _counted_digits(run: re.Match[str]) -> str:
    """Digits that sort as text in the order of their value: their count goes first."""
    digits = run[0].lstrip("0")
    count = str(len(digits))
    return f"{len(count)}{count}{digits}"
