"""Writes tables in each dialect, and reads them back in plain Python."""

import re
from typing import NamedTuple

from hypothesis import strategies as st


class Dialect(NamedTuple):
    delimiter: str
    quote: str
    escape: str
    comment: str
    skip_footer: int
    line_end: str
    spaced: bool  # a space comes before each opening quote

    @property
    def options(self):
        return {
            "delimiter": self.delimiter,
            "quote": self.quote or "none",
            "escape": self.escape or None,
            "comment": self.comment or None,
            "skip_footer": self.skip_footer,
        }

    @property
    def marks(self):
        """The characters that a cell cannot simply hold."""
        separator = " \t" if self.delimiter == "blanks" else self.delimiter
        return {*separator, *self.quote, *self.escape, "\n"}


@st.composite
def dialects(draw):
    delimiter = draw(st.sampled_from([",", "\t", "\1", "::", "|~|", "¦", "blanks"]))
    return Dialect(
        delimiter,
        quote=draw(st.sampled_from(['"', "'", ""])),
        escape=draw(st.sampled_from(["", "\\", "^"])),
        comment=draw(st.sampled_from(["", "#", "--"])),
        skip_footer=draw(st.integers(0, 2)),
        line_end=draw(st.sampled_from(["\n", "\r\n"])),
        spaced=delimiter != "blanks" and draw(st.booleans()),
    )


def noise(alphabet, **sizes):
    return st.lists(st.sampled_from(sorted(alphabet)), **sizes).map("".join)


ALPHABET = {*"ax,\t\1:|~¦ \"'\\^#-\n", "y" * 40}


@st.composite
def cells(draw, dialect):
    """A text, and one way to write it."""
    quote, escape, marks = dialect.quote, dialect.escape, dialect.marks
    text = draw(noise(ALPHABET if quote or escape else ALPHABET - marks, max_size=6))
    if not text and dialect.delimiter == "blanks" and not quote:
        text = "x"
    is_plain = marks.isdisjoint(text) and (text or dialect.delimiter != "blanks")
    if quote and (not (is_plain or (escape and text)) or draw(st.booleans())):
        inner = text.replace(escape, 2 * escape) if escape else text
        before_quote = draw(st.sampled_from([quote, escape or quote]))
        return text, " " * dialect.spaced + quote + inner.replace(
            quote, before_quote + quote
        ) + quote
    return text, "".join(escape + each if each in marks else each for each in text)


@st.composite
def lines_of(draw, dialect, written):
    if dialect.delimiter != "blanks":
        return dialect.delimiter.join(written) + dialect.line_end
    runs = [draw(noise(" \t", min_size=int(at > 0), max_size=3)) for at in range(len(written))]
    return "".join(map("".join, zip(runs, written, strict=True))) + dialect.line_end


class Table(NamedTuple):
    dialect: Dialect
    header: str
    body: list  # each line or row, and its cells if it is a row
    footer: str

    @property
    def text(self):
        return self.header + "".join(line for line, _ in self.body) + self.footer

    @property
    def rows(self):
        return [(line, found) for line, found in self.body if found]

    @property
    def comments(self):
        return "".join(line for line, found in self.body if not found)


@st.composite
def tables(draw):
    """Of a number and two texts."""
    dialect, body = draw(dialects()), []
    any_line = noise(ALPHABET - {"\n"}, max_size=6).map(lambda text: text + dialect.line_end)
    for _ in range(draw(st.integers(0, 12))):
        if dialect.comment and draw(st.booleans()):
            body.append((dialect.comment + draw(any_line), None))
        number = str(draw(st.integers(0, 11)))
        texts, written = zip(
            (number, number), draw(cells(dialect)), draw(cells(dialect)), strict=True
        )
        line = draw(lines_of(dialect, written))
        assert read(line, dialect) == [list(texts)]
        body.append((line, list(texts)))
    footer = "".join("z" + draw(any_line) for _ in range(dialect.skip_footer))
    return Table(dialect, draw(lines_of(dialect, ["n", "a", "b"])), body, footer)


def read(text, dialect):
    """The cells of each row, of text with no comments and no footer."""
    quote, escape = (
        re.escape(mark) if mark else "(?!)" for mark in (dialect.quote, dialect.escape)
    )
    is_blanks = dialect.delimiter == "blanks"
    separator = r"[ \t]+" if is_blanks else re.escape(dialect.delimiter)
    indent, end = r"[ \t]*" if is_blanks else "", rf"\r?\n|{separator}"
    quoted = rf" *{quote}((?:{escape}.|{quote}{quote}|(?!{quote}).)*+){quote}"
    cell = re.compile(rf"{indent}(?:{quoted}|((?:{escape}.|(?!{end}).)*+))({end})", re.DOTALL)
    rows, at = [[]], 0
    while at < len(text):
        found = cell.match(text, at)
        dropped = escape if found[1] is None else f"{escape}|{quote}"
        rows[-1].append(re.sub(f"(?s)(?:{dropped})(.)", r"\1", found[1] or found[2] or ""))
        rows += [[]] if found[3].endswith("\n") else []
        at = found.end()
    return rows[:-1]
