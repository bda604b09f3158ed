"""Finds columns by name or number."""

import re
import unicodedata
from collections.abc import Sequence

from mrsort.errors import Error, plural, quote

SEPARATOR_HINT = r"-t gives the separator, as in -t blanks for runs of spaces, -t :: or -t '\001'"


def loosely(name: str) -> str:
    """A name without its case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFC", name).casefold().replace("_", "").split())


def is_number(name: str) -> bool:
    return name.isascii() and name.isdigit() and len(name) < 10


def by_name(name: str, header: Sequence[str]) -> list[int]:
    """The columns with exactly this name, or else with it loosely. `CHROM` finds `#CHROM`."""
    if name in header:
        return [at for at, other in enumerate(header) if other == name]
    loose = loosely(name)
    found = [at for at, other in enumerate(header) if loosely(other) == loose]
    is_commented = header and loosely(header[0]) == f"#{loose}" and not is_number(name)
    return found or ([0] if is_commented else [])


def find_columns(names: Sequence[str], header: Sequence[str], file: str) -> list[int]:
    """The position of each column. One error names all that are absent."""
    found = [_find(name, header, file) for name in names]
    absent = [name for name, at in zip(names, found, strict=True) if at is None]
    if absent:
        raise Error(
            f"{file}: no column {' or '.join(map(quote, absent))}", remedy=_hint(absent[0], header)
        )
    return [at for at in found if at is not None]


def _find(name: str, header: Sequence[str], file: str) -> int | None:
    found = by_name(name, header)
    if len(found) > 1:
        numbers = " or ".join(str(at + 1) for at in found)
        raise Error(
            f"{file}: several columns are named {quote(name)}", remedy=f"give its number, {numbers}"
        )
    if found:
        return found[0]
    return int(name) - 1 if is_number(name) and 1 <= int(name) <= len(header) else None


def _hint(name: str, header: Sequence[str]) -> str:
    from difflib import get_close_matches

    if re.fullmatch(r"[0-9]+\.[0-9]+[a-zA-Z]*", name):
        return "keys are whole columns, and cannot start at a character as GNU sort's can"
    if is_number(name) or tuple(header) == numbered(len(header)):
        unusual = f", and {SEPARATOR_HINT}" if len(header) == 1 or header[0] == "1" else ""
        return f"it has {plural(len(header), 'column')}, numbered from 1{unusual}"
    if not name.isascii() and re.search("[\udc80-\udcff]", "".join(header)):
        return "its header is not UTF-8, so give its --encoding, such as cp1252"
    if len(header) == 1 and re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", header[0]):
        return f"its one column is {quote(header[0])}, and {SEPARATOR_HINT}"
    spellings = {loosely(other): other for other in header}
    if nearest := get_close_matches(loosely(name), spellings, n=1):
        meant = spellings[nearest[0]]
        hint = f"did you mean {quote(meant)}?"
        if "," in meant or ":" in meant:
            hint += " In a key, write \\, and \\: for those characters"
        return hint
    more = ", ..." if len(header) > 12 else ""
    return f"its columns are {', '.join(map(quote, header[:12]))}{more}"


def numbered(width: int) -> tuple[str, ...]:
    """The names of the columns of a file that has no header."""
    return tuple(map(str, range(1, width + 1)))


def match_columns(names: Sequence[str], header: Sequence[str]) -> list[int] | None:
    """The position in `header` of each of `names`, or None if the two sets differ."""
    for spell in (str, loosely):
        positions: dict[str, list[int]] = {}
        for at in reversed(range(len(header))):
            positions.setdefault(spell(header[at]), []).append(at)
        if sorted(map(spell, names)) == sorted(map(spell, header)):
            return [positions[spell(name)].pop() for name in names]
    return None
