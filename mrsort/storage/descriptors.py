"""File descriptors that block, that are pipes, or that a forked process must not keep."""

import errno
import fcntl
import io
import os
import select
from contextlib import suppress
from typing import Protocol
from weakref import WeakSet


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            await_descriptor(descriptor, select.POLLOUT)


def await_descriptor(descriptor: int, event: int) -> None:
    """A pipe may be set not to block. That is shared with other processes, so it stays so."""
    poll = select.poll()
    poll.register(descriptor, event)
    poll.poll()


def widen_pipe(descriptor: int) -> None:
    """At the usual 64 KB, the two ends wake each other often enough to cost a tenth of a sort."""
    with suppress(OSError, AttributeError):  # it is no pipe, or this is not Linux
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


def sync_descriptor(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Not every file system has better."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as cause:
            if cause.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)


class Closable(Protocol):
    def close(self) -> None: ...


_private = WeakSet[Closable]()


def close_on_fork(file: Closable) -> None:
    """For a lock or a socket whose closing says that this process is gone. Any thread may fork."""
    _private.add(file)


def open_lock_file(path: str) -> io.FileIO:
    """Opens or creates a file for `flock`. It is not locked yet, and no fork inherits it."""
    file = io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    close_on_fork(file)
    return file


def _close_private() -> None:
    for file in _private:
        with suppress(OSError):
            file.close()


os.register_at_fork(after_in_child=_close_private)
