"""An output directory in Hadoop's layout."""

import os
from collections.abc import Collection, Iterable, Iterator

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error, StoreError, quote
from mrsort.formats.output import OutputFormat
from mrsort.job_record import JobRecord, dump_job_record, load_job_record
from mrsort.outputs.base import Output, StagedOutput
from mrsort.outputs.fragments import Fragment, read_fragment
from mrsort.outputs.names import check_compression, has_no_path, refuse_other_format
from mrsort.outputs.single import open_stream
from mrsort.storage.base import JOB_RECORD, SUCCESS
from mrsort.storage.compression import compression_of
from mrsort.storage.open_files import OpenFile
from mrsort.storage.paths import parent_folders, real_name


def open_parts(
    path: str,
    compression: str,
    *,
    overwrite: bool,
    suffixes: Collection[str] = (),
    temp_dir: str = "",
) -> Output:
    """A job's output: a directory, or all of its parts in turn on standard output for `-`."""
    check_compression(compression)
    if has_no_path(path):
        output: Output = open_stream(path)
    else:
        output = DirectoryOutput(path, overwrite=overwrite, suffixes=suffixes, temp_dir=temp_dir)
    output.compression = compression
    return output


class DirectoryOutput(StagedOutput):
    is_directory = True
    written = OutputFormat()

    def __init__(
        self, path: str, *, overwrite: bool, suffixes: Collection[str] = (), temp_dir: str = ""
    ) -> None:
        """`suffixes` are the format suffixes that the name may have."""
        refuse_other_format(path, suffixes, is_directory=True)
        super().__init__(path, temp_dir)
        self.sizes: dict[str, int] = {}
        self._begun: set[str] = set()
        if self.draft.replaces and self.draft.replaces.kind != "folder":
            raise Error(f"{self.name}: is not a directory", remedy="choose a new name")
        if self.draft.replaces and not overwrite:
            raise Error(f"{path}: already exists", remedy="choose a new name, or give --overwrite")
        with self.writing():
            if self.draft.replaces:
                self._check_replaceable()
            self.draft.begin()

    def _check_replaceable(self) -> None:
        try:
            listed = set(load_job_record(self.name)["files"])
        except StoreError:
            raise
        except Error:
            listed = set()
        folders = {folder for name in listed for folder in parent_folders(name)}
        if self.store.is_distant:
            others = set(self.store.files_below(self.name)) - listed
        else:
            others = set(self._unlisted("", listed, folders))
        if others:
            raise Error(
                f"{self.name}: holds {quote(min(others))}, which mrsort did not write",
                remedy="move that away, or choose a new name",
            )

    def _unlisted(self, folder: str, listed: set[str], folders: set[str]) -> Iterator[str]:
        """The files and folders below `folder` that the old job record does not list."""
        for own_name in self.store.list(os.path.join(self.name, folder)) or ():
            name = os.path.join(folder, own_name)
            is_folder = self.store.kind(os.path.join(self.name, name)) == "folder"
            if name not in (folders if is_folder else listed):
                yield name
            elif is_folder:
                yield from self._unlisted(name, listed, folders)

    def accept(
        self, written: OutputFormat, inputs: Iterable[str], diagnostics: Diagnostics
    ) -> None:
        self.written = written
        self._refuse_to_delete(inputs)
        if compression_of(self.name.rstrip("/")) and not self.compression:
            diagnostics.add_once(self.name, "is a directory, and its files are not compressed")

    def _refuse_to_delete(self, inputs: Iterable[str]) -> None:
        target = real_name(self.name)
        for path in inputs if self.draft.replaces else ():
            if isinstance(path, OpenFile) and not (path := path.own_name):
                continue
            if path == "-":
                path = "/dev/stdin"
            folders = (
                real_name(os.path.dirname(path)),
                os.path.dirname(real_name(path)),
            )
            is_inside = any(f"{folder}/".startswith(f"{target}/") for folder in folders)
            if is_inside and (path != "/dev/stdin" or os.path.isfile(path)):
                raise Error(f"{self.name}: holds the input {path}", remedy="write somewhere else")

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        self._claim(name := self.admit(fragment))
        with self.writing():
            self.draft.append(name, chunks)

    def copy(self, fragment: Fragment, source: str) -> None:
        self._claim(name := self.admit(fragment))
        self.draft.copy(name, source, fragment.size)

    def adopt_as(self, fragment: Fragment, name: str) -> None:
        with self.writing():
            if self._claim(name):
                self.draft.adopt(fragment.stored, name)
            else:  # an earlier step has begun it
                self.draft.append(name, read_fragment(self.draft.staging, fragment))
                self.draft.staging.remove(fragment.stored)

    def _claim(self, name: str) -> bool:
        """Returns whether the file is new. Raises if its name clashes with another."""
        if name in self._begun:
            return False
        if self.draft.stamp(name) or not self._begun.isdisjoint(parent_folders(name)):
            raise Error(
                f"{self.name}: {quote(name)} clashes with another of its files",
                remedy="give files and folders names that differ in more than case",
            )
        self._begun.add(name)
        return True

    def admit(self, fragment: Fragment) -> str:
        self.count(name := self.file_name(fragment.name), fragment)
        return name

    def file_names(self) -> Collection[str]:
        return self.sizes

    def file_name(self, name: str) -> str:
        return name + self.suffix(self.written.suffix)

    def suffix(self, of_format: str) -> str:
        return f"{of_format}.{self.compression}" if self.compression else of_format

    def count(self, name: str, fragment: Fragment) -> None:
        self.sizes[name] = self.sizes.get(name, 0) + fragment.size

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        job_record["files"] = sorted([*self.sizes, SUCCESS, JOB_RECORD])
        with self.writing():
            self.draft.append(JOB_RECORD, [dump_job_record(job_record)])
            self.draft.append(SUCCESS, [])
            self.draft.prepare(fsync=fsync)
