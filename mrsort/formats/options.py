"""What the user says about the inputs."""

import codecs
import os
from collections.abc import Callable, Iterable
from typing import IO, Any, Literal, NamedTuple, TypedDict, cast

from mrsort.errors import Error, quote
from mrsort.formats import dialect_options
from mrsort.keys.column_format import SPACES
from mrsort.keys.date_formats import checked_date_format
from mrsort.sizes import GB, MB, parse_size
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import checked_path

Path = str | os.PathLike[str]
File = Path | IO[bytes]


class InputArguments(TypedDict, total=False):
    """The keyword arguments about input that every operation takes."""

    input_format: Literal["csv", "jsonl", "parquet"] | None
    delimiter: str | None
    quote: str | None
    escape: str | None
    comment: str | None
    header: bool | None
    names: str | Iterable[str] | None
    skip: int | None
    skip_footer: int | None
    encoding: str | None
    decimal: str | None
    date_format: str | None
    null: str | Iterable[str] | None
    bad_rows: Literal["error", "keep", "skip"] | None
    rejects: Path | None
    max_row_size: int | str | None


class InputOptions(NamedTuple):
    """The options about input, once they have been checked."""

    separator: bytes = b""
    blanks: bool = False
    quote: bytes | None = None  # None unless it was given
    escape: bytes = b""
    comment: bytes = b""
    header: bool | None = None
    names: tuple[str, ...] = ()
    skip: int | None = None
    skip_footer: int = 0
    encoding: str = "utf-8"
    decimal: str = ""
    date_format: str = ""
    nulls: tuple[str, ...] = ()
    bad_rows: str = "error"
    rejects: str = ""
    max_row_size: int = 64 * MB
    has_own_header: bool = False  # mrsort wrote it, so a row that repeats it is a row
    input_format: str = ""

    @property
    def settings(self) -> "InputOptions":
        """The options that affect the result. The limit on a row's size can only stop a run."""
        return self._replace(max_row_size=0)

    @property
    def quote_mark(self) -> bytes:
        return b'"' if self.quote is None else self.quote

    @property
    def stated_for_text(self) -> list[str]:
        """The options that were given and apply only to delimited text."""
        given = {
            "-t": self.separator,
            "--quote": self.quote is not None,
            "--escape": self.escape,
            "--comment": self.comment,
            "--header" if self.header else "--no-header": self.header is not None,
            "--names": self.names,
            "--skip": self.skip,
            "--skip-footer": self.skip_footer,
        }
        return [option for option, value in given.items() if value]

    @property
    def null_cells(self) -> tuple[bytes, ...]:
        return tuple(text.strip(SPACES).encode(errors="surrogateescape") for text in self.nulls)


def input_options(given: InputArguments) -> InputOptions:
    date_format, rejects = given.get("date_format"), given.get("rejects")
    max_row_size, null = given.get("max_row_size"), given.get("null")
    delimiter, encoding = given.get("delimiter"), _codec(given.get("encoding") or "utf-8")
    options = InputOptions(
        separator=dialect_options.separator_of(delimiter, encoding),
        blanks=(delimiter or "").lower() == dialect_options.BLANKS,
        quote=dialect_options.mark_of("--quote", given.get("quote")),
        escape=dialect_options.mark_of("--escape", given.get("escape")) or b"",
        comment=dialect_options.comment_of(given.get("comment")),
        header=given.get("header"),
        names=dialect_options.names_of(given.get("names")),
        skip=given.get("skip"),
        skip_footer=given.get("skip_footer") or 0,
        encoding=encoding,
        decimal=given.get("decimal") or "",
        date_format=checked_date_format(date_format) if date_format else "",
        nulls=(null,) if isinstance(null, str) else tuple(map(str, null or ())),
        bad_rows=given.get("bad_rows") or "error",
        rejects=checked_path(rejects or ""),
        max_row_size=parse_size(
            64 * MB if max_row_size is None else max_row_size, "--max-row-size"
        ),
        input_format=given.get("input_format") or "",
    )
    if options.input_format not in ("", "csv", "jsonl", "parquet"):
        problem = f"--input-format is {quote(options.input_format)}"
        raise Error(problem, remedy="give csv, jsonl or parquet")
    if options.escape == options.quote_mark:  # which is to say that a quote is written twice
        options = options._replace(escape=b"")
    dialect_options.refuse_clashes(
        options.separator, options.quote_mark, options.escape, options.comment
    )
    if options.names and options.header:
        raise Error("--names is for a file with no header", remedy="to replace one, give --skip 1")
    if options.skip_footer < 0:
        raise Error("--skip-footer is below 0", remedy="give the number of lines below the rows")
    if options.decimal not in ("", ".", ","):
        raise Error(f"--decimal is {quote(options.decimal)}", remedy="give . or ,")
    if options.bad_rows not in ("error", "keep", "skip"):
        raise Error(f"--bad-rows is {quote(options.bad_rows)}", remedy="give error, keep or skip")
    if options.rejects and options.bad_rows == "error":
        raise Error(
            "--rejects has nothing to collect", remedy="add --bad-rows skip or --bad-rows keep"
        )
    if (options.skip or 0) < 0:
        raise Error("--skip is below 0", remedy="give the number of lines above the header")
    if options.max_row_size > GB:
        raise Error("--max-row-size is too large", remedy="the most is 1G")
    return options


def as_path(file: File | None) -> str:
    """A path or an open file as the engine names it. None is a standard stream."""
    if file is None or isinstance(file, str | os.PathLike):
        return checked_path(file or "-")
    return OpenFile(file)


def as_paths(files: File | Iterable[File], check: Callable[[Any], str] = checked_path) -> list[str]:
    is_one = isinstance(files, str | bytes | os.PathLike) or hasattr(files, "read")
    several: Iterable[Any] = [files] if is_one else cast(Iterable[File], files)
    return [OpenFile(each) if hasattr(each, "read") else check(each) for each in several]


def _codec(name: str) -> str:
    try:
        "".encode(name)  # refuses codecs that are not for text, such as base64
        codec = codecs.lookup(name).name
    except LookupError:
        raise Error(
            f"the encoding {quote(name)} is unknown", remedy="give a name such as cp1252 or utf-16"
        ) from None
    return "utf-8" if codec == "utf-8-sig" else codec
