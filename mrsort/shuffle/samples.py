"""Evenly spaced keys of each spill, held within a limit. They give ranges their bounds, and show
which keys make a partition heavy."""

from collections.abc import Iterable
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from mrsort._kernel.block import Block

MAX_SAMPLE = 2049  # bytes of a key
KEY_OVERHEAD = 48  # of Python's, for each
PARTITION_SIZE = (
    4  # bytes of its partition's number, which a sample of a hashed shuffle begins with
)
MAX_HASHED_PARTS = 64  # more get no more samples, since no bound depends on them


class Samples(NamedTuple):
    """The keys at the positions `start`, `start + step` and so on, of one spill."""

    step: int
    keys: list[bytes]
    phase: int  # chooses where it starts, so that spills do not all err one way

    @property
    def start(self) -> int:
        return self.phase % self.step

    def thinned(self) -> "Samples":
        first = self.phase // self.step % 2
        return Samples(2 * self.step, self.keys[first::2], self.phase)


def _size_of(keys: list[bytes]) -> int:
    return sum(map(len, keys)) + KEY_OVERHEAD * len(keys)


class Sampler:
    """Samples one spill, and doubles its step whenever it has too many keys."""

    def __init__(
        self, parts: int, map_number: int, name: str, max_size: int, *, grouped: bool
    ) -> None:
        self.samples = Samples(1, [], xxh3_64_intdigest(name.encode()))
        # Runs err independently, so later ones need fewer samples for the same balance.
        self._max_keys = int(32 * max(parts, 4) / (map_number + 1) ** 0.5) + 4
        self._sampled = Block.groups if grouped else Block.keys
        self._max_size, self._size, self._seen = max_size, 0, 0

    def add(self, block: Block, count: int, prefix: bytes = b"") -> None:
        while (
            self._seen + count > self._max_keys * self.samples.step or self._size > self._max_size
        ):
            self.samples = self.samples.thinned()
            self._size = _size_of(self.samples.keys)
        step, keys, phase = self.samples
        skip = (phase - self._seen) % step
        due = len(range(skip, count, step))  # often none, and then the block is not read
        sampled = self._sampled(block, start=skip, step=step, limit=due)
        added = [prefix + key[:MAX_SAMPLE] for key in sampled]
        keys += added
        self._size += _size_of(added)
        self._seen += count


class SampleSet:
    """The samples of some spills, in run order. The densest are thinned to stay in `max_size`."""

    def __init__(self, max_size: int) -> None:
        self.runs: list[Samples] = []
        self._max_size, self._size = max_size, 0

    def add(self, runs: Iterable[Samples]) -> None:
        for samples in runs:
            self.runs.append(samples)
            self._size += _size_of(samples.keys)
        while self._size > self._max_size:
            min_step = min(samples.step for samples in self.runs if samples.keys)
            self.runs = [each.thinned() if each.step == min_step else each for each in self.runs]
            self._size = sum(_size_of(samples.keys) for samples in self.runs)
