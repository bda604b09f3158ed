"""What the main process knows of a run's spills: their sampled keys, and which task made each."""

import time
from collections.abc import Iterator

from mrsort.errors import DamagedSpillError, Error
from mrsort.runtime.options import RunOptions
from mrsort.runtime.placement import Placement
from mrsort.runtime.scheduler import Scheduler
from mrsort.runtime.skew import FrequentGroup, frequent_groups
from mrsort.runtime.tasks import MapTask
from mrsort.shuffle.collector import Shuffle
from mrsort.shuffle.ranges import Range, choose_ranges
from mrsort.shuffle.samples import Samples, SampleSet
from mrsort.shuffle.spill import Spill
from mrsort.tables.splits import restore_spool


class SpillCatalog:
    def __init__(self, placement: Placement, scheduler: Scheduler, options: RunOptions) -> None:
        self.spills: list[Spill] = []  # in input order, which is that of ties
        self._scratch, self._scheduler = placement.config.scratch, scheduler
        self._samples, self._attempts = SampleSet(placement.division.samples), options.attempts
        self.frequent_groups: list[FrequentGroup] = []  # once `ranges` has been called
        self._makers: dict[str, MapTask] = {}
        self._repairs: dict[int, list[float]] = {}  # when each map task was run again

    @property
    def size(self) -> int:
        """The bytes of all the records."""
        return sum(spill.record_bytes for spill in self.spills)

    def add(
        self, spills: list[Spill], samples: list[Samples], maker: MapTask | None = None
    ) -> None:
        self.spills += spills
        self._samples.add(samples)
        self._makers |= {spill.name: maker for spill in spills if maker}

    def ranges(self, shuffle: Shuffle, per_part: int) -> list[Range]:
        """The reduce tasks' ranges, in order. Call it once, since it frees the sampled keys."""
        runs, self._samples.runs = self._samples.runs, []
        if not shuffle.ranged:
            self.frequent_groups = frequent_groups(runs, ())
            return [Range(partition) for partition in range(shuffle.parts)]
        ranges = choose_ranges(runs, shuffle.parts * per_part, grouped=shuffle.grouped)
        if shuffle.grouped and shuffle.parts > 1:
            self.frequent_groups = frequent_groups(runs, ranges[::per_part])
        return ranges

    def locate(self, ranges: list[Range]) -> Iterator[tuple[Range, bytes | None]]:
        """Pairs each range with its place in every spill, or None if its task is to find that."""
        if not self._scratch.is_distant:
            return ((key_range, None) for key_range in ranges)
        from mrsort.runtime.locating import locate

        return zip(
            ranges,
            map(bytes, locate(self.spills, ranges, self._scheduler, self.repair)),
            strict=True,
        )

    def repair(self, damage: DamagedSpillError, noticed_since: float) -> None:
        """Runs the map that made a spill again. It writes the same spills under the same names."""
        task = self._makers.get(damage.name)
        repairs = self._repairs.setdefault(task.number if task else -1, [])
        if repairs and repairs[-1] > noticed_since:
            return
        split = task.splits[0] if task else None  # one of a stream is alone in its task
        if split and not split.source.path:
            problem = f"{damage}, and {split.source.name} cannot be read twice"
            raise Error(problem, remedy="run again")
        if len(repairs) + 1 >= self._attempts:
            raise Error(str(damage), remedy="check the storage under --temp-dir")
        if split and split.spool:
            restore_spool(split, self._scratch)
        for again in self._scheduler.run([task] if task else [], ahead=1):
            if again.result.spills != [s for s in self.spills if self._makers[s.name] is task]:
                problem = f"{damage}, and its map gave other records the second time"
                raise Error(problem, remedy="run again")
        repairs.append(time.monotonic())
