"""Operations on raw file descriptors: pipes, syncing, and closing after a fork."""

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
    """Waits until a non-blocking descriptor is ready. Its mode is shared with other processes, so
    it cannot simply be made blocking."""
    poll = select.poll()
    poll.register(descriptor, event)
    poll.poll()


def widen_pipe(descriptor: int) -> None:
    """Enlarges a pipe's buffer. At the usual 64 KB, wake-ups cost a tenth of a sort."""
    with suppress(OSError, AttributeError):  # it is no pipe, or this is not Linux
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


def sync_descriptor(descriptor: int) -> None:
    """Syncs a file. On macOS, fsync leaves the data in the drive's cache, so this uses F_FULLFSYNC
    where the file system supports it."""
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
    """Has forked children close `file`, whichever thread forks. It is for a lock or a socket whose
    closing tells others that this process has ended."""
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
