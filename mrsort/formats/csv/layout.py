"""How a text table is punctuated, and what comes above its rows."""

import codecs
from typing import NamedTuple


class Dialect(NamedTuple):
    separators: bytes = b","  # two in Hadoop's text lines, and none in plain lines
    line_end: bytes = b"\n"
    quoting: bool = True
    multiline: bool = True  # or else a quote that does not close on its own line is text

    @property
    def separator(self) -> bytes:
        return self.separators[:1]

    @property
    def terminator(self) -> bytes:
        """The byte that ends a row: LF, with a CR before it or not, or a bare CR."""
        return self.line_end[-1:]

    def missing_line_end(self, data: bytes) -> bytes:
        """What the last row of an input needs, to end as the others do."""
        if data.endswith(self.terminator):
            return b""
        return self.terminator if data.endswith(b"\r") else self.line_end


class Layout(NamedTuple):
    dialect: Dialect
    preamble: bytes = b""  # all that comes before the data: byte order mark, titles and header
    header: bytes = b""

    @property
    def bom(self) -> bytes:
        return codecs.BOM_UTF8 if self.preamble.startswith(codecs.BOM_UTF8) else b""
