"""Workers that are fresh interpreters, for a job that cannot be forked.

The job goes to them pickled, with its code and the present values of all that it names. One that
cannot be pickled is loaded again, if that is sure to give what the main process has.
"""

import decimal
import locale
import logging
import logging.handlers
import mmap
import os
import pickle
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple, NoReturn, Self

from mrsort.runtime.attempt import RunConfig
from mrsort.runtime.executors.channel import Channel
from mrsort.runtime.executors.pickling import pickle_with_code
from mrsort.runtime.executors.reach import Reach, all_loggers
from mrsort.runtime.executors.worker import serve
from mrsort.shuffle.collector import keep_freed_memory

BOOT = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import main; main()"


class _Settings(NamedTuple):
    """The interpreter's settings that a job may depend on. The environment is inherited."""

    argv: list[str]
    locale: str
    decimals: decimal.Context
    recursion_limit: int
    log_levels: dict[str, int] | None  # if records are to go to the main process's handlers

    @classmethod
    def current(cls, *, forwards_logs: bool) -> Self:
        levels = {logger.name: logger.level for logger in all_loggers()}
        return cls(
            argv=sys.argv,
            locale=locale.setlocale(locale.LC_ALL),
            decimals=decimal.getcontext(),
            recursion_limit=sys.getrecursionlimit(),
            log_levels=levels if forwards_logs else None,
        )

    def apply(self, channel: Channel) -> None:
        sys.argv = self.argv
        locale.setlocale(locale.LC_ALL, self.locale)
        decimal.setcontext(self.decimals)
        sys.setrecursionlimit(self.recursion_limit)
        if self.log_levels:
            for name, level in self.log_levels.items():
                logging.getLogger(name).setLevel(level)
            queue: Any = SimpleNamespace(
                put_nowait=lambda entry: channel.send(partial(_log, entry))
            )
            logging.root.addHandler(logging.handlers.QueueHandler(queue))


def _log(entry: logging.LogRecord) -> None:
    logging.getLogger(entry.name).handle(entry)


class _Payload(NamedTuple):
    config: RunConfig
    modules: dict[str, ModuleType]  # which the job imports as it runs
    copied: list[str]  # modules whose state would be lost if they were imported anew


class FreshStart:
    """Spawns workers that load one pickle. That is in a file, so they can all read it at once."""

    def __init__(self, settings: _Settings, pickled: bytes, folder: str | None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._file.writelines([pickle.dumps(settings), pickled])
        self._file.flush()
        # Forked workers agree on `hash(text)`, which a job's partition may rest on.
        seed = os.environ.get("PYTHONHASHSEED", "")
        seed = seed if seed.isdigit() else str(int.from_bytes(os.urandom(4)))
        self._environment = {**os.environ, "PYTHONHASHSEED": seed}

    def spawn(self, channel: Channel) -> int:
        return os.posix_spawn(
            sys.executable,
            [sys.executable, "-c", BOOT, str(os.getpid()), *map(str, sys.path)],
            self._environment,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, channel.fileno(), 0),
                (os.POSIX_SPAWN_DUP2, self._file.fileno(), 1),
            ],
            setpgroup=0,
        )

    def close(self) -> None:
        self._file.close()


def fresh_starts(config: RunConfig, reach: Reach) -> Iterator[FreshStart]:
    """Each way to get the job to a worker, best first."""
    if not sys.executable or getattr(sys, "frozen", False):
        return
    folder = config.scratch.local_path("")
    own = reach.own_modules
    reached = reach.instances(ModuleType) if reach.imports_own_modules else []
    imported = {name: module for name, module in own.items() if module in reached}
    if pickled := _pickle(_Payload(config, imported, list(own)), own.values()):
        yield FreshStart(_Settings.current(forwards_logs=True), pickled, folder)
    plan = config.plan.by_name(own.keys())
    if plan and (pickled := _pickle(_Payload(config._replace(plan=plan), {}, []))):
        yield FreshStart(_Settings.current(forwards_logs=False), pickled, folder)


def _pickle(value: object, modules: Iterable[ModuleType] = ()) -> bytes | None:
    try:
        return pickle_with_code(value, modules)
    except Exception:  # a job's own `__reduce__` may raise anything
        return None


def main() -> NoReturn:
    """A fresh worker's entry point. Descriptor 0 is its socket, and 1 is the pickle's file."""
    channel = Channel(socket.socket(fileno=os.dup(0)), pickle_with_code)
    pickles = mmap.mmap(1, 0, access=mmap.ACCESS_READ)

    def load() -> RunConfig:
        keep_freed_memory()
        try:
            with pickles:
                pickle.load(pickles).apply(channel)
                payload: _Payload = pickle.load(pickles)
        except Exception:
            os._exit(1)  # the main process tries another way
        if not sys.modules.keys().isdisjoint(payload.copied):
            os._exit(1)
        sys.modules.update(payload.modules)
        channel.send(0)
        return payload.config

    serve(channel, int(sys.argv[1]), load)
