"""Keeps Python's garbage collector from work that finds nothing."""

import gc


def tune_garbage_collection() -> None:
    """What is loaded by now is not garbage. Looking through it is a tenth of a small run, and in
    a forked worker copies every inherited page. Nor is each batch of records worth a look."""
    gc.freeze()
    gc.set_threshold(20_000)
