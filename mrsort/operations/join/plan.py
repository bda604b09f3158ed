"""The plan of a join. Each row is shaped in the map phase, so that joining is only concatenation.

A left row becomes the start of a line, and a right row the end of one. Where unmatched right rows
are written, each is also sent as a whole line. The key's last byte says which a record is, and puts
a key's right rows before its left rows. An as-of key lies between the group and that byte, so the
right row that matches a left row is the last one before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel.groups import JoinOptions, JoinSide, as_of_lines
from mrsort.diagnostics import Diagnostics
from mrsort.formats.output import RowPart
from mrsort.keys.cells import Field, Operand, Quantity
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.profile import ColumnProfile
from mrsort.operations.join.diagnostics import NearMisses, warn_of_matching_markers
from mrsort.operations.join.pairing import Pairing
from mrsort.operations.join.shape import JoinKind, JoinShape
from mrsort.operations.table_run import write_part
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Source


class KeyProfiles(NamedTuple):
    """What a map task saw in the key columns of its side."""

    is_right: bool
    profiles: dict[int, ColumnProfile]  # by key


class JoinPlan(Plan[KeyProfiles, list[bytes]]):
    name = "join"
    summary_types = (KeyProfiles,)

    def __init__(
        self,
        fields: Sequence[Field],
        *,
        tables: Sequence[RowTable],
        names: Sequence[str],
        kind: JoinKind,
        shape: JoinShape,
        parts: int,
    ) -> None:
        self._names, self._near_misses = names, NearMisses()
        self._profiles: list[dict[int, ColumnProfile]] = [{}, {}]  # of each side, by key
        self._matched = fields[:-1] if kind.as_of else fields  # whose cells must be equal
        self._has_spellings = not all(field.key.type for field in self._matched)
        (self._left, self._right), self._fields, self._kind = tables, fields, kind
        self.shuffle, self._shape = Shuffle(parts, ranged=True, grouped=True), shape
        self.output_format = shape.format.as_rebuilt()

    def key_codec(self) -> KeyCodec:
        return KeyCodec(self._matched, len(self._matched), len(self._matched))

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> KeyProfiles:
        encoders = self._encoders(reader.source)
        for _, encoded in read_records(reader, encoders, context.budget.chunk, collector.sorter):
            for each in encoded:
                collector.add(each.records, each.record_count)
        return KeyProfiles(reader.source.number not in self._left.positions, reader.profiles)

    def _encoders(self, source: Source) -> list[RowEncoder]:
        shape = self._shape

        def encoder(table: RowTable, side: JoinSide, part: RowPart, *, alone: bool) -> RowEncoder:
            names = map(source.schema.name_of, table.keys_in(source))  # for its own messages
            fields = [
                Field(key._replace(column=name), column_format)
                for (key, column_format), name in zip(self._fields, names, strict=True)
            ]
            matched = len(self._matched)
            codec = KeyCodec(
                [*fields[:matched], *map(_as_of_field, fields[matched:])],
                group_fields=matched,
                spelled_fields=matched,
                suffix=bytes([side]),
                skip_missing=not alone,
                measure_spellings=self._has_spellings,
            )
            return table.encoder(source, codec, table.projection(source, part, shape.format))

        if source.number in self._left.positions:
            return [encoder(self._left, JoinSide.LEFT, shape.start, alone=self._kind.left_alone)]
        encoders = [encoder(self._right, JoinSide.RIGHT, shape.end, alone=False)]
        if self._kind.right_alone:
            encoders.append(encoder(self._right, JoinSide.RIGHT_ALONE, shape.alone, alone=True))
        return encoders

    def mapped(self, summary: KeyProfiles) -> None:
        for at, profile in summary.profiles.items():
            self._profiles[summary.is_right].setdefault(at, ColumnProfile()).merge(profile)

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        warn_of_matching_markers(self._matched, self._profiles, diagnostics)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> list[bytes]:
        kind, size = self._kind, 2 * context.budget.block
        options = JoinOptions(
            kind.pairs, kind.left_matched, kind.left_alone, self._shape.lone_end, size
        )
        blocks, watch = merged.blocks(), NearMisses()
        if self._has_spellings:
            blocks = watch.watching(blocks)
        joined = (
            as_of_lines(blocks, options) if kind.as_of else Pairing(context, options).lines(blocks)
        )
        write_part(context, self._shape.header, joined)
        return watch.report()

    def reduced(self, summary: list[bytes]) -> None:
        self._near_misses.add(summary)

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        self._near_misses.warn(self._matched, self._names, diagnostics)


def _as_of_field(field: Field) -> Field:
    """The field, read so that text among dates or numbers is a bad cell. It would otherwise sort
    after them all, and match the latest."""
    has_values = field.has_values and field.column_format.kind != "plain"
    return Quantity(*field) if has_values else Operand(*field)
