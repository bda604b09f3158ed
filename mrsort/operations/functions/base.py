"""What any function of `-a` declares."""

from enum import Enum, auto
from typing import ClassVar


class Form(Enum):
    """What a function takes from each cell of its column."""

    ONE = auto()  # for each row, whatever it holds
    NUMBER = auto()
    SQUARE = auto()
    KEY = auto()  # which says whether the cell is missing, and what its order is
    CELL = auto()  # as the output has it
    KEYED_CELL = auto()


class ResultKind(Enum):
    """What a function gives, which decides its column's type and spelling."""

    COUNT = auto()
    EXACT = auto()  # a sum or a difference
    FLOAT = auto()
    CELL = auto()


class Function:
    """A function of `-a`. Each task has its own instance, which may carry state between blocks."""

    # The type that its column is read as, unless another is stated. None if it takes no column.
    reads: ClassVar[str | None] = "num"
    needs_column = True
    argument = ""  # the name of one that follows the column, in brackets if it is optional
    result = ResultKind.FLOAT

    def __init__(self, name: str, argument: str) -> None:
        """Raises ValueError for a bad name or argument, with a message that says what is right."""
