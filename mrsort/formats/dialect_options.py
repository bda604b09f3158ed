"""Checks the options that state a dialect, and turns their spellings into bytes."""

import os
import re
from collections.abc import Iterable

from mrsort._kernel.dialect import MAX_SEPARATOR
from mrsort.errors import Error, quote

BLANKS = "blanks"
SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", BLANKS: " "}
SEPARATOR_NAMES |= {"bar": "|", "pipe": "|"}
SPELLED_BYTE = rb"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|x([0-9a-fA-F]{2})|([tT\\]))"


def spelled(text: str, encoding: str) -> bytes:
    r"""An option's text as UTF-8, which inputs are read as. `\t`, `\001` and `\x01` stand for bytes
    in the input's own encoding."""

    def byte(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return b"\\" if match[3] == b"\\" else b"\t"
        found = bytes([int(match[1], 8) if match[1] else int(match[2], 16)])
        if found.isascii() or encoding == "utf-8":
            return found
        return found.decode(encoding, "replace").encode()

    return re.sub(SPELLED_BYTE, byte, os.fsencode(text))


def separator_of(delimiter: str | None, encoding: str) -> bytes:
    if delimiter is None:
        return b""
    separator = spelled(SEPARATOR_NAMES.get(delimiter.lower(), delimiter), encoding)
    # A word is more likely a mistyped name, or a column, than a real separator.
    is_unknown = re.fullmatch(rb"[A-Za-z]{2,}|.*\\[A-Za-z].*", separator)
    if not 0 < len(separator) <= MAX_SEPARATOR or is_unknown or re.search(b"[\r\n]", separator):
        raise Error(
            f"the separator of -t or -d is {quote(delimiter)}",
            remedy=f"give up to {MAX_SEPARATOR} bytes, such as ';', '::' or '\\001', or tab or "
            "blanks",
        )
    return separator


def mark_of(option: str, given: str | None) -> bytes | None:
    """The byte that `--quote` or `--escape` gives: empty for `none`, and None if not given."""
    if given is None:
        return None
    mark = b"" if given.lower() == "none" else spelled(given, "utf-8")
    if not re.fullmatch(rb"[^\w\s\0\x80-\xff+.-]?", mark):
        raise Error(
            f"{option} is {quote(given)}",
            remedy="give none, or one ASCII character that is no part of a word or a number",
        )
    return mark


def comment_of(given: str | None) -> bytes:
    if given is not None and not re.fullmatch("[^\r\n]+", given):
        raise Error(f"--comment is {quote(given)}", remedy="give what begins a line, such as '#'")
    return os.fsencode(given or "")


def names_of(given: str | Iterable[str] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    names = tuple(map(str.strip, given.split(",")) if isinstance(given, str) else map(str, given))
    if not any(names):
        raise Error("--names is empty", remedy="give a name for each column, as in id,city")
    return names


def refuse_clashes(separator: bytes, quote_mark: bytes, escape: bytes, comment: bytes) -> None:
    for option, mark in (("--quote", quote_mark), ("--escape", escape)):
        if mark and (mark in separator or comment.startswith(mark)):
            other = "the separator" if mark in separator else "--comment"
            raise Error(
                f"{other} has {quote(mark)}, which is that of {option}",
                remedy=f"give another, or {option} none",
            )
