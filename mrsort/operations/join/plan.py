"""The plan of a join. Each row is shaped in the map phase, so that joining is only concatenation.

A left row becomes the start of a line, and a right row the end of one. Where unmatched right rows
are wanted, each is also sent as a whole line. The key's last byte says which a record is, and puts
a key's right rows before its left rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel.groups import Side
from mrsort._kernel.rows import Projection
from mrsort.counters import REDUCE_OUTPUT_RECORDS
from mrsort.diagnostics import Diagnostics
from mrsort.formats.base import OutputFormat
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.profile import ColumnProfile
from mrsort.operations.join.diagnostics import NearMisses, warn_of_matching_markers
from mrsort.operations.join.pairing import Pairing
from mrsort.outputs.fragments import part_name
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Source


class Kind(NamedTuple):
    """Which rows are written."""

    matches: bool
    left_alone: bool
    right_alone: bool


KINDS = {
    "inner": Kind(matches=True, left_alone=False, right_alone=False),
    "left": Kind(matches=True, left_alone=True, right_alone=False),
    "right": Kind(matches=True, left_alone=False, right_alone=True),
    "full": Kind(matches=True, left_alone=True, right_alone=True),
    "anti": Kind(matches=False, left_alone=True, right_alone=False),
}


class MapSummary(NamedTuple):
    is_right: bool
    profiles: dict[int, ColumnProfile]  # by key


class JoinPlan(Plan[MapSummary, list[bytes]]):
    name = "join"

    def __init__(
        self,
        left: RowTable,
        right: RowTable,
        fields: Sequence[Field],
        *,
        names: Sequence[str],
        kind: Kind,
        parts: int,
    ) -> None:
        self._names, self._near_misses = names, NearMisses()
        self._profiles: list[dict[int, ColumnProfile]] = [{}, {}]  # of each side, by key
        self._has_spellings = not all(field.key.type for field in fields)
        self._left, self._right, self._fields, self._kind = left, right, fields, kind
        output = (left if left.first else right).output  # an empty file has no columns
        self.shuffle = Shuffle(parts, ranged=True, grouped=True)
        self.output_format = OutputFormat(encoding=output.encoding)
        separator, line_end = output.separator, output.line_end
        left_columns = range(len(left.schema.names))
        right_columns = range(len(right.schema.names) if kind.matches else 0)
        rest = [at for at in right_columns if at not in right.key_columns]
        key_of = dict(zip(left.key_columns, right.key_columns, strict=False))
        lead = [key_of.get(at) for at in left_columns] or right.key_columns

        self._start = Projection(left_columns, separator)
        self._end = Projection(
            rest, separator, prefix=separator if rest else b"", suffix=line_end, is_row=kind.matches
        )
        self._alone = Projection([*lead, *rest], separator, suffix=line_end)
        self._unmatched_end = b""
        if kind.left_alone:
            self._unmatched_end = b"".join(separator + output.empty_cell() for _ in rest) + line_end
        self._header = output.bom
        if left.first and (left.schema.has_header or right.schema.has_header):
            self._header += left.header(self._start)
            self._header += right.header(self._end) if right.first else line_end
        elif right.schema.has_header:
            self._header += right.header(self._alone)

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> MapSummary:
        encoders = self._encoders(reader.source)
        for _, encoded in read_records(
            reader, encoders, context.budget.chunk, context.number, collector.sorter
        ):
            for each in encoded:
                collector.add(each.records, each.record_count)
        return MapSummary(reader.source.number not in self._left.positions, reader.profiles)

    def _encoders(self, source: Source) -> list[RowEncoder]:
        def encoder(table: RowTable, side: Side, value: Projection, *, alone: bool) -> RowEncoder:
            names = map(source.schema.name_of, table.keys_in(source))  # for its own messages
            fields = [
                Field(key._replace(column=name), column_format)
                for (key, column_format), name in zip(self._fields, names, strict=True)
            ]
            codec = KeyCodec(
                fields,
                group_fields=len(fields),
                spelled_fields=len(fields),
                suffix=bytes([side]),
                skip_missing=not alone,
                measure_spellings=self._has_spellings,
            )
            return table.encoder(source, codec, value)

        if source.number in self._left.positions:
            return [encoder(self._left, Side.LEFT, self._start, alone=self._kind.left_alone)]
        encoders = [encoder(self._right, Side.RIGHT, self._end, alone=False)]
        if self._kind.right_alone:
            encoders.append(encoder(self._right, Side.RIGHT_ALONE, self._alone, alone=True))
        return encoders

    def mapped(self, summary: MapSummary) -> None:
        for at, profile in summary.profiles.items():
            self._profiles[summary.is_right].setdefault(at, ColumnProfile()).merge(profile)

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        warn_of_matching_markers(self._fields, self._profiles, diagnostics)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> list[bytes]:
        name = part_name(context.number)
        context.files.write(name, self._header if context.begins_part else b"")
        pairing = Pairing(context, self._unmatched_end, write_matches=self._kind.matches)
        blocks, watch = merged.blocks(), NearMisses()
        if self._has_spellings:
            blocks = watch.watching(blocks)
        for lines, count in pairing.lines(blocks):
            context.files.write(name, lines)
            context.counters.add(REDUCE_OUTPUT_RECORDS, count)
        return watch.report()

    def reduced(self, summary: list[bytes]) -> None:
        self._near_misses.add(summary)

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        self._near_misses.warn(self._fields, self._names, diagnostics)
