"""`mrsort.lookup`: finds rows in a sorted directory by way of its index."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from mrsort._kernel.block import Block
from mrsort.formats.options import Path
from mrsort.keys.codec import BARE_ROW_KEY, KeyCodec, RowEncoder
from mrsort.operations.lookup.folder import SortedFolder
from mrsort.operations.lookup.query import Query, Value
from mrsort.outputs.fragments import IndexEntry
from mrsort.outputs.single import open_stream
from mrsort.shuffle.coalesce import coalesce
from mrsort.shuffle.order import ByteOrder
from mrsort.sizes import KB
from mrsort.storage.paths import checked_path

BLOCK = 128 * KB


def lookup(
    directory: Path, *values: Value, low: Value | None = None, high: Value | None = None
) -> Iterator[bytes]:
    """Yields each row whose leading keys have `values`, in order, as the bytes of its file.

    `low` and `high` are `--from` and `--to`: an inclusive range of the key after those.
    """
    folder = SortedFolder(checked_path(directory))
    return map(folder.output_encoding.encode, _find(folder, values, low, high))


def print_lookup(directory: str, values: Sequence[str], low: str | None, high: str | None) -> bool:
    """Writes the header and the rows to standard output, and says whether there were any."""
    folder, found = SortedFolder(checked_path(directory)), False
    rows = _find(folder, values, low, high)
    with open_stream("-") as output:
        output.encoding = folder.output_encoding.encoding
        output.write([folder.output_encoding.encode(folder.sorting.format.header)])
        for batch in coalesce(rows, BLOCK):
            output.write([folder.output_encoding.encode(batch)])
            found = True
    return found


def _find(
    folder: SortedFolder, values: Sequence[Value], low: Value | None, high: Value | None
) -> Iterator[bytes]:
    if not folder.sorting.key_columns:  # the input was empty
        return iter(())
    search = _Search(folder, Query(folder.sorting, values, low, high))
    sizes = [each.entries for each in folder.index.files.values()]
    ends = accumulate(sizes if folder.sorting.partial else [sum(sizes)], initial=0)
    runs = [search.matches(range(start, stop)) for start, stop in pairwise(ends)]
    merged = ByteOrder().merge(runs, BLOCK) if runs else ()
    return (row for step in merged for row in Block(step.data).values())


class _Search:
    def __init__(self, folder: SortedFolder, query: Query) -> None:
        self._folder, self._query, sorting = folder, query, folder.sorting
        whole = KeyCodec(
            sorting.fields,
            sorting.group_fields,
            sorting.spelled_fields,
            bare_last=sorting.bare_last,
        )
        self._encoders = [
            RowEncoder(codec, sorting.key_columns[: len(codec.fields)])
            for codec in (whole, query.codec, query.exact_codec)
        ]

    def matches(self, run: range) -> Iterator[Block]:
        """Yields the matching rows as records. `run` has the numbers of index entries that are in
        key order."""
        folder, query = self._folder, self._query
        start = bisect_left(run, True, key=self._reaches_query) if folder.is_in_order else 0
        for number in run[start:]:
            entry = folder.index[number]
            if folder.is_in_order and query.is_before(query.key_of(folder.first_cells(entry))):
                return
            if block := self._matches_in(entry):
                yield block

    def _reaches_query(self, number: int) -> bool:
        cells = self._folder.last_cells(self._folder.index[number])
        return cells is None or not self._query.is_after(self._query.key_of(cells))

    def _matches_in(self, entry: IndexEntry) -> Block:
        rows, query = self._folder.rows(entry), self._query
        bare = BARE_ROW_KEY if self._folder.sorting.bare_last else None
        keys = zip(*(encoder.keys(rows) for encoder in self._encoders), strict=True)
        found = {
            at: bytearray(key)
            for at, (key, leading, exact) in enumerate(keys)
            if exact == query.exact and query.holds(leading) and key != bare
        }
        return Block.frame([list(found.values())], list(map(rows.row, found)), group_fields=1)
