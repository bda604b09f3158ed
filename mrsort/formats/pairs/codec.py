"""Python's values in msgpack, with their types, for spills and for files of typed pairs.

Outside of an OBJECT, an array is a tuple, which makes the usual record one call of msgpack each
way. Inside one, it is a list. No type is ever imported or called because a spill names it.
"""

from collections import namedtuple
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any

import msgpack
from msgpack import ExtType

from mrsort._kernel.pairs import unpack_values
from mrsort.errors import Error
from mrsort.keys.values import Descending, from_numpy, is_numpy_scalar, plain, warn_of_nanoseconds

OBJECT, TUPLE, NAMED_TUPLE, INTEGER, DECIMAL, DATE, DATETIME, MARKED_KEY = range(8)
SCALARS = frozenset({type(None), bool, int, float, str, bytes})
TEXT = "surrogatepass"


def frozen(value: Any) -> Any:
    """The value in a form that the job cannot change any more."""
    kind = type(value)
    if kind in SCALARS or (kind is tuple and SCALARS.issuperset(map(type, value))):
        return value
    return frozen(from_numpy(value)) if is_numpy_scalar(value) else ExtType(OBJECT, _exactly(value))


def frozen_key(key: Any) -> Any:
    """A key that is ready to pack. msgpack would pack a named tuple as a plain one."""
    return _reduced(plain(key)) if isinstance(key, tuple) and type(key) is not tuple else key


def frozen_with_marks(key: Any) -> Any:
    """Freezes a key along with which of its fields are `desc`."""
    fields = key if isinstance(key, tuple) else (key,)
    if Descending not in map(type, fields):
        return frozen(key)
    return ExtType(MARKED_KEY, _exactly([key, [type(each) is Descending for each in fields]]))


def packer() -> Callable[[tuple[Any, Any]], bytes]:
    """A function that packs a frozen key and a frozen value."""
    pack_one: Callable[[Any], bytes] = msgpack.Packer(default=_reduced, unicode_errors=TEXT).pack
    return pack_one


def _exactly(value: Any) -> bytes:
    try:
        packed: bytes = msgpack.packb(
            value, default=_reduced, strict_types=True, unicode_errors=TEXT
        )
    except (ValueError, RecursionError):
        raise Error("a value holds itself", remedy="give one that has an end") from None
    return packed


def _reduced(value: Any) -> Any:
    """msgpack's `default` hook: turns a value of another type into one that it can pack."""
    if isinstance(value, tuple):
        kind = type(value)
        if names := getattr(kind, "_fields", None):
            return ExtType(NAMED_TUPLE, _exactly([kind.__name__, " ".join(names), *value]))
        return ExtType(TUPLE, _exactly(list(value)))
    if isinstance(value, int):
        return ExtType(INTEGER, value.to_bytes(value.bit_length() // 8 + 1, signed=True))
    if isinstance(value, Decimal):
        return ExtType(DECIMAL, str(value).encode())
    if isinstance(value, date) and value == value:  # which pandas' NaT is not
        if getattr(value, "nanosecond", 0):
            warn_of_nanoseconds()
        return ExtType(
            DATETIME if isinstance(value, datetime) else DATE, value.isoformat().encode()
        )
    if type(value) is Descending or is_numpy_scalar(value):
        inner = value.value if type(value) is Descending else from_numpy(value)
        is_ready = type(inner) in SCALARS and not (type(inner) is int and inner.bit_length() > 63)
        return inner if is_ready else _reduced(inner)
    bases: tuple[type, ...] = (dict, list, float, bytes)
    for base in bases:
        if isinstance(value, base):
            return base(value)
    if isinstance(value, str):
        return str.__str__(value)
    raise Error(
        f"a key or a value holds the unsupported type {type(value).__name__}",
        remedy="use None, bool, int, float, str, bytes, date, datetime, Decimal, and tuples of "
        "them, and in values lists and dicts too",
    )


def unpack(data: bytes, count: int, *, marks: bool = False) -> Sequence[Any]:
    """Unpacks `count` consecutive values. With `marks`, a key gets its `desc` back."""
    return unpack_values(data, count, _restored_with_marks if marks else _restored, lists=False)


def _content(data: bytes) -> Any:
    return unpack_values(data, 1, _restored, lists=True)[0]


def _restored(code: int, data: bytes) -> Any:
    if code == INTEGER:
        return int.from_bytes(data, signed=True)
    if code == DECIMAL:
        return Decimal(data.decode())
    if code in (DATE, DATETIME):
        return (date if code == DATE else datetime).fromisoformat(data.decode())
    if code == NAMED_TUPLE:
        name, fields, *items = _content(data)
        return tuple.__new__(_named_tuple(name, fields), items)
    if code == MARKED_KEY:
        return _content(data)[0]
    raise ValueError(code)


def _restored_with_marks(code: int, data: bytes) -> Any:
    if code != MARKED_KEY:
        return _restored(code, data)
    key, marks = _content(data)
    if not isinstance(key, tuple):
        return Descending(key)
    fields = zip(key, marks, strict=True)
    return tuple.__new__(type(key), (Descending(each) if mark else each for each, mark in fields))


@cache
def _named_tuple(name: str, fields: str) -> Any:
    """The job's own class, or one like it if this process has none."""
    kinds: list[type] = [tuple]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    for kind in reversed(kinds):
        if (kind.__name__, getattr(kind, "_fields", None)) == (name, tuple(fields.split())):
            return kind
    return namedtuple(name, fields, rename=True)
