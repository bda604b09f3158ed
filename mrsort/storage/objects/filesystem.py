"""The client for fsspec's other stores, which uses only the calls that all of them have.

An object is spooled locally until it is whole. It is then uploaded to a hidden name, and moved.
"""

import errno
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from mrsort.errors import AccessRefusedError, StoreError
from mrsort.sizes import MB
from mrsort.storage import requests
from mrsort.storage.errors import not_found
from mrsort.storage.objects.client import Client, ObjectInfo
from mrsort.storage.objects.retry import TransientError, cleanup_retries, retrying, short_reply
from mrsort.storage.objects.upload import Upload
from mrsort.storage.workspace import WORKSPACE_NAME, new_workspace_path

T = TypeVar("T")
VERSION_FIELDS = (
    "etag",
    "generation",
    "mtime",
    "modify",
    "last_modified",
    "last-modified",
    "created",
)
UNCOMMITTED = re.compile(rf"(^|/)\.{WORKSPACE_NAME}$")


def check_scheme(scheme: str) -> None:
    try:
        import fsspec

        fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise StoreError(
            f"{scheme}:// is no kind of store", remedy="give a path, or an s3:// URL"
        ) from None
    except ImportError as cause:
        problem = f"{scheme}:// needs an fsspec package that is not installed ({cause})"
        raise StoreError(problem, remedy="install that, or give a path") from None


def _call(url: str, kind: str, request: Callable[[Any, str], T]) -> T:
    """Calls `request` with the URL's file system and path, with retries and mrsort's errors."""
    import fsspec

    def attempt() -> T:
        try:
            return request(*fsspec.url_to_fs(url))
        except (TransientError, StoreError, MemoryError):
            raise
        except FileNotFoundError as error:
            cause = error.__cause__
            if isinstance(cause, OSError) and cause.errno not in (None, errno.ENOENT):
                raise TransientError("the store cannot be reached", attempts=3) from None
            raise not_found(url) from None
        except PermissionError:
            problem = f"{url}: access is denied"
            raise AccessRefusedError(
                problem, remedy=f"use credentials that may {kind} there"
            ) from None
        except (ConnectionError, TimeoutError):
            raise TransientError("the connection to the store was lost") from None
        except Exception as error:  # each package has exceptions of its own
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise StoreError(f"{url}: cannot {kind} it ({reason})") from None

    return retrying(url, kind, attempt)


def _info(details: dict[str, Any]) -> ObjectInfo:
    fields = {name.lower(): value for name, value in details.items()}
    return ObjectInfo(details["size"], repr([fields.get(name) for name in VERSION_FIELDS]))


def _details(files: Any, path: str) -> Any:
    files.invalidate_cache()
    return files.info(path)


class FileSystemClient(Client):
    def head(self, url: str) -> ObjectInfo | None:
        with suppress(FileNotFoundError):
            if (details := _call(url, "look up", _details))["type"] != "directory":
                if details["size"] is None:
                    raise _no_ranges(url)
                return _info(details)
        return None

    def get(
        self, url: str, start: int, stop: int, size: int | None
    ) -> tuple[bytes, ObjectInfo | None]:
        info = None
        if size is None:
            if not (info := self.head(url)):
                raise not_found(url)
            size = info.size
        stop = min(stop, size)

        def read(files: Any, path: str) -> bytes:
            data = bytes(files.cat_file(path, start=start, end=stop))
            requests.count({requests.BYTES_READ: len(data)})
            if len(data) > stop - start:
                raise _no_ranges(url)
            if len(data) < stop - start and _details(files, path)["size"] == size:
                raise short_reply()
            return data

        return _call(url, "read", read) if start < stop else b"", info

    def children(self, folder: str, start: str = "") -> list[str]:
        def names(files: Any, path: str) -> list[str]:
            return [
                os.path.basename(each["name"].rstrip("/"))
                + ("/" if each["type"] == "directory" else "")
                for each in files.ls(path, detail=True)
                if each["name"].strip("/") != path.strip("/")
            ]

        found = _call(folder, "list", names) if self.is_folder(folder) else []
        return [name for name in found if name.startswith(start)]

    def objects_below(self, folder: str) -> dict[str, ObjectInfo]:
        """Leaves out uploads that are not yet committed."""
        found = self._all_below(folder).items()
        return {name: info for name, info in found if not UNCOMMITTED.search(name)}

    def _all_below(self, folder: str) -> dict[str, ObjectInfo]:
        def find(files: Any, path: str) -> dict[str, ObjectInfo]:
            found, skipped = files.find(path, detail=True), len(path.strip("/"))
            return {name.lstrip("/")[skipped:].lstrip("/"): _info(found[name]) for name in found}

        return _call(folder, "list", find) if self.is_folder(folder) else {}

    def is_folder(self, folder: str) -> bool:
        with suppress(FileNotFoundError):
            return bool(_call(folder.removesuffix("/"), "look up", _details)["type"] == "directory")
        return False

    def delete(self, urls: Sequence[str]) -> None:
        for url in urls:
            with suppress(FileNotFoundError):
                _call(url, "delete", lambda files, path: files.rm_file(path))

    def clear(self, folder: str) -> bool:
        self.delete(urls := [folder + name for name in self._all_below(folder)])
        with suppress(OSError, StoreError):
            _call(folder, "delete", lambda files, path: files.rmdir(path))
        return bool(urls)

    def upload(self, url: str, temp_dir: str) -> Upload:
        return _MovedUpload(url, temp_dir, self)

    def check_writable(self, url: str) -> None:
        upload = _MovedUpload(url, "", self)
        try:
            upload.prepare(send_all=True)
        finally:
            upload.abort()


def _no_ranges(url: str) -> StoreError:
    return StoreError(f"{url}: cannot be read by ranges", remedy="pipe it in, as from curl")


class _MovedUpload(Upload):
    def __init__(self, url: str, temp_dir: str, client: Client) -> None:
        super().__init__(url, temp_dir)
        self._client, self._hidden, self._in_memory = client, "", 0

    def write(self, data: bytes) -> None:
        super().write(data)
        self._in_memory += len(data)
        if self._in_memory > 8 * MB:
            self._in_memory = 0
            self.release_descriptor()

    def await_sent(self) -> None:
        pass

    def prepare(self, *, send_all: bool) -> None:
        def send(files: Any, path: str) -> None:
            files.makedirs(os.path.dirname(path), exist_ok=True)
            with files.open(path, "wb") as file:
                for chunk in self._unsent_chunks():
                    file.write(chunk)

        self._hidden = new_workspace_path(os.path.dirname(self.url), hidden=True)
        requests.count({requests.BYTES_WRITTEN: self.size})
        _call(self._hidden, "write", send)
        self._drop_unsent()

    def commit(self, replacing: str | None = None) -> None:
        from fsspec import AbstractFileSystem

        def move(files: Any, path: str) -> None:
            hidden = os.path.join(os.path.dirname(path), os.path.basename(self._hidden))
            if type(files).mv is AbstractFileSystem.mv:  # which takes a name for a pattern
                files.cp_file(hidden, path)
                files.rm_file(hidden)
            else:
                files.mv(hidden, path)

        if replacing is not None and self._stored_version() != replacing:
            raise FileExistsError
        _call(self.url, "write", move)
        self._hidden, self.version = "", self._stored_version()

    def _stored_version(self) -> str:
        return found.version if (found := self._client.head(self.url)) else ""

    def is_there(self) -> bool:
        return bool(self.version) and self.version == self._stored_version()

    def abort(self) -> None:
        self._drop_unsent()
        hidden, self._hidden = self._hidden, ""
        with cleanup_retries():
            self._client.delete([hidden] if hidden else [])
