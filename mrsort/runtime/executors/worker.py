"""What a local worker does: it runs the tasks that it is sent, until its main process is gone."""

import os
import select
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from mrsort.outputs.fragments import Fragment
from mrsort.runtime.attempt import Outcome, Reporter, RunConfig, Task, perform
from mrsort.runtime.executors.channel import Channel
from mrsort.runtime.garbage import tune_garbage_collection
from mrsort.signals import STOP_SIGNALS

REPORT_SECONDS = 0.2
PARENT_CHECK_MS = 200


def serve(channel: Channel, parent: int, load: Callable[[], RunConfig]) -> NoReturn:
    try:
        _leave_the_terminal()
        threading.Thread(target=_die_with_parent, args=(channel, parent), daemon=True).start()
        config = load()
        tune_garbage_collection()
        while True:
            outcome = _perform(config, channel.receive(), channel)
            channel.send(outcome.portable(channel.dumps))
    except (EOFError, ConnectionError):
        _die_with_parent(channel, parent)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _leave_the_terminal() -> None:
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)  # standard output is for data, which only the main process writes
    sys.stdout = sys.stderr


def _die_with_parent(channel: Channel, parent: int) -> None:
    """Kills the worker's group once the main process is gone. The socket shows that at once,
    unless some process that a C library forked has it open too."""
    hang_up = select.poll()
    hang_up.register(channel, select.POLLHUP)
    while os.getppid() == parent and not hang_up.poll(PARENT_CHECK_MS):
        pass
    os.killpg(0, signal.SIGKILL)


def _perform(config: RunConfig, task: Task[Any], channel: Channel) -> Outcome:
    next_report = time.monotonic() + REPORT_SECONDS

    def report(done: int) -> None:
        nonlocal next_report
        if time.monotonic() > next_report:
            channel.send(done)
            next_report = time.monotonic() + REPORT_SECONDS

    def hand_over(fragment: Fragment) -> bool:
        channel.send(fragment)
        return bool(channel.receive())

    outcome = perform(config, task, Reporter(report, hand_over))
    with suppress(AttributeError, OSError):
        sys.stderr.flush()
    return outcome
