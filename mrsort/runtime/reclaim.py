"""Frees the start of each spill once every range that reads it is done.

The output then grows into the space that the spills give up, on disk and in the page cache.
"""

import time
from collections.abc import Callable, Mapping, Sequence

from mrsort.shuffle.spill import Spill
from mrsort.sizes import GB
from mrsort.storage.aligned import AlignedWriter
from mrsort.storage.base import Store

STEP = AlignedWriter.PIECE
MAX_CALLS_A_SPILL = 12  # a call costs about the same whatever it frees
# Some kernels write data out before they drop it, which costs more than the space is worth.
MAX_SECONDS_A_GB, MAX_SHARE_WAITING = 0.5, 0.5


class Reclaimer:
    def __init__(
        self, scratch: Store | None, spills: Sequence[Spill], poll: Callable[[], None]
    ) -> None:
        self._store, self._poll = scratch, poll
        self._min_sizes = {spill.name: spill.size // MAX_CALLS_A_SPILL for spill in spills}
        self._patience = MAX_SECONDS_A_GB * max(1, sum(spill.size for spill in spills) / GB)
        self._freed: dict[str, int] = {}
        self._start, self._waited = time.monotonic(), 0.0

    def free(self, spent: Mapping[str, int]) -> None:
        for name, offset in spent.items():
            start, stop = self._freed.get(name, STEP), offset - offset % STEP  # the header stays
            if not self._store or stop - start <= self._min_sizes[name]:
                continue
            began = time.monotonic()
            can_discard = self._store.discard(name, start, stop)
            self._freed[name] = stop
            self._waited += time.monotonic() - began
            allowed = MAX_SHARE_WAITING * (began - self._start)
            if not can_discard or self._waited > max(self._patience, allowed):
                self._store = None
        self._poll()
