"""Opens a Parquet file, and turns what goes wrong with one into a message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mrsort.errors import Error
from mrsort.formats.parquet.annotations import Annotation, read_annotations
from mrsort.sizes import KB, MB
from mrsort.storage.base import Stamp, Store

READ_SIZE = 256 * KB  # of a column at a time, or pyarrow would read its whole chunk
MAX_CACHED = 64 * MB  # of a file in an object store
MAX_NANOSECOND_MILLIS = (1 << 63) // 10**6 - 1


class ParquetFile(NamedTuple):
    name: str
    store: Store
    path: str
    stamp: Stamp | None
    int96_unit: str = "ns"

    @contextmanager
    def open(self) -> Iterator[pq.ParquetFile]:
        try:
            metadata = _read_metadata(self.store, self.path, self.stamp)
            spread, read_size = (
                _distant_reads(metadata) if self.store.is_distant else (0, READ_SIZE)
            )
            yield pq.ParquetFile(
                self.store.open_scattered(self.path, spread),
                metadata=metadata,
                buffer_size=read_size,
                pre_buffer=False,
                coerce_int96_timestamp_unit=self.int96_unit,
                page_checksum_verification=True,
            )
        except MemoryError:
            raise
        except NotImplementedError as cause:
            problem = f"{self.name}: pyarrow does not read one of its columns ({cause})"
            raise Error(problem, remedy="write that column with another type") from None
        except (pa.ArrowException, OSError, EOFError, UnicodeError) as cause:
            raise self.damaged(" ".join(str(cause).split())[:300]) from None

    def annotations(self) -> list[list[Annotation]]:
        with self.store.open_scattered(self.path, 0) as file:
            file.seek(-8, os.SEEK_END)
            size = int.from_bytes(file.read(4), "little")
            file.seek(-8 - size, os.SEEK_END)
            try:
                return read_annotations(file.read(size))
            except (LookupError, TypeError, RecursionError):
                raise self.damaged("its schema is malformed") from None

    def damaged(self, detail: str) -> Error:
        problem = f"{self.name}: the Parquet file is damaged, or of a kind that is not read"
        return Error(f"{problem} ({detail})", remedy="get it again, or write it anew")


@lru_cache(maxsize=1)
def _read_metadata(store: Store, path: str, stamp: Stamp | None) -> pq.FileMetaData:
    """Cached, since a worker's next split is most often in the same file."""
    return pq.read_metadata(store.open_scattered(path, 0))


def _distant_reads(metadata: pq.FileMetaData) -> tuple[int, int]:
    """How much of a file in an object store to cache, and how much of a column to read at once. A
    row group is cached whole if it fits."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    if (largest := max((group.total_byte_size for group in groups), default=0)) <= MAX_CACHED:
        return max(largest, MB), READ_SIZE
    return 0, max(READ_SIZE, min(MAX_CACHED // max(1, metadata.num_columns), 8 * MB))


def int96_unit(file: ParquetFile) -> str:
    """The unit to read INT96 in. Spark's and Hive's timestamps can overflow nanoseconds."""
    with file._replace(int96_unit="ms").open() as opened:
        columns = [at for at, each in enumerate(opened.schema) if each.physical_type == "INT96"]
        if any(key.startswith(b"org.apache.spark") for key in opened.metadata.metadata or ()):
            return "us"  # which is all that it writes
        for group in range(opened.num_row_groups if columns else 0):
            for batch in opened.reader.iter_batches(1 << 16, [group], columns, use_threads=False):
                if any(map(_is_past_nanoseconds, batch.columns)):
                    return "us"
    return "ns"


def _is_past_nanoseconds(column: pa.Array) -> bool:
    import pyarrow.compute as pc

    if column.type.num_fields:
        parts = column.flatten() if pa.types.is_struct(column.type) else [column.values]
        return any(map(_is_past_nanoseconds, parts))
    if not pa.types.is_timestamp(column.type):
        return False
    return bool((pc.max(pc.abs(column.view(pa.int64()))).as_py() or 0) > MAX_NANOSECOND_MILLIS)
