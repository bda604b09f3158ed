"""Finds the differences between two tables' records. `diff.h` says what each name means."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from mrsort._kernel import native
from mrsort._kernel.block import Block
from mrsort._kernel.rows import Rows
from mrsort._kernel.series import Series


class DiffSide(IntEnum):
    OLD = native.SIDE_OLD
    NEW = native.SIDE_NEW


class Change(IntEnum):
    UNCHANGED = native.UNCHANGED
    REMOVED = native.REMOVED
    ADDED = native.ADDED
    BEFORE = native.BEFORE
    AFTER = native.AFTER


class Unmatched(NamedTuple):
    records: Block
    same: int
    repeated: bytes


def unmatched(block: Block, *, have_keys: bool, have_slots: bool) -> Unmatched:
    data, same, repeated = native.unmatched(block.data, have_keys, have_slots)
    return Unmatched(Block(data), same, repeated)


def find_changes(block: Block, rows: Rows, names: Mapping[int, bytes]) -> tuple[bytes, Series]:
    """`names` are those of the columns that are compared."""
    columns = tuple((rows.selection.marks[column], name) for column, name in names.items())
    changes, differing = native.changes(block.data, rows.for_kernel, columns)
    return changes, Series(differing, len(changes))
