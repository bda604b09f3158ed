"""Keeps Python's garbage collector from work that finds nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def tune_garbage_collection() -> None:
    """Hides all present objects from the collector, and makes it run less often. Looking through
    them takes a tenth of a small run, and in a forked worker copies every inherited page."""
    gc.freeze()
    gc.set_threshold(20_000)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Turns the collector off during the command's imports, which make no garbage."""
    gc.disable()
    try:
        yield
    finally:
        tune_garbage_collection()
        gc.enable()
