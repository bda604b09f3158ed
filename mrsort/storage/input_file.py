"""Local input files and pipes, read to their true end."""

import io
import os
import resource
import select
import stat
import sys
from typing import Any
from weakref import WeakKeyDictionary

from mrsort.errors import Error
from mrsort.storage.base import Kind, OpenedInput, Stamp
from mrsort.storage.descriptors import await_descriptor, widen_pipe
from mrsort.storage.errors import changed

KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
_pipes = WeakKeyDictionary[io.FileIO, tuple[int, int]]()


def stamp_of(file: str | int) -> Stamp | None:
    """The stamp of a path or a descriptor, or None if it cannot be had."""
    try:
        return _stamp(os.stat(file))
    except OSError:
        return None


def _stamp(status: os.stat_result) -> Stamp:
    kind = KINDS.get(stat.S_IFMT(status.st_mode), "other")
    return Stamp(kind, status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)


def open_input_file(path: str, name: str) -> OpenedInput:
    if path == "-" and sys.stdin is None:
        raise Error("standard input is closed", remedy="name an input")
    file = _InputFile(sys.stdin.fileno(), closefd=False) if path == "-" else _InputFile(path)
    status = os.fstat(file.fileno())
    file.stamp, file.shown_name = _stamp(status) if _has_size(status) else None, name
    if not file.stamp:
        widen_pipe(file.fileno())
        _pipes[file] = status.st_dev, status.st_ino
    return OpenedInput(file, file.stamp, can_reopen=bool(file.stamp) and not is_descriptor(path))


def input_pipes() -> set[tuple[int, int]]:
    """The device and inode of each pipe that a run in this process is reading."""
    return {identity for pipe, identity in _pipes.items() if not pipe.closed}


class _InputFile(io.FileIO):
    """A file or pipe whose reads are short only at its end, where it is checked for changes."""

    stamp: Stamp | None
    shown_name: str
    _has_ended = False

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer), 0
        while filled < len(view) and not self._has_ended:
            count: int | None = super().readinto(view[filled:])
            if count is None:  # nothing yet, from a pipe that does not block
                await_descriptor(self.fileno(), select.POLLIN)
            elif count:
                filled += count
            else:
                self._has_ended = True  # a terminal would wait for another Ctrl-D
                if self.stamp:
                    self._check_whole(self.stamp)
        return filled

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._has_ended = False
        return super().seek(offset, whence)

    def _check_whole(self, stamp: Stamp) -> None:
        if not stamp.matches(stamp_of(self.fileno())):
            raise changed(self.shown_name)
        if self.tell() < stamp.size:
            raise EOFError(f"it ends after {self.tell():,} bytes, short of its size")


def _has_size(status: os.stat_result) -> bool:
    """Whether `st_size` is true. Files in /proc claim to be empty, and those in /sys one page."""
    is_made_up = not status.st_blocks and status.st_size == resource.getpagesize()
    return stat.S_ISREG(status.st_mode) and status.st_size > 0 and not is_made_up


def is_descriptor(path: str) -> bool:
    """Whether a path names a descriptor, and so means something else in another process."""
    return path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/"))
