"""A batch of Arrow's rows. The columns that are needed as text are also written as JSON."""

from collections.abc import Container, Iterable, Mapping
from itertools import groupby

import pyarrow as pa

from mrsort.formats.jsonl.scanner import JsonRows, Members
from mrsort.formats.parquet.layout import json_lines


class ArrowRows(JsonRows):
    """`stored` has columns by their numbers, and `texts` by the names that `members` finds."""

    def __init__(
        self,
        stored: Mapping[int, pa.Array],
        texts: Mapping[str, pa.Array],
        members: Members,
        rows: range,
    ) -> None:
        lines = json_lines(list(texts.values()), list(texts), len(rows))
        super().__init__(lines, members, line=rows.start + 1)
        self.stored = stored
        self.weight = len(lines)  # the bytes that have been made of these rows

    def leave_out(self, rows: Container[int]) -> None:
        runs = list(_runs_without(rows, self.count))
        self.stored = {
            at: pa.concat_arrays([column[:0], *(column[run] for run in runs)])
            for at, column in self.stored.items()
        }
        super().leave_out(rows)


def _runs_without(left_out: Container[int], count: int) -> Iterable[slice]:
    for is_out, run in groupby(range(count), left_out.__contains__):
        if not is_out:
            rows = list(run)
            yield slice(rows[0], rows[-1] + 1)
