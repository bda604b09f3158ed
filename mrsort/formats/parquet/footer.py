"""Makes one footer for the pieces of a file, which tasks write side by side.

Only the offsets in its row groups must change. The numbers of the fields are those of
`parquet.thrift`.
"""

from collections.abc import Sequence
from io import BytesIO

from mrsort.formats.parquet.annotations import SCHEMA, Annotation, annotate
from mrsort.formats.parquet.thrift import (
    Struct,
    as_i64,
    as_list,
    get_integer,
    read_struct,
    read_structs,
    write_struct,
)

MAGIC = b"PAR1"
NUM_ROWS, ROW_GROUPS = 3, 4  # of FileMetaData
COLUMNS, GROUP_OFFSET, ORDINAL = 1, 5, 7  # of RowGroup
CHUNK_OFFSETS, META_DATA = (2, 4, 6), 3  # of ColumnChunk
PAGE_OFFSETS = (9, 10, 11, 14)  # of ColumnMetaData


class ParquetFooter:
    def __init__(self, annotations: Sequence[Sequence[Annotation]]) -> None:
        self._annotations = annotations
        self._first: Struct = {}
        self._row_groups: list[bytes] = []
        self._size = self._rows = 0

    def add(self, footer: bytes, size: int) -> None:
        """Adds a piece, which was written as a file. All but the first lack their magic bytes."""
        fields, shift = read_struct(BytesIO(footer), {SCHEMA: {}}), max(0, self._size - len(MAGIC))
        self._first, self._size = self._first or fields, self._size + size
        self._rows += get_integer(fields, NUM_ROWS)
        for group in read_structs(BytesIO(fields.pop(ROW_GROUPS)[1]), {COLUMNS: {META_DATA: {}}}):
            group.pop(ORDINAL, None)
            _shift(group, (GROUP_OFFSET,), shift)
            for chunk in group[COLUMNS][1]:
                _shift(chunk, CHUNK_OFFSETS, shift)
                _shift(chunk[META_DATA][1], PAGE_OFFSETS, shift)
            self._row_groups.append(write_struct(group))

    def finish(self) -> bytes:
        annotate(self._first[SCHEMA][1], self._annotations)
        whole = {NUM_ROWS: as_i64(self._rows), ROW_GROUPS: as_list(self._row_groups)}
        footer = write_struct(self._first | whole)
        return footer + len(footer).to_bytes(4, "little") + MAGIC


def _shift(fields: Struct, offsets: tuple[int, ...], shift: int) -> None:
    """Adds `shift` to those fields, except where 0 stands for no offset."""
    for number in offsets:
        if offset := get_integer(fields, number):
            fields[number] = as_i64(offset + shift)
