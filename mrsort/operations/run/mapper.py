"""Feeds one split to a job's map, and keeps track of where it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import length_hint
from typing import TYPE_CHECKING, Any, cast

from mrsort._kernel.columns import as_dicts
from mrsort.errors import DataError
from mrsort.formats.base import RowBatch
from mrsort.formats.claims import SUFFIXES
from mrsort.job import Job, defines
from mrsort.operations.run.columns import LINE, Columns
from mrsort.operations.run.context import JobContext
from mrsort.operations.run.emitter import Emitter
from mrsort.operations.run.errors import Latch, reporting_job_errors, shown
from mrsort.operations.run.mistakes import ADD_LINES, checking_returns, hint_for
from mrsort.runtime.plan import TaskContext
from mrsort.storage.compression import format_suffix
from mrsort.tables.reader import SplitReader
from mrsort.tables.typed import read_columns
from mrsort.tables.values import Values

if TYPE_CHECKING:
    from mrsort.formats.pairs.input import PairBatch
    from mrsort.operations.run.sums import Sums


class Mapper:
    def __init__(
        self,
        job: Job,
        ctx: JobContext,
        reader: SplitReader,
        emitter: Emitter,
        task: TaskContext,
        *,
        shuffles: bool,
    ) -> None:
        self.sums: Sums | None = None
        self._job, self._ctx, self._reader, self._emitter = job, ctx, reader, emitter
        self._give, self._task = emitter.add if shuffles else ctx.write_main, task
        self._method, self._latch = "setup", Latch()
        self._batch: RowBatch | None = None
        self._rows: Sequence[Any] = ()  # of the batch
        self._unmapped: Iterator[Any] = iter(())  # of those
        ctx.input_file, ctx.emitter = reader.source.name, self._emit

    def run(self, columns: Columns | None, instances: Sequence[Job]) -> None:
        """Maps the split, between the `setup` and `cleanup` of `instances`. With no `columns`, the
        split has typed pairs."""
        with reporting_job_errors(self._location, self._hint):
            for job in instances:
                job.setup(self._ctx)
            if columns is None:
                self._read_pairs()
            else:
                self._read_table(columns)
            self._method, self._batch = "cleanup", None
            for job in reversed(instances):
                self._take(self._checked(job.cleanup)(self._ctx))
            if self.sums:
                self.sums.flush()
            self._ctx.close()

    def _checked(self, method: Callable[..., Any]) -> Callable[..., Any]:
        return checking_returns(method, self._method, self._task.diagnostics)

    def _row_number(self) -> int:
        return max(0, len(self._rows) - length_hint(self._unmapped) - 1)

    def _location(self) -> str:
        batch, where, at = self._batch, self._reader.source.name, self._row_number()
        if batch and self._method == "map":
            where = self._reader.location(batch, at)
        elif batch:
            where = f"{self._reader.location(batch, 0)}-{batch.line_of(batch.count - 1)}"
        has_key = self._method == "map" and self._rows and self._reader.source.format.holds_pairs
        key = f" at the key {shown(self._rows[at][0])}" if has_key else ""
        return f"{where}: the job's {self._method} failed{key}"

    def _hint(self, failure: BaseException) -> str:
        job, source = self._job, self._reader.source
        if isinstance(failure, DataError):
            is_guess = job.columns is None and not job.lines and source.format.name == "csv"
            is_named = format_suffix(source.name) in SUFFIXES
            return f"it was read as a table; {ADD_LINES}" if is_guess and not is_named else ""
        if self._method != "map" or not self._rows:
            return ""
        header = [source.schema.names[at] for at in source.schema.columns]
        return hint_for(failure, self._rows[self._row_number()], header, job)

    def _read_table(self, columns: Columns) -> None:
        job, budget = self._job, self._task.budget
        in_batches = defines(job, "map_batch")
        self._method = "map_batch" if in_batches else "map"
        size = budget.batch if in_batches else budget.chunk
        for batch, values in read_columns(self._reader, list(columns.values()), size):
            self._batch, self._rows = batch, ()
            by_name = dict(zip(columns, values, strict=True))
            if job.lines and b"\r" in batch.data:
                by_name[LINE].items = [line.removesuffix("\r") for line in by_name[LINE].items]
            if in_batches:
                self._map_batch(by_name, batch.count)
            else:
                lists = {name: values.as_list() for name, values in by_name.items()}
                self._map_rows(lists[LINE] if job.lines else as_dicts(lists, batch.count))
            self._reader.mapped(batch.count - length_hint(self._unmapped))

    def _read_pairs(self) -> None:
        self._method = "map"
        for each in self._reader.batches((), self._task.budget.chunk):
            self._batch = batch = cast("PairBatch", each)
            if defines(self._job, "map"):
                self._map_rows(batch.pairs())
            else:
                self._take(batch.pairs(marks=True))
            self._reader.mapped(batch.count - length_hint(self._unmapped))

    def _take(self, pairs: Iterable[Any] | None) -> None:
        try:
            self._give(pairs)
        finally:
            self._latch.check()  # the job may have caught a failure in ctx.emit

    def _map_rows(self, rows: Sequence[Any]) -> None:
        self._rows, self._unmapped = rows, iter(rows)
        map_row, ctx = self._checked(self._job.map), self._ctx
        # With the built-in `map`, a StopIteration from the job would pass for the end of the rows.
        outputs = (map_row(row, ctx) for row in self._unmapped)
        self._take(chain.from_iterable(filter(None, outputs)))

    def _map_batch(self, columns: dict[str, Values], count: int) -> None:
        from mrsort.operations.run.batches import ColumnBatch

        self._take(self._checked(self._job.map_batch)(ColumnBatch(columns, count), self._ctx))

    def _emit(self, key_columns: Any, values: Any) -> None:
        from mrsort.operations.run.batches import Emission

        rows = self._batch.count if self._batch and self._method == "map_batch" else 1
        emission = Emission(key_columns, values, rows)
        with self._latch:
            if self.sums and self.sums.add(emission):
                return
        mark, written = self._emitter.mark(), self._ctx.main_records
        try:
            self._give(emission.pairs())
        except Exception as failure:
            if not self._emitter.take_back(mark) or self._ctx.main_records != written:
                self._latch.keep(failure)
            raise
