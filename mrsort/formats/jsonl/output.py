"""JSON Lines as an output: lines as they came, or objects that are made of cells."""

from collections.abc import Collection, Iterable, Sequence
from typing import Self

from mrsort._kernel.convert import Member, Nulls, Taking, take_members, take_open_objects
from mrsort._kernel.dialect import JSON_CELLS
from mrsort._kernel.rows import Rows, WrittenCells
from mrsort.formats.base import InputFormat
from mrsort.formats.jsonl.scanner import JsonRows, Members, as_json
from mrsort.formats.output import CellSource, RowPart, TableFormat
from mrsort.formats.types import TableColumn
from mrsort.keys.projection import Projection


class JsonOutput(TableFormat):
    dialect, line_end = JSON_CELLS, b"}\n"
    suffix = group_suffix = ".jsonl"
    has_types = finds_paths = True

    def __init__(self, encoding: str = "utf-8", bom: bytes = b"") -> None:
        super().__init__("jsonl", encoding)
        self.preamble = self.bom = bom

    def keeps_rows(self, source: InputFormat) -> bool:
        return source.name == self.name

    def project(self, part: RowPart, source: CellSource) -> Projection:
        members = [
            Member(
                column,
                self._taking(at, source) if column is not None else Taking.NULL,
                self.before_cell(at),
            )
            for at, column in enumerate(part.columns, part.first)
        ]
        writer = _MemberWriter(members, source.nulls, opens=not part.first)
        prefix, suffix = b"" if part.first else b"{", self.line_end if part.ends_row else b""
        return Projection((), b"", prefix, suffix, part.is_row, writer=writer)

    def _taking(self, column: int, source: CellSource) -> Taking:
        if source.dialect.is_json:
            return Taking.FINITE if source.is_columnar else Taking.WRITTEN
        is_literal = self.columns[column].type.kind in ("integer", "float", "boolean")
        return Taking.LITERAL if is_literal else Taking.TEXT

    def open_rows(self) -> Projection:
        return Projection((), b"", writer=_ObjectOpener(self.before_cell(0)[1:] + b"null"))

    def before_cell(self, column: int) -> bytes:
        return b",%b:" % as_json(self.columns[column].name)

    def missing_cell(self) -> bytes:
        return b"null"

    def derive(self, columns: Sequence[TableColumn], header: bytes = b"") -> Self:
        return self.with_columns(columns)

    def scan(self, data: bytes, columns: Iterable[int]) -> Rows:
        names = {column: self.columns[column].name for column in columns}
        return JsonRows(data, Members(names, self.paths))

    def describe(self) -> dict[str, object]:
        members = [column.name for column in self.columns]
        return {"members": members, "paths": sorted(self.paths), "encoding": self.encoding}

    @classmethod
    def restore(cls, *, members: list[str], paths: list[str], encoding: str) -> Self:
        restored = cls(encoding).with_columns([TableColumn(str(name)) for name in members])
        restored.paths = paths
        return restored


class _MemberWriter:
    carried: Collection[int] = ()
    spread = 1

    def __init__(self, members: Sequence[Member], nulls: Nulls, *, opens: bool) -> None:
        self.columns: Collection[int] = [each.column for each in members if each.column is not None]
        self._members, self._nulls, self._opens = members, nulls, opens

    def write(self, rows: Rows) -> WrittenCells:
        return take_members(rows, self._members, self._nulls, opens=self._opens)


class _ObjectOpener:
    """Strips each object's closing brace. An empty one gets `filler`, since a comma follows."""

    columns: Collection[int] = ()
    carried: Collection[int] = ()
    spread = 1

    def __init__(self, filler: bytes) -> None:
        self._filler = filler

    def write(self, rows: Rows) -> WrittenCells:
        return take_open_objects(rows, self._filler)
