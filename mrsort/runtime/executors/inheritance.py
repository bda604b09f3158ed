"""Frees a worker, just forked from a program that has threads, of what belongs to those threads.

A pipe that it kept open would never end for its reader, and a lock that some thread held would
never be released. Only what the job itself may use is kept.
"""

import io
import logging
import os
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from mrsort.runtime.executors.channel import Channel
from mrsort.runtime.executors.reach import Reach
from mrsort.storage.input_file import input_pipes

LOCKS = (type(threading.Lock()), type(threading.RLock()))


def disinherit(reach: Reach, channel: Channel) -> None:
    streams = [sys.stderr, sys.__stderr__, *_log_streams()]
    buffers = [getattr(stream, "buffer", stream) for stream in streams]
    for buffer in [*buffers, *reach.instances(io.BufferedWriter)]:
        if type(buffer) is io.BufferedWriter:
            with suppress(ValueError, OSError):
                io.BufferedWriter.__init__(buffer, buffer.raw)  # which gives it a new lock
    for lock in reach.instances(LOCKS):
        lock._at_fork_reinit()

    holders = [each for each in reach.objects if hasattr(type(each), "fileno")]
    used = _descriptors([channel, *streams, *holders])
    if "os" in reach.packages or "posix" in reach.packages:
        used.update(reach.instances(int))
    _drop_descriptors(used, keeps_files=reach.may_hide_descriptors)


def _log_streams() -> Iterator[object]:
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", ()):
            yield from (getattr(handler, name, None) for name in ("stream", "socket", "sock"))


def _descriptors(holders: Iterable[Any]) -> set[int]:
    found = set()
    for holder in holders:
        with suppress(Exception):  # it is closed, or has none
            found.add(holder.fileno())
    return found


def _drop_descriptors(used: set[int], *, keeps_files: bool) -> None:
    """Each keeps its number, so that a stale object cannot reach some other file by it, and
    becomes a folder, which can be neither read nor written."""
    dead_end, inputs = os.open("/", os.O_RDONLY), input_pipes()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # that of the listing has been closed
            status = os.fstat(descriptor)
            is_pipe = stat.S_ISFIFO(status.st_mode)
            # One that is inheritable was handed to the program, for its children to use.
            is_wanted = descriptor in used or os.get_inheritable(descriptor)
            is_kept = is_wanted or (keeps_files and not is_pipe)
            is_input = is_pipe and (status.st_dev, status.st_ino) in inputs
            if descriptor not in (0, 1, 2, dead_end) and (is_input or not is_kept):
                os.dup2(dead_end, descriptor, inheritable=False)
    os.close(dead_end)
