"""`mrsort.lookup`: finds rows in a sorted directory by way of its index."""

import heapq
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from operator import attrgetter

from xxhash import xxh3_64_intdigest

from mrsort._kernel import native as kernel
from mrsort.errors import DataWarning, Error, plural, quote
from mrsort.inputs.keyed import BARE_ROW_KEY, KeyPlan, RowEncoder
from mrsort.inputs.options import Path
from mrsort.inputs.table import Dialect, Selection, Table
from mrsort.keys.cells import Field
from mrsort.keys.collation import icu_version
from mrsort.keys.reading import family_of
from mrsort.outputs.fragments import Saving
from mrsort.outputs.index import INDEX, Index, Sorting, Stretch, file_mark, read_index
from mrsort.outputs.single import StreamOutput
from mrsort.storage import Reader

Value = str | int | float


def lookup(
    directory: Path, *values: Value, low: Value | None = None, high: Value | None = None
) -> Iterator[bytes]:
    """Yields each row whose leading keys have `values`, in order, as the bytes of its file.

    `low` and `high` are `--from` and `--to`: an inclusive range of the key after those.
    """
    folder = _SortedFolder(os.fspath(directory))
    return map(folder.saving.encode, folder.find(values, low, high))


def print_lookup(directory: str, values: Sequence[str], low: str | None, high: str | None) -> bool:
    """Writes the header and the rows to standard output, and says whether there were any."""
    folder, found = _SortedFolder(directory), False
    rows = folder.find(values, low, high)
    with StreamOutput("-") as output:
        output.write([folder.saving.encode(folder.index.sorting.header)])
        while batch := b"".join(islice(rows, 1000)):
            output.write([folder.saving.encode(batch)])
            found = True
    return found


def _encode(plan: KeyPlan, rows: Sequence[Sequence[bytes]]) -> tuple[list[bytes], list[str]]:
    """Keys for cells that come from no file, and what is wrong with any of them."""
    columns = range(len(plan.fields))
    if not columns:
        return [b""] * len(rows), []
    text = b"".join(
        b",".join(b'"%b"' % row[at].replace(b'"', b'""') for at in columns) + b"\n" for row in rows
    )
    encoder, table = RowEncoder(plan, columns, b","), Table(text, Dialect(), Selection(columns, 0))
    encoded = encoder.encode(table)
    problems = list(encoder.problems(table, encoded).values())
    return kernel.parts(encoded.records, kernel.PART_KEY), problems


class _Query:
    """The keys that are wanted, as an interval of the leading fields' encodings."""

    def __init__(
        self, sorting: Sorting, values: Sequence[Value], low: Value | None, high: Value | None
    ) -> None:
        cells, fields = [_as_cell(value) for value in values], sorting.fields
        self._ranged = (low, high) != (None, None)
        depth = len(cells) + self._ranged
        if not 0 < depth <= len(fields):
            names = ", ".join(field.key.column for field in fields)
            raise Error(
                f"the directory is sorted by {plural(len(fields), 'key')} ({names}); give a value "
                "for each leading key that must match, and --from or --to for the next"
            )
        # A group's spellings come before the fields that follow it, as they did in the sort.
        group = sorting.group_fields if depth > sorting.group_fields else 0
        self.plan = KeyPlan(fields[:depth], group, group)
        self.exact_plan = KeyPlan(fields[: len(cells)], 0, len(cells))
        self.exact = self._key(self.exact_plan, cells)
        self._prefix = self._key(self.plan._replace(fields=fields[: len(cells)]), cells)
        self._missing = self._prefix + kernel.encode_field(None, 0, fields[depth - 1].flags)
        if fields[depth - 1].key.type == "line":
            self._missing = b"\n"  # which no line is
        for end in (low, high):
            _refuse_other_kind(fields[depth - 1], end)
        self._low, self._high = (
            None if end is None else self._key(self.plan, [*cells, _as_cell(end)])
            for end in (low, high)
        )
        if not self._ranged:
            self._low = self._high = self._prefix
        elif self._low and self._high and fields[depth - 1].key.descending:
            self._low, self._high = sorted((self._low, self._high))

    def _key(self, plan: KeyPlan, cells: Sequence[bytes]) -> bytes:
        (key,), problems = _encode(plan, [cells])
        if problems:
            raise Error(f"{problems[0].rpartition('; ')[0]}; give a value like those in the rows")
        return key

    def overlaps(self, first: bytes, last: bytes | None) -> bool:
        below = last is not None and last < (self._low or self._prefix)
        if self._high is None:
            return not below and first[: len(self._prefix)] <= self._prefix
        return not below and first <= self._high

    def holds(self, key: bytes) -> bool:
        return self.overlaps(key, key) and not (self._ranged and key == self._missing)


def _refuse_other_kind(field: Field, end: Value | None) -> None:
    """Among untyped dates, 2025 would be a number and 2024-03 text, beyond all of them."""
    kind = field.reading.kind
    if end is None or field.key.type or kind not in ("date", "time") or not str(end)[:1].isdigit():
        return
    if family_of(field.reader().classify(_as_cell(end))) != kind:
        problem = f"{quote(str(end))} in {quote(field.key.column)} is not a {kind}"
        raise Error(f"{problem}; give a value like those in the rows")


def _as_cell(value: Value) -> bytes:
    return str(value).encode(errors="surrogateescape")


def _has_corrected_order(index: Index) -> bool:
    """Whether it may hold cells that were misread, or not read, when format 1 was written."""
    if index.format > 1:
        return False
    for at, (_, reading) in enumerate(index.sorting.fields):
        ends = (cells for each in index.stretches for cells in (each.first, each.last) if cells)
        seen = b"\n".join(cells[at] for cells in ends).decode(errors="replace")
        if re.search("[0-9][.,][-\u2012\u2013\u2212]", seen):
            return True  # 100,- was taken for -100
        if reading.kind not in ("date", "unknown"):
            continue
        codes = set(re.findall("%(.)", reading.date_format))
        was_dropped = codes & set("aAuwUWVGZ") or ("p" in codes and "I" not in codes)
        if reading.text_allowed or was_dropped:
            return True
        if re.search(r"[a-zA-Z].* \d\d:", seen):
            return True  # an hour may have been taken for a year
    return False


class _SortedFolder:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            self.index: Index = read_index(os.path.join(path, INDEX))
        except OSError as cause:
            raise Error(
                f"{path}: cannot read its {INDEX} ({cause.strerror}); "
                "give a directory that `mrsort sort -o DIR/` wrote"
            ) from None
        self._is_in_order = not _has_corrected_order(self.index)
        self._use_this_icu()
        sorting = self.index.sorting
        self.saving = Saving(sorting.encoding)
        self._dialect = Dialect(sorting.separators, sorting.line_end, sorting.quoting)
        self._check_unchanged()

    def _use_this_icu(self) -> None:
        fields = self.index.sorting.fields
        for at, (key, reading) in enumerate(fields):
            if key.locale and reading.icu_version != (version := icu_version()):
                fields[at] = Field(key, reading._replace(icu_version=version))
                self._is_in_order = False
                warnings.warn(
                    f"{self._path}: was sorted by ICU {quote(reading.icu_version)}, and this is "
                    f"{quote(version)}, so all of it is read; sort it again for quick lookups",
                    DataWarning,
                    stacklevel=2,
                )

    @contextmanager
    def _reading(self, name: str) -> Iterator[str]:
        path = os.path.join(self._path, name)
        try:
            yield path
        except FileNotFoundError:
            raise Error(f"{path}: is missing, though the index lists it; sort again") from None
        except OSError as cause:
            raise Error(f"{path}: cannot read: {cause.strerror}") from None
        except ValueError:
            raise Error(f"{path}: has changed since it was sorted; sort it again") from None

    def _check_unchanged(self) -> None:
        """A file that was only copied or touched passes, at the cost of reading all of it."""
        touched = set()
        for name, (size, changed) in self.index.files.items():
            with self._reading(name) as path:
                size_now, changed_now = file_mark(path)
                if size_now != size:
                    raise ValueError
            if changed_now != changed:
                touched.add(name)
        for stretch in self.index.stretches:
            if stretch.file in touched:
                self._read(stretch)

    def _read(self, stretch: Stretch) -> bytes:
        with self._reading(stretch.file) as path, Reader(path) as file:
            data = file.read(stretch.offset, stretch.size)
            if xxh3_64_intdigest(data) != stretch.checksum:
                raise ValueError
            return self.saving.decode(data)

    def find(
        self, values: Sequence[Value], low: Value | None, high: Value | None
    ) -> Iterator[bytes]:
        sorting = self.index.sorting
        if not sorting.key_columns:  # the input was empty
            return iter(())
        query = _Query(sorting, values, low, high)
        filled = [stretch for stretch in self.index.stretches if stretch.first]
        firsts, _ = _encode(query.plan, [stretch.first or () for stretch in filled])
        lasts, _ = _encode(query.plan, [stretch.last or stretch.first or () for stretch in filled])
        wanted = [
            stretch
            for stretch, first, last in zip(filled, firsts, lasts, strict=True)
            if not self._is_in_order or query.overlaps(first, last if stretch.last else None)
        ]
        runs = [wanted]
        if sorting.partial:
            runs = [list(run) for _, run in groupby(wanted, attrgetter("file"))]
        return (row for _, row in heapq.merge(*(self._matches(run, query) for run in runs)))

    def _matches(self, run: Iterable[Stretch], query: _Query) -> Iterator[tuple[bytes, bytes]]:
        sorting = self.index.sorting
        flags = kernel.BARE_LAST * sorting.bare_last
        whole = KeyPlan(sorting.fields, sorting.group_fields, sorting.spelled_fields, flags)
        encoders = [
            RowEncoder(plan, sorting.key_columns[: len(plan.fields)], sorting.separators)
            for plan in (whole, query.plan, query.exact_plan)
        ]
        for stretch in run:
            table = Table(self._read(stretch), self._dialect, Selection(sorting.key_columns, 0))
            keys = zip(*(encoder.keys(table) for encoder in encoders), strict=True)
            for row, (key, leading, exact) in enumerate(keys):
                bare = sorting.bare_last and key == BARE_ROW_KEY
                if exact == query.exact and query.holds(leading) and not bare:
                    yield key, table.row(row)
