"""Turns a signal into an exception, so that everything is cleaned up on the way out."""

import signal

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_received: list[int] = []


class Stopped(BaseException):
    """Its argument is the signal's number."""


def stop_on_signals() -> None:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def check_not_stopped() -> None:
    """A job that runs in this process may have swallowed the exception with a bare `except`."""
    if _received:
        raise Stopped(_received[0])


def _stop(number: int, _: object) -> None:
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    _received.append(number)
    raise Stopped(number)
