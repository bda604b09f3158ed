"""What can go wrong. An error says what is wrong, and most have a remedy that says what to do."""

import re
from typing import Any, NamedTuple

# What a terminal acts on, and what reorders the text around it. Not line feeds or tabs.
CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"


class Error(Exception):
    """A run cannot go on. An output that was there before it has not changed."""

    reason = remedy = ""  # the two halves of its message, if it was given a remedy

    def __init__(self, *args: object, remedy: str = "") -> None:
        if remedy:
            self.reason, self.remedy = str(args[-1]), remedy
            args = (*args[:-1], f"{self.reason}; {remedy}")
        super().__init__(*args)

    def __str__(self) -> str:
        return printable(super().__str__(), keep_lines=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickles without calling the constructor, which a job's subclass may have changed."""
        return _rebuilt, (type(self), self.args), vars(self)


def _rebuilt(kind: type[Error], args: tuple[Any, ...]) -> Error:
    error = kind.__new__(kind)
    error.args = args
    return error


class DataError(Error):
    """Something is wrong at a line of an input."""

    def __init__(self, file: str, line: int, problem: str, *, remedy: str = "") -> None:
        super().__init__(file, line, problem, remedy=remedy)
        self.file, self.line = file, line
        self.problem = f"{problem}; {remedy}" if remedy else problem

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.problem}")


class NotSortedError(DataError):
    """A row belongs before the row above it."""


class MisfitError(DataError):
    """A cell is bad only because of how the rest of its column is taken to be spelled."""


class JobError(Error):
    """A job's own code raised an exception. The message holds its traceback."""


class DataWarning(UserWarning):
    """The run went on, but it guessed, or met something that deserves a look."""


class TaskFailedError(Error):
    """A task failed in a way that another attempt might not."""


class StoreError(Error):
    """An object store cannot be reached, or will not do what it was asked."""


class AccessRefusedError(StoreError):
    """An object store denied access. It says so of a missing file too, to those who may not list
    the folder."""


class DamagedSpillError(Error):
    """A spill file is missing, or is not what was written."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"the spill file {self.name} {self.problem}"


class Fault(NamedTuple):
    """What is wrong with a cell or a row. It becomes an error or a warning, as the options say."""

    problem: str
    remedy: str

    def of(self, subject: str) -> "Fault":
        """The same fault, with `subject` put at the start of its problem."""
        return Fault(f"{subject} {self.problem}", self.remedy)


def unreadable(name: str, cause: Exception) -> Error:
    return Error(f"{name}: cannot read: {getattr(cause, 'strerror', None) or cause}")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """The text with its control codes spelled out as in Python, so that it is safe to show."""
    controls = CONTROLS if keep_lines else CONTROLS + "\t\n"
    return re.sub(f"[{controls}]", lambda control: ascii(control[0])[1:-1], text)


def quote(cell: str | bytes) -> str:
    """A cell as a message shows it: in quotes, short, and with no control codes."""
    if isinstance(cell, bytes):
        cell = cell[:400].decode(errors="backslashreplace")
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
