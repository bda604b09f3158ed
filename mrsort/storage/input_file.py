"""Input files and pipes, read to their true end."""

import io
import os
import resource
import select
import stat
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from mrsort.errors import Error, unreadable
from mrsort.storage.base import await_descriptor, widen_pipe

STANDARD_INPUT = "<stdin>"


class Stamp(NamedTuple):
    """Changes when a file does."""

    size: int
    modified: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ino)


def changed(name: str) -> Error:
    return Error(f"{name}: changed while it was being read", remedy="run again once it is still")


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def list_files(paths: Iterable[str]) -> list[str]:
    """A directory stands for its files in name order, without those that begin with _ or a dot."""
    files = []
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            files.append(path)
            continue
        try:
            names = sorted(name for name in os.listdir(path) if not is_hidden(name))
        except OSError as cause:
            raise unreadable(path, cause) from None
        files += [os.path.join(path, name) for name in names]
    return files


class InputFile(io.FileIO):
    """A read gives less than was asked only at the end. A pipe has no `stamp`."""

    stamp: Stamp | None
    can_reopen: bool
    _shown_name: str
    _has_ended = False

    @classmethod
    def open(cls, path: str, name: str) -> Self:
        try:
            if path == "-" and sys.stdin is None:
                raise Error("standard input is closed", remedy="name an input")
            file = cls(sys.stdin.fileno(), closefd=False) if path == "-" else cls(path)
        except IsADirectoryError:
            raise Error(
                f"{path}: is a folder in an input folder", remedy="name it as an input"
            ) from None
        except OSError as cause:
            raise unreadable(name, cause) from None
        status = os.fstat(file.fileno())
        file.stamp, file._shown_name = Stamp.of(status) if _has_size(status) else None, name
        file.can_reopen = bool(file.stamp) and not _is_descriptor(path)
        if not file.stamp:
            widen_pipe(file.fileno())
        return file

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
        if Stamp.of(os.fstat(self.fileno())) != stamp:
            raise changed(self._shown_name)
        if self.tell() < stamp.size:
            raise EOFError(f"it ends after {self.tell():,} bytes, short of its size")


def _has_size(status: os.stat_result) -> bool:
    """Files under /proc claim to be empty, and those under /sys to be one page."""
    is_made_up = not status.st_blocks and status.st_size == resource.getpagesize()
    return stat.S_ISREG(status.st_mode) and status.st_size > 0 and not is_made_up


def _is_descriptor(path: str) -> bool:
    """Such a path means something else in another process."""
    return path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/"))
