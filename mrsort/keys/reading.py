"""How a column's cells are read, settled once from the first rows of every input."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.keys.dates import ORDERS, format_like, looks_like_date, read_date, read_formatted
from mrsort.keys.numbers import MARKS, looks_like_amount, read_infinity, read_number, split_size

SPACES = " \t\r\u00a0\u2009\u202f\u3000"
MISSING_MARKERS = frozenset({"", "na", "n/a", "null", "nan", "\\n"})


class BadCellError(Exception):
    """A cell does not fit its column's reading. The message follows the cell in a sentence."""


class Reading(NamedTuple):
    """What the cells hold. For an untyped key, `plain` means plain numbers and any text."""

    kind: str = "plain"  # or number, date, or unknown when the first rows are empty
    decimal: str = ""  # where this or `order` is empty, only cells that read one way are taken
    order: str = ""
    date_format: str = ""
    text_allowed: bool = False

    def number(self, text: str) -> str | None:
        """The plain spelling, or None if this is no number at all."""
        readings = read_number(text)
        if not readings or (chosen := _choose(readings, self.decimal)):
            return chosen if readings else None
        problem = f"does not have {quote(self.decimal)} as its decimal mark"
        raise BadCellError(
            f"{problem if self.decimal else 'reads two ways'}; state the mark with --decimal"
        )

    def date(self, text: str, *, stated: bool) -> str | None:
        """The ISO spelling, or None if this is no date at all."""
        if self.date_format and (formatted := read_formatted(text, self.date_format)):
            return formatted
        if self.date_format and not re.match("[0-9]{4}-", text):  # ISO is never in doubt
            return None
        readings = read_date(text, stated=stated)
        if not readings or (chosen := _choose(readings, self.order)):
            return chosen if readings else None
        problem = "has day and month in another order than the first rows"
        raise BadCellError(
            f"{problem if self.order else 'reads two ways'}; "
            "state the order with a key's date=FORMAT, or with --date-format"
        )


def _choose(readings: dict[str, str], choice: str) -> str | None:
    if choice:
        return readings.get(choice)
    values = set(readings.values())
    return values.pop() if len(values) == 1 else None


def is_missing(text: str) -> bool:
    return len(text) <= 4 and text.lower() in MISSING_MARKERS


def kind_of(cell: str) -> str:
    """`missing`, `number`, `date` or `text`."""
    text = cell.strip(SPACES)
    if is_missing(text):
        return "missing"
    if text.isalpha():
        return "text"
    return "number" if read_number(text) else "date" if read_date(text) else "text"


class _Choice:
    """Narrows down one convention, such as the decimal mark, input by input."""

    def __init__(self, options: Sequence[str]) -> None:
        self.options = list(options)
        self.settled_by = ""
        self.contradicted_by = ""
        self.doubts: dict[frozenset[str], str] = {}  # two options, and a cell that they part on
        self.doubted_in = ""

    def add(self, name: str, cells: dict[str, dict[str, str]]) -> None:
        if not cells:
            return
        favoured = _best_supported(cells.values())
        left = [option for option in self.options if option in favoured]
        if not left:
            self.contradicted_by = self.contradicted_by or name
        elif left != self.options:
            self.options, self.settled_by = left, name
        for cell, readings in cells.items():
            if len(set(readings.values())) > 1:
                self.doubted_in = self.doubted_in or name
                for a in readings:
                    for b in readings:
                        if readings[a] != readings[b]:
                            self.doubts.setdefault(frozenset((a, b)), cell)

    def doubtful_cell(self) -> str | None:
        open_doubts = (cell for pair, cell in self.doubts.items() if pair <= set(self.options))
        return next(open_doubts, None)

    def chosen(self) -> str:
        return self.options[0] if len(self.options) == 1 else ""


def _best_supported(cells: Iterable[dict[str, str]]) -> list[str]:
    """The options under which most cells make sense."""
    shapes: dict[tuple[str, ...], int] = {}
    for readings in cells:
        shapes[tuple(readings)] = shapes.get(tuple(readings), 0) + 1
    support = {
        option: sum(count for shape, count in shapes.items() if option in shape)
        for shape in shapes
        for option in shape
    }
    best = [option for option, count in support.items() if count == max(support.values())]
    # Where cells contradict each other, one side is taken, and the other becomes bad rows.
    return best if all(support[option] == sum(shapes.values()) for option in best) else best[:1]


def _are_pointed(numbers: dict[str, dict[str, str]]) -> bool:
    """Whether they are plain numbers, such as 1.250, that a decimal comma would change."""
    plain = all("." in readings and "," not in text for text, readings in numbers.items())
    return plain and any(len(set(readings.values())) > 1 for readings in numbers.values())


class Evidence:
    """Gathers one column's first cells from each input, and then settles its reading.

    `stated` is `num`, `size`, `date`, or empty for an untyped key.
    """

    def __init__(self, column: str, stated: str, decimal: str, date_format: str) -> None:
        self._column, self._stated = column, stated
        self._decimal, self._date_format = decimal, date_format
        self._counts = {"number": 0, "date": 0, "text": 0}
        self._examples: dict[str, str] = {}  # an input that is mostly of that kind
        self._marks, self._orders = _Choice(MARKS), _Choice(ORDERS)
        self._nearby_marks: set[str] = set()
        self._semicolons = self._formatted = False
        self._unread: tuple[str, str] | None = None
        self._pointed_in = ""  # a comma-separated input whose numbers are like 1.250

    def add(
        self, name: str, cells: Iterable[str], others: Callable[[], Iterable[str]], separator: bytes
    ) -> None:
        """`others` gives cells from the whole table, which can show the decimal mark."""
        numbers, dates, texts = {}, {}, []
        for text in dict.fromkeys(cell.strip(SPACES) for cell in cells):
            if is_missing(text) or read_infinity(text):
                continue
            if readings := self._as_number(text):
                numbers[text] = readings
            elif readings := self._as_date(text):
                dates[text] = readings
            else:
                texts.append(text)
        counts = {"number": len(numbers), "date": len(dates), "text": len(texts)}
        for kind, count in counts.items():
            self._counts[kind] += count
            if 2 * count > sum(counts.values()):
                self._examples.setdefault(kind, name)
        if 2 * len(texts) > sum(counts.values()) and not self._stated and not self._unread:
            self._note_unread(name, texts[:20])
        if separator == b"," and _are_pointed(numbers):
            self._pointed_in = name
        self._marks.add(name, numbers)
        self._orders.add(name, dates)
        self._semicolons |= separator == b";"
        if not self._marks.chosen() and (self._marks.doubts or separator == b";"):
            nearby = [found for cell in set(others()) if (found := read_number(cell.strip(SPACES)))]
            self._nearby_marks |= {next(iter(found)) for found in nearby if len(found) == 1}

    def _note_unread(self, name: str, texts: list[str]) -> None:
        for looks_like, noun, remedy in (
            (looks_like_date, "dates or times", "date=FORMAT"),
            (looks_like_amount, "amounts", "plain numbers"),
        ):
            alike = list(filter(looks_like, texts))
            if 2 * len(alike) > len(texts):
                if re.search("[\udc80-\udcff]", alike[0]):
                    remedy = "the file's --encoding"
                self._unread = (
                    name,
                    f"{quote(self._column)} sorts as text, since {noun} such as {quote(alike[0])} "
                    f"cannot be read; give {remedy}, or give the key :text",
                )

    def unread(self) -> tuple[str, str] | None:
        """An input and a warning, if an untyped key's text looks as if it had a value."""
        return self._unread

    def _as_number(self, text: str) -> dict[str, str]:
        if self._stated == "date" or text.isalpha() or (self._date_format and self._as_date(text)):
            return {}
        return read_number(split_size(text)[0] if self._stated == "size" else text)

    def _as_date(self, text: str) -> dict[str, str]:
        if self._stated not in ("", "date"):
            return {}
        if self._date_format and (iso := read_formatted(text, self._date_format)):
            self._formatted = True
            return dict.fromkeys(ORDERS, iso)
        return read_date(text, stated=bool(self._stated))

    def settle(self) -> Reading:
        total = sum(self._counts.values())
        if self._stated == "date":
            return self._dates()
        if self._stated:
            return Reading("number", self._decimal_mark())
        if "number" in self._examples and "date" in self._examples:
            raise Error(
                f"{quote(self._column)} holds numbers in {self._examples['number']} and dates in "
                f"{self._examples['date']}; give the key a type, such as :text"
            )
        if 2 * self._counts["date"] > total:
            return self._dates()._replace(text_allowed=self._counts["date"] < total)
        if 2 * self._counts["number"] >= total:
            kind = "number" if total else "unknown"
            return Reading(kind, self._decimal_mark(), text_allowed=True)
        return Reading("plain", self._decimal or ".", text_allowed=True)

    def _dates(self) -> Reading:
        if self._formatted:
            return Reading("date", date_format=self._date_format)
        self._check_agreement(self._orders, "order day and month", "convert one of them")
        if cell := self._orders.doubtful_cell():
            formats = [format_like(cell, order) for order in self._orders.options]
            raise Error(
                f"{self._orders.doubted_in}: the dates in {quote(self._column)}, such as "
                f"{quote(cell)}, read more than one way; give its key date={formats[0]} or "
                f"date={formats[1]}, or give one of those formats to --date-format"
            )
        return Reading("date", order=self._orders.chosen())

    def _decimal_mark(self) -> str:
        if self._decimal:
            return self._decimal
        mark = self._marks.chosen() or "".join(self._nearby_marks)
        if mark == "," and self._pointed_in and self._marks.settled_by:
            self._marks.contradicted_by = self._pointed_in
        self._check_agreement(self._marks, "mark decimals", "convert one, or give --decimal")
        if len(mark) == 1:
            return mark
        cell = self._marks.doubtful_cell()
        # Outside of semicolon files, 1.234 is what every program writes for a fraction.
        if cell and (self._semicolons or "," in cell or "€" in cell):
            raise Error(
                f"{self._marks.doubted_in}: the numbers in {quote(self._column)}, such as "
                f"{quote(cell)}, read two ways; say which is the decimal mark, "
                "with --decimal . or --decimal ,"
            )
        return "" if self._semicolons else "."

    def _check_agreement(self, choice: _Choice, what: str, remedy: str) -> None:
        if choice.contradicted_by:
            raise Error(
                f"{choice.settled_by} and {choice.contradicted_by} {what} differently in "
                f"{quote(self._column)}; {remedy}"
            )
