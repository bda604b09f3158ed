"""The client of S3, and of the stores that speak its protocol."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from mrsort.errors import AccessRefusedError, StoreError
from mrsort.storage import requests
from mrsort.storage.objects.client import Client, ObjectInfo
from mrsort.storage.objects.multipart import (
    MultipartUpload,
    abort_upload,
    mark_of,
    uploads_at,
    version_of,
)
from mrsort.storage.objects.retry import TransientError, short_reply
from mrsort.storage.objects.s3_failures import TRANSIENT_CODES, ReplyError
from mrsort.storage.objects.s3_session import call, call_then, locate
from mrsort.storage.objects.upload import Upload
from mrsort.storage.parallel import for_each

PAGE = 1000  # keys, in a listing or a deletion


class S3Client(Client):
    def head(self, url: str) -> ObjectInfo | None:
        try:
            reply = call(url, "head_object")
        except FileNotFoundError:
            return None
        except (AccessRefusedError, ReplyError):
            with suppress(ReplyError):  # a reply to HEAD has no body, so a GET finds the reason
                call(url, "get_object", Range="bytes=0-0")
            raise
        return _info(reply, reply["ContentLength"])

    def get(self, url: str, start: int, stop: int, size: int | None) -> tuple[bytes, ObjectInfo]:
        def check(reply: Any) -> tuple[bytes, ObjectInfo]:
            data, first, total = reply["Body"], 0, reply["ContentLength"]
            if span := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.get("ContentRange", "")):
                first, total = map(int, span.groups())
            requests.count({requests.BYTES_READ: len(data)})
            if first > start or first + len(data) < min(stop, total):
                raise short_reply()
            return data[start - first : stop - first], _info(reply, total)

        try:
            return call_then(url, "get_object", check, Range=f"bytes={start}-{stop - 1}")
        except ReplyError as error:
            # A range that begins past the end is refused, as is any range of an empty object.
            if error.status == 416 and (info := self.head(url)) and info.size <= start:
                return b"", info
            raise

    def _listing(self, url: str, **options: Any) -> Iterator[Any]:
        bucket, prefix = locate(url).values()
        while True:
            page = call(url, "list_objects_v2", Bucket=bucket, Prefix=prefix, **options)
            yield from (*page.get("Contents", ()), *page.get("CommonPrefixes", ()))
            if not page["IsTruncated"]:
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def children(self, folder: str, start: str = "") -> list[str]:
        skipped, listing = len(locate(folder)["Key"]), self._listing(folder + start, Delimiter="/")
        return [name for each in listing if (name := (each.get("Key") or each["Prefix"])[skipped:])]

    def objects_below(self, folder: str) -> dict[str, ObjectInfo]:
        """Leaves out the empty objects by which some tools mark a folder."""
        skipped = len(locate(folder)["Key"])
        return {
            each["Key"][skipped:]: _info(each, each["Size"])
            for each in self._listing(folder)
            if each["Size"] or not each["Key"].endswith("/")
        }

    def is_folder(self, folder: str) -> bool:
        return any(self._listing(folder, MaxKeys=1)) or not locate(folder)["Key"]

    def delete(self, urls: Sequence[str]) -> None:
        for_each(_delete, (urls[at : at + PAGE] for at in range(0, len(urls), PAGE)))

    def clear(self, folder: str) -> bool:
        uploads = uploads_at(folder)
        for_each(lambda upload: abort_upload(*upload), uploads)
        self.delete(urls := [folder + name for name in self.objects_below(folder)])
        return bool(uploads or urls)

    def upload(self, url: str, temp_dir: str) -> Upload:
        return MultipartUpload(url, temp_dir, self._read)

    def _read(self, url: str, start: int, stop: int) -> bytes:
        return self.get(url, start, stop, None)[0]

    def check_writable(self, url: str) -> None:
        upload = MultipartUpload(url, "", self._read)
        try:
            upload.begin()
        finally:
            upload.abort()

    def can_copy_from(self, other: Client) -> bool:
        return isinstance(other, S3Client)


def _info(reply: Any, size: int) -> ObjectInfo:
    return ObjectInfo(size, version_of(reply), mark_of(reply))


def _delete(urls: Sequence[str]) -> None:
    deletion = {"Objects": [{"Key": locate(url)["Key"]} for url in urls], "Quiet": True}
    bucket = locate(urls[0])["Bucket"]
    check = partial(_check_deleted, bucket)
    call_then(urls[0], "delete_objects", check, Bucket=bucket, Delete=deletion)


def _check_deleted(bucket: str, reply: Any) -> None:
    """Raises for any key that was not deleted, which the request's status does not show."""
    for error in reply.get("Errors", ()):
        if (code := error.get("Code")) in TRANSIENT_CODES:
            raise TransientError(f"the store fails ({code})")
        if code != "NoSuchKey":
            problem = f"s3://{bucket}/{error.get('Key')}: access is denied ({code})"
            raise StoreError(problem, remedy="use credentials that may delete there")
