"""The one way from cells to keys. `_kernel/key.c` describes their bytes."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Block, Sorter
from mrsort._kernel.dialect import BARE_CELLS, Dialect
from mrsort._kernel.rows import CellReader, Rows, Selection, WrittenCells
from mrsort.errors import Fault, quote
from mrsort.keys.cells import Field
from mrsort.keys.grammar import Key
from mrsort.keys.projection import NO_VALUE, Projection

BARE_ROW_KEY = bytes([kernel.TAG_BARE_ROW])
BELOW_ROWS, ABOVE_ROWS = b"\0", BARE_ROW_KEY * 2  # every key of tagged fields lies between these
NOTHING_WRITTEN = WrittenCells(b"", b"")


class Numbering(NamedTuple):
    """Where a batch's row numbers start. They come from the input and the line, not the split."""

    first: int = 0
    skips_lines: bool = False  # or else each row is on the line after the one before


UNNUMBERED = Numbering()


class KeyCodec(NamedTuple):
    """The fields of a key, and the settings of their encoding."""

    fields: Sequence[Field]
    group_fields: int = 0
    spelled_fields: int = 0  # in this many leading fields, an untyped 007 is not 7
    suffix: bytes = b""
    bare_last: bool = False  # rows of bare separators go after all others
    skip_missing: bool = False  # a row with a missing field makes no record
    bad_distinct: bool = False  # a row with a bad cell equals no other row
    bad_apart: bool = False  # and is also a group of its own, if the group is the whole key
    measure_spellings: bool = False  # a group ends in the size of its spellings
    seed: int | None = None  # of 64 bits. Rows that tie are in the order of a hash of their numbers
    numbered: bool = False  # each value begins with its row's number

    def encode(
        self, cells: Sequence[bytes], dialect: Dialect = BARE_CELLS
    ) -> tuple[bytes, Fault | None]:
        """The key of cells that come from no input, and what is wrong with any of them."""
        if not self.fields:
            return b"", None
        columns = range(len(self.fields))
        row = Rows.from_cells([b""], {column: [cells[column]] for column in columns}, dialect)
        encoder = RowEncoder(self, columns)
        encoded = encoder.encode(row)
        return encoded.records.first_key(), encoder.faults(row, encoded).get(0)


def values_codec(descending: Iterable[bool]) -> KeyCodec:
    """Describes keys that are encoded from values, as a job's are, and not from cells."""
    fields = [Field(Key("", "bytes", each)) for each in descending]
    return KeyCodec(fields, len(fields))


def encode_text(text: bytes, *, descending: bool) -> bytes:
    return kernel.encode_field(text, kernel.KIND_WORD, kernel.DESCENDING if descending else 0)


def encode_number(text: bytes, *, descending: bool) -> bytes:
    return kernel.encode_field(text, kernel.KIND_NUMBER, kernel.DESCENDING if descending else 0)


def encode_missing(field: Field) -> bytes:
    return kernel.encode_field(None, kernel.KIND_MISSING, field.flags)


class Encoded(NamedTuple):
    """A batch's records, and what the kernel saw as it made them."""

    rows: int
    records: Block
    classes: bytes
    sketches: bytes
    skipped: int  # rows that have no record, for a missing key
    has_bad_cells: bool
    unwritable: int  # the first row, from 1, with a cell that the output cannot hold

    @property
    def record_count(self) -> int:
        return self.rows - self.skipped

    def field(self, number: int) -> tuple[bytes, bytes]:
        """The classes of one field's cells, and their sketch."""
        classes = self.classes[number * self.rows : (number + 1) * self.rows]
        sketch = self.sketches[number * kernel.SKETCH_SIZE : (number + 1) * kernel.SKETCH_SIZE]
        return classes, sketch


class _RecordShape(NamedTuple):
    """As in `rows.h`."""

    fields: tuple[tuple[int, CellReader], ...]
    group_fields: int
    spelled_fields: int
    key_suffix: bytes
    ranges: bytes
    value_prefix: bytes
    value_suffix: bytes
    separator: bytes
    dialect: Dialect
    flags: int
    seed: int


class RowEncoder:
    """Makes a record of each row. With no projection, the value is the row as it came.

    `numbers` are its fields' numbers in the run, if those do not count from 0.
    """

    def __init__(
        self,
        codec: KeyCodec,
        key_columns: Sequence[int],
        projection: Projection | None = None,
        numbers: Sequence[int] = (),
    ) -> None:
        self.numbers = numbers or range(len(codec.fields))
        self.codec, self.key_columns, self.projection = codec, key_columns, projection
        self._ranges = projection.cell_ranges() if projection else []
        ends = (column for each in self._ranges if each for column in each)
        self._writer = projection.writer if projection else None
        # The rows must have been scanned for these.
        self.columns = {*key_columns, *ends, *(self._writer.columns if self._writer else ())}
        self.carried = self._writer.carried if self._writer else ()
        self.spread = self._writer.spread if self._writer else 1
        self._readers = [field.reader() for field in codec.fields]
        self.value_fields = [at for at, field in enumerate(codec.fields) if field.has_values]
        self._actions = {at: codec.fields[at].actions for at in self.value_fields}
        self._shaped: tuple[Selection, _RecordShape] | None = None

    @classmethod
    def keyless(cls, projection: Projection) -> Self:
        """An encoder that only rewrites rows: its records have empty keys."""
        return cls(KeyCodec(()), (), projection)

    def encode(
        self, rows: Rows, numbering: Numbering = UNNUMBERED, into: Sorter | None = None
    ) -> Encoded:
        """Encodes a batch, in which bad cells sort as missing. Records that go `into` a sorter are
        left out of the result, and the next call replaces them unless the sorter has kept them."""
        if not self._shaped or self._shaped[0] is not rows.selection:
            self._shaped = rows.selection, self._shape(rows.selection.marks)
        _, shape = self._shaped
        written = self._writer.write(rows) if self._writer else NOTHING_WRITTEN
        found = kernel.encode_rows(
            rows.for_kernel, shape, numbering, into.for_kernel if into else None, written[:2]
        )
        return Encoded(rows.count, Block(found[0]), *found[1:-1], found[-1] or written.not_utf8)

    def faults(self, rows: Rows, encoded: Encoded) -> dict[int, Fault]:
        """What is wrong with each row that has a bad cell."""
        found: dict[int, Fault] = {}
        for at in self.value_fields if encoded.has_bad_cells else ():
            classes, _ = encoded.field(at)
            actions = classes.translate(self._actions[at])
            if (row := actions.find(kernel.ACTION_BAD)) < 0:
                continue
            field, cells = self.codec.fields[at], rows.cells(self.key_columns[at])
            while row >= 0:
                cell = f"{quote(cells[row])} in {quote(field.key.column)}"
                found.setdefault(row, field.fault(classes[row]).of(cell))
                row = actions.find(kernel.ACTION_BAD, row + 1)
        return found

    def keys(self, rows: Rows) -> list[bytes]:
        return self.encode(rows).records.keys()

    def _shape(self, marks: Mapping[int, int]) -> _RecordShape:
        codec, value, ranges = self.codec, self.projection or NO_VALUE, array("I")
        for each in self._ranges:
            ranges.extend((marks[each[0]], marks[each[1]] + 1, *each) if each else (0, 0, 0, 0))
        switches = {
            kernel.WHOLE_ROW: not self.projection,
            kernel.REQUOTE: value.requote is not None,
            kernel.QUOTE_STRAYS: value.quotes_strays,
            kernel.BARE_LAST: codec.bare_last,
            kernel.SKIP_MISSING: codec.skip_missing,
            kernel.BAD_DISTINCT: codec.bad_distinct or codec.bad_apart,
            kernel.BAD_APART: codec.bad_apart,
            kernel.MEASURE_SPELLINGS: codec.measure_spellings,
            kernel.SHUFFLED: codec.seed is not None,
            kernel.NUMBERED: codec.numbered,
        }
        return _RecordShape(
            fields=tuple(zip(map(marks.__getitem__, self.key_columns), self._readers, strict=True)),
            group_fields=codec.group_fields,
            spelled_fields=codec.spelled_fields,
            key_suffix=codec.suffix,
            ranges=ranges.tobytes(),
            value_prefix=value.prefix,
            value_suffix=value.suffix,
            separator=value.separator,
            dialect=value.requote or BARE_CELLS,
            flags=sum(flag for flag, is_set in switches.items() if is_set),
            seed=codec.seed or 0,
        )
