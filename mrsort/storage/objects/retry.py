"""Retries requests that fail transiently, with exponential backoff and jitter."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from mrsort.errors import StoreError, plural
from mrsort.storage import requests

T = TypeVar("T")
FIRST_WAIT, MAX_WAIT = 0.1, 6.0
ATTEMPTS = 10
THROTTLED_ATTEMPTS = 14  # a large run may have every fifth of millions of requests turned away


class RetryPolicy(NamedTuple):
    attempts: int
    seconds: float  # after which no attempt begins
    timeout: float | None  # for each attempt, in addition to the socket's own


DEFAULT_POLICY = RetryPolicy(attempts=THROTTLED_ATTEMPTS, seconds=100, timeout=None)
CLEANUP_POLICY = RetryPolicy(attempts=6, seconds=8, timeout=10)
retry_policy = ContextVar("retry_policy", default=DEFAULT_POLICY)
_jitter = random.SystemRandom()  # independent of any seed that a job sets


class TransientError(Exception):
    """A failure that a retry may cure. `attempts` is how many tries it is worth."""

    def __init__(
        self, problem: str, remedy: str = "run again later", attempts: int = ATTEMPTS
    ) -> None:
        super().__init__(problem)
        self.remedy, self.attempts = remedy, attempts
        self.is_throttling = attempts == THROTTLED_ATTEMPTS


def short_reply() -> TransientError:
    return TransientError("the store's reply was cut short")


@contextmanager
def cleanup_retries() -> Iterator[None]:
    """Gives up sooner within the block, since the user is waiting for the run to end."""
    token = retry_policy.set(CLEANUP_POLICY)
    try:
        yield
    finally:
        retry_policy.reset(token)


def retrying(url: str, kind: str, request: Callable[[], T]) -> T:
    """Calls `request` until it succeeds or the policy gives up. Each attempt is counted."""
    policy = retry_policy.get()
    deadline, attempt = time.monotonic() + policy.seconds, 0
    while True:
        attempt += 1
        requests.count({requests.REQUESTS: 1, f"{requests.REQUESTS} to {kind}": 1})
        try:
            return request()
        except TransientError as error:
            if attempt >= min(error.attempts, policy.attempts) or time.monotonic() > deadline:
                problem = f"{url}: {error}, in {plural(attempt, 'attempt')}"
                raise StoreError(problem, remedy=error.remedy) from None
        requests.count({requests.RETRIES: 1})
        time.sleep(min(MAX_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * _jitter.uniform(0.5, 1))
