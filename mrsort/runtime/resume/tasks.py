"""The journal of one plan's tasks, which gives the scheduler the results of those that are done.

The engine takes them as it would from a worker, so counts, warnings and ranges are the same.
A task is known by its kind, its number and its outline, and the plan's work is divided as it was
the first time, whatever the workers and the memory are now.
"""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from mrsort.accounts import Accounts
from mrsort.counters import Counters
from mrsort.diagnostics import Diagnostic, Diagnostics
from mrsort.keys.profile import ColumnProfile, Example
from mrsort.ledger import Ledger
from mrsort.outputs.fragments import Fragment, IndexEntry, Piece
from mrsort.runtime.attempt import Outcome
from mrsort.runtime.delivery import Route
from mrsort.runtime.placement import Placement
from mrsort.runtime.plan import AnyPlan
from mrsort.runtime.progress import Progress
from mrsort.runtime.reclaim import Spent
from mrsort.runtime.reshuffle import RekeyResult
from mrsort.runtime.resume.checking import damaged, first_gap, spent_by
from mrsort.runtime.resume.journal import Journal
from mrsort.runtime.resume.work import JOURNAL, WRITE_BACK_SECONDS, KeptWork
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.sizing import Division
from mrsort.runtime.tasks import Footprint, MapResult, MapTask, ReduceResult, SplitResult
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.ranges import Bound, Range
from mrsort.shuffle.samples import Samples
from mrsort.shuffle.spill import Spill
from mrsort.storage.workspace import empty_folder
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import Split

PHASES = ("map", "rekey", "reduce")
RESULT_TYPES: tuple[type, ...] = (MapResult, SplitResult, RekeyResult, ReduceResult, Range, Bound)
RESULT_TYPES += (Spill, Samples, Fragment, IndexEntry, Piece, ColumnProfile, Example)
RESULT_TYPES += (Accounts, Counters, Diagnostics, Diagnostic, Ledger)


class Begun(NamedTuple):
    plan: str  # what else its tasks depend on, beside the run's fingerprint
    division: Division
    budget: Budget


class Done(NamedTuple):
    kind: str
    number: int
    outline: Any
    footprint: Footprint
    done: int  # bytes, for the progress bar
    result: bytes  # packed, until its turn comes


class AllMapped(NamedTuple):
    tasks: int


class Delivered(NamedTuple):
    """How the reduce tasks' files are laid out. That changes if the output's disk does."""

    by: str


class Placed(NamedTuple):
    """A fragment has been copied into another file, and its own may go."""

    stored: str
    into: str
    offset: int


class Dropped(NamedTuple):
    """These tasks are to run again. They may not write what they did, so later phases are too."""

    kind: str
    numbers: list[int]


ENTRY_TYPES = (Begun, Division, Budget, Done, Footprint, AllMapped, Delivered, Placed, Dropped)


class TaskJournal:
    def __init__(self, kept: KeptWork, step: int, plan: AnyPlan, identity: str) -> None:
        self.store, self._kept, self._identity = kept.store(step), kept, identity
        types = (*ENTRY_TYPES, *RESULT_TYPES, *plan.summary_types)
        self._journal = Journal(self.store.local_path(JOURNAL) or "", types)
        self._done: dict[str, dict[int, Done]] = {phase: {} for phase in PHASES}
        self._placed: dict[str, Placed] = {}
        self.begun: Begun | None = None
        self._map_tasks = self._maps_seen = 0  # of an earlier run that did all, and of this one
        self._delivery = ""
        self._deferred = deque[tuple[float, Callable[[], None]]]()
        with kept.writing():
            self._load()
        self._young_until = 0 if self._names() else time.monotonic() + WRITE_BACK_SECONDS

    def _load(self) -> None:
        for entry in self._journal.read():
            match entry:
                case Begun(plan=plan) if plan != self._identity:
                    self._journal.clear()
                    break
                case Begun():
                    self.begun = entry
                case AllMapped():
                    self._map_tasks = entry.tasks
                case Delivered():
                    self._delivery = entry.by
                case Placed() if not self.store.stamp(entry.stored):
                    self._placed[entry.stored] = entry
                case Dropped():
                    self._forget(entry)
                case Done():
                    self._done[entry.kind][entry.number] = entry
        empty_folder(self.store.local_path("") or "", but=self._names() | {JOURNAL})

    def _footprints(self, phase: str) -> dict[int, Footprint]:
        """With each fragment where it is now."""

        def located(fragment: Fragment) -> Fragment:
            placed = self._placed.get(fragment.stored)
            return (
                fragment._replace(stored=placed.into, offset=placed.offset) if placed else fragment
            )

        return {
            number: each.footprint._replace(fragments=list(map(located, each.footprint.fragments)))
            for number, each in self._done[phase].items()
        }

    def _names(self) -> set[str]:
        """Of the files that finished tasks wrote."""
        footprints = [each for phase in PHASES for each in self._footprints(phase).values()]
        spills = {spill.name for each in footprints for spill in each.spills}
        return spills | {fragment.stored for each in footprints for fragment in each.fragments}

    def _forget(self, dropped: Dropped) -> bool:
        """Returns whether a later phase has lost anything."""
        for number in dropped.numbers:
            self._done[dropped.kind].pop(number, None)
        later = [self._done[phase] for phase in PHASES[PHASES.index(dropped.kind) + 1 :]]
        had_later = any(later)
        for done in later:
            done.clear()
        return had_later

    def _drop(self, kind: str, numbers: list[int]) -> bool:
        self._kept.add(self._journal, dropped := Dropped(kind, numbers))
        return self._forget(dropped)

    def pinned(self, placement: Placement) -> Placement:
        """With the work divided as in the first that it was given."""
        if not self.begun:
            self.begun = Begun(self._identity, placement.division, placement.config.budget)
            self._kept.add(self._journal, self.begun)
        return placement._replace(division=self.begun.division)

    def check(self, delivery: str, scheduler: Scheduler, progress: Progress) -> None:
        """Drops the tasks whose files are damaged, or were written for another delivery."""
        names = self._names()
        if delivery != self._delivery:
            self._drop("reduce", list(self._done["reduce"]))
            self._kept.add(self._journal, Delivered(delivery))
        if names:
            progress.begin("check", None)
            while not self._check_phases(scheduler):
                pass
            for name in names - self._names():
                self.store.remove(name)

    def _check_phases(self, scheduler: Scheduler) -> bool:
        """From the last, since what that has merged need not be there. False if it is lost."""
        spent: Spent = {}
        for phase in reversed(PHASES):
            lost = list(damaged(self._footprints(phase), spent, scheduler))
            gap = min([first_gap(self._done[phase]), *lost])
            lost += [  # since the place that they were copied to may no longer be theirs
                number
                for number, each in self._done[phase].items()
                if number > gap and any(map(self.is_placed, each.footprint.fragments))
            ]
            if lost and self._drop(phase, lost):
                return False
            spent = {**spent, **spent_by(self._footprints(phase))}
        return True

    def recall(self, task: Any) -> Outcome | None:
        done = self._done[task.kind]
        self._maps_seen += task.kind == "map"
        if task.number in done and done[task.number].outline != task.outline():
            self._drop(task.kind, list(done))
        if not (entry := done.pop(task.number, None)):
            return None
        self._kept.note_recalled(task.kind)
        return Outcome(0, 0, self._journal.codec.unpack(entry.result), done=entry.done)

    def record(self, task: Any, outcome: Outcome) -> None:
        spills, fragments, spent = outcome.result.footprint()
        footprint = Footprint(spills, [each._replace(entries=[]) for each in fragments], spent)
        packed = self._journal.codec.pack(outcome.result)
        self._kept.add_work(
            self._journal,
            Done(task.kind, task.number, task.outline(), footprint, outcome.done, packed),
        )

    def is_placed(self, fragment: Fragment) -> bool:
        return fragment.stored in self._placed

    def note_placed(self, fragment: Fragment, into: str, offset: int) -> None:
        self._kept.add(self._journal, Placed(fragment.stored, into, offset))
        self.once_safe(partial(self.store.remove, fragment.stored))

    def once_safe(self, free: Callable[[], None]) -> None:
        """For freeing what some newer data was made from. A power cut would lose both, if that
        had not reached the disk. So it waits, unless there is little work to lose."""
        now = time.monotonic()
        self._deferred.append((now if now < self._young_until else now + WRITE_BACK_SECONDS, free))
        while self._deferred and self._deferred[0][0] <= now:
            self._deferred.popleft()[1]()

    def all_map_tasks(self, inputs: Inputs, route: Route) -> list[MapTask]:
        """Empty unless all are done. The inputs then need not be read for their splits."""
        tasks = []
        for number in range(self._map_tasks if self._map_tasks == len(self._done["map"]) else 0):
            first_split, extents = self._done["map"][number].outline
            splits = [Split(inputs.sources[source], *rest) for source, *rest in extents]
            tasks.append(MapTask(number, splits, first_split, route))
        return tasks

    def note_all_mapped(self) -> None:
        self._kept.add(self._journal, AllMapped(self._maps_seen))
