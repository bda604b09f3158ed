"""A key and its column format, as the kernel's reader of its cells."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort._kernel.rows import Rows
from mrsort.errors import Fault
from mrsort.keys import characters, collation
from mrsort.keys.column_format import (
    ALL_AS_TEXT,
    SPACES,
    ColumnFormat,
    actions,
    family_of,
    kind_of,
    only_of_kind,
    with_markers_missing,
)
from mrsort.keys.date_formats import compile_format
from mrsort.keys.grammar import CELL, Key

TEXT_TYPES = {
    "text": kernel.AS_TEXT,
    "natural": kernel.AS_NATURAL,
    "order": kernel.AS_LISTED,
    "locale": kernel.AS_COLLATED,
    "bytes": kernel.AS_BYTES,
    "line": kernel.AS_WHOLE_KEY,
}
VALUE_TYPES = {
    "": kernel.READ_NUMBERS | kernel.READ_DATES | kernel.READ_TIMES,
    "num": kernel.READ_NUMBERS,
    "size": kernel.READ_NUMBERS | kernel.READ_SIZES,
    "leading num": kernel.READ_NUMBERS | kernel.READ_LEADING,
    "leading size": kernel.READ_NUMBERS | kernel.READ_SIZES | kernel.READ_LEADING,
    "date": kernel.READ_DATES,
    "time": kernel.READ_TIMES,
}
TRIED_FIRST = {"date": kernel.DATES_FIRST, "time": kernel.TIMES_FIRST, "plain": kernel.WORDS_FIRST}
PROBLEMS = {
    "": "is not a date",
    "num": "is not a number",
    "size": "is not a size",
    "leading num": "does not begin with a number",
    "leading size": "does not begin with a size",
    "date": "is not a date",
    "time": "is not a time",
}


class Field(NamedTuple):
    """A key together with the format of its column."""

    key: Key
    column_format: ColumnFormat = ColumnFormat()

    @property
    def flags(self) -> int:
        switches = {
            kernel.DESCENDING: self.key.descending,
            kernel.MISSING_FIRST: self.key.nulls_first,
            kernel.FOLD_CASE: self.key.nocase,
        }
        return sum(flag for flag, is_set in switches.items() if is_set)

    @property
    def has_values(self) -> bool:
        """Whether its cells are classified and parsed, and not only compared as text."""
        return self.key.type in VALUE_TYPES

    @property
    def actions(self) -> bytes:
        return actions(self.column_format, typed=bool(self.key.type))

    def reader(self, default_year: int = kernel.LEAP_YEAR) -> kernel.CellReader:
        """The kernel's reader. `default_year` is for a date format that has no year."""
        nameless = Field(self.key._replace(column=""), self.column_format)
        return _reader(nameless, self.actions, default_year)

    def has_misfits(self, classes: Iterable[int]) -> bool:
        """Whether any of these classes is bad here, though another column format would accept
        it."""
        actions = self.actions
        return any(
            actions[each] == kernel.ACTION_BAD and family_of(each) not in ("", "text")
            for each in classes
        )

    def fault(self, cell_class: int) -> Fault:
        """What is wrong with a bad cell, worded to follow the cell in a sentence."""
        date_format = self.column_format.date_format
        if (
            date_format
            and not self.column_format.other_shapes
            and family_of(cell_class) != "number"
        ):
            return Fault(f"is not a date like {date_format}", "correct it")
        return self.column_format.misfit(cell_class) or Fault(PROBLEMS[self.key.type], "correct it")


class Operand(Field):
    """A column whose values are used, and not only sorted. Markers such as NA are missing in it, as
    under `num`, even if it has no type."""

    @property
    def actions(self) -> bytes:
        return with_markers_missing(ALL_AS_TEXT if self.key.type == CELL else super().actions)


class Quantity(Operand):
    """An operand of arithmetic, in which any cell that is not of the column's kind is bad."""

    @property
    def actions(self) -> bytes:
        return only_of_kind(super().actions, self.column_format.kind)

    def fault(self, cell_class: int) -> Fault:
        if self.key.type or self.column_format.misfit(cell_class):
            return super().fault(cell_class)
        kind = self.column_format.kind
        expected = kind if kind in ("number", "date", "time") else "number, a date or a time"
        return Fault(f"is not a {expected}", "correct it")


@lru_cache(maxsize=32)
def _reader(field: Field, actions: bytes, default_year: int) -> kernel.CellReader:
    key, column_format = field
    flags = field.flags | (0 if key.date_format else VALUE_TYPES.get(key.type, 0))
    if not key.type:
        flags |= TRIED_FIRST.get(column_format.kind, 0)
    normal_form = characters.folded if key.nocase else characters.composed
    collate: list[Callable[[str], bytes]] = []
    if key.locale:
        collate.append(collation.sort_key(key.locale, column_format.icu_version))
        if key.nocase and collation.has_dotless_i(key.locale):
            flags, normal_form = flags | kernel.TAILORED_CASE, characters.folded_as_turkish
    steps = (
        compile_format(column_format.date_format, default_year)
        if column_format.date_format
        else (b"", b"")
    )
    is_exact = key.type in ("bytes", "line")
    nulls = (text if is_exact else text.strip(SPACES) for text in column_format.nulls)
    return kernel.CellReader(
        TEXT_TYPES.get(key.type, kernel.AS_VALUE),
        flags,
        actions,
        *steps,
        tuple(text.encode(errors="surrogateescape") for text in nulls),
        tuple(normal_form(text.strip(SPACES)) for text in key.listed),
        (characters.page_of, normal_form, *collate),
    )


def families(cells: Iterable[str], nulls: tuple[str, ...]) -> list[str]:
    """What each cell is by itself: `missing`, `number`, `date`, `time` or `text`."""
    classify = Field(Key(""), ColumnFormat(nulls=nulls)).reader().classify
    classes = [classify(cell.encode(errors="surrogateescape")) for cell in cells]
    return [
        "missing" if kind_of(each) < kernel.KIND_WORD else family_of(each) or "text"
        for each in classes
    ]


def fits_date_format(rows: Rows, column: int, date_format: str) -> bool:
    """Whether any cell of the column has this date format, or all are missing."""
    reader = Field(Key("", "date"), ColumnFormat(date_format=date_format)).reader()
    classes, _ = rows.classify(column, reader)
    return kernel.KIND_FORMATTED in classes or max(classes, default=0) < kernel.KIND_WORD
