"""Frees a worker, just forked from a program that has threads, of what belongs to those threads.

A pipe or a socket that it kept open would never end for its reader, and a lock that some thread
held would never be released. What the job itself may use is kept, and so is any file that is not
locked, since holding that harms nobody.
"""

import importlib._bootstrap
import io
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from mrsort.runtime.executors.channel import Channel
from mrsort.runtime.executors.reach import Reach, all_loggers
from mrsort.runtime.executors.threads import await_imports
from mrsort.storage.input_file import input_pipes

LOCKS = (type(threading.Lock()), type(threading.RLock()))


class Inheritance:
    """What a forked worker may keep. It is made in the main process, before the first fork."""

    def __init__(self, job: Reach, *, may_log: bool) -> None:
        log_targets = (
            [sys.stderr, *(logger.handlers for logger in all_loggers())] if may_log else []
        )
        self._job, self._reaches = job, [job, Reach([sys.__stderr__, *log_targets])]
        self._awaits_imports = True

    def before_fork(self) -> None:
        self._awaits_imports = self._awaits_imports and await_imports()

    def after_fork(self, channel: Channel) -> None:
        """Runs in the worker. It resets the locks and thread pools that the job can reach, and
        disables the descriptors that the job cannot."""
        self._forget_imports()
        for buffer in self._instances(io.BufferedWriter):
            with suppress(ValueError, OSError):
                io.BufferedWriter.__init__(buffer, buffer.raw)  # which gives it a new lock
        for lock in self._instances(LOCKS):
            lock._at_fork_reinit()
        # Not imported, since Python refuses that once the main thread has ended.
        pool_type = getattr(sys.modules.get("concurrent.futures.thread"), "ThreadPoolExecutor", ())
        for pool in self._instances(pool_type):  # so that it starts threads of its own
            pool._threads, pool._work_queue = set(), SimpleQueue()
            pool._idle_semaphore = threading.Semaphore(0)
        used = {channel.fileno(), *self._descriptors()}
        _disable_descriptors(
            used, may_hide=any(each.may_hide_descriptors for each in self._reaches)
        )

    def _instances(self, kinds: Any = object) -> list[Any]:
        return [each for reach in self._reaches for each in reach.instances(kinds)]

    def _forget_imports(self) -> None:
        """Undoes the imports that other threads began just before the fork, so they can restart."""
        locks = vars(importlib._bootstrap)["_module_locks"]
        for name, reference in list(locks.items()):
            if (lock := reference()) and lock.owner != threading.get_ident():
                del locks[name]
                spec = getattr(sys.modules.get(name), "__spec__", None)
                if self._awaits_imports and getattr(spec, "_initializing", False):
                    del sys.modules[name]

    def _descriptors(self) -> Iterator[int]:
        for each in self._instances():
            if hasattr(type(each), "fileno"):
                with suppress(Exception):  # it is closed, or has none
                    yield each.fileno()
        if not self._job.packages.isdisjoint(("os", "posix")):
            yield from self._job.instances(int)


def _disable_descriptors(used: set[int], *, may_hide: bool) -> None:
    """Points stray descriptors at a folder, which can be neither read nor written. If they were
    closed, a stale object could reach some other file by the same number. `may_hide` says that the
    job may use more than are known to be `used`."""
    dead_end, inputs = os.open("/", os.O_RDONLY), input_pipes()

    def is_stray(descriptor: int) -> bool:
        status = os.fstat(descriptor)
        if (status.st_dev, status.st_ino) in inputs:
            return True
        # One that is inheritable was handed to the program, for its children to use.
        if descriptor in used or os.get_inheritable(descriptor):
            return False
        if stat.S_ISFIFO(status.st_mode):
            return not may_hide or bool(inputs)  # it may feed an input, by way of some command
        return not may_hide and (stat.S_ISSOCK(status.st_mode) or _is_locked(descriptor))

    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # that of the listing has been closed
            if descriptor > 2 and is_stray(descriptor):
                os.dup2(dead_end, descriptor, inheritable=False)
    os.close(dead_end)


def _is_locked(descriptor: int) -> bool:
    with open(f"/proc/self/fdinfo/{descriptor}") as details:
        return "\nlock:" in details.read()
