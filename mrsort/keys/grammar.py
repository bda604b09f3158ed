"""Reads `-k COLUMN[:MODIFIER]...`."""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from mrsort.errors import Error, quote

KeySpecs = str | int | Iterable[str | int]

TYPES = {
    "num": "num",
    "n": "num",
    "g": "num",
    "text": "text",
    "bytes": "bytes",
    "date": "date",
    "natural": "natural",
    "V": "natural",
    "size": "size",
    "h": "size",
}
SWITCHES = {
    "desc": {"descending": True},
    "r": {"descending": True},
    "asc": {"descending": False},
    "nocase": {"nocase": True},
    "f": {"nocase": True},
    "i": {"nocase": True},
    "nulls-first": {"nulls_first": True},
    "nulls-last": {"nulls_first": False},
    "b": {},  # GNU's "ignore leading blanks", which is the rule here
}
LETTERS = "".join(word for word in (*TYPES, *SWITCHES) if len(word) == 1)
GNU_KEY = rf"([0-9]+)(\.[0-9]+)?([{LETTERS}]*)(?:,([0-9]+)(\.[0-9]+)?([{LETTERS}]*))?"


class Key(NamedTuple):
    """One key as the user gave it. An empty `type` is untyped."""

    column: str
    type: str = ""
    descending: bool = False
    nocase: bool = False
    nulls_first: bool = False
    date_format: str = ""


def parse_keys(
    specs: KeySpecs, defaults: Iterable[str] = (), names: Container[str] = ()
) -> list[Key]:
    """`defaults` are the modifiers of keys that have none of their own.

    One of `names` stands for its column, even if it looks like a key of GNU sort's, as `24h` does.
    """
    return [
        modified(column, modifiers or defaults)
        for spec in map(str, listed(specs))
        for column, *modifiers in ([[spec]] if spec in names and spec.isalnum() else _split(spec))
    ]


def listed(specs: KeySpecs) -> list[str | int]:
    return [specs] if isinstance(specs, str | int) else list(specs)


def modified(column: str, modifiers: Iterable[str]) -> Key:
    key = Key(column)
    for word in modifiers:
        is_letters = word and not word.strip(LETTERS)
        for modifier in word if is_letters else [word]:
            key = _apply(key, modifier)
    if key.nocase and key.type == "bytes":
        raise Error(f"the key {quote(column)} cannot be both bytes and nocase; use text:nocase")
    return key


def _apply(key: Key, modifier: str) -> Key:
    if modifier in SWITCHES:
        return key._replace(**SWITCHES[modifier])  # type: ignore[arg-type]
    if modifier.startswith("date="):
        key, modifier = key._replace(date_format=checked_date_format(modifier[5:])), "date"
    if modifier not in TYPES:
        words = ", ".join(word for word in (*TYPES, *SWITCHES) if len(word) > 1)
        raise Error(
            f"the key {quote(key.column)} has an unknown modifier, {quote(modifier)}; "
            f"use one of {words}, or write a colon in a name as \\:"
        )
    if key.type not in ("", TYPES[modifier]):
        raise Error(
            f"the key {quote(key.column)} is both {key.type} and {TYPES[modifier]}; give one type"
        )
    return key._replace(type=TYPES[modifier])


def checked_date_format(text: str) -> str:
    codes = re.findall("%(.?)", text)
    fields = [code for code in codes if code != "%"]
    known = set("aAbBcdfGHIjmMpSuUVwWxXyYzZ")
    if not fields or not known.issuperset(fields) or len(set(fields)) < len(fields):
        raise Error(f"{quote(text)} is not a date format; use strptime's codes, as in %d/%m/%Y")
    return text


def _split(spec: str) -> list[list[str]]:
    """For each key, its column and then its modifiers."""
    if spec[:1].isdigit() and (gnu := re.fullmatch(GNU_KEY, spec)):
        return [_from_gnu(gnu)]
    if re.fullmatch(r"([0-9]+)[a-zA-Z]*,\1[a-zA-Z]*", spec):
        raise Error(f"-k {spec} has a letter of GNU sort's that is unknown here; use {LETTERS}")
    spec = re.sub(r"\A([0-9]+),\1:", r"\1:", spec)  # GNU's way to say one column
    keys = [[""]]
    for token in re.findall(r":date=.*|\\.|.", spec, re.DOTALL):
        if token == ",":
            keys.append([""])
        elif token[0] == ":":
            keys[-1].append(token[1:])
        else:
            keys[-1][-1] += token[-1] if token[-1] in ",:\\" else token
    if not all(column for column, *_ in keys):
        raise Error(f"the key {quote(spec)} lacks a column; give a name or a number from 1")
    return keys


def _from_gnu(match: re.Match[str]) -> list[str]:
    first, first_character, letters, last, last_character, more_letters = match.groups()
    if last_character or (first_character and last):
        raise Error(f"-k {match[0]} picks characters, as in GNU sort; keys here are whole columns")
    if first_character:
        return [match[0]]  # such as a column named 2.5
    if last and int(last) != int(first):
        raise Error(
            f"-k {match[0]} is a range to GNU sort and two keys to other tools; "
            f"give each column its own -k, as in -k {first} -k {last}"
        )
    letters += more_letters or ""
    return [first, letters] if letters else [first]
