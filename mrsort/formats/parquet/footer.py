"""Makes one footer for the pieces of a file, which tasks write side by side.

A footer is a struct in Thrift's compact protocol. Only the offsets in its row groups must change,
so all else is kept as its bytes. The numbers of the fields are those of `parquet.thrift`.
"""

import io

MAGIC = b"PAR1"
TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, _, STRUCT = range(1, 13)
NUM_ROWS, ROW_GROUPS = 3, 4  # of FileMetaData
COLUMNS, GROUP_OFFSET, ORDINAL = 1, 5, 7  # of RowGroup
CHUNK_OFFSETS, META_DATA = (2, 4, 6), 3  # of ColumnChunk
PAGE_OFFSETS = (9, 10, 11, 14)  # of ColumnMetaData

Struct = dict[int, tuple[int, bytes]]  # each field's type and bytes, by its number


class ParquetFooter:
    def __init__(self) -> None:
        self._first: Struct = {}
        self._row_groups: list[bytes] = []
        self._size = self._rows = 0

    def add(self, footer: bytes, size: int) -> None:
        """Each piece was written as a file, and all but the first have lost their magic bytes."""
        fields, shift = _read_struct(io.BytesIO(footer)), max(0, self._size - len(MAGIC))
        self._first, self._size = self._first or fields, self._size + size
        self._rows += _read_varint(io.BytesIO(fields[NUM_ROWS][1])) >> 1
        for group in _items(fields[ROW_GROUPS][1]):
            group.pop(ORDINAL, None)
            chunks = [_shifted_chunk(chunk, shift) for chunk in _items(group[COLUMNS][1])]
            group[COLUMNS] = LIST, _list_of(chunks)
            self._row_groups.append(_shifted(group, (GROUP_OFFSET,), shift))

    def finish(self) -> bytes:
        whole = {
            NUM_ROWS: (I64, _varint(self._rows << 1)),
            ROW_GROUPS: (LIST, _list_of(self._row_groups)),
        }
        footer = _struct(self._first | whole)
        return footer + len(footer).to_bytes(4, "little") + MAGIC


def _shifted_chunk(chunk: Struct, shift: int) -> bytes:
    metadata = _read_struct(io.BytesIO(chunk[META_DATA][1]))
    chunk[META_DATA] = STRUCT, _shifted(metadata, PAGE_OFFSETS, shift)
    return _shifted(chunk, CHUNK_OFFSETS, shift)


def _shifted(fields: Struct, offsets: tuple[int, ...], shift: int) -> bytes:
    """An offset of 0 stands for none. Integers are stored doubled."""
    for number in fields.keys() & offsets:
        if stored := _read_varint(io.BytesIO(fields[number][1])):
            fields[number] = I64, _varint(stored + (shift << 1))
    return _struct(fields)


def _read_varint(data: io.BytesIO) -> int:
    value = shift = 0
    while (byte := data.read(1)[0]) >= 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def _read_list_head(data: io.BytesIO) -> tuple[int, int]:
    """Its items' number and type."""
    count, kind = divmod(data.read(1)[0], 16)
    return count if count < 15 else _read_varint(data), kind


def _skip(data: io.BytesIO, kind: int) -> None:
    if kind in (I16, I32, I64):
        _read_varint(data)
    elif kind == STRUCT:
        _read_struct(data)
    elif kind in (LIST, SET):
        count, item = _read_list_head(data)
        for _ in range(count):
            _skip(data, max(item, BYTE))
    elif kind > FALSE:
        data.read(_read_varint(data) if kind == BINARY else {BYTE: 1, DOUBLE: 8}[kind])


def _read_struct(data: io.BytesIO) -> Struct:
    fields, number = Struct(), 0
    while head := data.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _read_varint(data) >> 1
        start = data.tell()
        _skip(data, kind)
        fields[number] = kind, data.getvalue()[start : data.tell()]
    return fields


def _items(structs: bytes) -> list[Struct]:
    data = io.BytesIO(structs)
    return [_read_struct(data) for _ in range(_read_list_head(data)[0])]


def _varint(value: int) -> bytes:
    low = bytes(value >> shift & 0x7F | 0x80 for shift in range(0, value.bit_length() - 7, 7))
    return low + bytes([value >> 7 * len(low)])


def _list_of(structs: list[bytes]) -> bytes:
    count = len(structs)
    head = bytes([min(count, 15) << 4 | STRUCT]) + (_varint(count) if count >= 15 else b"")
    return head + b"".join(structs)


def _struct(fields: Struct) -> bytes:
    parts, last = [], 0
    for number, (kind, value) in sorted(fields.items()):
        step, last = number - last, number
        parts += [
            bytes([step << 4 | kind]) if step < 16 else bytes([kind]) + _varint(number << 1),
            value,
        ]
    return b"".join(parts) + b"\0"
