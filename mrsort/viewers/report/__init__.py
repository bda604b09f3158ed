"""Draws a job record as one HTML page, which needs no network and runs no script."""

from mrsort.errors import Error
from mrsort.job_record import load_job_record
from mrsort.outputs.single import open_single
from mrsort.storage.compression import compress
from mrsort.storage.listing import refuse_incomplete
from mrsort.storage.paths import checked_path
from mrsort.viewers.report.page import render_page


def report(source: str, output: str) -> None:
    source, output = checked_path(source), checked_path(output)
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
