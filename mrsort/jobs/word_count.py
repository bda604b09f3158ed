from collections.abc import Iterator
from typing import Any

import mrsort


class WordCount(mrsort.Job):
    """Counts the words of text files. A word is whatever lies between spaces."""

    lines = True
    combine = mrsort.SUM

    def map_batch(self, batch: mrsort.Batch, ctx: mrsort.Context) -> None:
        ctx.emit(" ".join(batch["line"].tolist()).split(), 1)

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        yield group, sum(records.values())
