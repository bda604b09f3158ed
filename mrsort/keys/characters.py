"""Unicode's normal form and case folding: for whole texts, and as tables for `_kernel/text.c`."""

import unicodedata
from functools import cache

from mrsort._kernel import native as kernel

PAGE = 256
CHARACTER_SIZE = 8
# These combine with characters of other pages: the common accents, and Hangul's vowels and finals.
COMBINING_ANYWHERE = (range(0x300, 0x370), range(0x1161, 0x1200))


def composed(text: str) -> bytes:
    return unicodedata.normalize("NFC", text).encode(errors="surrogateescape")


def folded(text: str) -> bytes:
    return composed(unicodedata.normalize("NFC", text).casefold())


def folded_as_turkish(text: str) -> bytes:
    return folded(unicodedata.normalize("NFC", text).replace("I", "\u0131").replace("İ", "i"))


def page_of(character: str) -> bytes:
    """The kernel's table for the character's page: one `Character` for each code point."""
    return _page(ord(character) // PAGE)


@cache
def _page(number: int) -> bytes:
    page = "".join(map(chr, range(number * PAGE, (number + 1) * PAGE)))
    is_hangul = "\uac00" <= page[0] < "\ud800"
    if is_hangul or (unicodedata.is_normalized("NFKD", page) and _is_inert(page)):
        return bytes(PAGE * CHARACTER_SIZE)
    pairs = (unicodedata.decomposition(each).split() for each in page)
    seconds = {chr(int(pair[1], 16)) for pair in pairs if _composes(pair)}
    return b"".join(_character(each, combines=each in seconds) for each in page)


def _is_inert(page: str) -> bool:
    combines = any(ord(page[-1]) in points for points in COMBINING_ANYWHERE)
    return page.casefold() == page and not combines and not any(map(unicodedata.combining, page))


def _composes(decomposition: list[str]) -> bool:
    if len(decomposition) != 2 or decomposition[0].startswith("<"):
        return False
    return not unicodedata.is_normalized("NFC", "".join(chr(int(n, 16)) for n in decomposition))


def _character(character: str, *, combines: bool) -> bytes:
    combines = combines or any(ord(character) in points for points in COMBINING_ANYWHERE)
    stable = not combines and unicodedata.is_normalized("NFC", character)
    combining = unicodedata.combining(character) if stable else kernel.UNSTABLE
    fold = b"" if character.casefold() == character else folded(character)
    entry = bytes([combining, len(fold)]) + fold
    if len(entry) > CHARACTER_SIZE:
        entry = bytes([combining, kernel.UNSTABLE])
    return entry.ljust(CHARACTER_SIZE, b"\0")
