"""How a column's cells are read: an action for each class of cell that `_kernel/reader.h` knows."""

from functools import cache
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.errors import Fault, quote

SPACES = kernel.SPACES
MISSING = kernel.KIND_MISSING
WORD_WITH_DIGITS = kernel.KIND_WORD | kernel.WEAK
ALL_AS_TEXT = bytes([kernel.ACTION_MISSING] + [kernel.ACTION_TEXT] * 255)
MARKS = (".", ",")
ORDERS = ("dmy", "mdy", "ymd")
FAMILIES = {
    kernel.KIND_WORD: "text",
    **dict.fromkeys((kernel.KIND_NUMBER, kernel.KIND_AMOUNT, kernel.KIND_LEADING), "number"),
    kernel.KIND_TIME: "time",
    **dict.fromkeys((kernel.KIND_DATE, kernel.KIND_YEAR_FIRST, kernel.KIND_YEARLESS), "date"),
    kernel.KIND_FORMATTED: "date",
}


def kind_of(cell_class: int) -> int:
    return cell_class & kernel.KIND_MASK


def family_of(cell_class: int) -> str:
    """`text`, `number`, `time` or `date`. Missing cells, their markers and infinities have none."""
    return FAMILIES.get(kind_of(cell_class), "")


def is_short_date(cell_class: int) -> bool:
    """Whether the class is that of a date with a two-digit year."""
    return kind_of(cell_class) == kernel.KIND_DATE and bool(cell_class & kernel.WEAK)


def fits(cell_class: int) -> tuple[str, ...]:
    """The decimal marks or date orders that a class can be read under. Empty if it needs none."""
    conventions = {"number": MARKS, "date": ORDERS}.get(family_of(cell_class), ())
    return tuple(each for bit, each in enumerate(conventions) if cell_class >> bit & 1)


class ColumnFormat(NamedTuple):
    """The conventions that a column's cells are read under. An index stores these members, and one
    of format 1 lacks those after `text_allowed`."""

    # What most cells are: number, date, time, plain for text, or unknown if all are missing.
    # Or lines, some of which only begin with a number.
    kind: str = "plain"
    decimal: str = ""  # where this or `order` is empty, only cells that read one way are taken
    order: str = ""
    date_format: str = ""
    text_allowed: bool = False
    mixed: bool = False  # values of other kinds are read too, if they can be nothing else
    other_shapes: bool = False  # dates are read that are neither in `date_format` nor ISO
    nulls: tuple[str, ...] = ()
    icu_version: str = ""

    def convention(self, cell_class: int) -> str:
        """The mark or order that a class is read under. Empty if none fits, or none is needed."""
        options = fits(cell_class)
        chosen = self.decimal if family_of(cell_class) == "number" else self.order
        if chosen:
            return chosen if chosen in options else ""
        return options[0] if len(options) == 1 else ""

    def misfit(self, cell_class: int) -> Fault | None:
        """Why a class cannot be read here, if another convention would read it."""
        if not fits(cell_class) or self.convention(cell_class):
            return None
        if family_of(cell_class) == "number":
            problem = f"does not have {quote(self.decimal)} as its decimal mark"
            remedy = "state the mark with --decimal"
            return Fault(problem if self.decimal else "reads two ways", remedy)
        problem = "has day and month in another order than the other rows"
        remedy = "state the order with a key's date=FORMAT, or with --date-format"
        return Fault(problem if self.order else "reads two ways", remedy)


@cache
def actions(column_format: ColumnFormat, *, typed: bool) -> bytes:
    """The kernel's action for each of the 256 classes."""
    return bytes(_action(cell_class, column_format, typed=typed) for cell_class in range(256))


@cache
def with_markers_missing(usual: bytes) -> bytes:
    return bytes(
        kernel.ACTION_MISSING if kind_of(cell_class) == kernel.KIND_MARKER else action
        for cell_class, action in enumerate(usual)
    )


@cache
def only_of_kind(usual: bytes, kind: str) -> bytes:
    """The actions, with text and the values of any other kind made bad."""

    def is_bad(cell_class: int, action: int) -> bool:
        is_other = kind != "unknown" and family_of(cell_class) not in ("", kind)
        return is_other or action in (kernel.ACTION_TEXT, kernel.ACTION_UNFORMATTED)

    return bytes(kernel.ACTION_BAD if is_bad(*each) else each[1] for each in enumerate(usual))


def _action(cell_class: int, column_format: ColumnFormat, *, typed: bool) -> int:
    kind, family = kind_of(cell_class), family_of(cell_class)
    unread = kernel.ACTION_TEXT if column_format.text_allowed else kernel.ACTION_BAD
    if kind in (kernel.KIND_MISSING, kernel.KIND_MARKER):
        return (
            kernel.ACTION_TEXT
            if kind == kernel.KIND_MARKER and not typed
            else kernel.ACTION_MISSING
        )
    if kind == kernel.KIND_INFINITY:
        is_value = column_format.kind not in ("plain", "time") and (typed or column_format.mixed)
        return kernel.ACTION_VALUE if is_value else unread
    if family in ("", "text"):
        return kernel.ACTION_BAD if typed else unread
    if kind == kernel.KIND_FORMATTED:
        is_number = cell_class & kernel.WEAK and column_format.kind not in ("date", "unknown")
        return kernel.ACTION_UNFORMATTED if is_number else kernel.ACTION_VALUE
    is_shaped = family == "date" and kind != kernel.KIND_YEAR_FIRST
    if is_shaped and column_format.date_format and not column_format.other_shapes:
        return unread
    is_own = column_format.kind == family or (
        column_format.kind == "unknown" and (column_format.mixed or family != "time")
    )
    if not is_own and not _is_unmistakable(cell_class, column_format):
        return unread
    if not fits(cell_class):
        return kernel.ACTION_VALUE
    if convention := column_format.convention(cell_class):
        return kernel.ACTION_VALUE + (MARKS if family == "number" else ORDERS).index(convention)
    return kernel.ACTION_BAD if is_own else unread


def _is_unmistakable(cell_class: int, column_format: ColumnFormat) -> bool:
    """Whether such a cell is a value even in a column of another kind."""
    if column_format.kind == "lines":
        return not cell_class & kernel.WEAK
    if kind_of(cell_class) != kernel.KIND_NUMBER:
        return column_format.mixed and not cell_class & kernel.WEAK
    if len(fits(cell_class)) > 1:  # 1,234 is plain only where commas mark decimals
        return bool(cell_class & kernel.CONTINENTAL) == (column_format.decimal == ",")
    return column_format.mixed or column_format.kind == "plain"
