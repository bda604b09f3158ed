"""The plan of a Streaming job: its commands' lines go through the kernel's sort and merge."""

import os
import pathlib
import shutil
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from mrsort._kernel import native as kernel
from mrsort.counters import MAP_OUTPUT_RECORDS, REDUCE_INPUT_GROUPS, REDUCE_OUTPUT_RECORDS
from mrsort.errors import Error
from mrsort.inputs.reader import SplitReader
from mrsort.keys.cache import BoundedCache
from mrsort.operations.stream.command import Place, pipe_through
from mrsort.operations.stream.keyspecs import text_hash
from mrsort.operations.stream.settings import LineFormat, Settings
from mrsort.runtime.plan import Merged, Plan, Scope
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.order import Blocks, ByteOrder
from mrsort.storage import Folder


class Commands(NamedTuple):
    mapper: str
    combiner: str
    reducer: str
    files: Mapping[str, str]  # paths, by the name that the commands know
    environment: Mapping[str, str]


class StreamPlan(Plan):
    name = "stream"
    runs = "commands"

    def __init__(
        self, commands: Commands, settings: Settings, longest_line: int, *, lazy: bool
    ) -> None:
        self.shuffle = Shuffle(settings.reducers)
        self._commands, self._settings = commands, settings
        self._longest_line, self._lazy = longest_line, lazy
        self._working_folder, self._scratch = os.getcwd(), ""

    def prepare(self, scratch: Folder) -> None:
        """Copies the files to where every worker sees them. Hadoop, too, makes them executable."""
        self._scratch = scratch.path
        for name, path in self._commands.files.items():
            copy = scratch.locate(f"file-{name}")
            try:
                (shutil.copytree if os.path.isdir(path) else shutil.copyfile)(path, copy)
                os.chmod(copy, 0o700)
            except OSError as cause:
                raise Error(f"{path}: cannot be copied for the tasks: {cause}") from None

    @contextmanager
    def _place(self, scope: Scope, variables: Mapping[str, str]) -> Iterator[Place]:
        """With no files to link, the commands run where mrsort was started."""
        folder = os.path.join(self._scratch, scope.prefix)
        os.mkdir(folder)
        for name in self._commands.files:
            os.symlink(os.path.join(self._scratch, f"file-{name}"), os.path.join(folder, name))
        environment = {
            **os.environ,
            **self._settings.environment(),
            "mapreduce_task_partition": str(scope.number),
            **variables,
            **self._commands.environment,
        }
        environment["PATH"] = environment.get("PATH", os.defpath) + os.pathsep + folder
        stays = not self._commands.files and os.path.isdir(self._working_folder)
        try:
            yield Place(
                scope, self._working_folder if stays else folder, environment, self._longest_line
            )
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def map(self, reader: SplitReader, collector: Collector, scope: Scope) -> None:
        settings, path = self._settings, reader.source.path
        uri = f"file:{pathlib.Path(path).as_uri()[7:]}" if path else reader.source.name
        variables = {
            "mapreduce_task_ismap": "true",
            "mapreduce_map_input_file": uri,
            "map_input_file": uri,
        }
        lines = (
            table.data[table.start : table.end].replace(b"\r\n", b"\n")
            for table in reader.tables((), scope.budget.chunk)
        )
        framer = _Framer(settings)
        with self._place(scope, variables) as place:
            output = pipe_through(self._commands.mapper, "mapper", lines, place)
            if not self.shuffle.parts:
                scope.counters.add(
                    MAP_OUTPUT_RECORDS, self._write(output, settings.map_lines, scope)
                )
                return
            if self._commands.combiner:
                collector.combine = partial(self._combine, framer, place)
            for text in output:
                keys, block = framer.frame(text, settings.map_lines)
                collector.add(block, framer.partitions(keys))
            collector.flush()

    def _combine(self, framer: "_Framer", place: Place, blocks: Blocks) -> Iterator[bytes]:
        """Its lines are sorted again, since a loop such as awk's `for (k in n)` has no order."""
        sorter, lines = kernel.Sorter(1), (kernel.values(block)[0] for block in blocks)
        for text in pipe_through(self._commands.combiner, "combiner", lines, place):
            sorter.add(framer.frame(text, self._sorted_lines())[1], b"")
        (count,) = sorter.sort()
        return iter(partial(sorter.take, count, place.scope.budget.block), b"")

    def _sorted_lines(self) -> LineFormat:
        mapped, joint = self._settings.map_lines, self._settings.reduce_joint
        return mapped if mapped.separator == joint else LineFormat(joint)

    def reduce(self, merged: Merged, scope: Scope) -> None:
        def lines() -> Iterator[bytes]:
            last = None
            for block in merged(ByteOrder()):
                keys = kernel.parts(block, kernel.PART_KEY)
                scope.counters.add(REDUCE_INPUT_GROUPS, len(set(keys) - {last}))
                last = keys[-1]
                yield kernel.values(block)[0]

        reducer = self._commands.reducer
        with self._place(scope, {"mapreduce_task_ismap": "false"}) as place:
            output = pipe_through(reducer, "reducer", lines(), place)
            line_format = self._settings.reduce_lines if reducer else self._sorted_lines()
            scope.counters.add(REDUCE_OUTPUT_RECORDS, self._write(output, line_format, scope))

    def _write(self, output: Iterable[bytes], line_format: LineFormat, scope: Scope) -> int:
        name, count = f"part-{scope.number:05}", 0
        if not self._lazy:
            scope.files.write(name, b"")
        for text in output:
            _, lines = line_format.split(text, self._settings.output_joint)
            scope.files.write(name, b"".join(lines))
            count += len(lines)
        return count


class _Framer:
    """Makes records of a command's lines. A record's value is the line that the reducer gets."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        hash_of = settings.partitioning.hash if settings.partitioning else text_hash
        self._chosen = BoundedCache[bytes, int](
            lambda key: hash_of(key) % settings.reducers, weigh=len
        )
        self._encoded = settings.order and BoundedCache(settings.order.encode, weigh=len)

    def frame(self, text: bytes, line_format: LineFormat) -> tuple[list[bytes], bytes]:
        keys, lines = line_format.split(text, self._settings.reduce_joint)
        column = keys if self._encoded is None else list(map(self._encoded.__getitem__, keys))
        return keys, kernel.frame([column], lines, 1)

    def partitions(self, keys: list[bytes]) -> bytes:
        if self._settings.reducers == 1:
            return b""
        return array("I", map(self._chosen.__getitem__, keys)).tobytes()
