"""S3's multipart upload: parts are sent or copied side by side, and appear as one object at once.

S3 takes up to 10,000 parts of 5 MB to 5 GB, though the last may be smaller. An object's size is
not known beforehand, so parts double after each thousand. A small object is a plain PUT.

A request whose reply was lost is sent again, and may then find its own work done. So each object
carries a random mark in its metadata, by which its upload recognises it.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import pairwise
from threading import Lock
from typing import Any

from mrsort.errors import AccessRefusedError, StoreError
from mrsort.sizes import MB
from mrsort.storage import requests
from mrsort.storage.errors import damaged_temp_file
from mrsort.storage.objects.retry import cleanup_retries
from mrsort.storage.objects.s3_failures import ReplyError
from mrsort.storage.objects.s3_session import call, locate
from mrsort.storage.objects.upload import Upload
from mrsort.storage.parallel import MemoryLimit, Threads, cancel_and_wait, shared_threads

MIN_PART, MAX_PARTS = 5 * MB, 10_000
FIRST_PART, COPIED_PART = 8 * MB, 256 * MB
MAX_SENDING = 48 * MB  # in one process's parts in flight, unless a single part is larger
MAX_CREATION_WAIT, MAX_PART_WAIT = 3, 0.5  # seconds, before an abort
SENDERS, COPIERS = 8, 48  # parts under way at once, in one process
MARK = "mrsort"


def part_size(parts_before: int) -> int:
    return FIRST_PART << parts_before // 1000


def version_of(reply: Any) -> str:
    return str(reply.get("ETag", "")).strip('"')


def mark_of(reply: Any) -> int:
    marks = [text for name, text in reply.get("Metadata", {}).items() if name.lower() == MARK]
    return int(marks[0]) if marks and marks[0].isdecimal() and len(marks[0]) < 19 else 0


@cache
def _memory_limit(process: int) -> MemoryLimit:
    return MemoryLimit(MAX_SENDING)


class MultipartUpload(Upload):
    """An upload to S3. `read` fetches a range of another object, for `copy`."""

    def __init__(self, url: str, temp_dir: str, read: Callable[[str, int, int], bytes]) -> None:
        super().__init__(url, temp_dir)
        self._read, self._id = read, ""
        self._lock, self._is_aborted = Lock(), False
        self._creation: Future[None] | None = None
        self._parts: list[Future[str]] = []  # their ETags
        self._sent = self._orphans = 0
        self._metadata = {MARK: str(self.mark)}

    def write(self, data: bytes) -> None:
        super().write(data)
        while self._unsent >= (size := part_size(len(self._parts))):
            self._send(size)

    def begin(self) -> None:
        """Creates the upload, in a thread so that no signal can lose its id."""
        with self._lock:
            if self._is_aborted:
                raise CancelledError
            self._creation = self._creation or Threads(1).start(self._create)
        self._creation.result()

    def _create(self) -> None:
        options = {"Metadata": self._metadata, "on_lost_reply": self._count_orphan}
        self._id = call(self.url, "create_multipart_upload", **options)["UploadId"]

    def _count_orphan(self) -> None:
        self._orphans += 1

    def _send(self, size: int) -> None:
        while self._sent < len(self._parts) and self._parts[self._sent].done():
            self._parts[self._sent].result()  # raises a failure early
            self._sent += 1
        self.begin()
        with _memory_limit(os.getpid()).reserve(size) as release_after:
            data = b"".join(self._unsent_chunks())
            self._drop_unsent()
            self._buffer, self._unsent = [data[size:]], len(data) - size
            release_after(self._add_part(partial(self._send_part, data[:size]), SENDERS))

    def _add_part(self, make: Callable[[dict[str, Any]], str], width: int) -> Future[str]:
        if len(self._parts) == MAX_PARTS:
            raise StoreError(f"{self.url}: is too large for one object", remedy="give --reducers")
        self.begin()
        part = {"UploadId": self._id, "PartNumber": len(self._parts) + 1}
        self._parts.append(shared_threads(width).start(partial(make, part)))
        return self._parts[-1]

    def _send_part(self, data: bytes, part: dict[str, Any]) -> str:
        requests.count({requests.BYTES_WRITTEN: len(data)})
        return str(call(self.url, "upload_part", Body=data, **part)["ETag"])

    def copy(self, source: str, size: int) -> None:
        """Has S3 copy the object as parts. Only bytes that are too few for one are downloaded."""
        start = max(0, MIN_PART - self._unsent) if self._unsent else 0
        if size - start < part_size(len(self._parts)):
            start = size
        if start:
            with _source_intact(source):
                if len(data := self._read(source, 0, start)) < start:
                    raise FileNotFoundError
            super().write(data)
        if start == size:
            self.write(b"")
            return
        if self._unsent:
            self._send(self._unsent)
        count = max(1, (size - start) // max(COPIED_PART, part_size(len(self._parts)) // 2))
        for span in pairwise(start + (size - start) * at // count for at in range(count + 1)):
            self._add_part(partial(self._copy_part, source, *span), COPIERS)
        self.size += size - start

    def _copy_part(self, source: str, start: int, stop: int, part: dict[str, Any]) -> str:
        requests.count({requests.BYTES_COPIED: stop - start})
        origin = {"CopySource": locate(source), "CopySourceRange": f"bytes={start}-{stop - 1}"}
        with _source_intact(source):
            return str(
                call(self.url, "upload_part_copy", **origin, **part)["CopyPartResult"]["ETag"]
            )

    def await_sent(self) -> None:
        for part in self._parts:
            part.result()

    def prepare(self, *, send_all: bool) -> None:
        if self._unsent and (self._parts or send_all):
            self._send(self._unsent)
        self.await_sent()

    def commit(self, replacing: str | None = None) -> None:
        condition = {"IfMatch": f'"{replacing}"'} if replacing else {"IfNoneMatch": "*"}
        try:
            self._complete({} if replacing is None else condition)
        except (ReplyError, FileNotFoundError) as error:
            status = error.status if isinstance(error, ReplyError) else 404
            if status == 501 and replacing is not None:  # no conditional writes
                self._complete({})
            elif status not in (404, 412):
                raise
            elif not self.is_there():
                raise error if replacing is None else FileExistsError from None
        self._id = ""
        self._drop_unsent()

    def _complete(self, condition: dict[str, str]) -> None:
        if self._parts:
            tags = enumerate((part.result() for part in self._parts), 1)
            parts = {"Parts": [{"PartNumber": number, "ETag": tag} for number, tag in tags]}
            options = {"UploadId": self._id, "MultipartUpload": parts, **condition}
            reply = call(self.url, "complete_multipart_upload", **options)
        else:
            requests.count({requests.BYTES_WRITTEN: self.size})
            body = b"".join(self._unsent_chunks())
            reply = call(self.url, "put_object", Body=body, Metadata=self._metadata, **condition)
        self.version = version_of(reply)

    def is_there(self) -> bool:
        with suppress(FileNotFoundError):
            reply = call(self.url, "head_object")
            mark, version = mark_of(reply), version_of(reply)
            if mark == self.mark or (not mark and version == self.version):
                self.version = version
                return True
        return False

    def abort(self) -> None:
        """Aborts the upload, and does so again if a part was in flight, which can outlast that."""
        with self._lock:
            self._is_aborted = True
        self._drop_unsent()
        cancel_and_wait([self._creation] if self._creation else [], MAX_CREATION_WAIT)
        if self._creation and not self._creation.done():
            raise StoreError(f"{self.url}: the store does not answer")
        if upload := self._id:
            self._id, is_sending = "", not all(part.done() for part in self._parts)
            with cleanup_retries():
                cancel_and_wait(self._parts, 0)
                abort_upload(self.url, upload)
                if is_sending:
                    cancel_and_wait(self._parts, MAX_PART_WAIT)
                    abort_upload(self.url, upload)
        if self._orphans:
            with cleanup_retries():
                self._abort_orphans()

    def _abort_orphans(self) -> None:
        """Aborts the uploads begun by requests whose replies were lost. They can be told from
        another run's only by having no parts."""
        for url, other in uploads_at(self.url):
            with suppress(ReplyError, AccessRefusedError):
                if (
                    url == self.url
                    and self._orphans
                    and not call(url, "list_parts", UploadId=other).get("Parts")
                ):
                    abort_upload(url, other)
                    self._orphans -= 1
        self._orphans = 0


@contextmanager
def _source_intact(source: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise damaged_temp_file(source) from None


def uploads_at(prefix: str) -> list[tuple[str, str]]:
    """The URL and id of each open upload under a prefix. Empty if listing them is denied."""
    bucket, key = locate(prefix).values()
    found, after = [], dict[str, str]()
    with suppress(AccessRefusedError):
        while True:
            page = call(prefix, "list_multipart_uploads", Bucket=bucket, Prefix=key, **after)
            for each in page.get("Uploads", ()):
                found.append((f"{prefix.removesuffix(key)}{each['Key']}", each["UploadId"]))
            if not page.get("IsTruncated"):
                break
            after = {name: page.get(f"Next{name}", "") for name in ("KeyMarker", "UploadIdMarker")}
    return found


def abort_upload(url: str, upload: str) -> None:
    try:
        call(url, "abort_multipart_upload", UploadId=upload)
    except ReplyError as error:
        if error.code != "NoSuchUpload":
            raise
