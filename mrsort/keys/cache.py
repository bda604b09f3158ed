"""A memo with a limit on its size."""

from collections.abc import Callable, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class BoundedCache(dict[K, V]):
    """Remembers a pure function, at the speed of a dict. It forgets all when it grows too big."""

    LIMIT = 8 << 20
    ENTRY_BYTES = 250

    def __init__(self, compute: Callable[[K], V], weigh: Callable[[K], int] = lambda _: 0) -> None:
        self._compute, self._weigh, self._weight = compute, weigh, 0

    def __missing__(self, key: K) -> V:
        if self._weight > self.LIMIT:
            self.clear()
            self._weight = 0
        self._weight += self.ENTRY_BYTES + 2 * self._weigh(key)
        value = self[key] = self._compute(key)
        return value
