"""How what tasks write gets to the output. A run has one strategy, which is chosen at its start.

A delivery gives each task a route, which says where it writes. It then takes the fragments that
the task leaves, in the tasks' order.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from mrsort.outputs.base import Output
from mrsort.outputs.fragments import (
    AS_IT_IS,
    Fragment,
    SharedFilePart,
    TaskFiles,
    read_fragment,
    write_at,
)
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.placement import Placement, staging_for
from mrsort.runtime.progress import Progress
from mrsort.runtime.scheduler import Scheduler
from mrsort.sizes import MB
from mrsort.storage.base import SharedFile, Store
from mrsort.tables.splits import polling

MIN_HELD = 4 * MB
MAX_FETCHED = 2 * MB  # of each of the many files that are fetched at once


class Route(Protocol):
    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        """Runs in the task. `bytes_before` are those of all the rows below its range."""


class _ToStore(NamedTuple):
    staging: Store | None = None  # or else scratch
    max_held: int = 0  # if set, the task offers its output whenever it has this much

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        files = TaskFiles(self.staging or config.scratch, prefix, config.output_encoding)
        if self.max_held:
            files.hand_over_early(reporter.hand_over, self.max_held)
        return files


class _ToOffset(NamedTuple):
    file: SharedFile
    skipped: int  # the preamble, unless this task writes it

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        edge_store = config.scratch if config.is_remote else None
        return SharedFilePart(self.file, self.skipped + bytes_before, prefix, edge_store)


TO_SCRATCH = _ToStore()


class Delivery:
    """Tasks write to scratch, and the main process copies their files to the output."""

    backlog = 2  # reduce tasks for each worker that may be begun and not yet delivered
    keeps = False  # what tasks wrote, for a run that resumes

    def __init__(
        self, output: Output, config: RunConfig, progress: Progress, scheduler: Scheduler
    ) -> None:
        self._output, self._config, self._progress = output, config, progress
        self._scheduler = scheduler

    def map_route(self) -> Route:
        return TO_SCRATCH

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return TO_SCRATCH

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        for fragment in fragments:
            self._copy(fragment, polling(self._read(fragment), self._scheduler.poll))

    def take_early(self, fragment: Fragment) -> None:
        """From a task that is still running, and waits for this."""
        self._copy(fragment, self._read(fragment))

    def finish(self) -> None:
        """Once it has taken the last."""

    def _read(self, fragment: Fragment) -> Iterator[bytes]:
        return read_fragment(self._config.scratch, fragment)

    def _copy(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        if self._output.is_terminal:
            self._progress.stop()
        self._output.append(fragment, chunks)
        self._release(fragment)

    def _release(self, fragment: Fragment) -> None:
        self._config.scratch.remove(fragment.stored)


class StreamDelivery(Delivery):
    """A long task's output flows to the stream as it is read, so it never piles up on disk."""

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return _ToStore(max_held=max(MIN_HELD, 2 * usual_size))


class StagedDelivery(Delivery):
    """The start of each file is written beside the output, and adopted. The rest is copied."""

    def __init__(
        self, output: Output, config: RunConfig, progress: Progress, scheduler: Scheduler
    ) -> None:
        super().__init__(output, config, progress, scheduler)
        self._staged = _ToStore(output.staging)
        if output.is_directory:  # most of whose fragments wait at no cost
            self.backlog = 8

    def map_route(self) -> Route:
        return self._staged

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return self._staged if begins_part or self._config.plan.whole_files else TO_SCRATCH

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        if route is self._staged:
            for fragment in fragments:
                self._output.adopt(fragment)
        else:
            super().take(fragments)


class InStoreDelivery(Delivery):
    """Scratch and the output are in one object store, which copies from the one to the other."""

    backlog = 8

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        from mrsort.storage.parallel import in_parallel

        fragments = list(fragments)
        for fragment, data in zip(
            fragments, in_parallel(self._fetch_small, fragments), strict=True
        ):
            if data is None:
                self._output.copy(fragment, self._config.scratch.url(fragment.stored))
            else:
                self._output.append(fragment, data)
            self._scheduler.poll()

    def _fetch_small(self, fragment: Fragment) -> list[bytes] | None:
        return list(self._read(fragment)) if fragment.size <= MAX_FETCHED else None

    def finish(self) -> None:
        self._output.await_copies()


class CopyTask(NamedTuple):
    number: int
    fragment: Fragment
    file: SharedFile
    offset: int

    @property
    def kind(self) -> str:
        return "copy"

    def run(self, config: RunConfig, reporter: Reporter) -> None:
        write_at(self.file, self.offset, read_fragment(config.scratch, self.fragment))


class SharedCopyDelivery(StagedDelivery):
    """A range's offset in the one file is known once those before it are done. A worker then
    copies it there."""

    _size = _copies = 0

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        for fragment in fragments:
            offset, self._size = self._size, self._size + fragment.size
            if route is self._staged:
                self._output.adopt(fragment)
            else:
                self._copy_aside(fragment, offset)

    def _copy_aside(self, fragment: Fragment, offset: int) -> None:
        assert self._output.shared_file
        task = CopyTask(self._copies, fragment, self._output.shared_file, offset)
        self._copies += 1
        self._scheduler.add_chore(task, lambda _: self._config.scratch.remove(fragment.stored))


class InPlaceDelivery(Delivery):
    """The spills' indexes say where each range belongs in the one file, so tasks write it there."""

    @property
    def _file(self) -> SharedFile:
        assert self._output.shared_file
        return self._output.shared_file

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return _ToOffset(self._file, 0 if begins_part else self._config.plan.preamble_size or 0)

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        for edge in fragments:
            write_at(self._file, int(edge.name), self._read(edge))
            self._config.scratch.remove(edge.stored)


def has_offsets(config: RunConfig) -> bool:
    """Whether the spills say where each range belongs in the output."""
    is_plain = config.plan.preamble_size is not None and config.output_encoding == AS_IT_IS
    return is_plain and not config.scratch.is_distant


def choose_delivery(output: Output, placement: Placement) -> type[Delivery]:
    config = placement.config
    if output.can_copy_from(config.scratch):
        return InStoreDelivery
    if output.shared_file and has_offsets(config) and not placement.merges_inputs:
        return InPlaceDelivery
    if output.shared_file and config.plan.shuffle.ranged and not config.is_remote:
        return SharedCopyDelivery
    if staging_for(output, config):
        return StagedDelivery
    return StreamDelivery if output.is_stream else Delivery
