"""Translates a failed request to S3 into a transient error, or an error with a remedy.

No message repeats a server's or a library's own words, which may hold a secret key.
"""

import re
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import botocore.exceptions as failures
from botocore.parsers import ResponseParserError

from mrsort.errors import AccessRefusedError, StoreError, quote
from mrsort.storage.errors import not_found
from mrsort.storage.objects.retry import THROTTLED_ATTEMPTS, TransientError, short_reply

FIRST_CONTACT_ATTEMPTS = 3
TRANSIENT_STATUSES = (408, 500, 502, 504)
TRANSIENT_CODES = (
    *("SlowDown", "RequestTimeout", "InternalError", "ConditionalRequestConflict"),
    *("BadDigest", "IncompleteBody", "XAmzContentSHA256Mismatch"),
)
BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
KEYS_REMEDY = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"


class ReplyError(StoreError):
    """A refusal that a caller may be able to handle, by its code or its HTTP status."""

    code, status = "", 0


def translate_error(error: Exception, url: str, kind: str, *, has_answered: bool) -> Exception:
    if isinstance(error.__cause__, failures.ClientError):  # s3fs wraps botocore's error
        return _translate_reply(error.__cause__.response, url, kind)
    match error:
        # A credentials server may fail briefly when many workers ask it at once.
        case failures.NoCredentialsError() | failures.CredentialRetrievalError() if has_answered:
            return TransientError("no AWS credentials were found", KEYS_REMEDY)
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
                return TransientError(problem, remedy)
            return TransientError(problem, remedy, FIRST_CONTACT_ATTEMPTS)
        case failures.ReadTimeoutError() | TimeoutError():
            return TransientError("the store does not answer")
        case failures.IncompleteReadError() | aiohttp.ClientPayloadError() | ResponseParserError():
            return short_reply()
        case failures.HTTPClientError() if isinstance(error.kwargs.get("error"), ValueError):
            problem = f"{url}: an AWS setting has a character that cannot be sent"
            return StoreError(problem, remedy="look for a line end in the credentials")
        case failures.HTTPClientError() | aiohttp.ClientError() | ConnectionError():
            return TransientError("the connection to the store was lost")
    problem = f"{url}: S3 cannot be used ({type(error).__name__})"
    return StoreError(problem, remedy="check the AWS variables and files, and any login's expiry")


def _host(error: Any) -> str:
    address = error.kwargs.get("endpoint_url") or error.kwargs.get("proxy_url") or ""
    return urlsplit(str(address)).netloc.rpartition("@")[2] or "the store"


def _translate_reply(reply: Any, url: str, kind: str) -> Exception:
    status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = re.sub(r"\W", "", str(reply.get("Error", {}).get("Code") or status))[:60]
    if code == "SlowDown" or "Throttl" in code or status in (429, 503):
        return TransientError(f"the store is too busy ({code})", attempts=THROTTLED_ATTEMPTS)
    if code in TRANSIENT_CODES or status in TRANSIENT_STATUSES:
        return TransientError(f"the store fails ({code})")
    if code == "NoSuchBucket":
        problem = f"{url}: the bucket {quote(url.split('/')[2])} does not exist"
        return StoreError(problem, remedy="check its name, and AWS_ENDPOINT_URL")
    if code in ("NoSuchKey", "404"):
        return not_found(url)
    if code in BAD_CREDENTIALS:
        problem = f"{url}: access is denied, since the store refuses the credentials ({code})"
        return StoreError(problem, remedy=KEYS_REMEDY)
    if status in (401, 403):
        problem = f"{url}: access is denied ({code})"
        kind = "read and list" if kind == "read" else kind  # or a missing object is denied too
        return AccessRefusedError(problem, remedy=f"use credentials that may {kind} there")
    error = ReplyError(f"{url}: the store refuses to {kind} it ({code})")
    error.code, error.status = code, status
    return error
