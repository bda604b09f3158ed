"""Finds the lines of JSON Lines and some of their members, through the kernel's scanner."""

import json
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple, Self

from mrsort._kernel import native as kernel
from mrsort._kernel.dialect import JSON_CELLS
from mrsort._kernel.rows import Rows, Selection
from mrsort.errors import Fault, quote
from mrsort.formats.base import UNLIMITED, WHOLE_LINE, RowBatch
from mrsort.sizes import MB

ONE_A_LINE = "write one object a line, as `jq -c` does"


def as_bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def as_json(text: str) -> bytes:
    return as_bytes(json.dumps(text, ensure_ascii=False))


class Members:
    """The members to find in each line. `names` maps columns to names, some of them `paths`."""

    def __init__(self, names: Mapping[int, str], paths: Container[str] = ()) -> None:
        members = [name for name in names.values() if name != WHOLE_LINE]
        steps = [name.split(".") for name in members if name in paths]
        parents = sorted(
            {".".join(each[:at]) for each in steps for at in range(1, len(each))}, key=len
        )
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys([*parents, *members]), 1)}
        self.parents, self.names = len(parents), tuple(map(as_bytes, ranks))
        self.selection = Selection(())
        self.selection.marks = {column: 2 * ranks.get(name, 0) for column, name in names.items()}
        self.selection.mark_count = 2 + 2 * len(ranks)
        self.max_rows = max(1, MB // self.selection.stride)


class JsonScanRules(NamedTuple):
    max_rows: int = UNLIMITED
    max_row_size: int = UNLIMITED
    finds_unmatched: bool = False


NO_RULES = JsonScanRules()


class JsonRows(RowBatch):
    """Whole lines of `data`, which begin on line `line` of the input. A bad one has no cells."""

    def __init__(
        self,
        data: bytes,
        members: Members,
        rules: JsonScanRules = NO_RULES,
        *,
        span: range | None = None,
        line: int = 1,
    ) -> None:
        span = range(len(data)) if span is None else span
        words, faults, self._unmatched, self.end, self.lines = kernel.scan_json(
            data, span.start, span.stop, members.names, members.parents, *rules
        )
        super().__init__(data, words, members.selection, JSON_CELLS)
        self.start, self.line = span.start, line
        self.input_size, self.blank_rows = self.end - self.start, self.lines - self.count
        self._faults = memoryview(faults).cast("I")

    @classmethod
    def in_batches(
        cls, data: bytes, members: Members, rules: JsonScanRules, span: range, line: int = 1
    ) -> Iterator[Self]:
        """Scans `span` as batches. It stops before a line that is too long."""
        rules = rules._replace(max_rows=min(rules.max_rows, members.max_rows))
        while (rows := cls(data, members, rules, span=span, line=line)).lines:
            span, line = range(rows.end, span.stop), line + rows.lines
            yield rows

    def unmatched(self) -> list[str]:
        """The names of the members that were not asked for, in order of first appearance."""
        written = list(dict.fromkeys(self._unmatched.split(b"\n")[:-1]))
        names = Rows.from_cells([b""] * len(written), {0: written}, JSON_CELLS).cells(0)
        return [name.decode(errors="surrogateescape") for name in dict.fromkeys(names)]

    def line_of(self, row: int) -> int:
        return self.line + self.data.count(b"\n", self.start, self.offset(row))

    def faults(self) -> dict[int, Fault]:
        found = zip(self._faults[::3], self._faults[1::3], self._faults[2::3], strict=True)
        return {row: _fault(kind, self.row(row), offset) for row, kind, offset in found}

    def joined(self) -> bytes:
        return self.data[self.start : self.end] if self.count == self.lines else super().joined()


def _fault(kind: int, line: bytes, offset: int) -> Fault:
    if kind == kernel.JSON_TOO_DEEP:
        return Fault(f"the line nests more than {kernel.MAX_JSON_DEPTH} deep", "flatten it")
    if kind == kernel.JSON_CUT_SHORT:
        is_spread = line.strip() == b"{"
        return Fault(
            "the line ends before its object does", ONE_A_LINE if is_spread else "complete it"
        )
    text = quote(line[offset : offset + 30].rstrip(b"\r\n"))
    if kind == kernel.JSON_MALFORMED and line[:offset].rstrip()[-1:] + line[offset:][:1] == b"}{":
        return Fault(f"a second object begins at byte {offset + 1:,}", "end each in a line feed")
    if kind == kernel.JSON_MALFORMED:
        return Fault(f"the line is not JSON from its byte {offset + 1:,}, {text}", "correct it")
    if line[offset:].startswith(b"["):
        return Fault(
            "the line is an array, not an object", "write one object a line, as `jq -c '.[]'` does"
        )
    return Fault(f"the line, {text}, is not an object", ONE_A_LINE)
