"""Lets small files share a map task, and so its spills. Each is still a split of its own."""

from collections.abc import Iterable, Iterator

from mrsort.sizes import KB
from mrsort.tables.splits import Split

FILE_COST = 16 * KB  # opening a file takes about as long as mapping this much


def combine_small_files(
    splits: Iterable[Split], max_size: int, max_count: int
) -> Iterator[list[Split]]:
    """The splits of each task. Neighbouring whole files of one encoding go together, up to both
    limits, and any other split is alone."""
    combined: list[Split] = []
    room = max_size
    for split in splits:
        size, encoding = _size_of_whole_file(split), split.source.encoding
        fits = size is not None and size + FILE_COST <= room
        if combined and not (fits and encoding == combined[0].source.encoding):
            yield combined
            combined, room = [], max_size
        combined.append(split)
        room -= (size or 0) + FILE_COST
        if size is None or len(combined) >= max_count:
            yield combined
            combined, room = [], max_size
    if combined:
        yield combined


def _size_of_whole_file(split: Split) -> int | None:
    size = split.source.size
    is_whole = not split.spool and (split.stop is None or split.stop - split.start == size)
    return size if is_whole else None
