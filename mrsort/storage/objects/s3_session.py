"""Requests to S3, by way of s3fs, and what their failures mean.

Retries are mrsort's alone, so that each is counted. No message repeats a server's or a library's
own words, which may hold a key.
"""

import errno
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from mrsort.errors import AccessRefusedError, StoreError, quote
from mrsort.signals import signals_held
from mrsort.storage.objects.retry import (
    THROTTLED_ATTEMPTS,
    PassingError,
    patience,
    retrying,
    short_reply,
)

try:
    import aiohttp
    import botocore.exceptions as failures
    import fsspec.asyn
    import s3fs
    from botocore.parsers import ResponseParserError
except ImportError:
    raise StoreError(
        "s3:// needs s3fs", remedy="install it with: pip install 'mrsort[s3]'"
    ) from None

T = TypeVar("T")
CONFIG = {"connect_timeout": 5, "read_timeout": 40, "max_pool_connections": 64}
FIRST_CONTACT_ATTEMPTS = 3
PASSING_STATUSES = (408, 500, 502, 504)
PASSING_CODES = (
    *("SlowDown", "RequestTimeout", "InternalError", "ConditionalRequestConflict"),
    *("BadDigest", "IncompleteBody", "XAmzContentSHA256Mismatch"),
)
BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
KEYS_REMEDY = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
# S3 may send its 200 before it has done the work, so only these show that it has.
RESULTS = {
    "complete_multipart_upload": "ETag",
    "create_multipart_upload": "UploadId",
    "list_objects_v2": "IsTruncated",
    "upload_part_copy": "CopyPartResult",
}
KINDS = {"get": "read", "head": "look up", "list": "list", "delete": "delete", "abort": "delete"}


class ReplyError(StoreError):
    """One that a caller may have an answer to."""

    code, status = "", 0


Settings = tuple[tuple[str, str], ...]
_sessions: dict[tuple[int, Settings], Any] = {}
_answered: set[Settings] = set()  # in this process, or in the one that it was forked from


def _settings() -> Settings:
    return tuple((name, os.environ[name]) for name in sorted(os.environ) if name.startswith("AWS_"))


def _session(settings: Settings) -> Any:
    """A forked process needs its own, and must never close the one that it came with."""
    if not (files := _sessions.get(key := (os.getpid(), settings))):
        with signals_held():  # which its thread inherits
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
    """One of S3's operations, on the object at `url` or, with a `Bucket`, on that."""
    return call_then(url, method, lambda reply: reply, **arguments)


def call_then(url: str, method: str, check: Callable[[Any], T], **arguments: Any) -> T:
    """`check` is given each reply, with its body read, and may raise PassingError."""
    place = {} if "Bucket" in arguments else locate(url)
    kind = KINDS.get(method.partition("_")[0], "write")

    def request() -> T:
        settings = _settings()
        try:
            files = _session(settings)
            reply = files.call_s3(method, **place, **arguments, timeout=patience.get().timeout)
            if "Body" in reply:
                reply["Body"] = fsspec.asyn.sync(files.loop, _read_body, reply["Body"])
        except MemoryError:
            raise
        except Exception as error:
            explained = _explained(error, url, kind, has_answered=settings in _answered)
            if getattr(explained, "remedy", "") == KEYS_REMEDY:  # so that they are looked for again
                _sessions.pop((os.getpid(), settings), None)
            raise explained from None
        _answered.add(settings)
        if method in RESULTS and RESULTS[method] not in reply:
            raise short_reply()
        return check(reply)

    return retrying(url, kind, request)


async def _read_body(body: Any) -> Any:
    try:
        return await body.read()
    finally:
        body.close()


def _explained(error: Exception, url: str, kind: str, *, has_answered: bool) -> Exception:
    if isinstance(error.__cause__, failures.ClientError):  # which s3fs has put in its own words
        return _explained_reply(error.__cause__.response, url, kind)
    match error:
        case failures.NoCredentialsError() if has_answered:  # many workers ask for them at once
            return PassingError("no AWS credentials were found", KEYS_REMEDY)
        case failures.NoCredentialsError() | failures.PartialCredentialsError():
            return StoreError(f"{url}: no AWS credentials were found", remedy=KEYS_REMEDY)
        case failures.ProfileNotFound():
            return StoreError(f"{url}: there is no such AWS profile", remedy="check AWS_PROFILE")
        case failures.ParamValidationError() | UnicodeError():
            return StoreError(f"{url}: is not a name in S3", remedy="give s3://BUCKET/KEY")
        case failures.SSLError() if not has_answered:
            problem = f"{url}: no secure connection can be made to {_host(error)}"
            return StoreError(problem, remedy="check AWS_ENDPOINT_URL and AWS_CA_BUNDLE")
        case failures.ConnectionError():
            problem, remedy = (
                f"cannot connect to {_host(error)}",
                "check the network, and AWS_ENDPOINT_URL",
            )
            if has_answered:
                return PassingError(problem, remedy)
            return PassingError(problem, remedy, FIRST_CONTACT_ATTEMPTS)
        case failures.ReadTimeoutError() | TimeoutError():
            return PassingError("the store does not answer")
        case failures.IncompleteReadError() | aiohttp.ClientPayloadError() | ResponseParserError():
            return short_reply()
        case failures.HTTPClientError() | aiohttp.ClientError() | ConnectionError():
            return PassingError("the connection to the store was lost")
    problem = f"{url}: S3 cannot be used ({type(error).__name__})"
    return StoreError(problem, remedy="check the AWS variables and files, and any login's expiry")


def _host(error: Any) -> str:
    address = error.kwargs.get("endpoint_url") or error.kwargs.get("proxy_url") or ""
    return urlsplit(str(address)).netloc.rpartition("@")[2] or "the store"


def _explained_reply(reply: Any, url: str, kind: str) -> Exception:
    status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = re.sub(r"\W", "", str(reply.get("Error", {}).get("Code") or status))[:60]
    if code == "SlowDown" or status in (429, 503):
        return PassingError(f"the store is too busy ({code})", attempts=THROTTLED_ATTEMPTS)
    if code in PASSING_CODES or status in PASSING_STATUSES:
        return PassingError(f"the store fails ({code})")
    if code == "NoSuchBucket":
        problem = f"{url}: the bucket {quote(locate(url)['Bucket'])} does not exist"
        return StoreError(problem, remedy="check its name, and AWS_ENDPOINT_URL")
    if code in ("NoSuchKey", "404"):
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url)
    if code in BAD_CREDENTIALS:
        problem = f"{url}: access is denied, since the store refuses the credentials ({code})"
        return StoreError(problem, remedy=KEYS_REMEDY)
    if status in (401, 403):
        problem = f"{url}: access is denied ({code})"
        return AccessRefusedError(problem, remedy=f"use credentials that may {kind} there")
    error = ReplyError(f"{url}: the store refuses to {kind} it ({code})")
    error.code, error.status = code, status
    return error
