"""Checks that requested columns exist in rows that name their own cells, as JSON's do.

A member may be rare, so one that the first rows lack is looked for further on.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from mrsort.errors import Error, quote
from mrsort.formats.base import SAMPLE_ROWS, WHOLE_LINE, RowBatch, Sample, Schema
from mrsort.formats.columns import find_columns
from mrsort.sizes import show_size
from mrsort.tables.holding import MAX_HELD
from mrsort.tables.lookahead import Lookahead
from mrsort.tables.sources import Inputs, Source


class MemberSearch:
    """Call `add` for each source, and then `finish`."""

    def __init__(self) -> None:
        self._seen = {WHOLE_LINE}
        self._pending: list[tuple[Source, list[int]]] = []
        self._warnings: list[tuple[str, str]] = []

    def add(self, source: Source, sample: Sample, columns: Iterable[int]) -> None:
        schema, columns = source.schema, list(columns)
        self._seen |= {schema.names[at] for at in columns if _is_certain(schema, at)}
        if unseen := self._unseen(source, columns):
            self._pending.append((source, unseen))
            self._look(source, sample.scan(unseen, SAMPLE_ROWS), unseen)

    def warn_if_nested(self, source: Source, sample: Sample, keys: list[int]) -> None:
        rows = sample.scan(keys, SAMPLE_ROWS) if keys else None
        for column in keys:
            cells = rows.cells_as_written(column) if rows else ()
            if cell := next((each for each in cells if each.startswith((b"[", b"{"))), b""):
                name = source.schema.names[column]
                path = quote(f"{name}.0" if cell.startswith(b"[") else f"{name}.NAME")
                problem = f"cells in {quote(name)} such as {quote(cell)} are compared as their text"
                remedy = f"give a path, such as {path}, or the type :text"
                self._warnings.append((source.name, f"{problem}; {remedy}"))

    def _unseen(self, source: Source, columns: list[int]) -> list[int]:
        return [at for at in columns if source.schema.names[at] not in self._seen]

    def _look(self, source: Source, rows: RowBatch, columns: list[int]) -> None:
        self._seen |= {source.schema.names[at] for at in columns if rows.has_member(at)}

    def _read_on(self, lookahead: Lookahead) -> Iterator[int]:
        for source, columns in self._pending:
            for rows in lookahead.batches(source, columns) if self._unseen(source, columns) else ():
                self._look(source, rows, columns)
                if not self._unseen(source, columns):
                    break
                yield rows.input_size

    def finish(self, inputs: Inputs, *, is_required: bool) -> None:
        """Reads on for members not yet seen. An absent one is a warning, unless it
        `is_required`."""
        lookahead = Lookahead(inputs)
        is_whole = all(done < MAX_HELD for done in accumulate(self._read_on(lookahead)))
        is_whole = is_whole and not (lookahead.error or lookahead.was_cut_short)
        for source, columns in self._pending:
            schema = source.schema
            for name in map(schema.names.__getitem__, self._unseen(source, columns)):
                self._seen.add(name)
                try:
                    find_columns([name], [schema.names[at] for at in schema.columns], source.name)
                except Error as absent:
                    if is_whole and is_required:
                        raise
                    where = "" if is_whole else f" in the first {show_size(MAX_HELD)}"
                    message = f"no row{where} has {quote(name)}; {absent.remedy}"
                    self._warnings.append((source.name, message))
        for warning in self._warnings:
            inputs.diagnostics.add_once(*warning)


def _is_certain(schema: Schema, column: int) -> bool:
    """Whether the schema proves that the column exists. It cannot for a path into stored JSON."""
    stored = schema.types[column].stored if column in schema.types else None
    return column in schema.columns or bool(stored and not stored.holds_json)
