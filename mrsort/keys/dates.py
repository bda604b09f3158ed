"""Dates as people write them: ISO, day first, month first, or with an English month name."""

import re
from datetime import datetime, timedelta, timezone
from functools import cache

ORDERS = ("dmy", "mdy", "ymd")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH_NUMBERS = {name[:size]: str(n) for n, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}

TIME = (
    r"(?:(?:T|:|,? +(?:at )?)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d+))?)?|(?=\s?[ap]))\s?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
NAME = r"([a-z]{3,9})\.?"
DAY = r"(\d\d?)(?:st|nd|rd|th)?"
YEAR = r"(\d{4}|\d\d)"
# Each shape, and the orders that its three parts may be in. A single order is not in doubt.
SHAPES = (
    (r"(\d{4})(?:[-/]|\. ?|[년年] ?)(\d\d?)(?:[-/]|\. ?|[월月] ?)(\d\d?)[.일日]?", ("ymd",)),
    (r"(\d\d)-(\d\d)-(\d\d)", ORDERS),
    (rf"(\d\d?)[-/](\d\d?)[-/]{YEAR}", ("dmy", "mdy")),
    (r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})", ("dmy",)),
    (r"(\d\d)\.(\d\d)\.(\d\d)", ("dmy",)),
    (rf"{WEEKDAY}{DAY}\.?[-/ ]?(?:of )?{NAME},?[-/ ]?{YEAR}", ("dmy",)),
    (rf"{WEEKDAY}{NAME}[-/ ]+{DAY}(?:, *|[-/ ]){YEAR}", ("mdy",)),
    (rf"(\d{{4}})[-/ ]{NAME}[-/ ](\d\d?)", ("ymd",)),
    (rf"{NAME},?[-/ ]()(\d{{4}})", ("mdy",)),
    (r"([a-z]{3})-()(\d\d)", ("mdy",)),  # as Excel writes a month
    (r"(0[1-9]|1[0-2])/()((?:19|20)\d\d)", ("mdy",)),
)
# These might as well be numbers or codes, so they are dates only in a column said to hold dates.
STATED_SHAPES = (
    (r"(\d{4})(\d\d)(\d\d)", ("ymd",)),
    (r"(\d{4})[-/](\d\d?)()", ("ymd",)),
)


@cache
def _patterns(*, stated: bool) -> list[tuple[re.Pattern[str], tuple[str, ...]]]:
    shapes = SHAPES + STATED_SHAPES if stated else SHAPES
    return [
        (re.compile(shape + TIME, re.IGNORECASE | re.ASCII), orders) for shape, orders in shapes
    ]


def read_date(text: str, *, stated: bool = False) -> dict[str, str]:
    """The date in ISO spelling, under each order of day, month and year that makes sense of it."""
    if len(text) > 64 or not re.search(r"\d\d[-/.]\d\d?[-/.]\d\d|\d{4}|[-/ ]\d\d\b", text):
        return {}
    text = text.replace("\u202f", " ").replace("\u00a0", " ")
    for pattern, orders in _patterns(stated=stated):
        if match := pattern.fullmatch(text):
            readings = {order: iso for order in orders if (iso := _spell(match, order))}
            if readings and len(orders) == 1:
                return dict.fromkeys(ORDERS, readings[orders[0]])
            return readings
    return {}


def looks_like_date(text: str) -> bool:
    """Whether it is a date or a time that would not sort rightly as text."""
    if len(text) > 48 or not re.search(r"\d", text) or re.match(r"\d{4}-\d\d-\d\d", text):
        return False
    month = "|".join(MONTH_NUMBERS)
    return bool(
        re.match(
            rf"{WEEKDAY}(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}\b|\d\d?\.?[- ]\w{{3,9}}\.?[- ](?:19|20)\d\d$"
            rf"|\d\d?[- ](?:{month})\b|(?:{month})[- ]+\d|\d:\d\d\b|\d\d:\d\d(?::\d\d)? ?[ap]m)",
            text,
            re.IGNORECASE,
        )
    )


def read_formatted(text: str, date_format: str) -> str | None:
    try:
        return datetime.strptime(text, date_format).isoformat()
    except ValueError:
        return None


def format_like(text: str, order: str) -> str:
    """A strptime format for this numeric date, to offer in a message."""
    codes = iter(
        [*(f"%{letter}" for letter in order), "%I" if "m" in text.lower() else "%H", "%M", "%S"]
    )

    def code(match: re.Match[str]) -> str:
        found = next(codes, "%f")
        return "%Y" if found == "%y" and len(match[0]) == 4 else found

    return re.sub(r"(?i)[ap]m", "%p", re.sub(r"\d+", code, text))


def _spell(match: re.Match[str], order: str) -> str | None:
    parts = dict(zip(order, match.group(1, 2, 3), strict=True))
    year, hour = int(parts["y"]), int(match["hour"] or 0)
    if len(parts["y"]) == 2:
        year += 1900 if year >= 69 else 2000  # as strptime does
    if match["half"]:
        if not 0 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    try:
        zone = timezone(-offset if match["sign"] == "-" else offset)
        moment = datetime(
            year,
            int(MONTH_NUMBERS.get(parts["m"].lower(), parts["m"])),
            int(parts["d"] or 1),
            hour,
            int(match["minute"] or 0),
            int(match["second"] or 0),
            tzinfo=zone if match["utc"] or match["sign"] else None,
        ).isoformat()
    except ValueError:
        return None
    # A datetime would drop nanoseconds.
    return f"{moment[:19]}.{match['fraction'][:9]}{moment[19:]}" if match["fraction"] else moment
