"""The functions of `window`. Each is given the sorted rows a frame at a time, and gives a result
for each row in turn. A group may run on through any number of frames."""

import re
from typing import NamedTuple

from mrsort._kernel.series import ONE, Quotient, RunningSum, Series
from mrsort.keys.grammar import CELL, QUANTITY
from mrsort.operations.functions.base import Form, Function, ResultKind
from mrsort.operations.functions.lockstep import SeriesQueue

MAX_ROWS_AWAY = 100_000  # that many rows are held in memory
SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


class Frame(NamedTuple):
    """Some sorted rows. `key_starts` and `group_starts` are in the form that `RunningSum` takes."""

    key_starts: bytes
    group_starts: bytes
    row_numbers: Series  # in their groups

    def is_past(self, rows: int) -> Series:
        """For each row, whether at least `rows` others come before it in its group."""
        return self.row_numbers.exceeds(Series.number(rows))


class Delay:
    """Gives each row the value from some rows before it in its group."""

    def __init__(self, rows: int) -> None:
        self._rows, self._held = rows, SeriesQueue(Series.of(b"", rows))

    def __call__(self, frame: Frame, values: Series) -> Series:
        self._held.push(values)
        return self._held.take(values.count).where(frame.is_past(self._rows))


class RollingSum:
    """The sum of a group's last few rows. It is the running sum less an earlier running sum, which
    is safe because decimals are exact."""

    def __init__(self, rows: int) -> None:
        self._running, self._earlier = RunningSum(), Delay(rows)

    def __call__(self, frame: Frame, values: Series) -> Series:
        so_far = self._running(values, frame.group_starts)
        return so_far.without(self._earlier(frame, so_far))


class WindowFunction(Function):
    form = Form.NUMBER  # of the values that it is given
    rows_ahead = 0  # how far it looks ahead, and so how far its results lag

    def apply(self, frame: Frame, values: Series) -> Series | Quotient:
        raise NotImplementedError


class RowNumber(WindowFunction):
    reads, needs_column, form, result = None, False, Form.ONE, ResultKind.COUNT

    def apply(self, frame: Frame, values: Series) -> Series:
        return frame.row_numbers


class Rank(RowNumber):
    def __init__(self, name: str, argument: str) -> None:
        self._ties = RunningSum()

    def apply(self, frame: Frame, values: Series) -> Series:
        return frame.row_numbers - self._ties(ONE, frame.key_starts) + ONE


class DenseRank(RowNumber):
    def __init__(self, name: str, argument: str) -> None:
        self._ties, self._keys = RunningSum(), RunningSum()

    def apply(self, frame: Frame, values: Series) -> Series:
        is_tied = self._ties(ONE, frame.key_starts).exceeds(ONE)
        return self._keys(ONE - is_tied, frame.group_starts)


class Lag(WindowFunction):
    reads, argument, form, result = CELL, "[N]", Form.CELL, ResultKind.CELL

    def __init__(self, name: str, argument: str) -> None:
        self._earlier = Delay(_rows(argument or "1"))

    def apply(self, frame: Frame, values: Series) -> Series:
        return self._earlier(frame, values)


class Lead(WindowFunction):
    reads, argument, form, result = CELL, "[N]", Form.CELL, ResultKind.CELL

    def __init__(self, name: str, argument: str) -> None:
        self.rows_ahead = self._to_skip = _rows(argument or "1")

    def apply(self, frame: Frame, values: Series) -> Series:
        dropped, later = values.where(frame.is_past(self.rows_ahead)).split(self._to_skip)
        self._to_skip -= dropped.count
        return later


class Delta(WindowFunction):
    reads, result = QUANTITY, ResultKind.EXACT

    def __init__(self, name: str, argument: str) -> None:
        self._earlier = Delay(1)

    def apply(self, frame: Frame, values: Series) -> Series:
        return values - self._earlier(frame, values)


class Session(Delta):
    argument, result = "GAP", ResultKind.COUNT

    def __init__(self, name: str, argument: str) -> None:
        super().__init__(name, argument)
        self._gap, self._gaps = _gap(argument), RunningSum()

    def apply(self, frame: Frame, values: Series) -> Series:
        return self._gaps(super().apply(frame, values).exceeds(self._gap), frame.group_starts) + ONE


class Cumsum(WindowFunction):
    result = ResultKind.EXACT

    def __init__(self, name: str, argument: str) -> None:
        self._total = RunningSum()

    def apply(self, frame: Frame, values: Series) -> Series:
        return self._total(values, frame.group_starts)


class RollingMean(WindowFunction):
    argument = "N"

    def __init__(self, name: str, argument: str) -> None:
        rows = _rows(argument)
        self._total, self._count = RollingSum(rows), RollingSum(rows)

    def apply(self, frame: Frame, values: Series) -> Quotient:
        return self._total(frame, values) / self._count(frame, values.is_present())


WINDOW_FUNCTIONS: dict[str, type[WindowFunction]] = {
    "row_number": RowNumber,
    "rank": Rank,
    "dense_rank": DenseRank,
    "lag": Lag,
    "lead": Lead,
    "delta": Delta,
    "cumsum": Cumsum,
    "rolling_mean": RollingMean,
    "session": Session,
}


def _rows(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= MAX_ROWS_AWAY):
        raise ValueError(f"where N is from 1 to {MAX_ROWS_AWAY:,}")
    return int(text)


def _gap(text: str) -> Series:
    if not (found := re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,9}))?([smhdw]?)", text)):
        raise ValueError("where GAP is such as 1800, 45s, 30m, 2h or 7d")
    whole, places, unit = found.groups("")
    if (digits := int(whole + places) * SECONDS[unit]) >= 10**18:
        raise ValueError("with a GAP of at most 18 digits")
    return Series.number(digits, len(places))
