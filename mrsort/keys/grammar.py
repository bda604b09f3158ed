"""Reads `-k COLUMN[:MODIFIER]...`."""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.keys.date_formats import checked_date_format

KeySpecs = str | int | Iterable[str | int]

# Types that only a function gives its column. A CELL is text, unless it is a marker such as NA. A
# QUANTITY is numbers, dates or times, as the file stores it or as its cells show.
CELL, QUANTITY = "cell", "quantity"
QUANTITY_TYPES = frozenset({"num", "size", "date", "time"})

TYPES = {
    "num": "num",
    "n": "num",
    "g": "num",
    "text": "text",
    "bytes": "bytes",
    "date": "date",
    "time": "time",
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
    locale: str = ""
    listed: tuple[str, ...] = ()
    list_file: str = ""  # which is still to be read into `listed`


def parse_keys(
    specs: KeySpecs, defaults: Iterable[str] = (), names: Container[str] | None = None
) -> list[Key]:
    """Parses `-k` options. `defaults` are the modifiers of keys that have none of their own.

    A spec that is among the header's `names` is that column, even if it looks like a key of GNU
    sort's, as `24h` does. `names` is None until the header is known.
    """

    def is_name(spec: str) -> bool:
        # `1i` is refused as a key of GNU sort's, so it is a name until the header says otherwise.
        return spec.isalnum() and ("i" in spec if names is None else spec in names)

    return [
        modified(column, modifiers or defaults)
        for spec in map(str, listed(specs))
        for column, *modifiers in ([[spec]] if is_name(spec) else _split(spec))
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
        raise Error(
            f"the key {quote(column)} cannot be both bytes and nocase", remedy="use text:nocase"
        )
    return key


def _apply(key: Key, modifier: str) -> Key:
    if modifier in SWITCHES:
        return key._replace(**SWITCHES[modifier])  # type: ignore[arg-type]
    name, has_argument, argument = modifier.partition("=")
    if has_argument and name == "date":
        _refuse_late_switch(key, name, argument)
        key = key._replace(date_format=checked_date_format(argument))
    elif argument and name == "locale":
        key = key._replace(locale=argument)
    elif argument and name == "order":
        key = _with_order(key, argument)
    elif has_argument or not (name := TYPES.get(modifier, "")):
        known = (*TYPES, "date=FORMAT", "order=A/B/C", "locale=TAG", *SWITCHES)
        words = ", ".join(word for word in known if len(word) > 1)
        raise Error(
            f"the key {quote(key.column)} has an unknown modifier, {quote(modifier)}",
            remedy=f"use one of {words}, or write a colon in a name as \\:",
        )
    if key.type not in ("", name):
        raise Error(
            f"the key {quote(key.column)} is both {key.type} and {name}", remedy="give one type"
        )
    return key._replace(type=name)


def _refuse_late_switch(key: Key, name: str, argument: str) -> None:
    late = re.search(r"(?<!\\):([a-z-]+)\Z", argument)
    if late and late[1] in SWITCHES:
        escape = ", or write a colon in a value as \\:" if name == "order" else ""
        right = quote(f"{key.column}:{late[1]}:{name}=...")
        raise Error(f"{name}= comes last in a key", remedy=f"write {right}{escape}")


def _with_order(key: Key, text: str) -> Key:
    _refuse_late_switch(key, "order", text)
    if text.startswith("@") and text[1:]:
        return key._replace(list_file=text[1:].replace("\\:", ":"))
    values = re.findall(r"(?:\\[/:@\\]|[^/])+", text)
    return key._replace(listed=tuple(re.sub(r"\\([/:@\\])", r"\1", each) for each in values))


def _split(spec: str) -> list[list[str]]:
    """For each key, its column and then its modifiers."""
    if spec[:1].isdigit():  # which spares a name the time to compile these
        if gnu := re.fullmatch(GNU_KEY, spec):
            return _from_gnu(gnu)
        if re.fullmatch(r"([0-9]+)[a-zA-Z]*,\1[a-zA-Z]*", spec):
            problem = f"-k {spec} has a letter of GNU sort's that is unknown here"
            raise Error(problem, remedy=f"use {LETTERS.replace('i', '')}")
        spec = re.sub(r"\A([0-9]+),\1:", r"\1:", spec)  # GNU's way to say one column
    keys = [[""]]
    for token in re.findall(r":(?:date|order)=.*|\\.|.", spec, re.DOTALL):
        if token == ",":
            keys.append([""])
        elif token[0] == ":":
            keys[-1].append(token[1:])
        else:
            keys[-1][-1] += token[-1] if token[-1] in ",:\\" else token
    if not all(column for column, *_ in keys):
        raise Error(
            f"the key {quote(spec)} lacks a column", remedy="give a name or a number from 1"
        )
    return keys


def _from_gnu(match: re.Match[str]) -> list[list[str]]:
    first, first_character, letters, last, last_character, more_letters = match.groups()
    if last_character or (first_character and last):
        raise Error(
            f"-k {match[0]} picks characters, as in GNU sort", remedy="keys here are whole columns"
        )
    if first_character:
        return [[match[0]]]  # such as a column named 2.5
    if last and abs(int(last) - int(first)) > 1:
        raise Error(
            f"-k {match[0]} is a range to GNU sort and two keys to other tools",
            remedy=f"give each column its own -k, as in -k {first} -k {last}",
        )
    letters += more_letters or ""
    if "i" in letters:
        raise Error(
            f"in -k {match[0]}, GNU sort's i ignores unprintable characters, which is not "
            "done here",
            remedy=f"to ignore case, give -k {match[0].replace('i', 'f')}",
        )
    columns = [first, last] if last and int(last) != int(first) else [first]
    return [[column, letters] if letters else [column] for column in columns]
