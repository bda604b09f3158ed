"""Delimited text as an output: rows as they came, or made of cells."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Rows, Selection
from mrsort.errors import Error
from mrsort.formats.base import InputFormat
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.scanner import ScannedRows
from mrsort.formats.output import CellSource, RowPart, TableFormat
from mrsort.job_record import UNQUOTED_LINES
from mrsort.keys.projection import Projection

if TYPE_CHECKING:
    from mrsort.formats.types import TableColumn

SEPARATORS = {"csv": b",", "tsv": b"\t"}


class DelimitedOutput(TableFormat):
    is_converted = False  # `--format` changed the dialect, so cells get standard quoting

    def __init__(self, layout: TextLayout, encoding: str) -> None:
        self.dialect = dialect = layout.dialect
        super().__init__("" if dialect.multiline or dialect.blanks else UNQUOTED_LINES, encoding)
        self.preamble, self.header, self.bom = layout.preamble, layout.header, layout.bom
        self.separator, self.line_end = dialect.separator, dialect.line_end
        self.is_lines = dialect.is_lines

    def keeps_rows(self, source: InputFormat) -> bool:
        def syntax(dialect: Dialect) -> tuple[object, ...]:
            return _marks(dialect), dialect.terminator, dialect.multiline

        return self.is_lines or syntax(source.dialect) == syntax(self.dialect)

    def project(self, part: RowPart, source: CellSource) -> Projection:
        prefix = self.separator if part.first and part.columns else b""
        suffix = self.line_end if part.ends_row else b""
        value = Projection(part.columns, self.separator, prefix, suffix, part.is_row)
        return value._replace(
            requote=self._requoting(part, source.dialect),
            quotes_strays=self.is_converted,
            apart=source.schema.constants,
        )

    def _requoting(self, part: RowPart, given: Dialect) -> Dialect | None:
        """The dialect to requote cells in, or None if they can be copied as they are."""
        own = self.dialect
        if not given.separator:
            return None
        if _marks(given) != _marks(own._replace(other_separator=b"")):
            return own._replace(quote=b'"') if own.is_lines else own
        # A quote that is left open must be escaped, or a quote in a cell after it would close it.
        has_company = part.is_row or len(part.columns) > 1 or own.multiline
        may_be_open = given.quote and not given.multiline and has_company
        # An empty cell is lost among blanks, and a last cell may end in half of a long separator.
        if may_be_open or given.blanks or own.blanks or len(own.separator) > 1:
            return _for_cells(own)
        return None

    def holds_as_written(self, characters: bytes) -> bool:
        own = self.dialect
        marks = own.separator + own.other_separator + own.quote + own.escape
        return not own.blanks and set(marks).isdisjoint(characters)

    def before_cell(self, column: int) -> bytes:
        return self.separator

    def missing_cell(self) -> bytes:
        if self.dialect.blanks and not self.dialect.quote:
            problem = "an empty cell cannot be written among blanks with no quote"
            raise Error(problem, remedy="leave out --quote none")
        return self.dialect.quote * 2 if self.dialect.blanks else b""

    def derive(self, columns: "Sequence[TableColumn]", header: bytes = b"") -> Self:
        dialect = _for_cells(self.dialect)._replace(separator=self.separator or b"\t")
        preamble = self.preamble.removesuffix(self.header) + header
        other = type(self)(TextLayout(dialect, preamble=preamble, header=header), self.encoding)
        other.group_suffix, other.is_converted = self.group_suffix, self.is_converted
        return other.with_columns(columns)

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        return ScannedRows(data, self.dialect, Selection(columns))

    def describe(self) -> dict[str, object]:
        return {**self.dialect._asdict(), "encoding": self.encoding, "header": self.header}

    @classmethod
    def restore(cls, *, encoding: str, header: bytes, **members: Any) -> Self:
        dialect = _older_dialect(**members) if "quoting" in members else Dialect(**members)
        return cls(TextLayout(dialect, preamble=header, header=header), encoding)


def delimited_output(
    name: str, own: TableFormat | None, formats: Sequence[InputFormat]
) -> TableFormat:
    """The output of `--format csv` or `tsv`, whose header is still to be derived. `own` is the
    first input's output format, if that is delimited too."""
    dialect = Dialect(SEPARATORS[name], has_nulls=all(each.dialect.has_nulls for each in formats))
    if not own:
        output: TableFormat = DelimitedOutput(TextLayout(dialect), "utf-8")
    elif _marks(own.dialect._replace(quote=own.dialect.quote or b'"')) == _marks(dialect):
        output = own
    else:
        above = re.sub(rb'\A"?sep=[^\r\n]*\r?\n?', b"", own.preamble.removeprefix(own.bom))
        layout = TextLayout(
            dialect._replace(line_end=own.line_end), preamble=own.bom + above, header=own.header
        )
        output = converted = DelimitedOutput(layout, own.encoding)
        converted.is_converted = True
    output.group_suffix = f".{name}"
    return output


def _marks(dialect: Dialect) -> tuple[object, ...]:
    return (
        dialect.separator,
        dialect.other_separator,
        dialect.quote,
        dialect.escape,
        dialect.is_json,
    )


def _for_cells(dialect: Dialect) -> Dialect:
    """The dialect for rows that are made from cells. Plain lines cannot quote an empty cell, so
    their cells are separated by exactly one space."""
    return dialect._replace(blanks=dialect.blanks and not dialect.is_lines, max_cells=0)


def _older_dialect(
    separators: bytes, line_end: bytes, *, quoting: bool, multiline: bool = True
) -> Dialect:
    """A dialect as an index of formats 1 to 3 stores it."""
    return Dialect(
        separators[:1],
        line_end,
        quote=b'"' if quoting else b"",
        other_separator=separators[1:],
        multiline=multiline,
        is_lines=not quoting,
    )
