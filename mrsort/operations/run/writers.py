"""Takes a job's output records, and writes them to its task's files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

from mrsort._kernel.pairs import KEY_FIRST, PairForm
from mrsort.errors import Error, quote
from mrsort.formats.pairs.blocks import END, HEADER, in_blocks
from mrsort.formats.pairs.codec import frozen, frozen_with_marks, packer
from mrsort.formats.pairs.lines import HEADED_FORMATS, LINE_FORMATS, Line, kernel_form, line_under
from mrsort.operations.run.errors import Latch
from mrsort.outputs.fragments import Fragment, output_of, part_name
from mrsort.runtime.plan import TaskContext
from mrsort.runtime.steps import ONWARD
from mrsort.sizes import KB
from mrsort.storage.base import Store

MAIN = "part"
RECORD_OVERHEAD = 50
MIN_WRITE = 8 * KB  # with many files, each write opens one, so it should not be tiny


class RecordWriter(Protocol):
    """Takes one task's output records."""

    def write(self, output: str, key: Any, value: Any) -> None: ...

    def write_many(self, output: str, pairs: Iterator[Any]) -> tuple[int, tuple[Any, ...]]:
        """Writes the leading pairs that the kernel can format. Returns their number, and the next
        pair, if any."""

    def close(self) -> None: ...


class OutputColumns(NamedTuple):
    """The column names of one step's files."""

    outputs: Collection[str] = ()  # the named ones
    columns: Sequence[str] = ()  # of all the others
    begun: Mapping[str, Sequence[str]] = {}  # the columns of the files that earlier steps wrote to

    def columns_of(self, output: str) -> Sequence[str]:
        return () if output in self.outputs else self.columns


class HeldFile(NamedTuple):
    """An output file, or one step's share of it, that waits in a temporary folder."""

    store: Store
    fragment: Fragment
    layout: OutputColumns

    def columns(self) -> Sequence[str]:
        return self.layout.columns_of(output_of(self.fragment.name))


class WriterFactory(Protocol):
    """Opens a writer for each task. `has_main` is whether the task writes the main output."""

    @property
    def format(self) -> str: ...
    def open(
        self, context: TaskContext, phase: str, layout: OutputColumns, *, has_main: bool
    ) -> RecordWriter: ...


class FileWriterFactory(NamedTuple):
    format: str
    lazy: bool = True
    to_stream: bool = False
    tags_main: bool = False  # its lines too begin with their output's name, on a stream

    def open(
        self, context: TaskContext, phase: str, layout: OutputColumns, *, has_main: bool
    ) -> RecordWriter:
        kind = _LineWriter if self.format in LINE_FORMATS else _PairWriter
        writer = kind(self, layout, context, phase)
        if has_main:
            writer.begin_main()
        return writer


class _FileWriter:
    end = b""  # of each file
    _has_main = False
    _form: PairForm | None

    def __init__(
        self, factory: FileWriterFactory, layout: OutputColumns, context: TaskContext, phase: str
    ) -> None:
        self._factory, self._layout, self._context, self._phase = factory, layout, context, phase
        self._held = defaultdict[str, list[Any]](list)
        self._files: dict[str, str] = {}  # those that are begun, by output
        self._room, self._latch = context.budget.chunk, Latch()

    def _start(self, output: str, file: str) -> bytes:
        """What that file begins with."""
        raise NotImplementedError

    def _joined(self, records: list[Any]) -> bytes:
        raise NotImplementedError

    def write_many(self, output: str, pairs: Iterator[Any]) -> tuple[int, tuple[Any, ...]]:
        if not self._form:
            return 0, tuple(islice(pairs, 1))
        count, used, left = self._form.take(
            pairs, self._held[output], room=self._room, overhead=RECORD_OVERHEAD
        )
        self._room -= used
        if self._room < 0:
            self._flush()
        return count, left

    def _hold(self, output: str, record: str | bytes) -> None:
        self._held[output].append(record)
        self._room -= len(record) + RECORD_OVERHEAD
        if self._room < 0:
            self._flush()

    def begin_main(self) -> None:
        """Creates the main output's part even if it stays empty, unless output is lazy. A stream
        gets only the header."""
        self._has_main = True
        is_needed = (
            bool(self._start(MAIN, "")) if self._factory.to_stream else not self._factory.lazy
        )
        if is_needed:
            self._send(MAIN, b"")

    def _send(self, output: str, data: bytes) -> None:
        if output not in self._files:
            file = self._files[output] = part_name(self._context.number, output, self._phase)
            self._check_columns(file, self._layout.columns_of(output))
            data = self._start(output, file) + data
        self._context.files.write(self._files[output], data)

    def _check_columns(self, file: str, columns: Sequence[str]) -> None:
        is_table = (
            self._factory.format in (*HEADED_FORMATS, "parquet") and not self._factory.to_stream
        )
        if is_table and list(self._layout.begun.get(file, columns)) != list(columns):
            problem = f"two steps write to {quote(file)}, and their output_columns differ"
            raise Error(problem, remedy="give each a path of its own")

    def _flush(self) -> None:
        """Writes what is held. The main output keeps its list, which the kernel may be filling."""
        held, budget = self._held, self._context.budget
        self._held = defaultdict(list, {name: held[name] for name in (MAIN, ONWARD)})
        with self._latch:
            for output, records in held.items():
                if records:
                    self._send(output, self._joined(records))
                    records.clear()
        self._room = max(budget.chunk, min(len(held) * MIN_WRITE, budget.grain // 8))

    def close(self) -> None:
        self._flush()
        for output in self._files if self.end else ():
            self._send(output, self.end)


class _LineWriter(_FileWriter):
    def __init__(
        self, factory: FileWriterFactory, layout: OutputColumns, context: TaskContext, phase: str
    ) -> None:
        super().__init__(factory, layout, context, phase)
        self._line: Line = line_under(layout.columns, factory.format)
        self._named_line, self._named = LINE_FORMATS[factory.format], frozenset(layout.outputs)
        self._to_stream = factory.to_stream
        self._form = None if factory.tags_main else kernel_form(layout.columns, factory.format)

    def write(self, output: str, key: Any, value: Any) -> None:
        line = (self._named_line if output in self._named else self._line)(key, value)
        if self._to_stream and (output != MAIN or self._factory.tags_main):
            output, line = MAIN, self._tagged(output, line)
        self._hold(output, line)

    def _tagged(self, output: str, line: str) -> str:
        tag = output if output in self._named else LINE_FORMATS["tsv"](output, None)[:-1]
        return f"{tag}\t{line}"

    def _start(self, output: str, file: str) -> bytes:
        factory, columns = self._factory, tuple(self._layout.columns_of(output))
        is_first = self._has_main and not self._context.number  # of all that go to a stream
        is_begun = not is_first if factory.to_stream else file in self._layout.begun
        if not columns or factory.format not in HEADED_FORMATS or is_begun:
            return b""
        header = self._line(columns, None)
        return self._joined([self._tagged(MAIN, header) if factory.tags_main else header])

    def _joined(self, records: list[str]) -> bytes:
        text = "".join(records)
        errors = "backslashreplace" if self._factory.format == "jsonl" else "surrogateescape"
        try:
            return text.encode(errors=errors)
        except UnicodeEncodeError as cause:
            half = text[cause.start]
            raise Error(
                f"the job wrote the lone surrogate {half!r}, which UTF-8 cannot hold",
                remedy="remove it, or give --format jsonl",
            ) from None


class _PairWriter(_FileWriter):
    end, _form = END, KEY_FIRST

    def __init__(
        self, factory: FileWriterFactory, layout: OutputColumns, context: TaskContext, phase: str
    ) -> None:
        super().__init__(factory, layout, context, phase)
        self._pack: Callable[[tuple[Any, Any]], bytes] = packer()

    def write(self, output: str, key: Any, value: Any) -> None:
        if output != MAIN and self._factory.to_stream:
            raise one_stream_only(self._factory.format)
        self._hold(output, self._pack((frozen_with_marks(key), frozen(value))))

    def _start(self, output: str, file: str) -> bytes:
        return HEADER

    def _joined(self, records: list[bytes]) -> bytes:
        return in_blocks(records)


def one_stream_only(format: str) -> Error:
    problem = f"the job has several outputs, which one stream of {format} cannot tell apart"
    return Error(problem, remedy="name a directory")
