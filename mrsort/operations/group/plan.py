"""The plan of `group`: rows become partial results, which are folded and then finished."""

from collections.abc import Iterable, Iterator, Sequence

from mrsort._kernel.block import Blocks
from mrsort._kernel.groups import FoldKind, fold
from mrsort._kernel.series import MISSING, ZERO, Series
from mrsort._kernel.slots import (
    RankFollower,
    SlotKind,
    Statistic,
    Unzipper,
    Zip,
    extend_keys,
)
from mrsort.counters import REDUCE_INPUT_GROUPS
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.keys.projection import NO_VALUE
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.lockstep import Lockstep
from mrsort.operations.functions.operands import OperandReader
from mrsort.operations.functions.shape import ResultShape
from mrsort.operations.functions.writing import ResultWriter
from mrsort.operations.group.aggregates import Aggregate
from mrsort.operations.group.layout import SlotLayout
from mrsort.operations.table_run import write_part
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.row_table import RowTable


class GroupPlan(Plan[None, None]):
    name, combines_early = "group", True

    def __init__(
        self,
        fields: Sequence[Field],
        table: RowTable,
        calls: Sequence[Call[Aggregate]],
        shape: ResultShape,
        parts: int,
        *,
        has_keys: bool,
    ) -> None:
        self._fields, self._table, self._calls, self._shape = fields, table, calls, shape
        self._layout, self._has_keys, keys = (
            SlotLayout(calls, shape),
            has_keys,
            len(shape.lead.columns),
        )
        self._codec = KeyCodec(
            fields[:keys], group_fields=keys, spelled_fields=keys, bad_apart=True
        )
        self.shuffle = Shuffle(parts, ranged=True, grouped=True)
        self.output_format = shape.format.as_rebuilt()

    def key_codec(self) -> KeyCodec:
        return self._codec

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> None:
        table, shape, layout, source = self._table, self._shape, self._layout, reader.source
        cells = table.projection(source, shape.lead, shape.format) if self._has_keys else NO_VALUE
        operands = OperandReader(table, self._fields, shape.format)
        keys = table.encoder(source, self._codec, cells)
        reader.warns_of_bare_rows = True
        for keyed, count, found in operands.read(
            reader, keys, layout.series_specs, context.budget.chunk
        ):
            records = [(keyed, layout.slots)] + [
                (extend_keys(keyed, found[key], number), slots)
                for number, (key, slots) in enumerate(layout.orderings.items())
            ]
            for block, slots in records:
                sources = [(kind, found[spec]) for kind, spec in slots]
                collector.add_combining(Zip(block, sources), count)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        groups = self._partials(fold(merged.blocks(), FoldKind.SLOTS))
        if not (self._has_keys or context.number) and context.begins_part:
            groups = iter(list(groups) or [self._of_no_rows()])
        write_part(context, self._shape.header, self._rows(groups, context))

    def _partials(self, folded: Blocks) -> Iterator[list[Series]]:
        """Yields the slots and then the order statistics of some groups at a time."""
        slots, ranks = 1 + len(self._layout.slots), self._layout.ranks
        unzip, follow = Unzipper(slots, only_groups=True), RankFollower(ranks)
        lockstep = Lockstep(slots + len(ranks))
        for block in folded:
            found = lockstep.advance([*unzip(block).slots, *follow(block)])
            if found[0].count:
                yield found

    def _of_no_rows(self) -> list[Series]:
        """The partials of an empty table, which still gets one row if there are no keys."""
        are_counts = [slot.kind is SlotKind.COUNT for slot in self._layout.slots]
        are_counts += [each.statistic is Statistic.DISTINCT_VALUES for each in self._layout.ranks]
        return [Series((ZERO if each else MISSING).data, 1) for each in [False, *are_counts]]

    def _rows(
        self, groups: Iterable[list[Series]], context: TaskContext
    ) -> Iterator[tuple[bytes, int]]:
        layout, functions = self._layout, [call.function() for call in self._calls]
        writer = ResultWriter(self._shape, self._fields, context.diagnostics)
        for cells, *partials in groups:
            found = dict(zip([*layout.slots, *layout.ranks], partials, strict=True))
            results = [
                function.finish([found[each] for each in locations])
                for function, locations in zip(functions, layout.partials, strict=True)
            ]
            context.counters.add(REDUCE_INPUT_GROUPS, cells.count)
            yield writer.rows([cells, *writer.cells(results)])
