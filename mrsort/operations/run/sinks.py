"""Takes a job's output records, and writes them to its task's files."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from mrsort.errors import Error
from mrsort.formats.pairs import LINE_FORMATS
from mrsort.operations.run.errors import Latch
from mrsort.outputs.fragments import part_name
from mrsort.runtime.plan import TaskContext

MAIN = "part"


class Sink(Protocol):
    """Takes one task's output records."""

    def write(self, output: str, key: Any, value: Any) -> None: ...
    def flush(self) -> None: ...


class Writing(Protocol):
    """Opens a sink for each task. `has_main` is whether the task writes the main output."""

    @property
    def format(self) -> str: ...
    def open(
        self, context: TaskContext, phase: str, outputs: Sequence[str], *, has_main: bool
    ) -> Sink: ...


class LineWriting(NamedTuple):
    format: str
    to_stream: bool
    lazy: bool

    def open(
        self, context: TaskContext, phase: str, outputs: Sequence[str], *, has_main: bool
    ) -> Sink:
        if has_main and not self.lazy and not self.to_stream:
            context.files.write(part_name(context.number, MAIN, phase), b"")
        return _LineSink(self, context, phase, tagged=self.to_stream and bool(outputs))


class _LineSink:
    def __init__(
        self, writing: LineWriting, context: TaskContext, phase: str, *, tagged: bool
    ) -> None:
        self._line, self._context = LINE_FORMATS[writing.format], context
        self._phase, self._tagged = phase, tagged
        self._errors = "backslashreplace" if writing.format == "jsonl" else "surrogateescape"
        self._lines: dict[str, list[str]] = {}
        self._room, self._latch = context.budget.chunk, Latch()

    def write(self, output: str, key: Any, value: Any) -> None:
        line = self._line(key, value)
        if self._tagged:
            output, line = MAIN, f"{output}\t{line}"
        self._lines.setdefault(output, []).append(line)
        self._room -= len(line) + 50
        if self._room < 0:
            self.flush()

    def flush(self) -> None:
        held, self._lines, self._room = self._lines, {}, self._context.budget.chunk
        with self._latch:
            for output, lines in held.items():
                data = self._encode("".join(lines))
                self._context.files.write(
                    part_name(self._context.number, output, self._phase), data
                )

    def _encode(self, text: str) -> bytes:
        try:
            return text.encode(errors=self._errors)
        except UnicodeEncodeError as cause:
            half = text[cause.start]
            raise Error(
                f"the job wrote the lone surrogate {half!r}, which UTF-8 cannot hold",
                remedy="remove it, or give --format jsonl",
            ) from None
