"""The type of a column of Python's values: the narrowest that changes none of them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from operator import or_
from typing import Any, NamedTuple

from mrsort.formats.types import MAX_STRUCT_MEMBERS, MAX_TYPED_DEPTH, merge_members

MAX_DECIMAL_DIGITS = 76
PLAIN = {bool: "boolean", float: "float", str: "string", bytes: "binary", date: "date"}
# Each kind, and the values that it holds. The first that holds all of a column's is its kind.
KINDS = {
    "string": {"string"},
    "integer": {"integer", "wide integer"},
    "float": {"integer", "float"},
    "decimal": {"integer", "wide integer", "decimal"},
    **{
        kind: {kind}
        for kind in ("boolean", "binary", "date", "timestamp", "utc timestamp", "list", "struct")
    },
}


class ValueType(NamedTuple):
    """The kinds of value that a column holds, and the size of its numbers."""

    found: frozenset[str] = frozenset()
    members: Mapping[str, "ValueType"] = {}  # of its dicts and tuples. A list's items are ""
    digits: int = 0  # of its numbers, before the point
    scale: int = 0  # and after

    @property
    def kind(self) -> str:
        """One of KINDS, or `text` where none holds them all."""
        kind = next((kind for kind, held in KINDS.items() if self.found <= held), "text")
        if kind == "struct" and not 0 < len(self.members) <= MAX_STRUCT_MEMBERS:
            return "text"
        is_too_long = kind == "decimal" and self.digits + self.scale > MAX_DECIMAL_DIGITS
        return "text" if is_too_long else kind

    def __or__(self, other: "ValueType") -> "ValueType":
        found, members = self.found | other.found, merge_members(self.members, other.members, or_)
        if len(members) > MAX_STRUCT_MEMBERS:
            found, members = found | {"other"}, {}
        return ValueType(
            found, members, max(self.digits, other.digits), max(self.scale, other.scale)
        )

    def texts(self, name: str) -> Iterator[str]:
        """The paths of the column and its members that can only be written as text."""
        if self.kind == "text":
            yield name
        elif self.kind in ("list", "struct"):
            for member, each in self.members.items():
                yield from each.texts(f"{name}.{member or 0}")


def members_of(value: Any) -> Mapping[Any, Any]:
    """A dict's or a tuple's members by name. A plain tuple's are numbered from 1."""
    if isinstance(value, dict):
        return value
    return dict(
        zip(getattr(value, "_fields", map(str, range(1, len(value) + 1))), value, strict=True)
    )


def type_of(values: Sequence[Any], depth: int = 0) -> ValueType:
    whole = ValueType()
    for kind in dict.fromkeys(map(type, values)):
        if kind in PLAIN:
            whole |= _only(PLAIN[kind])
        elif kind is not type(None):
            whole |= _type_of_like([each for each in values if type(each) is kind], depth)
    return whole


def _only(kind: str) -> ValueType:
    return ValueType(frozenset({kind}))


def _type_of_like(values: list[Any], depth: int) -> ValueType:
    if isinstance(values[0], int):
        lowest, highest = min(values), max(values)
        size = max(-lowest, highest)
        kind = "integer" if size <= 1 << 53 else "wide integer"
        kind = kind if lowest >= -(1 << 63) and highest < 1 << 63 else "decimal"
        return _only(kind)._replace(digits=Decimal(size).adjusted() + 1)
    if isinstance(values[0], Decimal) and all(each.is_finite() for each in values):
        digits = max(each.adjusted() + 1 for each in values)
        scale = max(-each.as_tuple().exponent for each in values)
        return _only("decimal")._replace(digits=max(1, digits), scale=max(0, scale))
    if isinstance(values[0], datetime):
        return ValueType(
            frozenset("utc timestamp" if each.tzinfo else "timestamp" for each in values)
        )
    if isinstance(values[0], Decimal) or depth >= MAX_TYPED_DEPTH:
        return _only("other")
    if isinstance(values[0], list):
        items = type_of(list(chain.from_iterable(values)), depth + 1)
        return _only("list")._replace(members={"": items})
    rows = list(map(members_of, values))
    names = dict.fromkeys(chain.from_iterable(rows))
    if len(names) > MAX_STRUCT_MEMBERS or not all(type(name) is str for name in names):
        return _only("other")
    members = {name: type_of([row.get(name) for row in rows], depth + 1) for name in names}
    return _only("struct")._replace(members=members)
