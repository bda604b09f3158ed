"""The plan of a Streaming job: its commands' lines go through the kernel's sort and merge."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

from mrsort._kernel.block import Block, Blocks, Sorter
from mrsort.counters import (
    MAP_OUTPUT_BYTES,
    MAP_OUTPUT_RECORDS,
    REDUCE_INPUT_GROUPS,
    REDUCE_OUTPUT_RECORDS,
    Counters,
)
from mrsort.formats.output import OutputFormat
from mrsort.job_record import UNQUOTED_LINES
from mrsort.keys.codec import KeyCodec, values_codec
from mrsort.operations.stream import aggregate
from mrsort.operations.stream.command import CommandContext, pipe_through, plain_lines
from mrsort.operations.stream.environment import Environment
from mrsort.operations.stream.files import JobFiles
from mrsort.operations.stream.framing import Framer
from mrsort.operations.stream.settings import LineFormat, Settings
from mrsort.operations.stream.startup import SearchPaths, check_startable
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.shuffle.coalesce import coalesce
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.storage.base import Store
from mrsort.storage.errors import SCRATCH_REMEDY, write_error
from mrsort.tables.reader import SplitReader
from mrsort.tables.splits import Split


class Commands(NamedTuple):
    mapper: str
    combiner: str
    reducer: str
    files: Mapping[str, str]  # paths, by the name that the commands know
    environment: Environment
    aggregates: bool  # `aggregate` stands in for the combiner and the reducer


class StreamPlan(Plan[None, None]):
    name = "stream"
    runs = "commands"
    output_format = OutputFormat(UNQUOTED_LINES)
    cuts_compressed_files = False
    _files: JobFiles

    def __init__(
        self, commands: Commands, settings: Settings, longest_line: int, *, lazy: bool
    ) -> None:
        self.shuffle = Shuffle(settings.reducers)
        self._commands, self._settings = commands, settings
        self._longest_line, self._lazy = longest_line, lazy
        self._launch_folder = os.getcwd()

    def key_codec(self) -> KeyCodec:
        order = self._settings.order
        letters = [spec.letters for spec in order.specs] if order else [""]
        return values_codec("r" in each for each in letters)

    def prepare(self, scratch: Store) -> None:
        self._files = JobFiles(self._commands.files, scratch)

    @contextmanager
    def _shell(self, context: TaskContext, split: Split | None = None) -> Iterator[CommandContext]:
        """With no files to link, the commands run where mrsort was started."""
        try:
            environment = self._commands.environment.begin_attempt(
                context.number, split, context.scratch
            )
        except OSError as cause:
            raise write_error(context.scratch.name, cause, SCRATCH_REMEDY) from None
        with self._files.folder(context.prefix) as folder:
            environment["PATH"] = environment.get("PATH", os.defpath) + os.pathsep + folder
            stays = not self._commands.files and os.path.isdir(self._launch_folder)
            paths = SearchPaths(
                self._launch_folder if stays else folder, environment["PATH"], self._launch_folder
            )
            # The first map task checks the reducer too, so that no work is done in vain.
            roles = ["mapper", "combiner"] if split else []
            if not split or not (context.number or self._commands.environment.differs_by_phase()):
                roles.append("reducer")
            for role in roles:
                check_startable(getattr(self._commands, role), role, paths)
            yield CommandContext(context, self._settings, paths, environment, self._longest_line)

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> None:
        settings = self._settings
        texts = _lines_of(reader, context.budget.chunk)
        lines = texts if settings.input_keeps_cr else map(plain_lines, texts)
        framer = (aggregate.AggregateFramer if self._commands.aggregates else Framer)(settings)
        with self._shell(context, reader.split) as shell:
            output = pipe_through(self._commands.mapper, "mapper", lines, shell)
            if not self.shuffle.parts:
                written = self._write(self._rejoined(output, settings.map_lines), context)
                context.counters.add(MAP_OUTPUT_RECORDS, written)
                return
            if self._commands.aggregates:
                collector.combine = aggregate.combine
            elif self._commands.combiner:
                collector.combine = partial(self._combine, framer, shell)
            size = 0
            for text in output:
                pairs = framer.pairs(text, settings.map_lines)
                collector.add(framer.records(pairs), len(pairs.keys), framer.partitions(pairs.keys))
                size += pairs.serialized_size()
            collector.flush()
        # The collector counted its own records, which hold each key twice.
        context.counters.add(MAP_OUTPUT_BYTES, size - context.counters[MAP_OUTPUT_BYTES])

    def _combine(self, framer: Framer, shell: CommandContext, blocks: Blocks) -> Iterator[Block]:
        """Its lines are sorted again, since a loop such as awk's `for (k in n)` has no order."""
        sorter, lines = Sorter(), (block.joined_values()[0] for block in blocks)
        for text in pipe_through(self._commands.combiner, "combiner", lines, shell):
            sorter.add(framer.records(framer.pairs(text, self._sorted_lines())))
        return sorter.blocks(shell.context.budget.block)

    def _sorted_lines(self) -> LineFormat:
        mapped, joint = self._settings.map_lines, self._settings.reduce_joint
        return mapped if mapped.separator == joint else LineFormat(joint)

    def reduce(self, merged: ReduceInput, context: TaskContext) -> None:
        settings, blocks = self._settings, _counting_groups(merged.blocks(), context.counters)
        with self._shell(context) as shell:
            if self._commands.aggregates:
                lines = aggregate.reports(blocks, settings.output_joint, context.diagnostics)
                output = coalesce(lines, context.budget.block)
            else:
                line_format = (
                    settings.reduce_lines if self._commands.reducer else self._sorted_lines()
                )
                output = self._rejoined(self._reducer_lines(blocks, shell), line_format)
            context.counters.add(REDUCE_OUTPUT_RECORDS, self._write(output, context))

    def _reducer_lines(self, blocks: Iterator[Block], shell: CommandContext) -> Iterator[bytes]:
        reducer, lines = self._commands.reducer, (block.joined_values()[0] for block in blocks)
        if first := next(lines, b""):
            yield from pipe_through(reducer, "reducer", chain([first], lines), shell)
            return
        # With no input, Hadoop still runs the reducer, but drops its lines and its counters.
        uncounted = shell._replace(context=shell.context._replace(counters=Counters()))
        for _ in pipe_through(reducer, "reducer", (), uncounted):
            pass

    def _rejoined(self, output: Iterable[bytes], line_format: LineFormat) -> Iterator[bytes]:
        for text in output:
            yield b"".join(line_format.split(text, self._settings.output_joint)[1])

    def _write(self, output: Iterable[bytes], context: TaskContext) -> int:
        name, count = f"part-{context.number:05}", 0
        if not self._lazy:
            context.files.write(name, b"")
        for text in output:
            context.files.write(name, text)
            count += text.count(b"\n")
        return count


def _lines_of(reader: SplitReader, size: int) -> Iterator[bytes]:
    for batch in reader.batches((), size):
        yield batch.joined()
        reader.mapped(batch.count)


def _counting_groups(blocks: Blocks, counters: Counters) -> Iterator[Block]:
    last = None
    for block in blocks:
        groups = block.groups()
        counters.add(REDUCE_INPUT_GROUPS, len(set(groups) - {last}))
        last = groups[-1]
        yield block
