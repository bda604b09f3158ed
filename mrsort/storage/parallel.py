"""Threads for requests, which spend their time waiting.

`ThreadPoolExecutor` would do, but it refuses all work once a program's main thread has ended, and
its idle threads would be there at every later fork.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import partial
from threading import Lock, Thread
from typing import Any, TypeVar

from mrsort.signals import signals_held

T = TypeVar("T")
R = TypeVar("R")
WIDTH = 16


class Threads:
    """Runs calls in the order given, up to `width` at once. A thread ends when none is waiting."""

    def __init__(self, width: int) -> None:
        self._waiting = deque[tuple[Future[Any], Callable[[], Any]]]()
        self._idle, self._lock = width, Lock()

    def start(self, call: Callable[[], R]) -> Future[R]:
        future = Future[R]()
        # A thread that took signals would undo `signals_held` in the others.
        with signals_held(), self._lock:
            self._waiting.append((future, partial(copy_context().run, call)))
            if self._idle:
                Thread(target=self._serve, name="mrsort-request", daemon=True).start()
                self._idle -= 1
        return future

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._idle += 1
                    return
                future, call = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """As `map`, with a few calls under way ahead. Any error comes in its turn."""
    threads, begun = Threads(WIDTH), deque[Future[R]]()
    try:
        for item in items:
            begun.append(threads.start(partial(function, item)))
            if len(begun) >= WIDTH:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        for future in begun:
            future.cancel()


def for_each(function: Callable[[T], object], items: Iterable[T]) -> None:
    """In parallel. However it ends, no call is still under way."""
    threads, begun = Threads(WIDTH), list[Future[object]]()
    try:
        begun.extend(threads.start(partial(function, item)) for item in items)
        for future in begun:
            future.result()
    finally:
        call_off(begun)


def call_off(futures: Iterable[Future[Any]], seconds: float | None = None) -> None:
    """Drops those that have not begun, and waits for the rest."""
    wait([future for future in futures if not future.cancel()], seconds)


def uninterrupted(step: Callable[[], None]) -> None:
    """Ctrl-C and its kin take effect once it is over, whichever thread they come to."""
    with signals_held():
        future = Threads(1).start(step)
        try:
            future.result()
        finally:
            wait([future])
