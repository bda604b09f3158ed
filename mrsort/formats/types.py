"""A column's type: the one that its file stores, or else the narrowest that changes no cell."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from operator import or_
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from mrsort._kernel.convert import CellType
from mrsort.diagnostics import Diagnostics
from mrsort.errors import quote

T = TypeVar("T")
MAX_STRUCT_MEMBERS = 1000  # objects with more names than this are maps, and stay JSON
MAX_TYPED_DEPTH = 16  # below which values stay JSON
NESTED = CellType.OBJECT | CellType.ARRAY
NUMBERS = CellType.INTEGER | CellType.WIDE_INTEGER | CellType.FLOAT | CellType.LONG_NUMBER
LITERALS = NUMBERS | CellType.BOOLEAN
# Each kind, and the cells that it holds. The first that holds all of a column's is its kind.
KINDS = {
    "null": CellType.NONE,
    "integer": CellType.INTEGER | CellType.WIDE_INTEGER,
    "float": CellType.INTEGER | CellType.FLOAT | CellType.THOUSANDS,
    "boolean": CellType.BOOLEAN,
    "date": CellType.DATE,
    "timestamp": CellType.TIMESTAMP,
    "utc timestamp": CellType.UTC_TIMESTAMP,
    "struct": CellType.OBJECT,
    "list": CellType.ARRAY,
}


class StoredType(Protocol):
    """A column's type as a file declares it."""

    @property
    def name(self) -> str:
        """The same for types that differ only in how they are laid out."""

    @property
    def key_type(self) -> str:
        """The type of key that sorts its cells rightly. Empty if they are nested, or all null.
        `text` means that case does not matter, as in `true`."""

    @property
    def holds_json(self) -> bool:
        """Whether its cells are JSON text, whose members the file does not declare."""

    @property
    def opaque(self) -> str:
        """The name of this type, or of one nested in it, that is only read as raw bytes."""

    def summed(self) -> "ColumnType":
        """As for `ColumnType`."""

    def joined(self, other: Any) -> Self:
        """Merges it with another type of the same name. None only makes it nullable."""


class ColumnType(NamedTuple):
    """The types of cell that a column holds, and the stored type if they all have one."""

    cells: CellType = CellType.NONE
    members: Mapping[str, "ColumnType"] = {}  # of its objects. Its arrays' items have the name ""
    stored: StoredType | None = None
    is_json: bool = True  # every cell is JSON
    lost: str = ""  # the name of a stored type that some of its cells had

    @property
    def kind(self) -> str:
        """One of KINDS, `json` or `text`."""
        kind = next((kind for kind, held in KINDS.items() if self.cells in held), "")
        if self.cells & NESTED and not (kind and 0 < len(self.members) <= MAX_STRUCT_MEMBERS):
            return "json" if self.is_json else "text"
        return kind or "text"

    @property
    def unmarked_kind(self) -> str:
        """The kind that its cells would have if markers such as NA were missing cells."""
        return ColumnType(self.cells & ~CellType.MARKER).kind

    def __or__(self, other: "ColumnType") -> "ColumnType":
        """The type that holds the cells of both."""
        if self.stored and other.stored and self.stored.name == other.stored.name:
            return self._replace(stored=self.stored.joined(other.stored))
        if not (self.cells and other.cells):
            kept = self if self.cells or (self.stored and not other.cells) else other
            return kept._replace(stored=kept.stored and kept.stored.joined(None))
        members = merge_members(self.members, other.members, or_)
        is_json = self.is_json and other.is_json
        lost = self.unstored().lost or other.unstored().lost
        return ColumnType(self.cells | other.cells, members, None, is_json, lost)

    def summed(self) -> "ColumnType":
        """The type of sums and differences of its values. Those of dates are seconds."""
        if self.stored:
            return self.stored.summed()
        return INTEGER if self.unmarked_kind in ("integer", "date") else FLOAT

    def unstored(self) -> "ColumnType":
        """The type that its cells have when they are read back from text."""
        name = self.stored.name if self.stored else self.lost
        return self._replace(stored=None, lost="" if name == "string" else name)

    def at_path(self, path: str) -> "ColumnType":
        """The type at `path` within its objects or arrays, which must have been surveyed."""
        if self.kind not in ("struct", "list"):
            return TEXT if self.cells & NESTED else ColumnType()
        members = self.members
        if self.kind == "list":
            members = {path.partition(".")[0]: members[""]}
        return type_at(path, members)


TEXT = ColumnType(CellType.TEXT, is_json=False)
INTEGER = ColumnType(CellType.INTEGER, is_json=False)
FLOAT = ColumnType(CellType.FLOAT, is_json=False)


class TableColumn(NamedTuple):
    name: str
    type: ColumnType = ColumnType()


def merge_members(
    first: Mapping[str, T], second: Mapping[str, T], merge: Callable[[T, T], T]
) -> dict[str, T]:
    """The members of two nested types, in order of first appearance."""
    both = {name: merge(first[name], each) for name, each in second.items() if name in first}
    return {**first, **second, **both}


def common_type(types: Iterable[ColumnType]) -> ColumnType:
    return reduce(or_, list(types) or [ColumnType()])


def type_at(path: str, members: Mapping[str, ColumnType]) -> ColumnType:
    return common_type(
        each if name == path else each.at_path(path[len(name) + 1 :])
        for name, each in members.items()
        if f"{path}.".startswith(f"{name}.")
    )


def checked_columns(
    columns: Sequence[TableColumn], diagnostics: Diagnostics, file: str, *, stores_types: bool
) -> list[TableColumn]:
    """Makes the names distinct, as a typed output needs, and warns of types lost to text."""
    given, distinct = {column.name for column in columns}, dict[str, TableColumn]()
    for column in columns:
        name = column.name
        if name in distinct:
            numbered = (f"{column.name}_{number}" for number in count(2))
            name = next(each for each in numbered if each not in given and each not in distinct)
            problem = f"several columns are named {quote(column.name)}"
            diagnostics.add(
                "renamed columns", file, f"{problem}, so one is written as {quote(name)}"
            )
        distinct[name] = column._replace(name=name)
        for path, reason in _why_text(name, column.type, stores_types=stores_types):
            diagnostics.add("columns of text", file, f"{quote(path)} is written as text, {reason}")
    return list(distinct.values())


def _why_text(name: str, column: ColumnType, *, stores_types: bool) -> Iterator[tuple[str, str]]:
    """The path and the reason, for a column or member that is unexpectedly written as text."""
    if CellType.MARKER in column.cells and column.unmarked_kind not in ("null", "text"):
        remedy = "if those are missing, name them, as in --null NA"
        yield name, f"for its cells such as NA or NULL; {remedy}"
    elif column.stored or not stores_types:
        return
    elif column.kind == "text" and column.lost:
        yield name, f"since not all of its cells are stored as {column.lost}"
    elif column.kind == "text" and column.is_json and column.cells & LITERALS:
        yield name, "since no other type holds all of its values, though not all are strings"
    elif column.kind in ("struct", "list"):
        for member, each in column.members.items():
            yield from _why_text(f"{name}.{member or 0}", each, stores_types=True)
