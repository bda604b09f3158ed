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
from mrsort.runtime.reshuffle import RekeyResult
from mrsort.runtime.resume.checking import damaged_tasks, first_gap, spent_by
from mrsort.runtime.resume.journal import Journal
from mrsort.runtime.resume.work import JOURNAL, WRITE_BACK_SECONDS, KeptWork
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.sizing import Division
from mrsort.runtime.tasks import Footprint, MapResult, MapTask, ReduceResult, SplitResult
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.ranges import Bound, Range, Spent
from mrsort.shuffle.samples import Samples
from mrsort.shuffle.spill import Spill
from mrsort.storage.workspace import empty_folder
from mrsort.tables.sources import Inputs
from mrsort.tables.splits import Split

PHASES = ("map", "rekey", "reduce")
RESULT_TYPES: tuple[type, ...] = (MapResult, SplitResult, RekeyResult, ReduceResult, Range, Bound)
RESULT_TYPES += (Spill, Samples, Fragment, IndexEntry, Piece, ColumnProfile, Example)
RESULT_TYPES += (Accounts, Counters, Diagnostics, Diagnostic, Ledger)


class FirstRun(NamedTuple):
    """How the first run divided the work and spent its memory, which later runs must follow."""

    plan: str  # what else its tasks depend on, beside the run's fingerprint
    division: Division
    budget: Budget


class FinishedTask(NamedTuple):
    kind: str
    number: int
    outline: Any
    footprint: Footprint
    done: int  # bytes, for the progress bar
    result: bytes  # packed, until its turn comes


class AllMapped(NamedTuple):
    """The map phase is over, and had this many tasks."""

    tasks: int


class ChosenDelivery(NamedTuple):
    """How the reduce tasks' files are laid out. That changes if the output's disk does."""

    name: str


class PlacedFragment(NamedTuple):
    """A fragment has been copied into another file, and its own may go."""

    stored: str
    into: str
    offset: int


class DroppedTasks(NamedTuple):
    """These tasks are to run again. They may not write what they did, so later phases do too."""

    kind: str
    numbers: list[int]


ENTRY_TYPES: tuple[type, ...] = (FirstRun, Division, Budget, FinishedTask, Footprint, AllMapped)
ENTRY_TYPES += (ChosenDelivery, PlacedFragment, DroppedTasks)


class TaskJournal:
    def __init__(self, kept: KeptWork, step: int, plan: AnyPlan, identity: str) -> None:
        self.store, self._kept, self._identity = kept.store(step), kept, identity
        types = (*ENTRY_TYPES, *RESULT_TYPES, *plan.summary_types)
        self._journal = Journal(self.store.local_path(JOURNAL) or "", types)
        self._done: dict[str, dict[int, FinishedTask]] = {phase: {} for phase in PHASES}
        self._placed: dict[str, PlacedFragment] = {}
        self.first_run: FirstRun | None = None
        self._map_count = 0  # if an earlier run got through the map phase
        self._maps_seen = 0  # by this run
        self._delivery = ""
        self._deferred = deque[tuple[float, Callable[[], None]]]()
        with kept.writing():
            self._load()
        is_fresh = not self._file_names()
        self._free_at_once_until = time.monotonic() + WRITE_BACK_SECONDS if is_fresh else 0

    def _load(self) -> None:
        """Replays the journal, and removes every file that it does not account for."""
        for entry in self._journal.read():
            match entry:
                case FirstRun(plan=plan) if plan != self._identity:
                    self._journal.clear()
                    break
                case FirstRun():
                    self.first_run = entry
                case AllMapped():
                    self._map_count = entry.tasks
                case ChosenDelivery():
                    self._delivery = entry.name
                case PlacedFragment() if not self.store.stamp(entry.stored):
                    self._placed[entry.stored] = entry
                case DroppedTasks():
                    self._forget(entry)
                case FinishedTask():
                    self._done[entry.kind][entry.number] = entry
        empty_folder(self.store.local_path("") or "", but=self._file_names() | {JOURNAL})

    def _footprints(self, phase: str) -> dict[int, Footprint]:
        """Each finished task's footprint, by number, with its fragments where they are now."""

        def located(fragment: Fragment) -> Fragment:
            if placed := self._placed.get(fragment.stored):
                return fragment._replace(stored=placed.into, offset=placed.offset)
            return fragment

        return {
            number: each.footprint._replace(fragments=list(map(located, each.footprint.fragments)))
            for number, each in self._done[phase].items()
        }

    def _file_names(self) -> set[str]:
        """The names of the files that finished tasks wrote."""
        footprints = [each for phase in PHASES for each in self._footprints(phase).values()]
        spills = {spill.name for each in footprints for spill in each.spills}
        return spills | {fragment.stored for each in footprints for fragment in each.fragments}

    def _forget(self, dropped: DroppedTasks) -> bool:
        """Returns whether a later phase has lost anything."""
        for number in dropped.numbers:
            self._done[dropped.kind].pop(number, None)
        later = [self._done[phase] for phase in PHASES[PHASES.index(dropped.kind) + 1 :]]
        had_later = any(later)
        for done in later:
            done.clear()
        return had_later

    def _drop(self, kind: str, numbers: list[int]) -> bool:
        self._kept.add(self._journal, dropped := DroppedTasks(kind, numbers))
        return self._forget(dropped)

    def pin_division(self, placement: Placement) -> Placement:
        """The placement, with the work divided as in the first run. That run records how."""
        if not self.first_run:
            self.first_run = FirstRun(self._identity, placement.division, placement.config.budget)
            self._kept.add(self._journal, self.first_run)
        return placement._replace(division=self.first_run.division)

    def check(self, delivery: str, scheduler: Scheduler, progress: Progress) -> None:
        """Drops the tasks whose files are damaged, or were written for another delivery."""
        names = self._file_names()
        if delivery != self._delivery:
            self._drop("reduce", list(self._done["reduce"]))
            self._kept.add(self._journal, ChosenDelivery(delivery))
        if names:
            progress.begin("check", None)
            while not self._check_phases(scheduler):
                pass
            for name in names - self._file_names():
                self.store.remove(name)

    def _check_phases(self, scheduler: Scheduler) -> bool:
        """Checks the last phase first, since the spills that it has merged need not be there.
        Returns False if a phase that was already checked is lost, so that all must be again."""
        spent: Spent = {}
        for phase in reversed(PHASES):
            lost = list(damaged_tasks(self._footprints(phase), spent, scheduler))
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
        """The outcome of this task in an earlier run, if it finished and covered the same."""
        done = self._done[task.kind]
        if task.kind == "map":
            self._maps_seen += 1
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
            FinishedTask(task.kind, task.number, task.outline(), footprint, outcome.done, packed),
        )

    def is_placed(self, fragment: Fragment) -> bool:
        return fragment.stored in self._placed

    def note_placed(self, fragment: Fragment, into: str, offset: int) -> None:
        self._kept.add(self._journal, PlacedFragment(fragment.stored, into, offset))
        self.free_when_safe(partial(self.store.remove, fragment.stored))

    def free_when_safe(self, free: Callable[[], None]) -> None:
        """Calls `free`, which frees what some newer data was made from, once that has had time to
        reach the disk. A power cut would otherwise lose both. A run that has only just begun has
        little to lose, and does not wait."""
        now = time.monotonic()
        delay = 0 if now < self._free_at_once_until else WRITE_BACK_SECONDS
        self._deferred.append((now + delay, free))
        while self._deferred and self._deferred[0][0] <= now:
            self._deferred.popleft()[1]()

    def all_map_tasks(self, inputs: Inputs, route: Route) -> list[MapTask]:
        """The map tasks, rebuilt from their outlines so that the inputs need not be read for their
        splits. Empty unless all of them are done."""
        if len(self._done["map"]) != self._map_count:
            return []
        tasks = []
        for number in range(self._map_count):
            first_split, extents = self._done["map"][number].outline
            splits = [Split(inputs.sources[source], *rest) for source, *rest in extents]
            tasks.append(MapTask(number, splits, first_split, route))
        return tasks

    def note_all_mapped(self) -> None:
        self._kept.add(self._journal, AllMapped(self._maps_seen))
