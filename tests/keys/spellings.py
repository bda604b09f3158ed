"""Every spelling of a number, a date and a time, read in plain Python: the kernel's oracle.

Each reader takes a trimmed cell, and gives its exact value, or None.
"""

import calendar
import re
from datetime import date
from decimal import Context, Decimal
from fractions import Fraction

EXACT = Context(prec=500, Emax=10**18 - 1, Emin=1 - 10**18)
SPACES = " \t\r\u00a0\u2009\u202f\u3000"
SPACE = f"[{SPACES}]"
MINUS = "[-\u2212\u2013\u2012]"
CURRENCY = (
    r"[A-Z]{0,2}\$|[¢£¥₩₪₫€₱₴₹₺₽฿원円元]|kr\.?+|zł|Kč|"
    "USD|EUR|GBP|JPY|CHF|CNY|KRW|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN"
)
IGNORED = rf"{CURRENCY}|{SPACE}|[\n\u2000-\u200a]"
ORNAMENTS = rf"(?:{IGNORED}|{MINUS}|[+()%])*+"


def _number_pattern(mark, other):
    group = f"[{other} '\u2019\u00a0\u2009\u202f]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?P<group>{group})[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    if other == ",":
        whole += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return re.compile(
        rf"(?P<before>{ORNAMENTS})(?P<whole>{whole})"
        rf"(?:[{mark}](?:(?P<fraction>[0-9]+)|(?:{MINUS}|\u2014)*+))?"
        rf"(?:[eE](?P<exponent>(?:\+|{MINUS})?[0-9]{{1,17}}))?(?P<after>{ORNAMENTS})"
    )


NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def read_number(text, mark):
    if re.fullmatch("[-+]?inf(inity)?", text, re.I):
        return Decimal(text)
    match = NUMBERS[mark].fullmatch(text)
    if not match or not (match["whole"] or match["fraction"]) or "+" in match["after"]:
        return None
    signs = re.sub(MINUS, "-", re.sub(IGNORED, "", match["before"] + "|" + match["after"]))
    sign = {"": "", "+": "", "-": "-", "()": "-"}.get(signs.replace("|", "").replace("%", "", 1))
    if sign is None:
        return None
    exponent = int(re.sub(MINUS, "-", match["exponent"] or "0")) - 2 * signs.count("%")
    whole = re.sub("[^0-9]", "", match["whole"])
    return Decimal(f"{sign}0{whole}.{match['fraction'] or ''}e{exponent}")


def read_size(text, mark):
    match = re.fullmatch(rf"(?is)(.*[0-9.]){SPACE}*(?:([KMGTPEZY])i?)?(?:B|bytes?)?", text, re.A)
    number = read_number(match[1] if match else text, mark)
    if number is None or not match or not match[2]:
        return number
    return EXACT.multiply(number, 1024 ** (1 + "KMGTPEZY".index(match[2].upper())))


MONTHS = {
    name[:size].lower(): number
    for number, name in enumerate(calendar.month_name)
    for size in (3, 4, 9)
    if name
}
MINUTES = r":(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d++))?)?"
HALF = rf"{SPACE}?(?P<half>[ap])\.?m\.?"
CLOCK = rf"(?P<hour>[01]?\d|2[0-3])(?=:|{SPACE}?[ap])(?:{MINUTES})?(?:{HALF})?"
ZONE = rf"{SPACE}*(?:z|utc|gmt)?(?P<offset>[-+](?:\d{{3,4}}|\d\d?(?::(?:\d\d)?)?))?"
BEFORE_CLOCK = rf",?{SPACE}+(?:at{SPACE})?"
END = rf"(?:(?:t|:|{BEFORE_CLOCK}){CLOCK}{ZONE})?"
GAP = rf"[-/{SPACES}]"
WEEKDAY = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?{SPACE}+)?"
NAME = rf"(?P<m>{'|'.join(MONTHS)})(?![a-z])\.?+"
D, M, Y, YYYY = r"(?P<d>\d\d?+)", r"(?P<m>\d\d?+)", r"(?P<y>\d{4}|\d\d)", r"(?P<y>\d{4})"
DAY = rf"{D}(?:st|nd|rd|th)?"
NO_HOUR = rf"(?!(?<={SPACE})\d\d:)"
DAY_FIRST = rf"{WEEKDAY}{DAY}\.?{GAP}?(?:of{SPACE})?{NAME}"
MONTH_FIRST = rf"{WEEKDAY}{NAME}{GAP}+{DAY}"

SHAPES = [
    rf"{YYYY}(?:[-/]|[.년年]{SPACE}?){M}(?:[-/]|[.월月]{SPACE}?){D}[.일日]?{END}",
    rf"{YYYY}{GAP}{NAME}{GAP}{D}{END}",
    rf"{D}\.{SPACE}?{M}\.{SPACE}?{YYYY}{END}",
    rf"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d){END}",
    rf"(?P<m>\d\d)/(?P<y>(?:19|20)\d\d){END}",
    rf"{NAME},?{GAP}{YYYY}{END}",
    rf"(?=[a-z]{{3}}-){NAME}-(?P<y>\d\d)",  # as Excel writes a month
    rf"(?=[a-z]{{3}}-){NAME}-(?P<y>3[2-9]|[4-9]\d){END}",
    *(
        rf"{start}{BEFORE_CLOCK}{CLOCK}{end}"
        for start in (DAY_FIRST, MONTH_FIRST)
        for end in (rf"{SPACE}*(?:utc|gmt)?{SPACE}*{YYYY}", ZONE)
    ),
    rf"{DAY_FIRST},?{GAP}?{NO_HOUR}{Y}{END}",
    rf"{MONTH_FIRST}(?:,{SPACE}*|{GAP}){NO_HOUR}{Y}{END}",
]
STATED_SHAPES = [rf"{YYYY}(?P<m>\d\d)(?P<d>\d\d){END}", rf"{YYYY}[-/]{M}{END}"]
DOUBTFUL_SHAPES = {
    "dmy": rf"{D}[-/]{M}[-/]{Y}{END}",
    "mdy": rf"{M}[-/]{D}[-/]{Y}{END}",
    "ymd": rf"(?P<y>\d\d)-(?P<m>\d\d)-(?P<d>\d\d){END}",
}


def read_date(text, order, *, stated):
    """Seconds in UTC, from the day before 0001-01-01. `stated` is for a key typed as a date."""
    if re.fullmatch("[-+]?inf(inity)?", text, re.I):
        return float(text)
    if len(text.encode()) > 80:
        return None
    text = text[1:].removesuffix("]") if text.startswith("[") else text
    for shape in SHAPES + (STATED_SHAPES if stated else []):
        if match := re.fullmatch(shape, text, re.I | re.A):
            return _instant(match.groupdict())
    matches = {
        each: re.fullmatch(shape, text, re.I | re.A) for each, shape in DOUBTFUL_SHAPES.items()
    }
    found = {each: _instant(match.groupdict()) for each, match in matches.items() if match}
    valid = [instant for instant in found.values() if instant is not None]
    is_sure = len(valid) > 1 and len(set(valid)) == 1  # such as 1/1/2024
    return valid[0] if is_sure else found.get(order)


def _instant(parts):
    year = int(parts.get("y", "1904"))
    if len(parts.get("y", "")) == 2:
        year += 1900 if year >= 69 else 2000
    try:
        month = MONTHS.get(parts["m"].lower()) or int(parts["m"])
        day = date(year, month, int(parts.get("d", "1"))).toordinal()
    except ValueError:
        return None
    seconds, offset = _clock(parts) if parts.get("hour") else 0, _offset(parts.get("offset"))
    return None if seconds is None or abs(offset) >= 86400 else day * 86400 + seconds - offset


def _offset(text):
    hours, _, minutes = (text or "+0")[1:].partition(":")
    if len(hours) > 2:
        hours, minutes = hours[:-2], hours[-2:]
    seconds = 3600 * int(hours) + 60 * int(minutes or 0)
    return -seconds if text and text[0] == "-" else seconds


def _clock(parts):
    hour = int(parts["hour"])
    if parts["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if parts["half"] in "pP" else 0)
    elif not parts["minute"]:
        return None
    fraction = Fraction(f"0.{(parts['fraction'] or '0')[:9]}")
    return 3600 * hour + 60 * int(parts["minute"] or 0) + int(parts["second"] or 0) + fraction


def read_time(text):
    """Seconds."""
    pattern = rf"(?P<sign>[-+]?)(?P<hour>\d{{1,8}})(?:{MINUTES})?(?:{HALF})?"
    match = re.fullmatch(pattern, text, re.I | re.A)
    if not match or (match["half"] and (match["sign"] or len(match["hour"]) > 2)):
        return None
    seconds = _clock(match.groupdict())
    return -seconds if seconds and match["sign"] == "-" else seconds
