"""Counts the requests to object stores, for the run or the attempt that made them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

GROUP = "Object Store"
REQUESTS, RETRIES = "Requests", "Requests tried again"
BYTES_READ, BYTES_WRITTEN, BYTES_COPIED = "Bytes read", "Bytes written", "Bytes copied in the store"

# Threads add to a list without a lock, which a fork could find held.
Tally = list[Mapping[str, int]]
_tally = ContextVar[Tally | None]("tally", default=None)


@contextmanager
def counting(tally: Tally) -> Iterator[None]:
    token = _tally.set(tally)
    try:
        yield
    finally:
        _tally.reset(token)


def count(amounts: Mapping[str, int]) -> None:
    if amounts and (tally := _tally.get()) is not None:
        tally.append(amounts)


def totals(tally: Tally) -> dict[str, int]:
    total = Counter[str]()
    for amounts in tally:
        total.update(amounts)
    return dict(total)
