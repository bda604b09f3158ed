"""Frees the start of each spill once every range that reads it is done.

The output then grows into the space that the spills give up, on disk and in the page cache.
"""

import time
from collections.abc import Callable, Mapping

from mrsort.storage import AlignedWriter, Folder, Store

STEP = AlignedWriter.PIECE
# Some kernels write data out before they drop it, which costs more than the space is worth.
MOST_SECONDS_WAITING, MOST_SHARE_WAITING = 0.25, 0.5


class Reclaimer:
    def __init__(self, scratch: Store | None, pump: Callable[[], None]) -> None:
        self._folder, self._pump = scratch if isinstance(scratch, Folder) else None, pump
        self._freed: dict[str, int] = {}
        self._start, self._waited = time.monotonic(), 0.0

    def free(self, spent: Mapping[str, int]) -> None:
        for name, offset in spent.items():
            start, stop = self._freed.get(name, STEP), offset - offset % STEP  # the header stays
            if not self._folder or stop <= start:
                continue
            began = time.monotonic()
            self._folder.discard(name, start, stop)
            self._freed[name] = stop
            self._waited += time.monotonic() - began
            allowed = MOST_SHARE_WAITING * (began - self._start)
            if self._waited > max(MOST_SECONDS_WAITING, allowed):
                self._folder = None
        self._pump()
