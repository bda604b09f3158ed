"""Deliveries that leave what tasks wrote in the kept folder, for as long as they can."""

import copy
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from mrsort.errors import Error
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, TaskFiles
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.delivery import TO_SCRATCH, CopyTask, Delivery, Route, has_offsets
from mrsort.runtime.progress import Progress
from mrsort.runtime.resume.tasks import TaskJournal
from mrsort.runtime.scheduler import Scheduler
from mrsort.storage.base import Store

IN_PLACE, PROBE = "output", "probe"


class _ToKept(NamedTuple):
    store: Store

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        return TaskFiles(self.store, prefix, config.output_encoding, are_kept=True)


class _ToKeptOffset(NamedTuple):
    store: Store
    skipped: int  # the preamble, unless this task writes it

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        return _PartInPlace(self.store, self.skipped + bytes_before)


class _PartInPlace(TaskFiles):
    def __init__(self, store: Store, offset: int) -> None:
        super().__init__(store.shared(IN_PLACE)(offset, None), "", are_kept=True)
        self._offset = offset

    def finish(self) -> list[Fragment]:
        return [each._replace(stored=IN_PLACE, offset=self._offset) for each in super().finish()]


class CopyingDelivery(Delivery):
    """The output gets a copy of each fragment."""

    backlog, keeps = 8, True

    def map_route(self) -> Route:
        return _ToKept(self._config.scratch)

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return self.map_route()

    def _release(self, fragment: Fragment) -> None:
        pass


class MovingDelivery(Delivery):
    """Each file of the output is put together where it is kept, and is moved at the very end. A
    worker copies each later fragment onto the file's first."""

    keeps = True

    def __init__(
        self,
        output: Output,
        config: RunConfig,
        progress: Progress,
        scheduler: Scheduler,
        journal: TaskJournal,
    ) -> None:
        super().__init__(output, config, progress, scheduler)
        assert output.staging
        self._staging, self._journal, self._copies = output.staging, journal, 0
        self._store = copy.copy(config.scratch)
        self._store.will_be_synced = self._staging.will_be_synced
        self._files: dict[str, Fragment] = {}  # so far, by their names in the output
        self._is_in_place = not output.is_directory and has_offsets(config)
        self.backlog = 8 if output.is_directory else 2

    def map_route(self) -> Route:
        return _ToKept(self._store)

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        plan = self._config.plan
        if self._is_in_place:
            return _ToKeptOffset(self._store, 0 if begins_part else plan.preamble_size or 0)
        return _ToKept(self._store if begins_part or plan.whole_files else self._config.scratch)

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        for fragment in fragments:
            name, fragment = self._output.admit(fragment), fragment._replace(entries=[])
            if file := self._files.get(name):
                if not (self._is_in_place or self._journal.is_placed(fragment)):
                    self._copy_onto(file, fragment)
                fragment = file._replace(size=file.size + fragment.size, checksum=None)
            self._files[name] = fragment

    def _copy_onto(self, file: Fragment, fragment: Fragment) -> None:
        task = CopyTask(self._copies, fragment, self._store.shared(file.stored), file.size)
        self._copies += 1
        placed = partial(self._journal.note_placed, fragment, file.stored, file.size)
        self._scheduler.add_chore(task, lambda _: placed())

    def finish(self) -> None:
        """A kill between a move and the commit loses that file, so all that is slow comes first."""
        with self._output.writing():
            for file in self._files.values():
                self._store.finish_shared(file.stored, file.size)
        for name, file in self._files.items():
            if self._store.move(file.stored, self._staging):
                self._output.adopt_as(file, name)
            else:
                problem = f"{self._output.name}: cannot take the file {file.stored} from --temp-dir"
                raise Error(problem, remedy="check both places, and run again")


def _can_move(config: RunConfig, output: Output) -> bool:
    """Not if a cluster's machines would share a file, whose pages each may cache."""
    if not output.staging or (config.is_remote and config.plan.runs == "kernel"):
        return False
    config.scratch.create(PROBE).finish()
    is_moved = config.scratch.move(PROBE, output.staging)
    (output.staging if is_moved else config.scratch).remove(PROBE)
    return is_moved


def keeping_delivery(
    output: Output,
    config: RunConfig,
    progress: Progress,
    scheduler: Scheduler,
    journal: TaskJournal,
) -> Delivery | None:
    """None for a stream, or a file that would have to be written twice."""
    if _can_move(config, output):
        return MovingDelivery(output, config, progress, scheduler, journal)
    return CopyingDelivery(output, config, progress, scheduler) if output.is_directory else None
