"""What the sniffer finds: an input's dialect, its columns, and what comes above its rows."""

import codecs
from typing import NamedTuple

from mrsort._kernel.dialect import Dialect


class TextLayout(NamedTuple):
    dialect: Dialect
    names: tuple[str, ...] = ()  # as in Schema
    preamble: bytes = b""  # all above the rows: byte order mark, comments, titles and header
    header: bytes = b""
    is_named: bool = False  # by a header or by --names
    drops_repeats: bool = False  # rows that repeat the header are dropped, unless it was a guess
    has_row_names: bool = False  # the rows have a first column that the header lacks
    doubts_quotes: bool = False  # as `doubted_width` in scan.h
    is_vacant: bool = False  # as in Schema
    keeps_bare_rows: bool = False  # rows of only separators are records that a job wrote

    @property
    def bom(self) -> bytes:
        return codecs.BOM_UTF8 if self.preamble.startswith(codecs.BOM_UTF8) else b""
