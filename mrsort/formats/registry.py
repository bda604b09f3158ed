"""The formats that there are."""

from typing import Any

from mrsort._kernel.dialect import Dialect
from mrsort.formats.base import InputFormat, Probe, Sample, TableFormat
from mrsort.formats.csv.layout import Layout
from mrsort.formats.csv.output import DelimitedOutput
from mrsort.formats.csv.sniffing import CsvFormat
from mrsort.formats.lines import LinesFormat
from mrsort.formats.options import InputOptions

FORMATS: list[type[InputFormat]] = [LinesFormat, CsvFormat]  # the first that claims an input has it
NO_INPUT: InputFormat = CsvFormat(Layout(Dialect()), InputOptions())


def sniff_format(probe: Probe) -> tuple[InputFormat, Sample]:
    return next(each for each in FORMATS if each.claims(probe)).sniff(probe)


def restore_format(description: dict[str, Any]) -> TableFormat:
    """Raises TypeError if the description is not one."""
    return DelimitedOutput.restore(**description)
