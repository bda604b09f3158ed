"""Sizes in bytes, as options spell them and messages show them."""

import re

from mrsort.errors import Error, quote

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30
UNITS = "BKMGTPEZY"


def parse_size(size: int | str, option: str) -> int:
    """Reads `4096`, `256M` or `1.5GiB`. A unit is a power of 1,024."""
    count = size
    if isinstance(size, str):
        match = re.fullmatch(r"([0-9]{1,99}(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?", size.upper())
        count = int(float(match[1]) * KB ** UNITS.index(match[2] or "B")) if match else 0
    if not isinstance(count, int) or count < 1:
        raise Error(
            f"{option} is {quote(str(size))}", remedy="give a size such as 4096, 64K, 256M or 2G"
        )
    return count


def show_size(count: float) -> str:
    power = max(0, int(count).bit_length() - 1) // 10
    amount = count / KB**power
    return f"{round(amount, 1):g} {UNITS[power]}B" if power else f"{count:.0f} bytes"
