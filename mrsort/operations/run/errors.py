"""Turns an exception in a job's code into a message with the user's own traceback."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mrsort.job
from mrsort._kernel.block import Block, Blocks
from mrsort.errors import Error, JobError, printable

ENGINE = os.path.dirname(mrsort.job.__file__)


@contextmanager
def reporting_job_errors(
    location: Callable[[], str], hint: Callable[[BaseException], str] = lambda _: ""
) -> Iterator[None]:
    """Raises a JobError for an exception in the job's code. `location` says where the job was, and
    `hint` what may be wrong. They are called only on a failure."""
    try:
        yield
    except (JobError, MemoryError):
        raise
    except Error as error:
        if advice := hint(error):
            error.add_note(advice)
        raise
    except (Exception, SystemExit) as mistake:
        report = traceback.TracebackException.from_exception(mistake)
        if report.__cause__ and isinstance(mistake.__cause__, StopIteration):
            report = report.__cause__  # which a generator has wrapped
        own = [frame for frame in report.stack if not _is_engine(frame.filename)]
        if isinstance(mistake, BrokenPipeError) and not own:
            raise
        report.stack[:] = own
        lines = [f"{printable(location())}:", "".join(report.format()).rstrip(), hint(mistake)]
        raise JobError("\n".join(filter(None, lines))) from mistake


class Latch:
    """Remembers a failure in engine code that a job called, and that cannot go on afterwards. The
    job may catch the exception, so it is raised again at the next use, and by `check`."""

    _failure: Exception | None = None

    def check(self) -> None:
        if self._failure:
            raise self._failure.with_traceback(self._traceback)

    def __enter__(self) -> None:
        self.check()

    def __exit__(self, _: object, failure: object, __: object) -> None:
        if isinstance(failure, Exception):
            self.keep(failure)

    def keep(self, failure: Exception) -> None:
        if not self._failure:
            self._failure, self._traceback = failure, failure.__traceback__

    def guarding(self, blocks: Blocks) -> Iterator[Block]:
        with self:
            yield from blocks


def _is_engine(file: str) -> bool:
    is_built_in_job = file.startswith(os.path.join(ENGINE, "jobs"))
    is_plumbing = file.startswith("<frozen") or file.endswith("contextlib.py")
    return is_plumbing or (file.startswith(ENGINE + os.sep) and not is_built_in_job)


def is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2


def as_pair(item: Any) -> tuple[Any, Any]:
    if not is_pair(item):
        raise Error(f"the job yielded {shown(item)}", remedy="yield a pair: `yield key, value`")
    return item[0], item[1]


def shown(value: Any) -> str:
    try:
        text = repr(value)
    except ValueError:  # an integer of thousands of digits
        text = f"<a long {type(value).__name__}>"
    return text if len(text) <= 200 else text[:197] + "..."
