"""Threads for requests, which spend their time waiting.

`ThreadPoolExecutor` would do, but it refuses all work once a program's main thread has ended, and
its idle threads would be there at every later fork.
"""

import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial
from threading import Condition, Lock, Thread
from typing import Any, TypeVar

from mrsort.errors import DataWarning, printable
from mrsort.signals import signals_held

T = TypeVar("T")
R = TypeVar("R")
WIDTH = 16
NOTICE_SECONDS = 1


class Threads:
    """A pool that runs calls in order, up to `width` at once. Its threads end when idle."""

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


def shared_threads(width: int) -> Threads:
    """This process's pool of that width. A fork gets its own, since threads do not survive one."""
    return _threads_of(os.getpid(), width)


@cache
def _threads_of(process: int, width: int) -> Threads:
    return Threads(width)


class MemoryLimit:
    """Limits the bytes that pending calls hold. A call that is alone may exceed the limit."""

    def __init__(self, size: int) -> None:
        self._size, self._taken, self._changed = size, 0, Condition()

    @contextmanager
    def reserve(self, amount: int) -> Iterator[Callable[[Future[Any]], None]]:
        """Waits until `amount` is free, and holds it until the block ends. If the block passes a
        future to the function that it is given, it is held until that is done."""
        calls: list[Future[Any]] = []
        with self._changed:
            self._changed.wait_for(lambda: not self._taken or self._taken + amount <= self._size)
            self._taken += amount
        try:
            yield calls.append
        finally:
            if calls:
                calls[0].add_done_callback(lambda _: self._release(amount))
            else:
                self._release(amount)

    def _release(self, amount: int) -> None:
        with self._changed:
            self._taken -= amount
            self._changed.notify_all()


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """As `map`, with up to `WIDTH` calls running ahead. Results and errors come in order."""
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


def for_each(
    function: Callable[[T], object], items: Iterable[T], grace: float | None = None
) -> None:
    """Calls `function` on each item in parallel. After an error it waits for the running calls, for
    at most `grace` seconds if that is given."""
    threads, begun = Threads(WIDTH), list[Future[object]]()
    try:
        begun.extend(threads.start(partial(function, item)) for item in items)
        for future in begun:
            future.result()
    finally:
        cancel_and_wait(begun, grace)


def cancel_and_wait(futures: Iterable[Future[Any]], seconds: float | None = None) -> None:
    """Cancels the calls that have not begun, and waits for the rest."""
    wait([future for future in futures if not future.cancel()], seconds)


def uninterrupted(step: Callable[[], None], notice: str = "") -> None:
    """Runs `step` to its end, even after a signal such as Ctrl-C. If that keeps the user waiting,
    `notice` is shown as a warning."""
    future = None
    try:
        with signals_held():
            future = Threads(1).start(step)
        future.result()
    finally:
        if future and wait([future], NOTICE_SECONDS).not_done:
            if notice:
                warnings.warn(printable(notice), DataWarning, stacklevel=2)
            wait([future])
