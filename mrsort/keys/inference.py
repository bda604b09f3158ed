"""The rules that infer a column's format from a profile of its cells in each input."""

import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.errors import Fault, quote
from mrsort.keys.cells import VALUE_TYPES, Field
from mrsort.keys.collation import icu_version
from mrsort.keys.column_format import MARKS, ORDERS, ColumnFormat, family_of, fits, kind_of
from mrsort.keys.grammar import Key
from mrsort.keys.lookalikes import format_like, year_first_cell
from mrsort.keys.profile import ColumnProfile

# Among this many numbers with no decimals, 1,234 is surely one more.
MIN_WHOLE_NUMBERS = 1000
CONVERT_ONE = "convert one of them"
POINTED = kernel.KIND_NUMBER | 0b11  # the class of 1.250, which fits both marks


class Doubt(IntEnum):
    """How unsure a verdict is, which decides how far to read ahead."""

    NONE = 0
    ASSUMED = 1  # a convention is open, and the usual one will do
    OPEN = 2  # no cell has shown what is to come
    BLOCKING = 3  # some cell cannot be read until another shows the convention


class Verdict(NamedTuple):
    """The result of inference. If it has a `fault`, the column format cannot be used."""

    column_format: ColumnFormat
    doubt: Doubt = Doubt.NONE
    fault: Fault | None = None
    warning: tuple[str, str] | None = None  # a location and a message


class Origin(NamedTuple):
    """The input that a profile comes from."""

    number: int
    name: str
    separator: bytes


def is_inferred(key: Key) -> bool:
    return key.type in VALUE_TYPES and key.type != "time" and not key.date_format


def stated_field(key: Key, decimal: str, date_format: str, nulls: tuple[str, ...]) -> Field:
    """With only what the user said of its column format."""
    column_format = ColumnFormat(nulls=nulls, icu_version=icu_version() if key.locale else "")
    if key.type in ("", "date"):
        column_format = column_format._replace(date_format=key.date_format or date_format)
    if key.type in ("date", "time"):
        return Field(key, column_format._replace(kind=key.type))
    return Field(
        key, column_format._replace(decimal=decimal) if is_inferred(key) else column_format
    )


def infer(
    stated: Field, profiles: Mapping[Origin, ColumnProfile], table_mark: Callable[[Doubt], str]
) -> Verdict:
    """Infers one column's format. `stated` has what the user said. `table_mark` takes the doubt
    about the decimal mark, and returns the mark that the other columns show."""
    return _Rules(stated, profiles, table_mark).verdict()


def _favoured(profile: ColumnProfile, classes: list[int], options: tuple[str, ...]) -> list[str]:
    """The conventions that all the cells fit, or else the one that most do."""
    if not (voters := [each for each in classes if fits(each)]):
        return list(options)
    support = {
        option: profile.rows(each for each in voters if option in fits(each)) for option in options
    }
    best = [option for option in options if support[option] == max(support.values())]
    return best if support[best[0]] == profile.rows(voters) else best[:1]


def _is_sure_amount(cell_class: int) -> bool:
    return kind_of(cell_class) == kernel.KIND_AMOUNT and not cell_class & kernel.WEAK


class _Rules:
    def __init__(
        self,
        stated: Field,
        profiles: Mapping[Origin, ColumnProfile],
        table_mark: Callable[[Doubt], str],
    ) -> None:
        self._key, self._stated, self._column = *stated, quote(stated.key.column)
        self._profiles, self._table_mark = profiles, table_mark
        self._all = ColumnProfile.total(profiles.values())
        self._separators = {origin.separator for origin in profiles}

    def verdict(self) -> Verdict:
        column_format = self._stated._replace(other_shapes=not self._has(kernel.KIND_FORMATTED))
        if self._key.type == "date":
            return self._dates(column_format._replace(kind="date"))
        if self._key.type:
            verdict = self._numbers(column_format._replace(kind="number"))
            return self._lines(verdict.column_format) if self._has(kernel.KIND_LEADING) else verdict
        family = self._all.commonest_family()
        column_format = column_format._replace(
            kind={"": "unknown", "text": "plain"}.get(family, family),
            decimal=column_format.decimal or self._stray_mark(),
            order=self._stray_order(),
            text_allowed=True,
            mixed=True,
        )
        if family in ("", "number"):
            return self._numbers(column_format._replace(decimal=self._stated.decimal))
        return self._dates(column_format) if family == "date" else Verdict(column_format)

    def _has(self, kind: int) -> bool:
        return kind in map(kind_of, self._all.counts)

    def _stray_mark(self) -> str:
        """The mark for numbers in a column of another kind. Only amounts count: 1,2 may be a
        list."""
        amounts = [each for each in self._all.counts if _is_sure_amount(each)]
        return _favoured(self._all, amounts, MARKS)[0]

    def _stray_order(self) -> str:
        sure = [each for each in self._all.classes("date") if not each & kernel.WEAK]
        options = _favoured(self._all, sure, ORDERS)
        return options[0] if len(options) == 1 else ""

    def _lines(self, column_format: ColumnFormat) -> Verdict:
        """The verdict where some lines only begin with a number. Misfits are then such lines
        too."""
        decimal = column_format.decimal or "."
        return Verdict(column_format._replace(kind="lines", decimal=decimal, text_allowed=True))

    def _agreed(self, family: str, options: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The conventions that the inputs leave open, and two inputs if those disagree."""
        left, decided_by = list(options), ""
        for origin, profile in self._profiles.items():
            favoured = _favoured(profile, profile.classes(family), options)
            narrowed = [option for option in left if option in favoured]
            if not narrowed:
                return left, [decided_by, origin.name]
            if narrowed != left:
                left, decided_by = narrowed, origin.name
        if left == [","]:
            for origin, profile in self._profiles.items():
                voters = [each for each in profile.classes(family) if fits(each)]
                # What separates by commas and writes 1.250 means a fraction.
                if origin.separator == b"," and voters == [POINTED]:
                    return left, [decided_by, origin.name]
        return left, []

    def _conflict(self, column_format: ColumnFormat, files: list[str], how: str) -> Verdict:
        fault = Fault(f"{' and '.join(files)} {how} in {self._column}", CONVERT_ONE)
        return Verdict(column_format, Doubt.BLOCKING, fault)

    def _dates(self, column_format: ColumnFormat) -> Verdict:
        if column_format.date_format and not column_format.other_shapes:
            return Verdict(column_format._replace(order=""))
        options, rivals = self._agreed("date", ORDERS)
        if rivals:
            return self._conflict(column_format, rivals, "order day and month differently")
        if len(options) == 1:
            return Verdict(column_format._replace(order=options[0]))
        column_format, dates = column_format._replace(order=""), self._all.classes("date")
        if not (cell := self._all.first(filter(fits, dates))):
            return Verdict(column_format, Doubt.OPEN if self._is_blank() else Doubt.NONE)
        if "ymd" not in options and year_first_cell([cell.text], "dmy"):
            options = [*options, "ymd"]
        formats = " or ".join(f"date={format_like(cell.text, order)}" for order in options)
        fault = Fault(
            f"{cell.file}: the dates in {quote(cell.column)}, such as {quote(cell.text)}, read "
            "more than one way",
            f"give its key {formats}, or give one of those formats to --date-format",
        )
        return Verdict(column_format, Doubt.BLOCKING, fault)

    def _is_blank(self) -> bool:
        """Whether no date has been seen, or only such as 1/1/2024."""
        examples = (self._all.examples[each].text for each in self._all.classes("date"))
        return all(re.match(r"[0-9]{1,2}[-/][0-9]{1,2}[-/]", text) for text in examples)

    def _numbers(self, column_format: ColumnFormat) -> Verdict:
        if column_format.decimal:
            return Verdict(
                column_format, Doubt.OPEN if column_format.kind == "unknown" else Doubt.NONE
            )
        options, rivals = self._agreed("number", MARKS)
        if rivals:
            return self._conflict(column_format, rivals, "mark decimals differently")
        if len(options) == 1:
            warning = self._overruled_semicolons() if options == ["."] else None
            return Verdict(column_format._replace(decimal=options[0]), warning=warning)
        numbers = self._all.classes("number")
        if doubtful := [each for each in numbers if fits(each)]:
            return self._doubtful_numbers(column_format, doubtful)
        if b";" in self._separators:
            column_format = column_format._replace(decimal=self._table_mark(Doubt.NONE))
        else:
            column_format = column_format._replace(decimal=".")
        if not numbers:
            return Verdict(column_format, Doubt.OPEN)
        return Verdict(column_format, Doubt.NONE if self._separators == {b","} else Doubt.ASSUMED)

    def _overruled_semicolons(self) -> tuple[str, str] | None:
        """Warns if another file's decimal point overrules one of semicolons, in which 1.234 may
        mean thousands."""
        for origin, profile in self._profiles.items() if len(self._separators) > 1 else ():
            voters = [each for each in profile.classes("number") if fits(each)]
            is_open = origin.separator == b";" and all(len(fits(each)) > 1 for each in voters)
            if is_open and (cell := profile.first(voters)):
                problem = f"{quote(cell.text)} in {quote(cell.column)} reads two ways"
                guess = "and another input's decimal point is taken to hold for it"
                return cell.location, f"{problem}, {guess}; give --decimal . or {CONVERT_ONE}"
        return None

    def _doubtful_numbers(self, column_format: ColumnFormat, doubtful: list[int]) -> Verdict:
        """The verdict where every number with a mark reads two ways, as 1,234 does."""
        semicolons = b";" in self._separators
        continental = [each for each in doubtful if each & kernel.CONTINENTAL]
        # Outside of semicolon files, 1.234 is what every program writes for a fraction.
        doubt = Doubt.BLOCKING if semicolons or continental else Doubt.ASSUMED
        if mark := self._table_mark(doubt):
            return Verdict(column_format._replace(decimal=mark))
        cell = self._all.first(continental or doubtful)
        if doubt == Doubt.ASSUMED or not cell:
            return Verdict(column_format._replace(decimal="."), doubt)
        problem = f"the numbers in {quote(cell.column)}, such as {quote(cell.text)}, read two ways"
        remedy = "say which is the decimal mark, with --decimal . or --decimal ,"
        others = self._all.rows(self._all.counts) - self._all.rows(doubtful)
        has_commas = all("," in self._all.examples[each].text for each in continental)
        if semicolons or others < MIN_WHOLE_NUMBERS or not has_commas:
            return Verdict(column_format, doubt, Fault(f"{cell.file}: {problem}", remedy))
        warning = (cell.location, f"{problem}, and their commas are taken for thousands; {remedy}")
        return Verdict(column_format._replace(decimal="."), doubt, warning=warning)


def is_doubtful(cell_class: int, key: Key) -> bool:
    """Whether such a cell might have another order under another column format."""
    if family_of(cell_class) in ("", "text"):
        return kind_of(cell_class) == kernel.KIND_INFINITY
    is_untyped = key.type in ("", "leading num", "leading size")
    needs_family = cell_class & kernel.WEAK or fits(cell_class) not in ((), (".",))
    return len(fits(cell_class)) > 1 or bool(is_untyped and needs_family)
