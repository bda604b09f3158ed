"""Counts a column's cells by class. No count depends on the order of the rows."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from mrsort._kernel import native as kernel
from mrsort.keys.column_format import family_of

SKETCHED = ("text", "number", "time", "date")
SKETCH_BITS = 8 * kernel.SKETCH_SIZE // len(SKETCHED)
FULL_SKETCH = SKETCH_BITS * 7 // 8  # which takes some 2,000 distinct cells


class Example(NamedTuple):
    """The first cell of a class. Examples sort in input order."""

    source: int
    line: int
    file: str
    text: str
    column: str  # as its own file names it

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"


class ColumnProfile:
    """The count and first example of each class, and a sketch of each family's distinct cells."""

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}
        self.examples: dict[int, Example] = {}
        self._sketch = 0

    def add(self, classes: bytes, sketch: bytes, example: Callable[[int], Example]) -> None:
        """Counts a batch's classes. `example` returns the cell at a row."""
        self._sketch |= int.from_bytes(sketch, "little")
        for cell_class, count in kernel.histogram(classes):
            if cell_class not in self.counts:
                self.examples[cell_class] = example(classes.index(cell_class))
            self.counts[cell_class] = self.counts.get(cell_class, 0) + count

    def merge(self, later: Self) -> None:
        self._sketch |= later._sketch
        for cell_class, count in later.counts.items():
            self.counts[cell_class] = self.counts.get(cell_class, 0) + count
            example = later.examples[cell_class]
            self.examples[cell_class] = min(self.examples.get(cell_class, example), example)

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        whole = cls()
        for part in parts:
            whole.merge(part)
        return whole

    def classes(self, family: str) -> list[int]:
        return [each for each in self.counts if family_of(each) == family]

    def rows(self, classes: Iterable[int]) -> int:
        return sum(self.counts[each] for each in classes)

    def first(self, classes: Iterable[int]) -> Example | None:
        return min((self.examples[each] for each in classes), default=None)

    def commonest_family(self) -> str:
        """The family with most distinct cells, so that one repeated word decides nothing. Between
        two that have thousands, rows decide. Empty if all cells are missing."""

        def weight(family: str) -> tuple[int, int]:
            bits = self._sketch >> SKETCH_BITS * SKETCHED.index(family) & (1 << SKETCH_BITS) - 1
            if bits.bit_count() < FULL_SKETCH:
                return bits.bit_count(), 0
            return FULL_SKETCH, self.rows(self.classes(family))

        present = [each for each in ("number", "date", "time", "text") if self.classes(each)]
        return max(present, key=weight, default="")
