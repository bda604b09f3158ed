"""Reads JSON Lines. No line end lies within a value, so a split is any whole lines."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from mrsort._kernel.dialect import BARE_CELLS, JSON_CELLS
from mrsort._kernel.rows import Rows
from mrsort.errors import Error, quote
from mrsort.formats.base import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    WHOLE_LINE,
    BatchSpec,
    Extent,
    InputFormat,
    Probe,
    RowBatch,
    Sample,
    Scatter,
    Schema,
    bad_row_error,
    long_row_error,
)
from mrsort.formats.columns import by_name, is_number
from mrsort.formats.csv import boundaries
from mrsort.formats.foreign import refuse_other_formats
from mrsort.formats.jsonl.output import JsonOutput
from mrsort.formats.jsonl.scanner import JsonRows, JsonScanRules, Members, as_bytes, as_json
from mrsort.formats.output import TableFormat
from mrsort.sizes import MB

if TYPE_CHECKING:
    from mrsort.formats.types import ColumnType


class JsonCellsFormat(InputFormat):
    """The base of formats whose batches spell their cells as JSON."""

    dialect = JSON_CELLS

    def header(self, columns: Iterable[int]) -> Rows:
        names = {column: [as_json(self.schema.names[column])] for column in columns}
        return Rows.from_cells([b""], names, JSON_CELLS)

    def as_cell(self, text: str | None, kind: str = "text") -> bytes:
        if text is None:
            return b""
        return as_bytes(text.lower()) if kind in ("integer", "float", "boolean") else as_json(text)


class JsonFormat(JsonCellsFormat):
    name, row_end = "jsonl", b"\n"

    def __init__(self, schema: Schema, preamble: bytes, probe: Probe) -> None:
        self.schema, self.preamble = schema, preamble
        self._max_row_size, names = probe.options.max_row_size, schema.names
        # Maps each requested name that matched only loosely to the member that it matched.
        loose = {name: by_name(name, names) for name in probe.spec.columns if name not in names}
        self._stand_ins = {name: names[found[0]] for name, found in loose.items() if found}

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        head = _read_head(probe)
        bom = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
        lines = head[len(bom) :]
        if isinstance(probe.sibling, cls):
            schema = probe.sibling.schema
        else:
            schema = _sniff_schema(lines, probe) if lines.strip() else Schema(())
        return cls(schema, bom, probe), _FirstLines(lines, schema)

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        scans = boundaries.scan_input(BARE_CELLS, self._max_row_size, chunks, scatter)
        return boundaries.extents(scans, line=1, size=size, max_row_size=self._max_row_size)

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[RowBatch]:
        names, line = {column: self.schema.names[column] for column in columns}, spec.line
        meant = [name for name, other in self._stand_ins.items() if other in names.values()]
        unexpected = dict(enumerate(meant, -len(meant)))
        members = Members(names | unexpected, self.schema.paths)
        rules = JsonScanRules(spec.max_rows, self._max_row_size)
        for data, start, stop in boundaries.whole_lines(chunks, b"\n", self._max_row_size):
            ending = b"" if data[stop - 1 : stop] == b"\n" else b"\n"
            if ending and spec.is_overlong:
                raise long_row_error(spec.name, line, self._max_row_size)
            span = range(start, stop + len(ending))
            for rows in JsonRows.in_batches(data + ending, members, rules, span, line):
                start, line = rows.end, line + rows.lines
                rows.input_size -= len(ending)
                for column in filter(rows.has_member, unexpected):
                    raise self._two_spellings(spec.name, unexpected[column])
                yield rows
            if start < stop:
                raise long_row_error(spec.name, line, self._max_row_size)

    def _two_spellings(self, file: str, name: str) -> Error:
        other = quote(self._stand_ins[name])
        problem = f"{file}: has a member {quote(name)}, but the first lines have only {other}"
        return Error(f"{problem}, which was taken for it", remedy="spell it one way, as jq can")

    def survey(self, rows: RowBatch, found: "dict[int | str, ColumnType]", *, typed: bool) -> None:
        from mrsort.formats.jsonl.survey import add_names, add_types

        add_names(lines := rows.joined(), found, MAX_COLUMNS)
        if typed and len(found) <= MAX_COLUMNS:
            add_types(lines, found)

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> TableFormat:
        return JsonOutput(encoding, self.preamble)


class _FirstLines(NamedTuple):
    lines: bytes
    schema: Schema

    def scan(self, columns: Iterable[int], max_rows: int) -> RowBatch:
        members = Members({at: self.schema.names[at] for at in columns}, self.schema.paths)
        return JsonRows(self.lines, members, JsonScanRules(min(max_rows, members.max_rows)))


def _read_head(probe: Probe) -> bytes:
    """The input's first whole lines, up to at least one that is not blank."""
    name, size, limit = probe.stream.name, MB // 4, probe.options.max_row_size
    while True:
        data = probe.stream.peek(size)
        refuse_other_formats(name, data, any_bytes=False)
        if len(data) < size:
            return data + b"\n"
        if (lines := data[: data.rfind(b"\n") + 1]).strip():
            return lines
        if data.lstrip().startswith(b"["):
            raise _one_array(name)
        if size > limit + len(lines):
            raise long_row_error(name, 1 + lines.count(b"\n"), limit)
        size *= 4


def _sniff_schema(lines: bytes, probe: Probe) -> Schema:
    """The members of the first lines, and then any others that were asked for."""
    rows = JsonRows(lines, Members({}), JsonScanRules(SAMPLE_ROWS, finds_unmatched=True))
    own, faults = rows.unmatched()[:MAX_COLUMNS], rows.faults()
    if re.match(rb"\s*\[\s*\{", lines):
        raise _one_array(probe.stream.name)
    if 0 in faults and probe.options.bad_rows == "error":
        raise bad_row_error(probe.stream.name, rows.line_of(0), faults[0])
    requested = dict.fromkeys(probe.spec.columns)
    others = [name for name in requested if not (by_name(name, own) or is_number(name))]
    return Schema(
        (*own, *others, WHOLE_LINE),
        has_header=True,
        separator=b",",
        is_open=True,
        order=tuple(range(len(own))),
        paths=frozenset(name for name in requested if "." in name),
    )


def _one_array(name: str) -> Error:
    return Error(f"{name}: is one JSON array, not JSON Lines", remedy="convert it with jq -c '.[]'")
