"""The list of formats. All but delimited text are imported on first use."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from mrsort._kernel.dialect import Dialect
from mrsort.errors import Error
from mrsort.formats.base import InputFormat, Probe
from mrsort.formats.claims import is_json_lines, is_pairs, is_parquet
from mrsort.formats.csv.layout import TextLayout
from mrsort.formats.csv.output import SEPARATORS, DelimitedOutput, delimited_output
from mrsort.formats.csv.sniffing import CsvFormat
from mrsort.formats.lines import LinesFormat
from mrsort.formats.options import InputOptions
from mrsort.formats.output import TableFormat

NO_INPUT: InputFormat = CsvFormat(TextLayout(Dialect()), InputOptions())


def _json_lines(module: str = "input") -> Any:
    return import_module(f"mrsort.formats.jsonl.{module}")


def _parquet(module: str = "input") -> Any:
    try:
        import_module("pyarrow.parquet")
    except ImportError:
        remedy = "install mrsort with the extra `parquet`, or run: pip install pyarrow"
        raise Error("Parquet needs pyarrow", remedy=remedy) from None
    return import_module(f"mrsort.formats.parquet.{module}")


# For each format, a test of whether an input has it, and a loader of its class. The first wins.
FORMATS: list[tuple[Callable[[Probe], bool], Callable[[], type[InputFormat]]]] = [
    (is_pairs, lambda: import_module("mrsort.formats.pairs.input").PairsFormat),
    (lambda probe: probe.spec.lines, lambda: LinesFormat),
    (is_parquet, lambda: _parquet().ParquetFormat),
    (is_json_lines, lambda: _json_lines().JsonFormat),
    (lambda probe: True, lambda: CsvFormat),
]


def parquet_of_values() -> Any:
    """The module that writes Python's values. Raises if pyarrow is not installed."""
    return _parquet("values")


def format_of(probe: Probe) -> type[InputFormat]:
    return next(load() for claims, load in FORMATS if claims(probe))


def output_format(name: str, formats: Sequence[InputFormat], encoding: str) -> TableFormat:
    """The output format `name` for inputs of those formats. The default is the first input's."""
    first = formats[0]
    if name in SEPARATORS:
        own = first.output(encoding, formats) if first.name == CsvFormat.name else None
        return delimited_output(name, own, formats)
    if name in ("", first.name):
        return first.output(encoding, formats)
    made = (
        _parquet("output").ParquetOutput if name == "parquet" else _json_lines("output").JsonOutput
    )
    output: TableFormat = made()
    return output


def restore_format(description: dict[str, Any]) -> TableFormat:
    """The inverse of `TableFormat.describe`. Raises TypeError for a malformed description."""
    if "members" in description:
        restored: TableFormat = _json_lines("output").JsonOutput.restore(**description)
        return restored
    return DelimitedOutput.restore(**description)
