"""How a text table is punctuated. `dialect.h` takes the members in this order."""

from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native

MAX_SEPARATOR = native.MAX_SEPARATOR


class SpacedQuotes(IntEnum):
    """When a quote opens a cell, though spaces come before it."""

    NEVER = native.SPACED_NEVER
    IF_CLOSED = native.SPACED_IF_CLOSED  # at the end of the cell, on the same line
    ALWAYS = native.SPACED_ALWAYS


class Dialect(NamedTuple):
    separator: bytes = b","  # none in plain lines that are not cut into cells
    line_end: bytes = b"\n"
    quote: bytes = b'"'
    escape: bytes = b""
    comment: bytes = b""
    other_separator: bytes = b""  # the tab of Hadoop's text lines
    multiline: bool = True  # or else a quote that does not close on its own line is text
    blanks: bool = False  # the separator, a space, stands for any run of spaces and tabs
    is_lines: bool = False  # rows have any number of cells, and a CR before the LF is text
    spaced_quotes: int = SpacedQuotes.NEVER
    max_cells: int = 0  # if set, that cell is all the rest of its row
    has_nulls: bool = False  # a cell of no bytes is null, and not the empty text
    is_json: bool = False  # each cell is a value of JSON's, and the other members mean nothing

    @property
    def terminator(self) -> bytes:
        """The byte that ends a row: LF, with a CR before it or not, or a bare CR."""
        return self.line_end[-1:]

    def missing_line_end(self, data: bytes) -> bytes:
        """What the last row of an input needs, to end as the others do."""
        if data.endswith(self.terminator):
            return b""
        return self.terminator if data.endswith(b"\r") else self.line_end


BARE_CELLS = Dialect(quote=b"")  # each of which is its own text
JSON_CELLS = Dialect(has_nulls=True, is_json=True)
