"""Numbers as people write them: `1,234.5`, `12,5`, `(40)`, `$5`, `7%`."""

import re
from functools import cache

MARKS = (".", ",")
CURRENCY = (
    r"[A-Z]{0,2}\$|[¢£¥₩₪₫€₱₴₹₺₽฿]|kr\.?|zł|Kč|원|円|元|"
    r"USD|EUR|GBP|JPY|CHF|CNY|KRW|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN"
)
GROUPING = " '\u2019\u00a0\u2009\u202f"
MINUSES = str.maketrans("\u2212\u2013\u2012", "---")
# What may stand around the digits once currency and spaces are gone, and whether it negates.
DRESSINGS = {"": False, "+": False, "-": True, "()": True}


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], dict[str, re.Pattern[str]]]:
    def digits(mark: str, other: str) -> re.Pattern[str]:
        grouped = rf"[1-9][0-9]{{0,2}}([{other}{GROUPING}])[0-9]{{3}}(?:\2[0-9]{{3}})*"
        lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if other == "," else ""
        return re.compile(rf"([0-9]*|{grouped}{lakhs})(?:[{mark}]([0-9]*))?")

    parts = re.compile(
        rf"([^0-9]{{0,10}}?)([.,]?[0-9](?:[0-9.,{GROUPING}]*[0-9])?[.,]?)"
        r"(?:[eE]([-+]?[0-9]{1,17}))?([^0-9]{0,10})"
    )
    return parts, re.compile(rf"{CURRENCY}|\s"), {".": digits(".", ","), ",": digits(",", ".")}


def read_number(text: str) -> dict[str, str]:
    """The number in plain spelling, under each decimal mark that makes sense of it."""
    if text.isascii() and text.removeprefix("-").isdigit():
        return dict.fromkeys(MARKS, text)
    parts, ornaments, bodies = _patterns()
    match = parts.fullmatch(text.translate(MINUSES))
    if not match:
        return {}
    before, body, exponent, after = match.groups()
    dressing = ornaments.sub("", before) + ornaments.sub("", after)
    negative = DRESSINGS.get(dressing.replace("%", "", 1))
    if negative is None or "+" in after:
        return {}
    power = int(exponent or 0) - 2 * ("%" in dressing)
    readings = {}
    for mark, pattern in bodies.items():
        if found := pattern.fullmatch(body):
            whole = "".join(filter(str.isdigit, found[1]))
            fraction = f".{found[3]}" if found[3] else ""
            readings[mark] = "-" * negative + whole + fraction + (f"e{power}" if power else "")
    return readings


def looks_like_amount(text: str) -> bool:
    """Such as `$1.5M`, `100,-`, or a currency sign in another encoding."""
    sign = r"(?:[$£€¥]|(?<![A-Za-z])[\udc80\udca3-\udca5]|\bFr\.|\b[CD]R\b|(?<=[0-9])[.,]-$)"
    has_digits = len(text) < 32 and re.fullmatch("[^0-9]{0,5}[0-9][0-9., ]*[^0-9]{0,5}", text)
    return bool(has_digits and re.search(sign, text))


def read_infinity(text: str) -> str | None:
    if text.lower().removeprefix("+").removeprefix("-") in ("inf", "infinity"):
        return "-inf" if text[0] == "-" else "inf"
    return None


def split_size(text: str) -> tuple[str, int]:
    """`1.5 MiB` is `1.5` and the power 2."""
    match = re.fullmatch(r"(?i)(.*[0-9.])\s*(?:([KMGTPEZY])i?)?(?:B|bytes?)?", text)
    if not match:
        return text, 0
    return match[1], "KMGTPEZY".index(match[2].upper()) + 1 if match[2] else 0
