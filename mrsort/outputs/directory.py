"""An output directory in Hadoop's layout."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from mrsort.errors import Error, quote
from mrsort.job_record import JOB_RECORD, JobRecord, dump_job_record, load_job_record
from mrsort.outputs.base import Output, StagedOutput, inherit_permissions, sync
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.names import refuse_other_format
from mrsort.outputs.single import open_stream
from mrsort.storage.compression import COMPRESSIONS
from mrsort.storage.workspace import SET_ASIDE, signals_held

SUCCESS = "_SUCCESS"


def open_parts(path: str, compression: str, *, overwrite: bool) -> Output:
    """A job's output: a directory, or all of its parts in turn on standard output for `-`."""
    if compression not in ("", *COMPRESSIONS):
        raise Error(
            f"--compress is {quote(compression)}", remedy=f"give one of {', '.join(COMPRESSIONS)}"
        )
    output = open_stream(path) if path == "-" else DirectoryOutput(path, overwrite=overwrite)
    output.compression = compression
    return output


class DirectoryOutput(StagedOutput):
    is_directory = True

    def __init__(self, path: str, *, overwrite: bool) -> None:
        refuse_other_format(path, (), is_directory=True)
        super().__init__(path)
        self.sizes: dict[str, int] = {}
        self._found = self._identify()
        if self._found and not overwrite:
            raise Error(f"{path}: already exists", remedy="choose a new name, or give --overwrite")
        if self._found:
            self._check_replaceable()
        with self.writing():
            os.makedirs(self.parent, exist_ok=True)
            self.workspace.create()
            os.mkdir(self.draft)

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.target)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def _check_replaceable(self) -> None:
        if not os.path.isdir(self.target):
            raise Error(f"{self.name}: is not a directory", remedy="choose a new name")
        try:
            listed = set(load_job_record(self.target)["files"])
        except Error:
            listed = set()
        with self.writing(), os.scandir(self.target) as entries:
            others = [
                e.name for e in entries if e.name not in listed or e.is_dir(follow_symlinks=False)
            ]
        if others:
            raise Error(
                f"{self.name}: holds {quote(min(others))}, which mrsort did not write",
                remedy="move that away, or choose a new name",
            )

    def spare(self, inputs: Iterable[str]) -> None:
        for path in inputs if self._found else ():
            if path == "-":
                path = "/dev/stdin"
            folders = (
                os.path.realpath(os.path.dirname(path)),
                os.path.dirname(os.path.realpath(path)),
            )
            if self.target in folders and (path != "/dev/stdin" or os.path.isfile(path)):
                raise Error(f"{self.name}: holds the input {path}", remedy="write somewhere else")

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        with self.writing(), open(self.path_of(fragment), "ab") as file:
            file.writelines(chunks)

    def adopt(self, fragment: Fragment) -> None:
        if os.path.lexists(place := self.path_of(fragment)):
            raise Error(
                f"{self.name}: two of its files would be named {quote(os.path.basename(place))}",
                remedy="give the outputs names that differ in more than case",
            )
        with self.writing():
            os.rename(self.staging.locate(fragment.stored), place)

    def path_of(self, fragment: Fragment) -> str:
        name = f"{fragment.name}.{self.compression}" if self.compression else fragment.name
        self.sizes[name] = self.sizes.get(name, 0) + fragment.size
        return os.path.join(self.draft, name)

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        with self.writing():
            job_record["files"] = sorted([*os.listdir(self.draft), SUCCESS, JOB_RECORD])
            for name, data in ((JOB_RECORD, dump_job_record(job_record)), (SUCCESS, b"")):
                with open(os.path.join(self.draft, name), "wb") as file:
                    file.write(data)
            if fsync or self._found:
                for name in (*job_record["files"], "."):
                    sync(os.path.join(self.draft, name))

    def commit(self, *, fsync: bool) -> None:
        with self.writing(), self._turn(), signals_held():
            self._move_into_place()
        if fsync or self._found:
            self.sync_parent()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Runs that commit beside each other take turns, where the file system lets them."""
        descriptor = None
        try:
            with suppress(OSError):
                descriptor = os.open(self.parent, os.O_RDONLY)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def _move_into_place(self) -> None:
        if self._identify() != self._found:
            raise Error(
                f"{self.name}: something else wrote there during this run",
                remedy="choose a new name",
            )
        if not self._found:
            os.rename(self.draft, self.target)
            return
        inherit_permissions(os.stat(self.target), self.draft)
        if not _exchange(self.draft, self.target):
            aside = self.staging.locate(SET_ASIDE)
            os.mkdir(aside)
            os.rename(self.target, os.path.join(aside, os.path.basename(self.target)))
            os.rename(self.draft, self.target)


def _exchange(first: str, second: str) -> bool:
    """Swaps two directories in one step, where the system can."""
    import ctypes

    at_working_directory, rename_exchange = -100, 2
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (at_working_directory, os.fsencode(first), at_working_directory, os.fsencode(second))
    return rename is not None and rename(*paths, rename_exchange) == 0
