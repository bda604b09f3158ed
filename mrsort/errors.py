"""What can go wrong. Every message says what is wrong and, after a semicolon, what to do."""


class Error(Exception):
    """A run cannot go on. Nothing that was there before it has changed."""


class DataError(Error):
    """Something is wrong at a line of an input."""

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(file, line, problem)
        self.file, self.line, self.problem = file, line, problem

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.problem}"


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


class DamagedSpillError(Error):
    """A spill file is missing, or is not what was written."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"the spill file {self.name} {self.problem}"


def quote(cell: str | bytes) -> str:
    """A cell as a message shows it: in quotes, short, and with no control codes."""
    if isinstance(cell, bytes):
        cell = cell[:400].decode(errors="backslashreplace")
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
