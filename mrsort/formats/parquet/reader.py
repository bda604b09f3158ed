"""Reads some columns of row groups, in batches of about one size."""

from collections.abc import Container, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mrsort.formats.base import BatchSpec
from mrsort.formats.jsonl.scanner import Members
from mrsort.formats.parquet.rows import ArrowRows

FIRST_BATCH = 8  # rows, until their size is known
MAX_OVERSIZE = 8  # times a batch's size, past which it is cut up


class RowGroupReader:
    """Adapts its batches' length to the size of the rows. `texts` names the columns that are needed
    as text, and `ranges` has those that come from pandas' range indexes."""

    def __init__(
        self,
        members: Members,
        texts: Mapping[int, str],
        ranges: Mapping[int, range],
        spec: BatchSpec,
    ) -> None:
        self.members, self.row = members, 0
        columns = sorted({*texts, *spec.carried})
        self._texts, self._columns = texts, [at for at in columns if at not in ranges]
        self._ranges = {at: ranges[at] for at in columns if at in ranges}
        self._size, self._max_rows = 2 * spec.size, min(spec.max_rows, members.max_rows)
        self._count = FIRST_BATCH

    def row_group(self, opened: pq.ParquetFile, group: int, first_row: int) -> Iterator[ArrowRows]:
        names, metadata = opened.schema_arrow.names, opened.metadata.row_group(group)
        leaves = leaves_of(opened, {names[column] for column in self._columns})
        # pyarrow aborts the process if it is asked for one column's size, and that is damaged.
        stored_size = metadata.total_byte_size * len(leaves) // max(1, metadata.num_columns)
        max_count = min(self._max_rows, 1 + self._size * metadata.num_rows // max(1, stored_size))
        self.row, count = first_row, min(self._count, max_count)
        for batch in opened.reader.iter_batches(count, [group], leaves, use_threads=False):
            batch.validate()
            for part in _cut_up(batch, MAX_OVERSIZE * self._size):
                yield (rows := self._rows(part))
                # A dictionary's values can take far more room in rows than they do in the file.
                fitting = self._size * len(part) // (rows.weight or 1)
                self._count = 1 + min(16 * self._count, fitting, self._max_rows)
            opened.reader.set_batch_size(min(self._count, max_count))

    def _rows(self, batch: pa.RecordBatch) -> ArrowRows:
        numbers = range(self.row, self.row + len(batch))
        self.row, stored = numbers.stop, dict(zip(self._columns, batch.columns, strict=True))
        for column, every in self._ranges.items():
            values = np.arange(numbers.start, numbers.stop) * every.step + every.start
            stored[column] = pa.Array.from_buffers(
                pa.int64(), len(batch), [None, pa.py_buffer(values)]
            )
        texts = {name: stored[column] for column, name in self._texts.items()}
        return ArrowRows(stored, texts, self.members, numbers)


def leaves_of(opened: pq.ParquetFile, columns: Container[str]) -> list[int]:
    return [at for at, path in enumerate(opened.reader.column_paths) if path[0] in columns]


def _cut_up(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    """Halves a batch that is over `size`, so that only Arrow's copy of it is ever held whole."""
    if len(batch) > 1 and batch.get_total_buffer_size() > size and _own_size(batch) > size:
        yield from _cut_up(batch[: len(batch) // 2], size)
        yield from _cut_up(batch[len(batch) // 2 :], size)
    else:
        yield batch


def _own_size(batch: pa.RecordBatch) -> int:
    """A batch's size without its dictionaries, which every slice shares."""
    try:
        return int(batch.nbytes - batch[:0].nbytes)
    except pa.ArrowTypeError:  # of views, in the older releases
        return 0
