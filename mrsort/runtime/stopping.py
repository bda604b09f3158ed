"""Turns a signal into an exception, so that everything is cleaned up on the way out."""

import signal
import sys

from mrsort.signals import STOP_SIGNALS

_received: list[int] = []


class Stopped(BaseException):
    """A signal has stopped the run. The argument is its number."""


def stop_on_signals() -> None:
    sys.unraisablehook = _recover_stop
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def check_not_stopped() -> None:
    """Raises `Stopped` again, since a job in this process may have caught it by a bare `except`."""
    if _received:
        raise Stopped(_received[0])


def _stop(number: int, _: object) -> None:
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    _received.append(number)
    raise Stopped(number)


def _recover_stop(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finalizer raises, so a stop that came during one is raised again."""
    if isinstance(dropped.exc_value, Stopped):
        sys.setprofile(_stop_at_next_call)
    else:
        sys.__unraisablehook__(dropped)


def _stop_at_next_call(_frame: object, event: str, _argument: object) -> None:
    """Raising also removes this profile function."""
    if event in ("call", "c_call"):
        check_not_stopped()
