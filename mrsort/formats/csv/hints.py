"""Names the option that would explain a row that does not fit."""

import re

from mrsort._kernel.dialect import Dialect

ESCAPE = "if a backslash makes the next character text, give --escape '\\'"
NO_QUOTE = "if quotes are only text, give --quote none"
TOO_WIDE = "quote any cell that holds the separator, check -t and --skip, try --lines"
LINE_HINTS = {
    rb"#": "if it is a comment, give --comment '#'",
    rb"track\s+\w+=": "if it is no row, give --comment track",
    rb"\(\d+ rows?\)|\\\.\s": "if it is a footer, give --skip-footer",
    rb">\S": "if a ##FASTA section begins here, cut it off first",
}


def has_backslashes(text: bytes, dialect: Dialect) -> bool:
    marks = re.escape(dialect.separator[:1] + dialect.quote)
    return not dialect.escape and bool(re.search(rb"\\[%b\r\n]" % marks, text))


def likely_option(row: bytes, above: bytes, dialect: Dialect) -> str:
    """A hint at the option that would explain `row`, if any. `above` ends the line before it."""
    if has_backslashes(above + row, dialect):
        return ESCAPE
    for pattern, hint in LINE_HINTS.items():
        if re.match(pattern, row):
            return hint
    if dialect.separator == b" " and not dialect.blanks and b"  " in row:
        return "if runs of spaces part the cells, give -t blanks"
    if dialect.quote == b'"' and re.search(rb"(?:^|%b)'" % re.escape(dialect.separator), row):
        return 'if cells are in single quotes, give --quote "\'"'
    return NO_QUOTE if dialect.quote and dialect.quote in row else ""
