"""Cells that a person would read differently from the kernel. These only lead to warnings."""

import re
from collections.abc import Iterable
from datetime import date

WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
MONTH = (
    "jan(?:u|uary)?|feb(?:r|ruary)?|mar(?:ch?)?|apr(?:il?)?|may|june?|july?|aug(?:u|ust)?|"
    "sep(?:t|tember)?|oct(?:o|ober)?|nov(?:e|ember)?|dec(?:e|ember)?"
)


def sorts_as_text(text: str) -> bool:
    """Whether it is a date that sorts rightly as text: year first, and padded with zeros."""
    return bool(re.match(r"\d{4}-\d\d(?:$|-\d\d(?! \d:))", text))


def looks_like_date(text: str) -> bool:
    """Whether it is a date or a time that would not sort rightly as text."""
    if len(text) > 48 or not re.search(r"\d", text) or sorts_as_text(text):
        return False
    return bool(
        re.match(
            rf"\[?{WEEKDAY}(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}\b"
            rf"|\d\d?\.?[- ]\w{{3,9}}\.?[- ](?:19|20)\d\d$|\d\d?[-/ ](?:{MONTH})\b"
            rf"|(?:{MONTH})[- ]+\d|\d:\d\d\b|\d\d?[:.]\d\d(?::\d\d)? ?[ap]m"
            r"|\d\d?:\d\d(?::[\d.]+ ?-\d\d|(?::[\d.]+)? ?(?:\+\d\d|(?:z|utc|[a-z]{2,3}t)$))"
            r"|[01]?\d[-/](?:19|20)\d\d$|\d{4}[년年] ?\d\d?[월月]"
            r"|[0-3]?\d(?:/[0-3]?\d|\.[01]?\d\.)$|(?:19|20)\d\d-(?:\d$|\d\d-\d\d \d:))",
            text,
            re.IGNORECASE,
        )
    )


def looks_like_amount(text: str) -> bool:
    """Whether it is like `$1.5M` or `100 CR`, or has a currency sign in another encoding."""
    sign = r"(?:[$£€¥]|(?<![A-Za-z])[\udc80\udca3-\udca5]|\b(?:Fr\.|R[sp]|Ft\b|[CD]R\b))"
    has_digits = len(text) < 32 and re.fullmatch("[^0-9]{0,5}[0-9][0-9., ]*[^0-9]{0,5}", text)
    return bool(has_digits and re.search(sign, text))


def looks_like_size(text: str) -> bool:
    """Whether it is a size as `du -h` writes one."""
    return bool(re.fullmatch(r"[0-9]{1,4}(?:[.,][0-9]+)? ?[kKMGTP](?:i?B|i)?", text))


def looks_like_address(text: str) -> bool:
    """Whether it is an IP address, which would read as a number under a decimal comma."""
    return bool(re.fullmatch(r"[0-9]{1,3}(\.[12][0-9]{2}){3}", text))


def year_first_cell(cells: Iterable[str], order: str) -> str | None:
    """An example such as `23/04/27`, if all such cells are valid dates with the year first, and
    span no more time that way than in `order`."""
    found = [
        match for cell in cells if (match := re.match(r"(\d\d)([/.])(\d\d)\2(\d\d)(?!\d)", cell))
    ]
    parts = [(int(match[1]), int(match[3]), int(match[4])) for match in found]
    try:
        year_first = [date(2000 + year, month, day).toordinal() for year, month, day in parts]
    except ValueError:
        return None
    as_read = [365 * c + (30 * a + b if order == "mdy" else 30 * b + a) for a, b, c in parts]
    if not parts or max(year_first) - min(year_first) > max(as_read) - min(as_read):
        return None
    return found[0].string


def format_like(text: str, order: str) -> str:
    """A format for this numeric date, to offer in a message."""
    codes = iter(
        [*(f"%{letter}" for letter in order), "%I" if "m" in text.lower() else "%H", "%M", "%S"]
    )

    def code(match: re.Match[str]) -> str:
        found = next(codes, "%f")
        return "%Y" if found == "%y" and len(match[0]) == 4 else found

    return re.sub(r"(?i)[ap]m", "%p", re.sub(r"\d+", code, text))
