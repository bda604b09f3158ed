"""Notices a job that begins a stream again after its end, and so finds it empty."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from types import FrameType
from typing import Any

from mrsort.diagnostics import Diagnostics
from mrsort.job import Records

MAX_WATCHED = 10_000  # groups of a task. Watching them all would slow a job of small groups


class Watch:
    """Loops get the plain iterator, so that watching costs nothing for each item."""

    def __init__(self, diagnostics: Diagnostics, method: str, argument: str) -> None:
        self._diagnostics, self._method, self._argument = diagnostics, method, argument
        self._live: object = None  # stands for the stream that has not ended, if any
        self._last: object = None  # the stream that was begun last, and where

    def begin(self, items: Iterable[Any]) -> "Watched":
        """The stream before it has now ended."""
        self._live = object()
        return Watched(chain(items, self._ending()), self, self._live)

    def _ending(self) -> Iterator[Any]:
        self._live = None
        yield from ()

    def see_begun(self, stream: object, caller: FrameType) -> None:
        """A loop that takes `islice(records, n)` until that is empty begins it from one place."""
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
