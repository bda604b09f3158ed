"""Thrift's compact protocol, in which a footer is written. What is not asked for stays bytes."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, _, STRUCT = range(1, 13)

# Each field's type and value, by its number. That is bytes, a Struct, or a list of Structs.
Struct = dict[int, tuple[int, Any]]
Opened = Mapping[int, "Opened"]  # the nested fields to parse too


def read_struct(data: BytesIO, opened: Opened, last: int | None = None) -> Struct:
    """Reads a struct, or only as far as the field `last`."""
    fields, number = Struct(), 0
    while number != last and (head := data.read(1)[0]):
        step, kind = divmod(head, 16)
        number = number + step if step else _read_varint(data) >> 1
        if number not in opened:
            start = data.tell()
            _skip(data, kind)
            fields[number] = kind, data.getvalue()[start : data.tell()]
        elif kind == LIST:
            fields[number] = kind, list(read_structs(data, opened[number]))
        else:
            fields[number] = kind, read_struct(data, opened[number])
    return fields


def read_structs(data: BytesIO, opened: Opened) -> Iterator[Struct]:
    """Reads a list of structs."""
    count, _ = _read_list_head(data)
    return (read_struct(data, opened) for _ in range(count))


def get_integer(fields: Struct, number: int) -> int:
    """A non-negative integer field, which zigzag encoding doubles. 0 if it is absent."""
    return _read_varint(BytesIO(fields[number][1])) >> 1 if number in fields else 0


def as_i64(value: int) -> tuple[int, bytes]:
    return I64, _varint(value << 1)


def as_list(structs: list[bytes]) -> tuple[int, bytes]:
    count = len(structs)
    head = bytes([min(count, 15) << 4 | STRUCT]) + (_varint(count) if count >= 15 else b"")
    return LIST, head + b"".join(structs)


def write_struct(fields: Struct) -> bytes:
    written, last = bytearray(), 0
    for number, (kind, value) in sorted(fields.items()):
        step, last = number - last, number
        written += bytes([step << 4 | kind]) if step < 16 else bytes([kind]) + _varint(number << 1)
        if isinstance(value, list):
            _, value = as_list(list(map(write_struct, value)))
        written += write_struct(value) if isinstance(value, dict) else value
    return bytes(written) + b"\0"


def _read_varint(data: BytesIO) -> int:
    value = shift = 0
    while (byte := data.read(1)[0]) >= 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def _read_list_head(data: BytesIO) -> tuple[int, int]:
    """A list's length, and the type of its items."""
    count, kind = divmod(data.read(1)[0], 16)
    return count if count < 15 else _read_varint(data), kind


def _skip(data: BytesIO, kind: int) -> None:
    if kind in (I16, I32, I64):
        _read_varint(data)
    elif kind == STRUCT:
        while head := data.read(1)[0]:
            if head < 16:
                _read_varint(data)
            _skip(data, head % 16)
    elif kind in (LIST, SET):
        count, item = _read_list_head(data)
        for _ in range(count):
            _skip(data, max(item, BYTE))
    elif kind > FALSE:
        data.read(_read_varint(data) if kind == BINARY else {BYTE: 1, DOUBLE: 8}[kind])


def _varint(value: int) -> bytes:
    low = bytes(value >> shift & 0x7F | 0x80 for shift in range(0, value.bit_length() - 7, 7))
    return low + bytes([value >> 7 * len(low)])
