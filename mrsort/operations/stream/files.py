"""The files that a job's commands are given, and the folder in which each attempt finds them."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.operations.stream.paths import hadoop_path
from mrsort.sizes import MB
from mrsort.storage.base import Store, write_whole
from mrsort.storage.local import scratch_folder
from mrsort.storage.paths import store_of
from mrsort.storage.workspace import local_temp_dir

EXECUTABLE = 0o700  # as Hadoop makes them


def files_by_alias(files: Iterable[str]) -> dict[str, str]:
    """The files to link, each given as `PATH` or `PATH#ALIAS`."""
    linked: dict[str, str] = {}
    for file in files:
        path, _, alias = (file, "", "") if os.path.exists(file) else file.partition("#")
        if store_of(path := hadoop_path(path)).is_distant:
            raise Error(f"{path!r}: a job's own files must be local", remedy="download it first")
        if not os.path.exists(path):
            raise Error(
                f"{path!r}: there is no such file", remedy="check -file, -files and -cacheFile"
            )
        alias = alias or os.path.basename(os.path.abspath(path))
        if "/" in alias or alias in (".", ".."):
            raise Error(
                f"the alias {quote(alias)} is a path", remedy="give a plain file name after the #"
            )
        if not os.path.samefile(linked.setdefault(alias, path), path):
            raise Error(
                f"two files are named {quote(alias)}", remedy="give one an alias, as PATH#ALIAS"
            )
    return linked


class _Sent(NamedTuple):
    path: str  # from the attempt's folder
    mode: int
    size: int | None  # None for a folder


class JobFiles:
    """Copies the job's files to scratch, for every worker to see. `files` maps aliases to paths."""

    def __init__(self, files: Mapping[str, str], scratch: Store) -> None:
        self._aliases, self._scratch = list(files), scratch
        self._sent: list[_Sent] = []
        for alias, path in files.items():
            try:
                if copy := scratch.local_path(f"file-{alias}"):
                    (shutil.copytree if os.path.isdir(path) else shutil.copyfile)(path, copy)
                    os.chmod(copy, EXECUTABLE)
                else:
                    self._send(path, alias, EXECUTABLE)
            except OSError as cause:
                raise Error(f"{path!r}: cannot be copied for the tasks: {cause}") from None

    def _send(self, path: str, name: str, mode: int) -> None:
        if os.path.isdir(path):
            self._sent.append(_Sent(name, mode, None))
            for each in os.scandir(path):
                self._send(each.path, f"{name}/{each.name}", each.stat().st_mode & 0o777)
            return
        with open(path, "rb") as file:
            writer = self._scratch.create(f"file-{len(self._sent)}")
            self._sent.append(
                _Sent(name, mode, write_whole(writer, iter(partial(file.read, MB), b"")))
            )

    @contextmanager
    def folder(self, name: str) -> Iterator[str]:
        """A new folder that has all the files. `name` must be unique to this attempt."""
        if not (shared := self._scratch.local_path("")):
            with scratch_folder(local_temp_dir(), keep=False) as own:
                os.mkdir(folder := own.local_path(name) or "")
                self._fetch_into(folder)
                yield folder
            return
        os.mkdir(folder := os.path.join(shared, name))
        try:
            for alias in self._aliases:
                os.symlink(os.path.join(shared, f"file-{alias}"), os.path.join(folder, alias))
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _fetch_into(self, folder: str) -> None:
        for number, (name, mode, size) in enumerate(self._sent):
            path = os.path.join(folder, name)
            if size is None:
                os.mkdir(path)
                continue
            with (
                self._scratch.open_range(f"file-{number}", 0, size) as sent,
                open(path, "wb") as file,
            ):
                file.writelines(sent.chunks(0, size, MB))
            os.chmod(path, mode)
