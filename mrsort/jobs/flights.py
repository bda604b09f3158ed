"""What the flight jobs share: the layouts of US on-time data, and Java's string hash."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np

import mrsort
from mrsort import Column

SIDES = {"D": "departure", "A": "arrival"}
DELAY_COLUMNS = {"D": "DepDelay", "A": "ArrDelay"}
DATA_EXPO_WIDTH = 29
DATA_EXPO_POSITIONS = {"Year": 1, "Month": 2, "ArrDelay": 15, "DepDelay": 16}
DATE_COLUMNS = ("FL_DATE", "FlightDate")
BTS_DATE_FORMAT = "%m/%d/%Y %I:%M:%S %p"


def wanted_sides(params: Mapping[str, Any]) -> dict[str, str]:
    only = params.get("only")
    sides = {kind: side for kind, side in SIDES.items() if only in (None, side)}
    if not sides:
        raise mrsort.Error(f"the parameter only is {only!r}; give departure or arrival")
    return sides


def flight_columns(header: list[str], kinds: Iterable[str]) -> dict[str, Column]:
    columns = {name: Column(int, required=True) for name in ("Year", "Month")}
    delays = {DELAY_COLUMNS[kind]: Column(float) for kind in kinds}
    if len(header) >= DATA_EXPO_WIDTH and header == [str(at + 1) for at in range(len(header))]:
        every = (columns | delays).items()
        return {name: spec._replace(name=DATA_EXPO_POSITIONS[name]) for name, spec in every}
    present = set(map(_bare, header))
    dated = [name for name in DATE_COLUMNS if _bare(name) in present]
    if dated and not {"year", "month"} <= present:
        columns = {"Date": Column(date, dated[0], required=True, date_format=BTS_DATE_FORMAT)}
    return columns | delays


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def years_and_months(batch: mrsort.Batch) -> tuple[Any, Any]:
    if "Date" not in batch:
        return batch["Year"].data, batch["Month"].data
    years, months = np.divmod(batch["Date"].data.astype("datetime64[M]").astype(int), 12)
    return years + 1970, months + 1


def java_partition(text: str, start: int, reducers: int) -> int:
    """For ASCII text. The hash of a String starts at 0, and that of a Hadoop Text at 1."""
    code = start
    for character in text:
        code = 31 * code + ord(character)
    return (code & 0x7FFFFFFF) % reducers
