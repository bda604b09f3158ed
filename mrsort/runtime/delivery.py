"""How what tasks write gets to the output. A run has one strategy, which is chosen at its start.

A delivery gives each task a route, which says where it writes. It then takes the fragments that
the task leaves, in the tasks' order.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple, Protocol

from mrsort.outputs.base import Output
from mrsort.outputs.fragments import AS_IT_IS, Fragment, read_fragment
from mrsort.outputs.task_files import SharedFilePart, TaskFiles, write_at
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.placement import Placement, staging_for
from mrsort.runtime.progress import Progress
from mrsort.runtime.scheduler import Scheduler
from mrsort.sizes import MB
from mrsort.storage.base import SharedFile, Store
from mrsort.tables.splits import polling

MIN_HELD = 4 * MB  # of a task's output, before it offers that to a stream
MAX_FETCHED = 2 * MB  # of each of the many files that are fetched at once


class Route(Protocol):
    """Where a task writes. It travels with the task, so it is small and can be pickled."""

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        """Runs in the task. `bytes_before` are those of all the rows below its range."""


class ToStore(NamedTuple):
    """The route to files of the task's own."""

    store: Store | None = None  # or else scratch
    max_held: int = 0  # if set, the task offers its output whenever it has this much
    is_kept: bool = False  # so its files get checksums, for a run that resumes

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        store = self.store or config.scratch
        files = TaskFiles(store, prefix, config.output_encoding, are_kept=self.is_kept)
        if self.max_held:
            files.hand_over_early(reporter.hand_over, self.max_held)
        return files


class _ToOffset(NamedTuple):
    """The route to the task's final place in the output's one file."""

    file: SharedFile
    skipped: int  # bytes of the preamble

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        edge_store = config.scratch if config.is_remote else None
        return SharedFilePart(self.file, self.skipped + bytes_before, prefix, edge_store)


TO_SCRATCH = ToStore()


class CopyTask(NamedTuple):
    """Copies a fragment from scratch to its offset in a shared file."""

    number: int
    fragment: Fragment
    file: SharedFile
    offset: int

    @property
    def kind(self) -> str:
        return "copy"

    def run(self, config: RunConfig, reporter: Reporter) -> None:
        write_at(self.file, self.offset, read_fragment(config.scratch, self.fragment))


class DeliveryContext(NamedTuple):
    """What all of a run's deliveries work with."""

    config: RunConfig
    progress: Progress
    scheduler: Scheduler


class Delivery:
    """Tasks write to scratch, and the main process copies their files to the output."""

    backlog = 2  # reduce tasks for each worker that may be begun and not yet delivered
    keeps = False  # whether what tasks wrote stays, for a run that resumes

    def __init__(self, output: Output, context: DeliveryContext) -> None:
        self._output = output
        self._config, self._progress, self._scheduler = context
        self._copy_numbers = count()

    def map_route(self) -> Route:
        return TO_SCRATCH

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return TO_SCRATCH

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        """Delivers what a finished task wrote by way of `route`."""
        for fragment in fragments:
            self._copy(fragment, polling(self._read(fragment), self._scheduler.poll))

    def take_early(self, fragment: Fragment) -> None:
        """Delivers a fragment of a task that is still running, and is waiting for this."""
        self._copy(fragment, self._read(fragment))

    def finish(self) -> None:
        """Is called after the last `take`."""

    def _read(self, fragment: Fragment) -> Iterator[bytes]:
        return read_fragment(self._config.scratch, fragment)

    def _copy(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        if self._output.is_terminal:
            self._progress.stop()
        self._output.append(fragment, chunks)
        self._release(fragment)

    def _release(self, fragment: Fragment) -> None:
        self._config.scratch.remove(fragment.stored)

    def _copy_in_worker(
        self, fragment: Fragment, file: SharedFile, offset: int, then: Callable[[], None]
    ) -> None:
        task = CopyTask(next(self._copy_numbers), fragment, file, offset)
        self._scheduler.add_chore(task, lambda _: then())

    def _skipped_preamble(self, *, begins_part: bool) -> int:
        """The bytes ahead of a part's first row, unless the task writes those itself."""
        return 0 if begins_part else self._config.plan.preamble_size or 0


class StreamDelivery(Delivery):
    """A long task's output flows to the stream as it is read, so it never piles up on disk."""

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return ToStore(max_held=max(MIN_HELD, 2 * usual_size))


class StagedDelivery(Delivery):
    """The start of each file is written beside the output, and adopted. The rest is copied."""

    def __init__(self, output: Output, context: DeliveryContext) -> None:
        super().__init__(output, context)
        self._staged = ToStore(output.staging)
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
        fetched = in_parallel(self._fetch_small, fragments)
        for fragment, data in zip(fragments, fetched, strict=True):
            if data is None:
                self._output.copy(fragment, self._config.scratch.url(fragment.stored))
            else:
                self._output.append(fragment, data)
            self._scheduler.poll()

    def _fetch_small(self, fragment: Fragment) -> list[bytes] | None:
        return list(self._read(fragment)) if fragment.size <= MAX_FETCHED else None

    def finish(self) -> None:
        self._output.await_copies()


class SharedCopyDelivery(StagedDelivery):
    """A range's offset in the one file is known once those before it are done. A worker then
    copies it there."""

    _size = 0  # of the file so far

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        file = _shared_file(self._output)
        for fragment in fragments:
            offset, self._size = self._size, self._size + fragment.size
            if route is self._staged:
                self._output.adopt(fragment)
            else:
                self._copy_in_worker(fragment, file, offset, partial(self._release, fragment))


class InPlaceDelivery(Delivery):
    """The spills' indexes say where each range belongs in the one file, so tasks write it there."""

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        skipped = self._skipped_preamble(begins_part=begins_part)
        return _ToOffset(_shared_file(self._output), skipped)

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        """Only a cluster's tasks leave any: the edges of their ranges, named by their offsets."""
        for edge in fragments:
            write_at(_shared_file(self._output), int(edge.name), self._read(edge))
            self._release(edge)


def _shared_file(output: Output) -> SharedFile:
    assert output.shared_file
    return output.shared_file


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
