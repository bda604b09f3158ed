"""Runs one shell command over a stream of lines.

One loop waits on all three of its pipes, and never blocks on any one, so none can deadlock.
"""

import os
import selectors
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from mrsort.errors import Error, TaskFailedError, quote
from mrsort.operations.stream import startup
from mrsort.operations.stream.settings import Settings
from mrsort.runtime.plan import TaskContext
from mrsort.sizes import KB, show_size
from mrsort.storage.descriptors import write_all

PIPE_READ = 256 * KB
HEARTBEAT_SECONDS = 0.2


class CommandContext(NamedTuple):
    """Where a task's commands run."""

    context: TaskContext
    settings: Settings
    paths: startup.SearchPaths
    environment: Mapping[str, str]
    longest_line: int


def pipe_through(
    command: str, role: str, chunks: Iterable[bytes], shell: CommandContext
) -> Iterator[bytes]:
    """Runs the command on chunks of whole lines, and yields its output in whole lines. An empty
    command passes them through."""
    if not command:
        yield from chunks
        return
    errors, held = _ErrorLines(shell.context, shell.settings.reporter_prefix), bytearray()
    try:
        process = subprocess.Popen(
            [startup.SHELL, "-c", command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=shell.paths.folder,
            env=shell.environment,
            process_group=0 if shell.context.is_remote else None,
        )
    except ValueError as cause:
        raise Error(f"the {role} cannot be started: {cause}") from None
    with process:
        try:
            for data in _exchange(process, iter(chunks), errors, shell.context):
                held += data
                if b"\n" in data and len(held) >= shell.context.budget.chunk // 4:
                    end = held.rindex(b"\n") + 1
                    yield plain_lines(held[:end])
                    del held[:end]
                if len(held) > shell.longest_line + PIPE_READ:
                    limit = show_size(shell.longest_line)
                    raise Error(
                        f"the {role} wrote a line of over {limit}", remedy="raise --max-row-size"
                    )
            while process.poll() is None:
                shell.context.heartbeat()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(HEARTBEAT_SECONDS)
        finally:
            if shell.context.is_remote:  # otherwise its children end with the worker's own group
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    if process.returncode:
        _raise_unless_forgiven(command, role, process.returncode, errors, shell)
    if held:
        yield plain_lines(held.removesuffix(b"\n") + b"\n")


def _raise_unless_forgiven(
    command: str, role: str, code: int, errors: "_ErrorLines", shell: CommandContext
) -> None:
    """Raises the error for a command that failed, unless the job forgives non-zero exits."""
    last_line = errors.last_line.decode(errors="replace")
    if problem := startup.failure_to_start(code, last_line):
        raise Error(f"the {role} cannot be started: {problem}")
    ending = f"exited with status {code}" if code > 0 else f"died of signal {-code}"
    problem = startup.lasting_failure(command, code, last_line, shell.paths)
    if not shell.settings.forgives_exits:
        if problem:
            raise Error(f"the {role} {ending}: {problem}")
        raise TaskFailedError(f"the {role} {ending}{errors.last_message()}")
    shell.context.counters.add("Non-zero exits forgiven", 1, "Streaming")
    # A shell passes on a program's death by a signal as 128 more than the signal's number.
    if problem or code < 0 or 128 < code < 128 + signal.NSIG:
        problem = problem or "its output may be cut short; check it"
        shell.context.diagnostics.add("forgiven failures", f"the {role} {ending}", problem)


def plain_lines(text: bytes | bytearray) -> bytes:
    """Turns CRLF into LF. A lone CR stays, though Hadoop would cut a row in two there."""
    return bytes(text).replace(b"\r\n", b"\n")


def _exchange(
    process: "subprocess.Popen[bytes]",
    chunks: Iterator[bytes],
    errors: "_ErrorLines",
    context: TaskContext,
) -> Iterator[bytes]:
    assert process.stdin and process.stdout and process.stderr
    unsent = memoryview(b"")
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.PollSelector() as waiting:
        waiting.register(process.stdin, selectors.EVENT_WRITE)
        waiting.register(process.stdout, selectors.EVENT_READ)
        waiting.register(process.stderr, selectors.EVENT_READ)
        while waiting.get_map():
            context.heartbeat()
            for pipe, _ in waiting.select(HEARTBEAT_SECONDS):
                if pipe.fileobj is process.stdin:
                    unsent = unsent or memoryview(next(filter(None, chunks), b""))
                    if not unsent:
                        waiting.unregister(process.stdin)
                        process.stdin.close()
                    unsent = unsent and _send(pipe.fd, unsent)
                    continue
                if not (data := os.read(pipe.fd, PIPE_READ)):
                    waiting.unregister(pipe.fileobj)
                if pipe.fileobj is process.stderr:
                    errors.add(data)
                elif data:
                    yield data


def _send(descriptor: int, data: memoryview) -> memoryview:
    """Returns what is left. A command such as `head` may stop reading, and the rest is dropped."""
    try:
        return data[os.write(descriptor, data) :]
    except BlockingIOError:
        return data
    except BrokenPipeError:
        return data[:0]


class _ErrorLines:
    """Acts on `reporter:` lines, and passes the others on."""

    def __init__(self, context: TaskContext, prefix: str) -> None:
        self._context, self._held, self.last_line = context, b"", b""
        self._status, self._counter = f"{prefix}status:", f"{prefix}counter:"

    def add(self, data: bytes) -> None:
        """Takes some of the command's standard error. Empty data means its end."""
        *lines, self._held = (self._held + data).split(b"\n")
        if self._held and (not data or len(self._held) > PIPE_READ):
            lines, self._held = [*lines, self._held], b""
        if others := [line for line in lines if not self._report(line.decode(errors="replace"))]:
            self.last_line = others[-1]
            with suppress(OSError):
                write_all(2, b"\n".join(others) + b"\n")

    def _report(self, line: str) -> bool:
        if line.startswith(self._status):
            self._context.details["status"] = line.removeprefix(self._status).strip()[:200]
            return True
        if line.startswith(self._counter):
            with suppress(ValueError):
                group, name, amount = line.removeprefix(self._counter).split(",")
                self._context.counters.add(name, int(amount), group)
                return True
        return False

    def last_message(self) -> str:
        said = self.last_line or self._context.details.get("status")
        return f", after saying {quote(said)}" if said else ""
