"""An output in an object store. Each file is an upload that is kept open until the commit, so
nothing is written twice, and nothing shows before then. Hadoop's S3A committers do the same.

A store cannot swap two folders, so a folder's commit has steps. At each of them its job record
lists all that is there, and `_SUCCESS` is there only while all of it is of one run:

1. Claim the job record, by a write that fails if another run has changed it.
2. Delete the old `_SUCCESS`, and then the old files that no new one replaces.
3. Put the new job record, then the other files, and then `_SUCCESS`.
"""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from operator import methodcaller
from typing import TYPE_CHECKING

from mrsort.errors import DataWarning, Error, StoreError, printable
from mrsort.sizes import MB
from mrsort.storage.base import FOLDER, JOB_RECORD, SUCCESS, Draft, Stamp, Store
from mrsort.storage.local import scratch_folder
from mrsort.storage.memory import MemoryStore
from mrsort.storage.objects.client import ObjectInfo
from mrsort.storage.objects.retry import hurried
from mrsort.storage.objects.upload import Upload
from mrsort.storage.parallel import for_each, uninterrupted

if TYPE_CHECKING:
    from mrsort.storage.objects.store import ObjectStore


class ObjectDraft(Draft):
    """Of one object. Its `staging` is for this process alone."""

    def __init__(
        self, store: "ObjectStore", url: str, temp_dir: str, replaces: Stamp | None
    ) -> None:
        self.staging: Store = MemoryStore()
        self.shared_file, self.replaces = None, replaces
        self._store, self._client, self._url, self._temp_dir = store, store.client, url, temp_dir
        self._uploads: dict[str, Upload] = {}
        self._current: Upload | None = None

    def begin(self) -> None:
        if self._url.endswith("/") or (self.replaces and self.replaces.kind == "folder"):
            remedy = "name a file, or end a new name in / for parts"
            raise Error(f"{self._url}: is a directory", remedy=remedy)
        self._client.check_writable(self._url)

    def _upload(self, name: str) -> Upload:
        """Only the one that is being written holds memory."""
        if name not in self._uploads:
            self._uploads[name] = self._client.upload(self._url + name, self._temp_dir)
        if self._current and self._current is not self._uploads[name]:
            self._current.release_descriptor()
        self._current = self._uploads[name]
        return self._current

    def adopt(self, staged: str, name: str) -> None:
        with self.staging.open(staged) as file:
            self.append(name, file.chunks(0, file.size(), MB))

    def append(self, name: str, chunks: Iterable[bytes]) -> None:
        upload = self._upload(name)
        for chunk in chunks:
            upload.write(chunk)

    def can_copy_from(self, store: Store) -> bool:
        return self._store.can_copy_from(store)

    def copy(self, name: str, source: str, size: int) -> None:
        self._upload(name).copy(source, size)

    def await_copies(self) -> None:
        for upload in self._uploads.values():
            upload.await_sent()

    def stamp(self, name: str) -> Stamp | None:
        upload = self._uploads.get(name)
        return ObjectInfo(upload.size, "", upload.mark).stamp(upload.url) if upload else None

    def prepare(self, *, fsync: bool) -> None:
        self._uploads[""].prepare(is_thorough=False)

    def commit(self, *, fsync: bool) -> None:
        self._uploads[""].commit()

    def close(self) -> None:
        try:
            uninterrupted(lambda: for_each(methodcaller("withdraw"), self._uploads.values()))
        except StoreError as error:
            self._warn_of_leftovers("open uploads", error)

    def _warn_of_leftovers(self, what: str, error: StoreError) -> None:
        problem = f"{printable(self._url)}: {what} are left behind ({error.reason or error})"
        warnings.warn(f"{problem}; remove them", DataWarning, stacklevel=2)


class FolderDraft(ObjectDraft):
    def __init__(self, store: "ObjectStore", url: str, temp_dir: str) -> None:
        self._old, self._stack = store.client.objects_below(url), ExitStack()
        self._folders: set[str] = set()
        replaces = FOLDER if self._old else store.file_stamp(url.removesuffix("/"))
        super().__init__(store, url, temp_dir, replaces)

    def begin(self) -> None:
        self._client.check_writable(self._url + SUCCESS)
        self.staging = self._stack.enter_context(scratch_folder(self._temp_dir, keep=False))

    def _upload(self, name: str) -> Upload:
        if name not in self._uploads:
            self._folders.update(name[:at] for at, each in enumerate(name) if each == "/")
        return super()._upload(name)

    def stamp(self, name: str) -> Stamp | None:
        return FOLDER if name in self._folders else super().stamp(name)

    def prepare(self, *, fsync: bool) -> None:
        """Where it replaces files, no data is left to send once the first of those is gone."""
        is_thorough = bool(self._old)
        for_each(lambda upload: upload.prepare(is_thorough=is_thorough), self._uploads.values())

    def commit(self, *, fsync: bool) -> None:
        try:
            found = self._client.objects_below(self._url)
            if found != self._old or (found and JOB_RECORD not in found):
                raise FileExistsError
            if self._old:
                uninterrupted(self._replace)
            else:
                self._create()
        except FileExistsError:
            problem = f"{self._url}: something else wrote there during this run"
            raise Error(problem, remedy="choose a new name") from None

    def _put_files(self) -> None:
        files = (self._uploads[name] for name in self._uploads if name not in (JOB_RECORD, SUCCESS))
        for_each(lambda upload: upload.commit(), files)
        uninterrupted(self._uploads[SUCCESS].commit)

    def _create(self) -> None:
        try:
            uninterrupted(lambda: self._uploads[JOB_RECORD].commit(replacing=""))
            self._put_files()
        except FileExistsError:
            raise
        except BaseException:
            uninterrupted(self._take_back)
            raise

    def _take_back(self) -> None:
        """In the opposite order, so that what is left at any step is known to be incomplete."""
        others = [name for name in self._uploads if name not in (JOB_RECORD, SUCCESS)]
        try:
            with hurried():
                record = self._client.head(self._url + JOB_RECORD)
                if record and record.mark in (0, self._uploads[JOB_RECORD].mark):
                    for names in ([SUCCESS], others, [JOB_RECORD]):
                        self._client.delete([self._url + name for name in names])
        except StoreError as error:
            self._warn_of_leftovers("some files", error)

    def _replace(self) -> None:
        self._claim()
        self._client.delete([self._url + SUCCESS])
        try:
            self._client.delete([self._url + name for name in self._old.keys() - self._uploads])
            self._uploads[JOB_RECORD].commit()
            self._put_files()
        except StoreError as error:
            error.add_note(
                f"{self._url} was being replaced, so it is incomplete and has no {SUCCESS}; "
                "run again with --overwrite"
            )
            raise

    def _claim(self) -> None:
        """A blank line more gives the old record another version."""
        url, old = self._url + JOB_RECORD, self._old[JOB_RECORD]
        claim = self._client.upload(url, self._temp_dir)
        try:
            with suppress(FileNotFoundError):  # the commit then fails
                claim.write(self._client.get(url, 0, old.size, old.size)[0] + b"\n")
            claim.prepare(is_thorough=False)
            claim.commit(replacing=old.version)
        finally:
            claim.abandon()

    def close(self) -> None:
        with self._stack:
            super().close()
