"""Turns a format in strptime's codes into the steps that `_kernel/date_format.c` follows.

strptime drops what does not bear on a date, such as a weekday alone or a week with no weekday, and
cells that differ only there would tie. Here every code counts: towards the instant if it can, and
otherwise after it.
"""

import locale
import re
import time
from array import array
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.errors import Error, quote


class FormatStep(NamedTuple):
    """One step of a date format: a `Step` of `_kernel/date.h`."""

    kind: int
    part: int = kernel.DATE_REST
    min_digits: int = 0
    max_digits: int = 0
    low: int = 0
    high: int = 0
    values: int = 0


def _number(part: int, low: int, high: int) -> FormatStep:
    digits = len(str(high))
    return FormatStep(
        kernel.STEP_NUMBER, part, 4 if digits == 4 else 1, digits, low, high, high + 1
    )


STEPS = {
    **dict.fromkeys("YG", _number(kernel.DATE_YEAR, 1, 9999)),
    "y": FormatStep(kernel.STEP_SHORT_YEAR, kernel.DATE_YEAR, 2, 2, 0, 99, 10_000),
    "m": _number(kernel.DATE_MONTH, 1, 12),
    "d": _number(kernel.DATE_DAY, 1, 31),
    "j": _number(kernel.DATE_YEAR_DAY, 1, 366),
    "W": _number(kernel.DATE_MONDAY_WEEK, 0, 53),
    "U": _number(kernel.DATE_SUNDAY_WEEK, 0, 53),
    "V": _number(kernel.DATE_ISO_WEEK, 0, 53),
    "H": _number(kernel.DATE_HOUR, 0, 23),
    "I": _number(kernel.DATE_HOUR, 1, 12),
    "M": _number(kernel.DATE_MINUTE, 0, 59),
    "S": _number(kernel.DATE_SECOND, 0, 59),
    "f": FormatStep(kernel.STEP_FRACTION, min_digits=1, max_digits=6),
    "z": FormatStep(kernel.STEP_OFFSET),
    **dict.fromkeys("bB", FormatStep(kernel.STEP_NAME, kernel.DATE_MONTH, values=13)),
    **dict.fromkeys("aA", FormatStep(kernel.STEP_NAME, kernel.DATE_WEEKDAY, values=7)),
    **dict.fromkeys("uw", FormatStep(kernel.STEP_NAME, kernel.DATE_WEEKDAY, 1, 1, values=7)),
    "p": FormatStep(kernel.STEP_NAME, kernel.DATE_AFTERNOON, values=2),
    "Z": FormatStep(kernel.STEP_NAME, values=3),
}
SHORTHANDS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "D": "%m/%d/%y", "R": "%H:%M", "e": "%d"}
SHORTHANDS |= {"r": "%I:%M:%S %p"}
LOCAL_FORMATS = {"c": locale.D_T_FMT, "x": locale.D_FMT, "X": locale.T_FMT}


def checked_date_format(text: str) -> str:
    if not is_date_format(text):
        raise Error(
            f"{quote(text)} is not a date format", remedy="use strptime's codes, as in %d/%m/%Y"
        )
    return text


def is_date_format(text: str) -> bool:
    codes = _codes(_expanded(text))
    return bool(codes) and len(STEPS.keys() & codes) == len(codes)


def _codes(text: str) -> list[str]:
    return [code for code in re.findall("%(.?)", text, re.DOTALL) if code != "%"]


def _expanded(text: str) -> str:
    def expand(match: re.Match[str]) -> str:
        if match[1] in LOCAL_FORMATS:
            return _expanded(locale.nl_langinfo(LOCAL_FORMATS[match[1]]))
        return SHORTHANDS.get(match[1], match[0])

    return re.sub("%(.)", expand, text)


@cache
def compile_format(text: str, default_year: int) -> tuple[bytes, bytes]:
    """The steps and the names of a DateFormat."""
    text = _expanded(text.strip())
    deciding = _deciding_codes(set(_codes(text)))
    steps, names = [], b""
    if not deciding & set("YyG"):
        steps.append(FormatStep(kernel.STEP_DEFAULT, kernel.DATE_YEAR, low=default_year))
    if "I" in deciding and "p" not in deciding:
        steps.append(FormatStep(kernel.STEP_DEFAULT, kernel.DATE_AFTERNOON))
    for code, spaces, literal in re.findall(r"%([^%])|(\s+)|%?(.)", text):
        if spaces:
            steps.append(FormatStep(kernel.STEP_SPACES))
        elif literal:
            data = literal.encode(errors="surrogateescape").lower()
            steps += [
                FormatStep(kernel.STEP_BYTE, max_digits=data.isdigit(), low=byte) for byte in data
            ]
        else:
            step = STEPS[code] if code in deciding else STEPS[code]._replace(part=kernel.DATE_REST)
            if step.kind == kernel.STEP_NAME:
                start, names = len(names), names + _packed(_names(code))
                step = step._replace(low=start, high=len(names))
            steps.append(step)
    return array("H", [member for step in steps for member in step]).tobytes(), names


def _deciding_codes(codes: set[str]) -> set[str]:
    """The codes that determine the instant. Where several say the same thing, one is chosen."""

    def first_of(rivals: str) -> set[str]:
        return set([code for code in rivals if code in codes][:1])

    weekday, week, month = first_of("aAuw"), first_of("VWU"), first_of("mbB")
    if "j" in codes:
        day = {"j"}
    elif week and (weekday or not month):
        day = week
    else:
        day = month | {"d"}
    year = first_of("GYy" if "V" in day else "YyG")
    return codes & (year | day | weekday | first_of("HI") | set("pMS"))


def _names(code: str) -> Iterable[tuple[str, int]]:
    """The words that a code matches and their values, in the locale, as strptime has them."""
    if code in "uw":
        return [(str(day + 1 if code == "u" else (day + 1) % 7), day) for day in range(7)]
    if code == "Z":  # summer time first, as it is earlier at the same hour of the clock
        return [("utc", 0), ("gmt", 0), (time.tzname[1], 1), (time.tzname[0], 2)]

    def name(month: int = 1, hour: int = 0, weekday: int = 0) -> str:
        return time.strftime(f"%{code}", (2001, month, 1, hour, 0, 0, weekday, 1, 0))

    if code == "p":
        return [(name(hour=12 * half), half) for half in range(2)]
    if code in "aA":
        return [(name(weekday=day), day) for day in range(7)]
    return [(name(month=month), month) for month in range(1, 13)]


def _packed(names: Iterable[tuple[str, int]]) -> bytes:
    """Packs names longest first, as one may begin with another. The kernel folds only ASCII."""
    values: dict[bytes, int] = {}
    for name, value in names:
        for spelling in (name, name.lower(), name.upper(), name.title()):
            values.setdefault(spelling.encode().lower(), value)
    longest_first = sorted(filter(None, values), key=len, reverse=True)
    return b"".join(bytes([values[name], len(name)]) + name for name in longest_first)
