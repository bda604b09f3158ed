"""What the user says about the inputs."""

import codecs
import os
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypedDict

from mrsort.errors import Error, quote
from mrsort.keys.date_formats import checked_date_format
from mrsort.sizes import GB, MB, parse_size

Path = str | os.PathLike[str]
SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "space": " "}
SEPARATOR_NAMES |= {"bar": "|", "pipe": "|"}


class InputArguments(TypedDict, total=False):
    """The keyword arguments about input that every operation takes."""

    delimiter: str | None
    header: bool | None
    skip: int | None
    encoding: str | None
    decimal: str | None
    date_format: str | None
    null: str | Iterable[str] | None
    bad_rows: Literal["error", "keep", "skip"] | None
    rejects: Path | None
    max_row_size: int | str | None


class InputOptions(NamedTuple):
    separator: bytes = b""
    header: bool | None = None
    skip: int | None = None
    encoding: str = "utf-8"
    decimal: str = ""
    date_format: str = ""
    nulls: tuple[str, ...] = ()
    bad_rows: str = "error"
    rejects: str = ""
    max_row_size: int = 64 * MB


def input_options(given: InputArguments) -> InputOptions:
    date_format, rejects = given.get("date_format"), given.get("rejects")
    max_row_size, null = given.get("max_row_size"), given.get("null")
    options = InputOptions(
        separator=_separator(given.get("delimiter")),
        header=given.get("header"),
        skip=given.get("skip"),
        encoding=_codec(given.get("encoding") or "utf-8"),
        decimal=given.get("decimal") or "",
        date_format=checked_date_format(date_format) if date_format else "",
        nulls=(null,) if isinstance(null, str) else tuple(map(str, null or ())),
        bad_rows=given.get("bad_rows") or "error",
        rejects=os.fspath(rejects or ""),
        max_row_size=parse_size(
            64 * MB if max_row_size is None else max_row_size, "--max-row-size"
        ),
    )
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


def as_paths(paths: Path | Iterable[Path]) -> list[str]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in several]


def _separator(delimiter: str | None) -> bytes:
    if delimiter is None:
        return b""
    text = SEPARATOR_NAMES.get(delimiter.lower(), delimiter)
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise Error(
            f"the separator of -t or -d is {quote(delimiter)}",
            remedy="give one ASCII character, such as ';', or 'tab'",
        )
    return text.encode()


def _codec(name: str) -> str:
    try:
        "".encode(name)  # refuses codecs that are not for text, such as base64
        codec = codecs.lookup(name).name
    except LookupError:
        raise Error(
            f"the encoding {quote(name)} is unknown", remedy="give a name such as cp1252 or utf-16"
        ) from None
    return "utf-8" if codec == "utf-8-sig" else codec
