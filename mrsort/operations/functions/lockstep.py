"""Queues of series, for functions whose results come later than their rows."""

from collections import deque
from collections.abc import Iterable

from mrsort._kernel.series import Series


class SeriesQueue:
    """A first-in, first-out queue of values, which come and go as series of any length."""

    def __init__(self, first: Series | None = None) -> None:
        self.count = first.count if first else 0
        self._pieces = deque([first] if first else ())

    def push(self, series: Series) -> None:
        if series.count:
            self._pieces.append(series)
            self.count += series.count

    def take(self, count: int) -> Series:
        """The first `count` values, or all if there are fewer."""
        count = min(count, self.count)
        self.count -= count
        taken, left = [], count
        while left:
            piece, rest = self._pieces.popleft().split(left)
            taken.append(piece.data)
            left -= piece.count
            if rest.count:
                self._pieces.appendleft(rest)
        return Series(b"".join(taken), count)


class Lockstep:
    """Aligns several streams of series that advance at different rates."""

    def __init__(self, width: int) -> None:
        self._queues = [SeriesQueue() for _ in range(width)]

    def advance(self, more: Iterable[Series]) -> list[Series]:
        """The rows that all of them now have."""
        for queue, series in zip(self._queues, more, strict=True):
            queue.push(series)
        count = min(queue.count for queue in self._queues)
        return [queue.take(count) for queue in self._queues]

    def finish(self) -> list[Series]:
        """The other rows, with missing values for any that fell behind."""
        count = max(queue.count for queue in self._queues)
        return self.advance([Series.of(b"", count - queue.count) for queue in self._queues])
