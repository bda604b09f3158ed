"""An output in an object store. Each file is an upload that is kept open until the commit, so
nothing is written twice, and nothing shows before then. Hadoop's S3A committers do the same.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING

from mrsort.errors import StoreError
from mrsort.sizes import MB
from mrsort.storage.base import FOLDER, SUCCESS, Draft, Stamp, Store
from mrsort.storage.errors import changed, not_a_file
from mrsort.storage.local import scratch_folder
from mrsort.storage.memory import MemoryStore
from mrsort.storage.objects.client import ObjectInfo, warn_of_leftovers
from mrsort.storage.objects.commit import Commit
from mrsort.storage.objects.upload import Upload
from mrsort.storage.parallel import for_each, uninterrupted
from mrsort.storage.paths import parent_folders
from mrsort.storage.workspace import new_workspace_path

if TYPE_CHECKING:
    from mrsort.storage.objects.store import ObjectStore


class ObjectDraft(Draft):
    """The draft of a single object. Only this process can write to its `staging`."""

    def __init__(
        self, store: "ObjectStore", url: str, temp_dir: str, replaces: Stamp | None
    ) -> None:
        self.staging: Store = MemoryStore()
        self.shared_file, self.replaces = None, replaces
        self._store, self._client, self._url, self._temp_dir = store, store.client, url, temp_dir
        self._uploads: dict[str, Upload] = {}
        self._current: Upload | None = None
        self._guarded: str | None = None  # the one version that it may replace

    def begin(self) -> None:
        if self._url.endswith("/") or (self.replaces and self.replaces.kind == "folder"):
            raise not_a_file(self._url)
        self._client.check_writable(self._url)

    def _upload(self, name: str) -> Upload:
        """The upload for a file. The previous one is spooled to disk, so only one holds memory."""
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

    def guard(self, stamp: Stamp) -> None:
        if not (info := self._client.head(self._url)) or not stamp.matches(info.stamp(self._url)):
            raise changed(self._url)
        self._guarded = info.version

    def prepare(self, *, fsync: bool) -> None:
        self._uploads[""].prepare(send_all=False)

    def commit(self, *, fsync: bool) -> None:
        try:
            self._uploads[""].commit(self._guarded)
        except FileExistsError:
            raise changed(self._url) from None

    def close(self) -> None:
        try:
            uninterrupted(partial(for_each, methodcaller("abort"), self._uploads.values()))
        except StoreError as error:
            warn_of_leftovers(self._url, "open uploads", error)


class PrefixDraft(ObjectDraft):
    """The draft of a directory: the objects whose keys begin with one prefix."""

    def __init__(self, store: "ObjectStore", url: str, temp_dir: str) -> None:
        self._old, self._stack = store.client.objects_below(url), ExitStack()
        self._folders: set[str] = set()
        replaces = FOLDER if self._old else store.file_stamp(url.removesuffix("/"))
        super().__init__(store, url, temp_dir, replaces)

    def begin(self) -> None:
        self._client.check_writable(self._url + SUCCESS)
        if self._old:  # deletes a name that does not exist, to fail early without permission
            self._client.delete([new_workspace_path(self._url, hidden=True)])
        self.staging = self._stack.enter_context(scratch_folder(self._temp_dir, keep=False))

    def _upload(self, name: str) -> Upload:
        if name not in self._uploads:
            self._folders.update(parent_folders(name))
        return super()._upload(name)

    def stamp(self, name: str) -> Stamp | None:
        return FOLDER if name in self._folders else super().stamp(name)

    def prepare(self, *, fsync: bool) -> None:
        """When replacing a directory, sends all data now, before any old file is deleted."""
        prepare = methodcaller("prepare", send_all=bool(self._old))
        for_each(prepare, self._uploads.values(), grace=0)

    def commit(self, *, fsync: bool) -> None:
        Commit(self._client, self._url, self._old, self._uploads).run(self._temp_dir)

    def close(self) -> None:
        with self._stack:
            super().close()
