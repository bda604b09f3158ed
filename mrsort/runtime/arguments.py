"""An operation's arguments, as its job record shows them."""

import os
import re
from collections.abc import Mapping
from typing import Any

MAX_TEXT = 1000
# The inputs and the job's name have members of their own.
NOT_OPTIONS = {"job", "inputs", "left", "right", "old", "new", "options", "progress"}
DEFAULTS = {"format": "text", "how": "inner"}  # all others are empty, or False
# A record stays with its output, where others may read it.
SECRET_NAME = (
    r"(?i)pass(w|phrase|$)|pwd|secret|token(?!s)|credential|(access|api|private).?key|\.env$"
)
URL_PASSWORD = r"(?<=://)([^/:@\s]*):[^/@\s]+@"


def stated_options(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Those that were given, as text. `arguments` is `locals()`, at the top of the operation."""
    given = {**arguments, **arguments["options"]}
    return {
        name: text[:MAX_TEXT]
        for name, value in given.items()
        if name not in NOT_OPTIONS and (text := _option(name, value))
    }


def _option(name: str, value: object) -> str:
    if isinstance(value, str) and DEFAULTS.get(name) == value:
        return ""
    if name == "header" and value is False:
        return "no"
    if name == "combiner" and isinstance(value, bool):
        return "" if value else "no"
    if name == "cluster":  # its address stays out of the record
        return "" if value is None else "yes"
    if name == "environment" and isinstance(value, Mapping):
        return ", ".join(map(str, value))
    return "" if value is None or value is False else "yes" if value is True else _text(value)


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(
            f"{name}={'(hidden)' if re.search(SECRET_NAME, str(name)) else _text(each)}"
            for name, each in list(value.items())[:MAX_TEXT]
        )
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value[:MAX_TEXT]))
    if isinstance(value, str | os.PathLike):
        return re.sub(URL_PASSWORD, r"\1:(hidden)@", os.fsdecode(value)[:MAX_TEXT])
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e99):
        return str(value)
    return f"<{type(value).__name__}>"  # whose repr might be huge, or run the user's code
