"""Some inputs as one table, whose key columns are found in each input and read one way in all."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from mrsort.formats.base import ReadSpec, Sample
from mrsort.keys.grammar import Key
from mrsort.tables.inference import TypeInference
from mrsort.tables.sources import Inputs, Source

if TYPE_CHECKING:
    from mrsort.tables.members import MemberSearch


class KeyColumn(NamedTuple):
    """A key's column in one input. Those with the same `identity` are one field of the run."""

    identity: Hashable
    key: Key
    position: int
    date_format: str


class KeyedTable(ABC):
    """Opens inputs at once up to the first with cells, since parsing a key may need a header."""

    def __init__(self, inference: TypeInference, paths: Iterable[str], spec: ReadSpec) -> None:
        self._members: MemberSearch | None = None
        opened = inference.inputs.add(paths, spec)
        leading = []
        for source, sample in opened:
            leading.append((source, sample))
            if not source.schema.is_vacant:
                break
        self.first = leading[-1][0] if leading else None
        if self.first and self.first.schema.is_vacant:
            self.first = leading[0][0]
        self._unresolved: Iterable[tuple[Source, Sample]] = chain(leading, opened)

    @abstractmethod
    def locate(self, inputs: Inputs, source: Source, sample: Sample) -> Iterable[KeyColumn]:
        """The key columns of one input."""

    @property
    def members(self) -> "MemberSearch":
        """The search for key columns in inputs whose cells are JSON."""
        from mrsort.tables.members import MemberSearch

        self._members = self._members or MemberSearch()
        return self._members

    def resolve(self, inference: TypeInference, *, is_required: bool) -> None:
        """Opens the other inputs, and adds each one's first rows to `inference`. If `is_required`,
        a JSON member that no row has is an error."""
        unresolved, self._unresolved = self._unresolved, ()
        for source, sample in unresolved:
            if self.first and source.schema.is_vacant:
                schema = self.first.schema._replace(is_vacant=True)
                source = inference.inputs.change_schema(source, schema)
            positions = {
                inference.declare(column.identity, column.key, column.date_format): column.position
                for column in self.locate(inference.inputs, source, sample)
            }
            inference.add(source, sample, positions)
        if self._members:
            self._members.finish(inference.inputs, is_required=is_required)
            self._members = None
