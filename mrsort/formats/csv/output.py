"""Delimited text as an output: rows as they came, or made of cells."""

from collections.abc import Iterable
from typing import Any, Self

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Projection, Rows, Selection
from mrsort.errors import Error
from mrsort.formats.base import InputFormat, TableFormat
from mrsort.formats.csv.layout import Layout
from mrsort.formats.csv.scanner import ScannedRows
from mrsort.job_record import UNQUOTED_LINES


class DelimitedOutput(TableFormat):
    def __init__(self, layout: Layout, encoding: str) -> None:
        self._dialect = dialect = layout.dialect
        super().__init__("" if dialect.multiline or dialect.blanks else UNQUOTED_LINES, encoding)
        self.preamble, self.header, self.bom = layout.preamble, layout.header, layout.bom
        self.separator, self.line_end = dialect.separator, dialect.line_end
        self.is_lines = dialect.is_lines

    def keeps_rows(self, source: InputFormat) -> bool:
        """Options give every input the same quote and escape."""

        def syntax(dialect: Dialect) -> tuple[object, ...]:
            return dialect.separator, dialect.other_separator, dialect.terminator, dialect.multiline

        if not source.dialect:
            return False
        return self.is_lines or syntax(source.dialect) == syntax(self._dialect)

    def requoted(self, source: InputFormat, value: Projection) -> Projection:
        own, given = self._dialect._replace(separator=value.separator), source.dialect
        if not given or (given.separator, given.other_separator) != (value.separator, b""):
            return value._replace(requote=own._replace(quote=b'"') if own.is_lines else own)
        # A quote that is left open must be escaped, or a quote in a cell after it would close it.
        has_company = value.is_row or len(value.columns) > 1 or own.multiline
        may_be_open = given.quote and not given.multiline and has_company
        # An empty cell is lost among blanks, and a last cell may end in half of a long separator.
        if may_be_open or own.blanks or len(own.separator) > 1:
            return value._replace(requote=_for_cells(own))
        return value

    def empty_cell(self) -> bytes:
        if self._dialect.blanks and not self._dialect.quote:
            problem = "an empty cell cannot be written among blanks with no quote"
            raise Error(problem, remedy="leave out --quote none")
        return self._dialect.quote * 2 if self._dialect.blanks else b""

    def derive(self, header: bytes) -> Self:
        dialect = _for_cells(self._dialect)._replace(separator=self.separator or b"\t")
        preamble = self.preamble.removesuffix(self.header) + header
        return type(self)(Layout(dialect, preamble=preamble, header=header), self.encoding)

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        return ScannedRows(data, self._dialect, Selection(columns))

    def describe(self) -> dict[str, object]:
        return {**self._dialect._asdict(), "encoding": self.encoding, "header": self.header}

    @classmethod
    def restore(cls, *, encoding: str, header: bytes, **members: Any) -> Self:
        dialect = _older_dialect(**members) if "quoting" in members else Dialect(**members)
        return cls(Layout(dialect, preamble=header, header=header), encoding)


def _for_cells(dialect: Dialect) -> Dialect:
    """Plain lines have no quote for an empty cell, so one space parts their cells."""
    return dialect._replace(blanks=dialect.blanks and not dialect.is_lines, max_cells=0)


def _older_dialect(
    separators: bytes, line_end: bytes, *, quoting: bool, multiline: bool = True
) -> Dialect:
    """As an index of formats 1 to 3 has it."""
    return Dialect(
        separators[:1],
        line_end,
        quote=b'"' if quoting else b"",
        other_separator=separators[1:],
        multiline=multiline,
        is_lines=not quoting,
    )
