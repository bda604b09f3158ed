"""Keeps Python's garbage collector from work that finds nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def tune_garbage_collection() -> None:
    """What is loaded by now is not garbage. Looking through it is a tenth of a small run, and in
    a forked worker copies every inherited page. Nor is each batch of records worth a look."""
    gc.freeze()
    gc.set_threshold(20_000)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For the command's imports, none of which is garbage."""
    gc.disable()
    try:
        yield
    finally:
        tune_garbage_collection()
        gc.enable()
