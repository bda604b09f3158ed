"""Deliveries that leave what tasks wrote in the kept folder, for as long as they can."""

import copy
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from mrsort.errors import Error
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment
from mrsort.outputs.task_files import TaskFiles
from mrsort.runtime.attempt import Reporter, RunConfig
from mrsort.runtime.delivery import (
    TO_SCRATCH,
    Delivery,
    DeliveryContext,
    Route,
    ToStore,
    has_offsets,
)
from mrsort.runtime.resume.tasks import TaskJournal
from mrsort.storage.base import Store

IN_PLACE, PROBE = "output", "probe"  # names in the kept folder


class _ToKeptOffset(NamedTuple):
    """The route to the task's final place in the kept copy of the output's one file."""

    store: Store
    skipped: int  # bytes of the preamble

    def open(
        self, config: RunConfig, reporter: Reporter, prefix: str, bytes_before: int
    ) -> TaskFiles:
        return _KeptFilePart(self.store, self.skipped + bytes_before)


class _KeptFilePart(TaskFiles):
    """Unlike a `SharedFilePart`, it leaves a fragment, by which a later run checks the part."""

    def __init__(self, store: Store, offset: int) -> None:
        super().__init__(store.shared(IN_PLACE)(offset, None), "", are_kept=True)
        self._offset = offset

    def finish(self) -> list[Fragment]:
        return [each._replace(stored=IN_PLACE, offset=self._offset) for each in super().finish()]


class CopyingDelivery(Delivery):
    """The output gets a copy of each fragment, and the fragment stays."""

    backlog, keeps = 8, True

    def map_route(self) -> Route:
        return ToStore(is_kept=True)

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        return self.map_route()

    def _release(self, fragment: Fragment) -> None:
        pass


class MovingDelivery(Delivery):
    """Each file of the output is put together where it is kept, and is moved at the very end. A
    worker copies each later fragment onto the file's first."""

    keeps = True

    def __init__(self, output: Output, context: DeliveryContext, journal: TaskJournal) -> None:
        super().__init__(output, context)
        assert output.staging
        self._staging, self._journal = output.staging, journal
        # The kept folder, for files that will be the output's, and so are synced if that is.
        self._store = copy.copy(context.config.scratch)
        self._store.will_be_synced = self._staging.will_be_synced
        self._files: dict[str, Fragment] = {}  # so far, by their names in the output
        self._is_in_place = not output.is_directory and has_offsets(context.config)
        self.backlog = 8 if output.is_directory else 2

    def map_route(self) -> Route:
        return ToStore(self._store, is_kept=True)

    def reduce_route(self, *, begins_part: bool, usual_size: int) -> Route:
        if self._is_in_place:
            return _ToKeptOffset(self._store, self._skipped_preamble(begins_part=begins_part))
        begins_file = begins_part or self._config.plan.whole_files
        return ToStore(self._store if begins_file else None, is_kept=True)

    def take(self, fragments: Iterable[Fragment], route: Route = TO_SCRATCH) -> None:
        for fragment in fragments:
            name = self._output.admit(fragment)
            fragment = fragment._replace(entries=[])
            if file := self._files.get(name):
                if not (self._is_in_place or self._journal.is_placed(fragment)):
                    self._copy_onto(file, fragment)
                fragment = file._replace(size=file.size + fragment.size, checksum=None)
            self._files[name] = fragment

    def _copy_onto(self, file: Fragment, fragment: Fragment) -> None:
        note = partial(self._journal.note_placed, fragment, file.stored, file.size)
        self._copy_in_worker(fragment, self._store.shared(file.stored), file.size, then=note)

    def finish(self) -> None:
        """Moves the files. A kill between a move and the commit loses that file, so all that is
        slow comes first."""
        with self._output.writing():
            for file in self._files.values():
                self._store.finish_shared(file.stored, file.size)
        for name, file in self._files.items():
            if not self._store.move(file.stored, self._staging):
                problem = f"{self._output.name}: cannot take the file {file.stored} from --temp-dir"
                raise Error(problem, remedy="check both places, and run again")
            self._output.adopt_as(file, name)


def _can_move(config: RunConfig, output: Output) -> bool:
    """Whether a kept file can be renamed into the output. The answer is also no if a cluster's
    machines would share a file, since each may cache its pages."""
    if not output.staging or (config.is_remote and config.plan.runs == "kernel"):
        return False
    config.scratch.create(PROBE).finish()
    is_moved = config.scratch.move(PROBE, output.staging)
    (output.staging if is_moved else config.scratch).remove(PROBE)
    return is_moved


def keeping_delivery(
    output: Output, context: DeliveryContext, journal: TaskJournal
) -> Delivery | None:
    """The delivery that keeps what reduce tasks write. None for a stream, or for a file that would
    have to be written twice."""
    if _can_move(context.config, output):
        return MovingDelivery(output, context, journal)
    return CopyingDelivery(output, context) if output.is_directory else None
