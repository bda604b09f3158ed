"""Tries a request again, after a wait that doubles, while its failure may pass."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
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
    timeout: float | None  # for each, beside that of its socket


DEFAULT_POLICY, CLEANUP_POLICY = RetryPolicy(THROTTLED_ATTEMPTS, 100, None), RetryPolicy(6, 8, 10)
retry_policy = ContextVar("retry_policy", default=DEFAULT_POLICY)
_jitter = random.SystemRandom()  # which a job's seed neither sets nor feels


class TransientError(Exception):
    """Says what went wrong. `attempts` is for a failure that is worth more or fewer than usual."""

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
    """For cleaning up, which somebody is waiting for."""
    token = retry_policy.set(CLEANUP_POLICY)
    try:
        yield
    finally:
        retry_policy.reset(token)


def retrying(url: str, kind: str, request: Callable[[], T]) -> T:
    """Counts each attempt as a request of that `kind`."""
    deadline, attempts = time.monotonic() + retry_policy.get().seconds, count(1)
    while True:
        attempt = next(attempts)
        requests.count({requests.REQUESTS: 1, f"{requests.REQUESTS} to {kind}": 1})
        try:
            return request()
        except TransientError as error:
            if (
                attempt >= min(error.attempts, retry_policy.get().attempts)
                or time.monotonic() > deadline
            ):
                problem = f"{url}: {error}, in {plural(attempt, 'attempt')}"
                raise StoreError(problem, remedy=error.remedy) from None
        requests.count({requests.RETRIES: 1})
        time.sleep(min(MAX_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * _jitter.uniform(0.5, 1))
