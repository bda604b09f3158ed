"""The job record of a run, and the file of `--stats`, which is written on failure too."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from mrsort.counters import Counters
from mrsort.errors import Error
from mrsort.job_record import VERSION, JobRecord, dump_job_record
from mrsort.outputs.base import Output
from mrsort.outputs.names import TEXT_SUFFIXES
from mrsort.outputs.single import FileOutput, StreamOutput, is_stream, open_single
from mrsort.runtime.options import RunOptions
from mrsort.storage import requests
from mrsort.storage.compression import compress
from mrsort.storage.listing import list_files
from mrsort.storage.paths import real_name, store_of
from mrsort.tables.sources import Inputs

if TYPE_CHECKING:
    from mrsort.runtime.resume.work import KeptWork

MAX_INPUTS = 100  # that a record names


class Stats:
    """Enter it before anything is opened. The engine fills in `job_record` as the run goes."""

    step = 0  # of a pipeline, from 1
    kept: "KeptWork | None" = None  # under `--resume`

    def __init__(
        self, name: str, options: RunOptions, inputs: Iterable[str], output: str, rejects: str = ""
    ) -> None:
        self._tally, self._stack = requests.Tally(), ExitStack()
        with requests.counting(self._tally):
            _refuse_to_replace(inputs, output, {"--stats": options.stats, "--rejects": rejects})
        self.options = options
        self.job_record = JobRecord(
            format=VERSION,
            name=name,
            files=[],
            counters=Counters().groups,
            tasks=[],
            partitions=[],
            warnings=[],
            start=time.time(),
            end=time.time(),
            workers=options.workers,
            memory=options.memory,
        )
        self._file: StreamOutput | FileOutput | None = None

    def __enter__(self) -> Self:
        if self.options.stats:
            self._file = open_single(self.options.stats, TEXT_SUFFIXES)
        self._stack.enter_context(requests.counting(self._tally))
        return self

    def describe(self, inputs: Sequence[str], options: dict[str, str]) -> None:
        """What was asked for. Call it first, so that the record of an early failure has it."""
        more = [f"and {len(inputs) - MAX_INPUTS:,} more"] if len(inputs) > MAX_INPUTS else []
        self.job_record["inputs"] = [*map(str, inputs[:MAX_INPUTS]), *more]
        self.job_record["options"] = options

    def note_inputs(self, inputs: Inputs) -> None:
        self.job_record["input_files"] = len(inputs.paths)
        sizes = [source.stamp.size for source in inputs.sources if source.stamp]
        if len(sizes) == len(inputs.sources):  # a pipe has none
            self.job_record["input_bytes"] = sum(sizes)

    def note_requests(self) -> None:
        """Puts the requests to object stores so far among the counters."""
        if counted := requests.totals(self._tally):
            self.job_record["counters"][requests.GROUP] = counted

    def apart(self) -> "Stats":
        """New stats with no file, for a pass that has a record of its own."""
        return Stats(self.job_record["name"], self.options._replace(stats=""), (), "-")

    def prepare(self) -> Output:
        """Writes the record to a draft. Committing the result puts it in place."""
        self.note_requests()
        if not self._file:
            return Output()
        self._file.write([compress(dump_job_record(self.job_record), self._file.compression)])
        self._file.prepare(self.job_record, fsync=self.options.fsync)
        return self._file

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        self._stack.close()
        if not self._file:
            return
        try:
            if failure:
                with suppress(Error, OSError):  # the first failure is the one to report
                    self._write_failure(self._file, failure)
        finally:
            self._file.close()

    def _write_failure(self, file: Output, failure: BaseException) -> None:
        if not file.is_stream:  # whose draft may have the record of a success
            file.close()
            self._file = open_single(file.name, TEXT_SUFFIXES)
        is_stopped = isinstance(failure, BrokenPipeError) or not isinstance(failure, Exception)
        self.job_record["error"] = "it was stopped" if is_stopped else str(failure) or repr(failure)
        self.job_record["files"], self.job_record["end"] = [], time.time()
        self.prepare().commit(fsync=self.options.fsync)


def _refuse_to_replace(inputs: Iterable[str], output: str, side_files: Mapping[str, str]) -> None:
    """Only the output may take an input's place, and nothing may take the output's."""
    files = {option: path for option, path in side_files.items() if not is_stream(path)}
    if not files:
        return
    named = ("/dev/stdin" if path == "-" else path for path in _listed(inputs, files.values()))
    target = real_name("/dev/stdout" if output == "-" else output)
    taken = {target, *map(real_name, named)}
    for option, path in files.items():
        real = real_name(path)
        if real in taken:
            raise Error(
                f"{path}: is already an input or an output", remedy=f"give {option} another name"
            )
        if os.path.dirname(real) == target:
            raise Error(f"{path}: is inside the output", remedy=f"give {option} a name outside it")
        taken.add(real)


def _listed(inputs: Iterable[str], side_files: Collection[str]) -> Iterator[str]:
    """An object store is listed only if a side file is in one."""
    is_any_distant = any(store_of(path).is_distant for path in side_files)
    for given in inputs:
        if is_any_distant or not store_of(given).is_distant:
            yield from (file.path for file in list_files([given]))
