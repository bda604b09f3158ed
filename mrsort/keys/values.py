"""A key's fields, made from a job's Python values, in the encoding that cells get too."""

import reprlib
import warnings
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block
from mrsort.errors import DataWarning, Error
from mrsort.keys.codec import KeyCodec, values_codec

NONE = type(None)
KERNEL_KINDS = {int: "numbers", str: "str", bytes: "bytes"}
ABSENT = bytearray()  # a field past the end of a shorter key
WIDEST_OFFSET = timedelta(hours=23, minutes=59)


class Descending:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"desc({self.value!r})"


def desc(value: Any) -> Any:
    """Reverses the order of one field of a key. Reducers see the plain value."""
    return value.value if type(value) is Descending else Descending(value)


def plain(key: Any) -> Any:
    """The key without its `desc` marks."""
    if type(key) is Descending:
        return key.value
    if isinstance(key, tuple) and Descending in map(type, key):
        return tuple.__new__(type(key), map(plain, key))
    return key


class FieldKinds:
    """The kind of value that each field has held so far. Only numbers of different types mix."""

    def __init__(self) -> None:
        self.by_field: dict[int, str] = {}

    def add(self, field: int, kind: str) -> None:
        if (known := self.by_field.setdefault(field, kind)) != kind:
            raise Error(
                f"field {field + 1} of the keys mixes {known} and {kind}, which have no order",
                remedy="give it one type, or None for a missing value",
            )

    def merge(self, other: "FieldKinds") -> None:
        for field, kind in other.by_field.items():
            self.add(field, kind)

    def codec(self) -> KeyCodec:
        kinds = (self.by_field.get(at, "") for at in range(max(self.by_field, default=0) + 1))
        return values_codec(kind.startswith("descending") for kind in kinds)


def frame_keys(
    keys: Sequence[Any], values: list[bytes], group_by: int | None, kinds: FieldKinds | None
) -> Block:
    """Encodes keys, and frames them with their values. With no `kinds`, a field may mix types."""
    shapes = set(map(type, keys))
    if not any(issubclass(shape, tuple) for shape in shapes):
        columns = [list(keys)]
    else:
        rows = keys if shapes == {tuple} else [k if isinstance(k, tuple) else (k,) for k in keys]
        columns = list(map(list, zip_longest(*rows, fillvalue=ABSENT)))
    group_fields = len(columns) if group_by is None else group_by
    try:
        ready = [_for_kernel(column, at, kinds) for at, column in enumerate(columns)]
        return Block.frame(ready, values, group_fields=group_fields)
    except (OverflowError, UnicodeEncodeError):  # an integer past 64 bits, or a lone surrogate
        ready = [_encoded(column, at, kinds) for at, column in enumerate(columns)]
        return Block.frame(ready, values, group_fields=group_fields)


def _for_kernel(column: list[Any], field: int, kinds: FieldKinds | None) -> list[Any]:
    types = set(map(type, column)) - {NONE}
    if not types <= KERNEL_KINDS.keys():
        return _encoded(column, field, kinds)
    for kind in sorted(KERNEL_KINDS[each] for each in types):
        if kinds:
            kinds.add(field, kind)
    return column


def _encoded(column: list[Any], field: int, kinds: FieldKinds | None) -> list[Any]:
    encoded, seen = [], {}
    for value in column:
        flags = 0
        if type(value) is Descending:
            value, flags = value.value, kernel.DESCENDING
        if value is not None and value is not ABSENT:
            kind, kernel_kind, text = _spelled(value)
            seen[kind, flags] = True
            value = bytearray(kernel.encode_field(text, kernel_kind, flags))
        encoded.append(value)
    for kind, flags in seen:
        if kinds:
            kinds.add(field, f"descending {kind}" if flags else kind)
    return encoded


def _spelled(value: Any) -> tuple[str, int, bytes]:
    if isinstance(value, str):
        return "str", kernel.KIND_WORD, value.encode(errors="surrogatepass")
    if isinstance(value, int | float | Decimal):
        exact = Decimal(value)
        text = "nan" if exact.is_nan() else str(exact).replace("Infinity", "inf")
        return "numbers", kernel.KIND_NUMBER, text.encode()
    if isinstance(value, bytes):
        return "bytes", kernel.KIND_WORD, value
    if isinstance(value, date) and value != value:  # pandas' NaT
        raise unsupported_key(value)
    if isinstance(value, datetime):
        if (offset := value.utcoffset()) is None:
            return "datetimes without a time zone", kernel.KIND_DATE, value.isoformat().encode()
        return "datetimes with a time zone", kernel.KIND_DATE, _instant(value, offset).encode()
    if isinstance(value, date):
        return "dates", kernel.KIND_DATE, value.isoformat().encode()
    if is_numpy_scalar(value):
        return _spelled(from_numpy(value))
    raise unsupported_key(value)


def _instant(moment: datetime, offset: timedelta) -> str:
    """The moment in ISO form, in a zone that moves it towards the year 2000. In UTC it might fall
    outside its type's years, which for pandas are only 1677 to 2262."""
    shift, zone = (WIDEST_OFFSET, "+23:59") if moment.year < 2000 else (-WIDEST_OFFSET, "-23:59")
    return (moment.replace(tzinfo=None) + (shift - offset)).isoformat() + zone


def from_numpy(given: Any) -> Any:
    """A scalar's value, or an array's list. NumPy gives an integer for a moment that is finer than
    Python's, or outside its years."""
    if given.dtype.kind != "M":
        return given.tolist()
    if "ns" in given.dtype.name:
        finer, given = given, given.astype("datetime64[us]")
        if ((finer != given) & (finer == finer)).any():
            warn_of_nanoseconds()
    moments = given.ravel().tolist()
    if int in (types := list(map(type, moments))):
        raise Error(
            f"the datetime64 {given.ravel()[types.index(int)]} is outside Python's years 1 to 9999",
            remedy="clip it or leave it out",
        )
    return moments if given.ndim == 1 else given.tolist()


def warn_of_nanoseconds() -> None:
    message = "a moment's nanoseconds are dropped; to keep them, give it as an integer"
    warnings.warn(message, DataWarning, stacklevel=1)


def is_numpy_scalar(value: Any) -> bool:
    return type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0


def unsupported_key(value: Any) -> Error:
    return Error(
        f"a key holds the unsupported type {type(value).__name__}, {reprlib.repr(value)}",
        remedy="a key is a value or a flat tuple of None, bool, int, float, str, bytes, date, "
        "datetime or Decimal",
    )
