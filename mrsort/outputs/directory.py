"""An output directory in Hadoop's layout."""

import os
from collections.abc import Iterable

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, quote
from mrsort.formats.base import OutputFormat
from mrsort.job_record import JOB_RECORD, JobRecord, dump_job_record, load_job_record
from mrsort.outputs.base import Output, StagedOutput
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.names import refuse_other_format
from mrsort.outputs.single import open_stream
from mrsort.storage.compression import COMPRESSIONS, compression_of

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
        if self.draft.replaces and not overwrite:
            raise Error(f"{path}: already exists", remedy="choose a new name, or give --overwrite")
        with self.writing():
            if self.draft.replaces:
                self._check_replaceable()
            self.draft.begin()

    def _check_replaceable(self) -> None:
        if (names := self.store.list(self.name)) is None:
            raise Error(f"{self.name}: is not a directory", remedy="choose a new name")
        try:
            listed = set(load_job_record(self.name)["files"])
        except Error:
            listed = set()
        if others := [name for name in names if name not in listed or self._is_folder(name)]:
            raise Error(
                f"{self.name}: holds {quote(min(others))}, which mrsort did not write",
                remedy="move that away, or choose a new name",
            )

    def _is_folder(self, name: str) -> bool:
        return self.store.kind(os.path.join(self.name, name)) == "folder"

    def accept(
        self, written: OutputFormat, inputs: Iterable[str], diagnostics: Diagnostics
    ) -> None:
        self._refuse_to_delete(inputs)
        if compression_of(self.name.rstrip("/")) and not self.compression:
            diagnostics.add_once(self.name, "is a directory, and its files are not compressed")

    def _refuse_to_delete(self, inputs: Iterable[str]) -> None:
        target = os.path.realpath(self.name)
        for path in inputs if self.draft.replaces else ():
            if path == "-":
                path = "/dev/stdin"
            folders = (
                os.path.realpath(os.path.dirname(path)),
                os.path.dirname(os.path.realpath(path)),
            )
            if target in folders and (path != "/dev/stdin" or os.path.isfile(path)):
                raise Error(f"{self.name}: holds the input {path}", remedy="write somewhere else")

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        with self.writing():
            self.draft.append(self.admit(fragment), chunks)

    def adopt(self, fragment: Fragment) -> None:
        if self.draft.stamp(name := self.admit(fragment)):
            raise Error(
                f"{self.name}: two of its files would be named {quote(name)}",
                remedy="give the outputs names that differ in more than case",
            )
        with self.writing():
            self.draft.adopt(fragment.stored, name)

    def admit(self, fragment: Fragment) -> str:
        """Counts a fragment into its file, and returns that file's name."""
        name = f"{fragment.name}.{self.compression}" if self.compression else fragment.name
        self.sizes[name] = self.sizes.get(name, 0) + fragment.size
        return name

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        job_record["files"] = sorted([*self.sizes, SUCCESS, JOB_RECORD])
        with self.writing():
            self.draft.append(JOB_RECORD, [dump_job_record(job_record)])
            self.draft.append(SUCCESS, [])
            self.draft.prepare(fsync=fsync)
