"""A directory with one file for each group, named after the group's cells."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from urllib.parse import unquote_to_bytes

from xxhash import xxh3_128_hexdigest

from mrsort.outputs.fragments import Fragment
from mrsort.outputs.index import IndexedOutput

SUFFIX = ".csv"
EMPTY = "(empty)"
LONGEST_NAME = 240  # bytes
UNSAFE = re.compile(r"\A[-_. ]| \Z|[^-\w .+@&=\x80-\U0010ffff]")


def group_file_name(cells: Iterable[str]) -> str:
    """Percent-escaped, so that `urllib.parse.unquote` gives each cell back, if it fits."""
    return _fitted(",".join(_escape(cell) or EMPTY for cell in cells))


def _escape(cell: str) -> str:
    cell = UNSAFE.sub(lambda unsafe: _percent(unsafe[0].encode()), cell)
    return "".join(
        each if each.isprintable() else _percent(each.encode(errors="surrogateescape"))
        for each in cell
    )


def _percent(data: bytes) -> str:
    return "".join(f"%{byte:02X}" for byte in data)


def _fitted(stem: str) -> str:
    """A name that is too long for file systems is cut, and ends in a hash of the whole."""
    data = stem.encode()
    if len(data) > LONGEST_NAME:
        stem = f"{data[: LONGEST_NAME - 33].decode(errors='ignore')}~{xxh3_128_hexdigest(data)}"
    return stem


def _possible_stems(stem: str) -> Iterator[str]:
    yield stem
    cells = stem.split(",")
    yield ",".join(cell if cell == EMPTY else _percent(unquote_to_bytes(cell)) for cell in cells)
    yield from (f"{stem}~{number}" for number in count(2))


class GroupFilesOutput(IndexedOutput):
    """Of names that differ only in case, all but the first are escaped whole. If that name is
    taken too, it is numbered."""

    def __init__(self, path: str, *, overwrite: bool) -> None:
        super().__init__(path, overwrite=overwrite)
        self._taken: set[str] = set()

    def admit(self, fragment: Fragment) -> str:
        for stem in _possible_stems(fragment.name):
            name = _fitted(stem) + SUFFIX
            folded = unicodedata.normalize("NFD", name).casefold()
            # A file system may take more names for one than Unicode does.
            if folded not in self._taken and not self.draft.stamp(name):
                break
        self._taken.add(folded)
        return super().admit(fragment._replace(name=name))
