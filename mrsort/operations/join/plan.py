"""The plan of a join. Each row is shaped in the map phase, so that joining is only concatenation.

A left row becomes the start of a line, and a right row the end of one. Where unmatched right rows
are wanted, each is also sent as a whole line. The key's last byte says which a record is, and puts
a key's right rows before its left rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.block import Side
from mrsort.counters import REDUCE_OUTPUT_RECORDS
from mrsort.diagnostics import Diagnostics
from mrsort.keys.cells import Field
from mrsort.keys.profile import ColumnProfile
from mrsort.operations.join.diagnostics import NearMisses, warn_of_matching_markers
from mrsort.operations.join.pairing import Pairing
from mrsort.outputs.fragments import part_name
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.keyed import KeyPlan, Projection, RowEncoder, read_records
from mrsort.tables.keyed_files import KeyedFiles
from mrsort.tables.reader import SplitReader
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

MapNote = tuple[int, dict[int, ColumnProfile]]  # 0 for the left, and its keys' profiles


class JoinPlan(Plan):
    name = "join"

    def __init__(
        self,
        left: KeyedFiles,
        right: KeyedFiles,
        fields: Sequence[Field],
        *,
        names: tuple[str, str],
        kind: Kind,
        parts: int,
    ) -> None:
        self._names, self._near_misses = names, NearMisses()
        self._profiles: list[dict[int, ColumnProfile]] = [{}, {}]  # of each side, by key
        self._has_spellings = not all(field.key.type for field in fields)
        leading = left if left.positions else right  # an empty file has no columns
        self.shuffle, self.encoding = Shuffle(parts, ranged=True, grouped=True), leading.encoding
        self._left, self._right, self._fields, self._kind = left, right, fields, kind
        separator, line_end = leading.layout.dialect.separator, leading.layout.dialect.line_end
        left_width, right_width = len(left.layout.names), len(right.layout.names)
        rest = [at for at in range(right_width * kind.matches) if at not in right.key_columns]
        key_of = dict(zip(left.key_columns, right.key_columns, strict=False))
        lead = [key_of.get(at) for at in range(left_width)] or right.key_columns
        self._start = Projection(range(left_width), separator)
        self._end = Projection(rest, separator, separator * bool(rest), line_end, kind.matches)
        self._alone = Projection([*lead, *rest], separator, suffix=line_end)
        self._unmatched_end = (separator * len(rest) + line_end) * kind.left_alone
        self._header = leading.layout.mark
        if left.positions and (left.layout.header or right.layout.header):
            self._header += left.header(self._start)
            self._header += right.header(self._end) if right.positions else line_end
        elif right.layout.header:
            self._header += right.header(self._alone)

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> MapNote:
        encoders = self._encoders(reader.source)
        for _, encoded in read_records(reader, encoders, context.budget.chunk, context.number):
            for each in encoded:
                collector.add(each.records, each.record_count)
        return int(reader.source.number not in self._left.positions), reader.profiles

    def _encoders(self, source: Source) -> list[RowEncoder]:
        def encoder(files: KeyedFiles, side: int, value: Projection, *, alone: bool) -> RowEncoder:
            count, flags = len(self._fields), 0 if alone else kernel.SKIP_MISSING
            flags |= kernel.MEASURE_SPELLINGS if self._has_spellings else 0
            names = map(source.layout.name_of, files.keys_in(source))  # for its own messages
            fields = [
                Field(key._replace(column=name), column_format)
                for (key, column_format), name in zip(self._fields, names, strict=True)
            ]
            keys = KeyPlan(fields, count, count, flags, bytes([side]))
            return files.encoder(source, keys, value)

        if source.number in self._left.positions:
            return [encoder(self._left, Side.LEFT, self._start, alone=self._kind.left_alone)]
        encoders = [encoder(self._right, Side.RIGHT, self._end, alone=False)]
        if self._kind.right_alone:
            encoders.append(encoder(self._right, Side.RIGHT_ALONE, self._alone, alone=True))
        return encoders

    def mapped(self, note: MapNote) -> None:
        side, profiles = note
        for at, profile in profiles.items():
            self._profiles[side].setdefault(at, ColumnProfile()).merge(profile)

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        warn_of_matching_markers(self._fields, self._profiles, diagnostics)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> list[bytes]:
        name = part_name(context.number)
        context.files.write(name, self._header * context.begins_part)
        pairing = Pairing(context, self._unmatched_end, write_matches=self._kind.matches)
        blocks, watch = merged.blocks(), NearMisses()
        if self._has_spellings:
            blocks = watch.watching(blocks)
        for lines, count in pairing.lines(blocks):
            context.files.write(name, lines)
            context.counters.add(REDUCE_OUTPUT_RECORDS, count)
        return watch.report()

    def reduced(self, note: list[bytes]) -> None:
        self._near_misses.add(note)

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        self._near_misses.warn(self._fields, self._names, diagnostics)
