"""A directory with one file for each group, named after the group's cells."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from urllib.parse import unquote_to_bytes

from xxhash import xxh3_128_hexdigest

from mrsort.formats.output import TableFormat
from mrsort.job_record import JobRecord
from mrsort.outputs.directory import DirectoryOutput
from mrsort.outputs.fragments import part_name
from mrsort.outputs.index import IndexedOutput
from mrsort.storage.listing import is_hidden

EMPTY = "(empty)"
MAX_NAME_SIZE = 240  # bytes
UNSAFE = re.compile(r"\A[-_. ]| \Z|[^-\w .+@&=\x80-\U0010ffff]")


def group_file_name(cells: Iterable[str]) -> str:
    """Percent-escapes the cells. `urllib.parse.unquote` gives each back, unless the name is cut."""
    return _shortened(",".join(_escape(cell) or EMPTY for cell in cells))


def _escape(cell: str) -> str:
    cell = UNSAFE.sub(lambda unsafe: _percent(unsafe[0].encode()), cell)
    return "".join(
        each if each.isprintable() else _percent(each.encode(errors="surrogateescape"))
        for each in cell
    )


def _percent(data: bytes) -> str:
    return "".join(f"%{byte:02X}" for byte in data)


def _shortened(stem: str) -> str:
    """Cuts a name that is too long for file systems, and ends it in a hash of the whole."""
    data = stem.encode()
    if len(data) > MAX_NAME_SIZE:
        stem = f"{data[: MAX_NAME_SIZE - 33].decode(errors='ignore')}~{xxh3_128_hexdigest(data)}"
    return stem


def _possible_stems(stem: str) -> Iterator[str]:
    yield stem
    cells = stem.split(",")
    yield ",".join(cell if cell == EMPTY else _percent(unquote_to_bytes(cell)) for cell in cells)
    yield from (f"{stem}~{number}" for number in count(2))


class GroupFilesOutput(IndexedOutput):
    """A directory with a file for each group. Of names that differ only in case, all but the first
    are fully percent-escaped, and then numbered if they still clash."""

    def __init__(
        self, path: str, *, overwrite: bool, suffixes: Collection[str] = (), temp_dir: str = ""
    ) -> None:
        super().__init__(path, overwrite=overwrite, suffixes=suffixes, temp_dir=temp_dir)
        self._taken: set[str] = set()

    def file_name(self, name: str) -> str:
        for stem in _possible_stems(name):
            name = _shortened(stem) + self.suffix(self.written.group_suffix)
            folded = unicodedata.normalize("NFD", name).casefold()
            # A file system may treat more names as equal than Unicode's case folding does.
            if folded not in self._taken and not self.draft.stamp(name):
                break
        self._taken.add(folded)
        return name


class HiveOutput(DirectoryOutput):
    """A directory in Hive's layout. Groups that have the same folders get numbered parts."""

    def __init__(
        self, path: str, *, overwrite: bool, suffixes: Collection[str] = (), temp_dir: str = ""
    ) -> None:
        super().__init__(path, overwrite=overwrite, suffixes=suffixes, temp_dir=temp_dir)
        self._parts = Counter[str]()

    def file_name(self, name: str) -> str:
        if not is_hidden(name):
            self._parts[name] += 1
            name = f"{name}/{part_name(self._parts[name] - 1)}"
        return name + self.suffix(self.written.group_suffix)

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        if isinstance(written := self.written, TableFormat) and not written.has_types:
            separator = b"" if written.dialect.blanks else written.separator
            job_record["hive_separator"] = os.fsdecode(separator)
        super().prepare(job_record, fsync=fsync)
