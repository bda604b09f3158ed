"""Threads that each make an iterator's next item while its last is in use.

They gain only where the work lets go of Python's lock: in reads, decompression and the kernel.
`concurrent.futures` would do, but it refuses all work once a program's main thread has ended.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread
from typing import Self, TypeVar

T = TypeVar("T")


class ReadAhead:
    def __init__(self, threads: int) -> None:
        self._requests = SimpleQueue[Callable[[], None] | None]()
        self._threads: list[Thread] = []
        self._is_closed = False
        with suppress(RuntimeError):  # the process may be out of threads, and fewer will do
            for _ in range(threads):
                thread = Thread(
                    target=copy_context().run,
                    args=[self._serve],
                    name="mrsort-read-ahead",
                    daemon=True,
                )
                thread.start()
                self._threads.append(thread)

    def of(self, items: Iterator[T]) -> Iterator[T]:
        """The same items, and any error in its turn. No item may wait on another process, since
        the end of the `with` block waits for those that are being made."""
        answers = SimpleQueue[list[T] | BaseException]()  # an empty list is the end

        def make_next() -> None:
            try:
                answers.put([next(items)])
            except StopIteration:
                answers.put([])
            except BaseException as error:
                answers.put(error)

        def answered() -> Iterator[T]:
            while answer := answers.get():
                if isinstance(answer, BaseException):
                    raise answer
                self._requests.put(make_next)
                yield answer.pop()

        if not self._threads:
            return items
        self._requests.put(make_next)
        return answered()

    def _serve(self) -> None:
        while (request := self._requests.get()) and not self._is_closed:
            request()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        for _thread in self._threads:
            self._requests.put(None)
        for thread in self._threads:
            thread.join()
