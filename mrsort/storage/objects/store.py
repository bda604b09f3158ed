"""An object store behind the storage boundary. A folder is there while some key begins with it."""

import io
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

from mrsort.errors import Error, StoreError
from mrsort.sizes import KB, MB
from mrsort.storage.base import FOLDER, RUNNING, Draft, OpenedInput, Stamp, Store, Writer
from mrsort.storage.objects.client import Client, warn_of_leftovers
from mrsort.storage.objects.draft import ObjectDraft, PrefixDraft
from mrsort.storage.objects.reader import ObjectReader, PrefetchingReader, read_in_order
from mrsort.storage.objects.retry import cleanup_retries
from mrsort.storage.parallel import uninterrupted
from mrsort.storage.reader import RangeStream, Reader
from mrsort.storage.workspace import local_temp_dir, new_workspace_path

S3_SCHEMES = ("s3", "s3a", "s3n")
HEAD = MB + 128 * KB  # of an input, which is enough to sniff most
SCATTERED_PIECE = 4 * MB
LAST_REQUESTS_SECONDS = 0.2
MAX_CLEARINGS = 5


@cache
def client_of(scheme: str) -> Client:
    if scheme in S3_SCHEMES:
        try:
            from mrsort.storage.objects.s3 import S3Client
        except ImportError:
            remedy = "install it with: pip install 'mrsort[s3]'"
            raise StoreError("s3:// needs s3fs", remedy=remedy) from None
        return S3Client()
    from mrsort.storage.objects.filesystem import FileSystemClient, check_scheme

    check_scheme(scheme)
    return FileSystemClient()


@dataclass(unsafe_hash=True)
class ObjectStore(Store):
    """Names are URLs, or are relative to `root`. It holds no connection and no secret, so each
    process that it is sent to uses its own credentials."""

    scheme: str
    root: str = ""
    name: str = ""
    is_scarce: bool = False
    window: int = 32 * MB
    pinned: Stamp | None = None

    is_distant = True

    @property
    def client(self) -> Client:
        return client_of(self.scheme)

    def url(self, name: str) -> str:
        return self.root + name

    def _folder(self, name: str) -> str:
        return self.url(name).removesuffix("/") + "/"

    def open(self, name: str) -> ObjectReader:
        return ObjectReader(self.client, self.url(name), self.pinned)

    def open_range(self, name: str, start: int, stop: int) -> Reader:
        file = read_in_order(self.open(name), start, stop, self.window)
        if start < stop:
            file.fetch(start)
        return file

    def open_input(self, name: str, shown_name: str) -> OpenedInput:
        head = (file := self.open(name)).read(0, HEAD)
        assert file.stamp
        return self.as_of(file.stamp)._stream(name, head)

    def reopen_input(self, name: str) -> OpenedInput:
        return self._stream(name, b"") if self.pinned else self.open_input(name, name)

    def _stream(self, name: str, head: bytes) -> OpenedInput:
        file = self.open(name)
        in_order = read_in_order(file, len(head), file.size(), self.window, head)
        return OpenedInput(RangeStream(in_order), self.pinned, can_reopen=True)

    def open_scattered(self, name: str, spread: int) -> io.RawIOBase:
        file = self.open(name)
        if not spread:
            return RangeStream(file)
        return RangeStream(
            PrefetchingReader(file, range(0, file.size(), SCATTERED_PIECE), 0, spread)
        )

    def as_of(self, stamp: Stamp | None) -> "ObjectStore":
        return replace(self, pinned=stamp)

    def within(self, window: int) -> "ObjectStore":
        return replace(self, window=min(window, self.window))

    def create(self, name: str) -> Writer:
        return self.client.upload(self.url(name), local_temp_dir())

    def remove(self, name: str) -> None:
        self.remove_all([name])

    def remove_all(self, names: Sequence[str]) -> None:
        self.client.delete([*map(self.url, names)])

    def children(self, name: str, start: str = "") -> Sequence[str]:
        return self.client.children(self._folder(name), start)

    def files_below(self, name: str) -> Sequence[str]:
        return [*self.client.objects_below(self._folder(name))]

    def list(self, name: str) -> list[str] | None:
        return [*{each.partition("/")[0] for each in self.files_below(name)}] or None

    def stamp(self, name: str) -> Stamp | None:
        if stamp := self.file_stamp(name):
            return stamp
        return FOLDER if self.client.is_folder(self._folder(name)) else None

    def file_stamp(self, name: str) -> Stamp | None:
        url = self.url(name)
        is_key = "/" in url.partition("://")[2] and not url.endswith("/")
        return info.stamp(url) if is_key and (info := self.client.head(url)) else None

    def draft(self, name: str, *, is_folder: bool, temp_dir: str = "") -> Draft:
        self._refuse_web(name)
        if is_folder:
            return PrefixDraft(self, self._folder(name), local_temp_dir(temp_dir))
        return ObjectDraft(self, name, local_temp_dir(temp_dir), self.stamp(name))

    def can_copy_from(self, other: Store) -> bool:
        return isinstance(other, ObjectStore) and self.client.can_copy_from(other.client)

    def _refuse_web(self, name: str) -> None:
        if self.scheme in ("http", "https"):
            raise Error(
                f"{name}: {self.scheme}:// is only read", remedy="give a path, or an s3:// URL"
            )

    def clear(self) -> None:
        """Repeats until nothing is found, since a request in flight may still add an object."""
        with cleanup_retries():
            for _ in range(MAX_CLEARINGS):
                if not self.client.clear(self.root):
                    return

    @contextmanager
    def scratch(self, parent: str, *, keep: bool, is_scarce: bool) -> Iterator[Store]:
        self._refuse_web(parent)
        if self.scheme == "memory":
            raise Error(f"{parent}: workers do not share it", remedy="give another --temp-dir")
        self.client.is_folder(self._folder(parent))  # or a PUT might create a mistyped bucket
        scratch = ObjectStore(self.scheme, new_workspace_path(parent) + "/", parent, is_scarce)
        is_begun = is_done = False
        try:
            scratch.create(RUNNING).finish()
            is_begun = True
            yield scratch
            is_done = True
        finally:
            if not is_done:  # what a killed worker had sent may still be arriving
                time.sleep(LAST_REQUESTS_SECONDS)
            try:
                uninterrupted((lambda: scratch.remove(RUNNING)) if keep else scratch.clear)
            except StoreError as error:
                if is_begun:
                    warn_of_leftovers(scratch.root, "temporary objects", error)
