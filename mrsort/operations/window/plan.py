"""The plan of `window`: a secondary sort, whose records carry a row and its functions' operands."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mrsort._kernel.block import Blocks
from mrsort._kernel.groups import top
from mrsort._kernel.series import ONE, RunningSum, Series
from mrsort._kernel.slots import SlotKind, Unzipper, Zip
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.keys.projection import NO_VALUE
from mrsort.operations.functions.base import Form
from mrsort.operations.functions.grammar import Call
from mrsort.operations.functions.lockstep import Lockstep
from mrsort.operations.functions.operands import OperandReader
from mrsort.operations.functions.shape import ResultShape
from mrsort.operations.functions.writing import ResultWriter
from mrsort.operations.table_run import write_part
from mrsort.operations.window.functions import Frame, WindowFunction
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.tables.reader import SplitReader
from mrsort.tables.row_table import RowTable


class Window(NamedTuple):
    group_fields: int
    key_fields: int  # including the group's
    top: int | None
    calls: Sequence[Call[WindowFunction]]


class WindowPlan(Plan[None, None]):
    name = "window"

    def __init__(
        self,
        fields: Sequence[Field],
        *,
        table: RowTable,
        window: Window,
        shape: ResultShape,
        parts: int,
    ) -> None:
        self._fields, self._table, self._window, self._shape = fields, table, window, shape
        self._codec = KeyCodec(
            fields[: window.key_fields], window.group_fields, window.group_fields
        )
        forms = (call.kind.form for call in window.calls)
        self._specs = list(map(shape.series_spec, forms, shape.results))  # of each function
        self._carried = list(
            dict.fromkeys(spec for spec in self._specs if spec.form is not Form.ONE)
        )
        ahead = max(call.function().rows_ahead for call in window.calls)
        self._cut = partial(top, limit=window.top + ahead) if window.top else None
        self.shuffle = Shuffle(parts, ranged=True, grouped=True)
        self.output_format = shape.format.as_rebuilt()

    def key_codec(self) -> KeyCodec:
        return self._codec

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> None:
        table, output, source = self._table, self._shape.format, reader.source
        collector.combine = self._cut
        as_it_came = output.open_rows() if table.keeps_rows(source, output) else None
        row = as_it_came or table.projection(source, self._shape.lead, output)
        row = row if self._shape.lead.columns else NO_VALUE  # every line of JSON is {}
        keys = table.encoder(source, self._codec, row)
        operands = OperandReader(table, self._fields, output)
        for keyed, count, found in operands.read(reader, keys, self._carried, context.budget.chunk):
            records = Zip(keyed, [(SlotKind.VERBATIM, found[spec]) for spec in self._carried])
            collector.add(records.write(collector.sorter), count)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        blocks = self._cut(merged.blocks()) if self._cut else merged.blocks()
        writer = ResultWriter(self._shape, self._fields, context.diagnostics)
        rows = (
            writer.rows(cells[: 1 + len(self._specs)], cells[-1] if self._cut else ONE)
            for cells in self._cells(blocks, writer)
        )
        write_part(context, self._shape.header, rows)

    def _cells(self, blocks: Blocks, writer: ResultWriter) -> Iterator[list[Series]]:
        """Yields series for some rows at a time: the rows, each function's cells, and under `--top`
        a mask of the rows to keep."""
        functions = [call.function() for call in self._window.calls]
        unzip, numbering = Unzipper(1 + len(self._carried)), RunningSum()
        lockstep = Lockstep(1 + len(functions) + (1 if self._cut else 0))
        for unzipped in map(unzip, blocks):
            (rows, *carried), starts = unzipped.slots, unzipped.group_starts
            frame = Frame(unzipped.key_starts, starts, numbering(ONE, starts))
            values = dict(zip(self._carried, carried, strict=True))
            results = [
                function.apply(frame, values.get(spec, ONE))
                for function, spec in zip(functions, self._specs, strict=True)
            ]
            masks = [ONE - frame.is_past(self._window.top)] if self._window.top else []
            yield lockstep.advance([rows, *writer.cells(results), *masks])
        yield lockstep.finish()
