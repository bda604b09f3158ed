"""Draws a job record as one HTML page, which needs no network and runs no script."""

from mrsort.errors import Error
from mrsort.operations.report.page import render_page
from mrsort.outputs.single import open_single
from mrsort.record import load_record


def report(source: str, output: str) -> None:
    record = load_record(source)
    try:
        page = render_page(record)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise Error(f"{source}: the job record is incomplete; run the job again") from None
    with open_single(output) as destination:
        if destination.compression:
            raise Error(f"{output}: the page is not compressed; end its name in .html")
        destination.write([page.encode(errors="backslashreplace")])
        destination.commit(record, fsync=False)
