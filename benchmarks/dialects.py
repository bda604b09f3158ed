"""The flights in each text dialect: the same rows, with that dialect's marks in every one."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl


class DialectCase(NamedTuple):
    work: str
    options: str
    line: Callable[[pl.Expr], pl.Expr]  # from a line of CSV


def with_comments(line: pl.Expr) -> pl.Expr:
    is_tenth = pl.int_range(pl.len()) % 10 == 9
    return pl.when(is_tenth).then(line + '\n# checked, "so far"').otherwise(line)


def lined_up(line: pl.Expr) -> pl.Expr:
    """Pads columns as `ps` does: an indent, and runs of spaces around the keys."""
    padded = line.str.replace(r"^((?:[^,]*,){15})([^,]*),([^,]*)", "  ${1} ${2}   ${3} ")
    return padded.str.replace_all(",", " ")


DIALECTS = {
    "comments": DialectCase("`--comment`, after every tenth row", "--comment '#'", with_comments),
    "plain-tsv": DialectCase(
        "`--quote none`, with a quote in each row",
        "--quote none",
        lambda line: line.str.replace_all(",", "\t").str.replace(r"\tN(\d)", '\t"$1'),
    ),
    "quote": DialectCase(
        '`--quote "\'"`, around the text cells',
        '--quote "\'"',
        lambda line: line.str.replace_all(r"\b([A-Z][A-Z0-9]{2,})\b", "'$1'"),
    ),
    "escape": DialectCase(
        "`--escape`, with `\\N` and `\\,` in each row",
        "--escape '\\'",
        lambda line: line.str.replace_all(r"\bNA\b", r"\N").str.replace(r",N(\d)", r",\,$1"),
    ),
    "blanks": DialectCase("`-t blanks`, with runs around the keys", "-t blanks", lined_up),
    "long-separator": DialectCase(
        "`-t ::`, which makes the file 1.3 GB",
        "-t ::",
        lambda line: line.str.replace_all(",", "::"),
    ),
    "spaced-quotes": DialectCase(
        "A space and quotes around the text cells",
        "",
        lambda line: line.str.replace_all(r"\b([A-Z][A-Z0-9]{2,})\b", ' "$1"'),
    ),
    "footer": DialectCase("`--skip-footer 1`", "--skip-footer 1", lambda line: line),
}
# Plain CSV of the size that `::` gives, to separate the dialect's cost from the extra bytes'.
LAYOUTS = DIALECTS | {"padded": DialectCase("", "", lambda line: line + "0" * 28)}


def rewritten(text: str, dialect: DialectCase) -> str:
    lines = pl.DataFrame({"line": text.splitlines()}).select(dialect.line(pl.col("line")))
    return "\n".join(lines.to_series()) + "\n"
