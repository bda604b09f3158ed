"""Draws a job record as one HTML page, which needs no network and runs no script."""

from mrsort.errors import Error
from mrsort.job_record import load_job_record
from mrsort.outputs.names import refuse_other_format
from mrsort.outputs.single import open_single
from mrsort.storage.compression import compress
from mrsort.storage.listing import refuse_incomplete
from mrsort.storage.paths import checked_path
from mrsort.viewers.report.page import render_page


def report(source: str, output: str) -> None:
    source, output = checked_path(source), checked_path(output)
    _check_name(output)
    refuse_incomplete(source)
    job_record = load_job_record(source)
    try:
        page = render_page(job_record)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise Error(f"{source}: the job record is incomplete", remedy="run the job again") from None
    with open_single(output, ["html"]) as destination:
        destination.write(
            [compress(page.encode(errors="backslashreplace"), destination.compression)]
        )
        destination.prepare(job_record, fsync=False)
        destination.commit(fsync=False)


def _check_name(output: str) -> None:
    remedy = "give a name such as report.html"
    if output.endswith("/"):
        raise Error(f"{output}: a report is one file, and not a directory", remedy=remedy)
    try:
        refuse_other_format(output, ["html"], is_directory=False)
    except Error:  # whose remedy is for a table
        raise Error(f"{output}: a report is HTML", remedy=remedy) from None
