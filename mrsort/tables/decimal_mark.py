"""Finds a table's decimal mark in any of its columns, for a key whose own cells do not show it."""

import re

from mrsort.errors import quote
from mrsort.formats.base import RowBatch, Sample
from mrsort.keys.cells import Field
from mrsort.keys.column_format import fits
from mrsort.keys.grammar import Key
from mrsort.keys.inference import Doubt
from mrsort.keys.lookalikes import looks_like_address
from mrsort.keys.profile import ColumnProfile, Example
from mrsort.tables.holding import MAX_HELD
from mrsort.tables.lookahead import Lookahead, profile_column
from mrsort.tables.sources import Inputs, Source

MARK_ROWS = 100
MAX_MARK_COLUMNS = 1000


class TableMark:
    """The decimal marks that the table's cells show, each with its first example."""

    def __init__(self, lookahead: Lookahead, inputs: Inputs) -> None:
        self._lookahead, self._inputs = lookahead, inputs
        self._shown: dict[str, Example] = {}
        self._sampled: set[int] = set()
        self._read_on_for = Doubt.NONE

    def add(self, source: Source, sample: Sample) -> None:
        if source.number not in self._sampled and _columns(source):
            self._sampled.add(source.number)
            self._look(source, sample.scan(_columns(source), MARK_ROWS))

    def find(self, doubt: Doubt, read_on_from: Doubt | None) -> str:
        """The mark, or empty if the cells show neither or both. If the first rows show none and
        `doubt` is at least `read_on_from`, it reads further."""
        may_read_on = read_on_from is not None and doubt >= read_on_from
        if may_read_on and not self._shown and doubt > self._read_on_for:
            self._read_on_for = doubt
            self._read_on(None if doubt == Doubt.BLOCKING else MAX_HELD)
            if doubt == Doubt.ASSUMED and list(self._shown) == [","]:
                cell = self._shown[","]
                self._inputs.diagnostics.add(
                    "late decimal commas",
                    cell.location,
                    f"{quote(cell.text)} has a decimal comma, so keys such as 1.234 are taken for "
                    "thousands; say which is the decimal mark, with --decimal . or --decimal ,",
                )
        return next(iter(self._shown)) if len(self._shown) == 1 else ""

    def _read_on(self, limit: int | None) -> None:
        done = 0
        for source in self._inputs.sources:
            columns = _columns(source)
            for batch in self._lookahead.batches(source, columns) if columns else ():
                self._look(source, batch)
                done += batch.input_size
                if self._shown or (limit and done >= limit):
                    return

    def _look(self, source: Source, batch: RowBatch) -> None:
        reader = Field(Key("", "num")).reader()
        for column in _columns(source):
            profile = ColumnProfile()
            profile_column(profile, source, batch, column, reader)
            for cell_class in profile.classes("number"):
                cell, marks = profile.examples[cell_class], fits(cell_class)
                has_mark = len(marks) == 1 and re.search("[0-9][.,][0-9]", cell.text)
                if has_mark and not looks_like_address(cell.text):
                    self._shown.setdefault(marks[0], cell)


def _columns(source: Source) -> range:
    """The columns to search. A format with typed numbers says nothing about its strings' marks."""
    width = 0 if source.format.dialect.is_json else len(source.schema.names)
    return range(min(width, MAX_MARK_COLUMNS))
