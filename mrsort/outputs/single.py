"""Outputs that are one stream of bytes: a file, or standard output, a pipe or a device."""

import codecs
import io
import os
import select
import stat
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, TextIO

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.formats.output import OutputFormat
from mrsort.job_record import JobRecord
from mrsort.outputs.base import Output, StagedOutput
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.names import refuse_other_format
from mrsort.stdout import current_stdout
from mrsort.storage.compression import compress, compression_of
from mrsort.storage.descriptors import sync_descriptor, widen_pipe, write_all
from mrsort.storage.errors import not_a_file
from mrsort.storage.open_files import OpenFile

if TYPE_CHECKING:
    from mrsort.outputs.replay import Replay

DESCRIPTORS = {"/dev/stdout": 1, "/dev/stderr": 2}


def is_stream(path: str) -> bool:
    """Whether an output is written to directly, as a pipe is, rather than replaced."""
    if isinstance(path, OpenFile):
        return True
    if path in ("", "-", *DESCRIPTORS) or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def open_single(
    path: str, suffixes: Collection[str] = (), temp_dir: str = ""
) -> "StreamOutput | FileOutput":
    """Opens a file or a stream. An empty path, or `-`, is standard output. `suffixes` are the
    format suffixes that the name may have."""
    refuse_other_format(path, suffixes, is_directory=False)
    output = open_stream(path) if is_stream(path) else FileOutput(path, temp_dir)
    output.compression = compression_of(path)
    return output


def open_stream(path: str) -> "StreamOutput":
    if isinstance(path, OpenFile):
        return _OpenFileOutput(path)
    if path not in ("", "-"):
        return _DescriptorOutput(path, DESCRIPTORS.get(path))
    if (stdout := current_stdout()) is None:
        raise Error("standard output is closed", remedy="name an output")
    # A notebook's stdout has a descriptor too, but that leads to the server's terminal.
    binary = stdout.buffer if isinstance(stdout, io.TextIOWrapper) else None
    if not isinstance(getattr(binary, "raw", binary), io.FileIO):
        return _RedirectedStdout(stdout)
    output = _DescriptorOutput(StreamOutput.name, stdout.fileno())
    with output.writing():
        stdout.flush()
    return output


class StreamOutput(Output):
    name = "standard output"
    is_stream = True
    encoding = "utf-8"  # for a standard output that takes only text
    takes_bytes = True
    _is_empty = True
    _replay: "Replay | None" = None

    def accept(
        self, written: OutputFormat, inputs: Iterable[str], diagnostics: Diagnostics
    ) -> None:
        self.encoding = written.encoding
        if written.has_footer and not self.takes_bytes:
            problem = f"{self.name} takes only text here, and the rows would be {written.name}"
            raise Error(problem, remedy="name an output with -o, or give --format csv or jsonl")

    def begin_attempt(self) -> None:
        from mrsort.outputs.replay import Replay

        self._replay = self._replay or Replay()
        self._replay.rewind()

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        self.write(map(self._replay.unsent, chunks) if self._replay else chunks)

    def write(self, chunks: Iterable[bytes]) -> None:
        with self.writing():
            for chunk in chunks:
                self._send(chunk)
                self._is_empty = False

    def _send(self, chunk: bytes) -> None:
        raise NotImplementedError

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        if self._replay:
            self._replay.finish()
        if self._is_empty and self.compression:
            self.write([compress(b"", self.compression)])


class _DescriptorOutput(StreamOutput):
    def __init__(self, name: str, descriptor: int | None) -> None:
        """With no `descriptor`, the name is opened."""
        self.name, self._is_closed = name, False
        if descriptor is None and os.path.isdir(name):
            raise not_a_file(name)
        with self.writing():
            flags = os.O_WRONLY | os.O_APPEND
            self._descriptor = os.open(name, flags) if descriptor is None else os.dup(descriptor)
        self.is_terminal = os.isatty(self._descriptor)
        self.takes_bytes = not self.is_terminal
        widen_pipe(self._descriptor)

    def _send(self, chunk: bytes) -> None:
        write_all(self._descriptor, chunk)

    def check_open(self) -> None:
        if not self.is_terminal:
            poll = select.poll()
            poll.register(self._descriptor, 0)
            if any(events & select.POLLERR for _, events in poll.poll(0)):
                raise BrokenPipeError

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        super().prepare(job_record, fsync=fsync)
        with self.writing():
            if fsync and stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                sync_descriptor(self._descriptor)

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            os.close(self._descriptor)


class _OpenFileOutput(StreamOutput):
    def __init__(self, file: OpenFile) -> None:
        self.name, self._file = str(file), file

    def _send(self, chunk: bytes) -> None:
        self._file.write(chunk)

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        super().prepare(job_record, fsync=fsync)
        if hasattr(self._file.file, "flush"):
            with self.writing():
                self._file.file.flush()


class _RedirectedStdout(StreamOutput):
    """A `sys.stdout` that has no usable descriptor, as in a notebook or under a test."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout, self.takes_bytes = stdout, isinstance(stdout, io.TextIOWrapper)
        self._decoder: codecs.IncrementalDecoder | None = None

    def _send(self, chunk: bytes) -> None:
        if isinstance(self._stdout, io.TextIOWrapper):
            self._stdout.flush()
            self._stdout.buffer.write(chunk)
        elif self.compression:
            raise Error("standard output takes only text here", remedy="name an output to compress")
        else:
            decoder = self._decoder or codecs.getincrementaldecoder(self.encoding)(
                "surrogateescape"
            )
            self._stdout.write(decoder.decode(chunk))
            self._decoder = decoder


class FileOutput(StagedOutput):
    def __init__(self, path: str, temp_dir: str = "") -> None:
        super().__init__(path, temp_dir)
        with self.writing():
            self.draft.begin()

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        self.write(chunks)

    def write(self, chunks: Iterable[bytes]) -> None:
        with self.writing():
            self.draft.append("", chunks)

    def copy(self, fragment: Fragment, source: str) -> None:
        self.draft.copy("", source, fragment.size)

    def adopt_as(self, fragment: Fragment, name: str) -> None:
        with self.writing():
            self.draft.adopt(fragment.stored, "")

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        if not self.draft.stamp(""):
            self.write([compress(b"", self.compression)])
        with self.writing():
            self.draft.prepare(fsync=fsync)
