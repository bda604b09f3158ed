"""Requests to S3, by way of s3fs. Retries are mrsort's alone, so that each is counted."""

import asyncio
import io
import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import fsspec.asyn
import s3fs

from mrsort.signals import signals_held
from mrsort.storage.objects.retry import TransientError, retry_policy, retrying, short_reply
from mrsort.storage.objects.s3_failures import KEYS_REMEDY, translate_error

T = TypeVar("T")
CONFIG = {"connect_timeout": 5, "read_timeout": 40, "max_pool_connections": 64}
# S3 may send its 200 before it has done the work, so only these show that it has.
RESULTS = {
    "complete_multipart_upload": "ETag",
    "create_multipart_upload": "UploadId",
    "list_objects_v2": "IsTruncated",
    "upload_part_copy": "CopyPartResult",
}
KINDS = {"get": "read", "head": "look up", "list": "list", "delete": "delete", "abort": "delete"}

Settings = tuple[tuple[str, str], ...]
_sessions: dict[tuple[int, Settings], Any] = {}
_answered: set[Settings] = set()  # in this process, or in the one that it was forked from


def _settings() -> Settings:
    return tuple((name, os.environ[name]) for name in sorted(os.environ) if name.startswith("AWS_"))


def _session(settings: Settings) -> Any:
    """This process's session. A fork makes its own, and must not close the one it inherited."""
    if not (files := _sessions.get(key := (os.getpid(), settings))):
        with signals_held():  # the event loop's thread inherits the mask
            fsspec.asyn.get_loop()
        own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        config = CONFIG | own | {"retries": {"total_max_attempts": 1}}
        files = s3fs.S3FileSystem(config_kwargs=config, skip_instance_cache=True)
        files.retries = 1
    return _sessions.setdefault(key, files)


def locate(url: str) -> dict[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    return {"Bucket": bucket, "Key": key}


def call(url: str, method: str, **arguments: Any) -> Any:
    """Calls an S3 operation on the object at `url` or, if a `Bucket` is given, on that."""
    return call_then(url, method, lambda reply: reply, **arguments)


def call_then(
    url: str,
    method: str,
    check: Callable[[Any], T],
    on_lost_reply: Callable[[], None] | None = None,
    **arguments: Any,
) -> T:
    """As `call`, but returns what `check` makes of the reply, whose body has been read. `check` may
    raise TransientError to retry. `on_lost_reply` is called after each failure in which the store
    may have done the work."""
    arguments = arguments if "Bucket" in arguments else locate(url) | arguments
    kind, shown = KINDS.get(method.partition("_")[0], "write"), url.removesuffix("/")

    def request() -> T:
        settings = _settings()
        try:
            files, timeout = _session(settings), retry_policy.get().timeout
            reply = fsspec.asyn.sync(
                files.loop, _request, files, method, arguments, timeout=timeout
            )
        except MemoryError:
            raise
        except Exception as cause:
            error = translate_error(cause, shown, kind, has_answered=settings in _answered)
            if getattr(error, "remedy", "") == KEYS_REMEDY:  # so that they are looked for again
                _sessions.pop((os.getpid(), settings), None)
            if on_lost_reply and isinstance(error, TransientError) and not error.is_throttling:
                on_lost_reply()
            raise error from None
        _answered.add(settings)
        if method in RESULTS and RESULTS[method] not in reply:
            raise short_reply()
        return check(reply)

    return retrying(shown, kind, request)


class _WatchedBody(io.BytesIO):
    last_read = 0.0

    def read(self, size: int | None = -1, /) -> bytes:
        self.last_read = time.monotonic()
        return super().read(size)


async def _request(files: Any, method: str, arguments: dict[str, Any]) -> Any:
    if "Body" in arguments:
        return await _send(files, method, arguments)
    reply = await files._call_s3(method, **arguments)
    if body := reply.get("Body"):
        try:
            reply["Body"] = await body.read()
        finally:
            body.close()
    return reply


async def _send(files: Any, method: str, arguments: dict[str, Any]) -> Any:
    """Sends a body, and times out if it stalls. aiohttp's timeout begins only after the body."""
    body, seconds = _WatchedBody(arguments["Body"]), files.config_kwargs["read_timeout"]
    body.last_read = time.monotonic()
    task = asyncio.ensure_future(files._call_s3(method, **arguments | {"Body": body}))
    try:
        while (left := body.last_read + seconds - time.monotonic()) > 0:
            if (await asyncio.wait([task], timeout=left))[0]:
                return task.result()
        raise TimeoutError
    finally:
        task.cancel()
