"""Finds the indexes of earlier releases whose order is not the one that keys have now."""

import re

from mrsort.outputs.index import Sorting
from mrsort.outputs.index_reader import IndexReader


def has_outdated_order(index: IndexReader) -> bool:
    """Whether it may hold keys that the release which wrote it read in another way."""
    if index.version < 3 and counts_whole_lines(index.sorting):
        return True  # its keys stop at a line's first tab
    if index.version > 1:
        return False
    dated = []
    for _, column_format in index.sorting.fields:
        dated.append(column_format.kind in ("date", "unknown"))
        codes = set(re.findall("%(.)", column_format.date_format))
        was_dropped = codes & set("aAuwUWVGZ") or ("p" in codes and "I" not in codes)
        if dated[-1] and (column_format.text_allowed or was_dropped):
            return True
    return any(
        _was_misread(cell.decode(errors="replace"), is_date=is_date)
        for entry in index.all_entries()
        for cells in filter(None, (entry.first, entry.last))
        for cell, is_date in zip(cells, dated, strict=True)
    )


def _was_misread(cell: str, *, is_date: bool) -> bool:
    if re.search("[0-9][.,][-\u2012\u2013\u2212]", cell):
        return True  # 100,- was taken for -100
    return is_date and bool(re.search(r"[a-zA-Z].* \d\d:", cell))  # and an hour for a year


def counts_whole_lines(sorting: Sorting) -> bool:
    """Whether each row is a line, which may hold tabs, and then a tab and its count."""
    written = sorting.format
    is_line = [field.key.column for field in sorting.fields] == ["line"] and written.is_lines
    is_counted = written.header.endswith(b"\tcount\n") or not written.header
    return is_line and is_counted and (written.separator, sorting.width) == (b"\t", 2)
