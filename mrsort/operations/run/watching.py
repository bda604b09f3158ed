"""Warns of a job that iterates over a group's records again, and so finds them empty."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from types import FrameType
from typing import Any

from mrsort.diagnostics import Diagnostics
from mrsort.job import Records

MAX_WATCHED = 10_000  # groups of a task. Watching them all would slow a job of small groups


class Watch:
    """Sees each `iter()` of a group's records. Loops get the plain iterator, so watching costs
    nothing for each item."""

    def __init__(self, diagnostics: Diagnostics, method: str, argument: str) -> None:
        self._diagnostics, self._method, self._argument = diagnostics, method, argument
        self._live: object = None  # stands for the stream that has not ended, if any
        self._last: object = None  # the stream that was begun last, and where

    def begin(self, items: Iterable[Any]) -> "Watched":
        """Wraps the next group's items. The previous group counts as ended."""
        self._live = object()
        return Watched(chain(items, self._ending()), self, self._live)

    def _ending(self) -> Iterator[Any]:
        self._live = None
        yield from ()

    def see_begun(self, stream: object, caller: FrameType) -> None:
        """Warns if `stream` has ended, unless this is the same caller as last time, as in a loop
        that takes `islice(records, n)` until that is empty."""
        before, self._last = self._last, (stream, caller.f_code, caller.f_lasti)
        if stream is not self._live and self._last != before:
            self._diagnostics.add_once(
                f"the job's {self._method}",
                f"it read `{self._argument}` again after their end, but they stream only once; "
                f"keep them with `list({self._argument})`",
            )


class Watched(Records):
    __slots__ = ("_stream", "_watch")

    def __init__(self, items: Iterable[Any], watch: Watch, stream: object) -> None:
        super().__init__(items)
        self._watch, self._stream = watch, stream

    def __iter__(self) -> Iterator[Any]:
        self._watch.see_begun(self._stream, sys._getframe(1))
        return super().__iter__()

    def values(self) -> Iterator[Any]:
        return Watched(super().values(), self._watch, self._stream)
