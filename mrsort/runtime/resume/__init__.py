"""`--resume`: a run keeps its finished work, and the same run again goes on from there.

`work.py` keeps track of the whole run, and `tasks.py` of one plan's tasks. Both are loaded on use.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mrsort.runtime.stats import Stats


class Invocation(NamedTuple):
    """All that a run's result depends on."""

    inputs: Sequence[str]
    output: str
    options: object  # whose repr changes if any does
    code: Callable[[], Mapping[str, str]] = dict  # digests of the user's code, by name
    seed: int | None = None  # if one was given


@contextmanager
def resumable(stats: Stats, invocation: Invocation) -> Iterator[None]:
    """Enter it before any input is opened. It sets `stats.kept`, if the options say so."""
    if not stats.options.resume:
        yield
        return
    from mrsort.runtime.resume.work import KeptWork

    with KeptWork(invocation, stats.options, stats.job_record) as stats.kept:
        yield
