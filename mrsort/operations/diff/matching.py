"""Drops the rows that are identical in both tables, which are most, without parsing their cells."""

from collections.abc import Iterator, Sequence
from itertools import islice

from mrsort._kernel.block import Block, Blocks
from mrsort._kernel.diff import DiffSide, unmatched
from mrsort.errors import DataError
from mrsort.runtime.plan import TaskContext
from mrsort.shuffle.cogroup import OpenGroup, RecordBuffer, cogroup
from mrsort.tables.records import source_and_line


class Matching:
    """Pairs old rows with new ones, and counts the identical pairs. `files` are the inputs' names.
    Without keys, a group is a set of equal rows."""

    def __init__(
        self, context: TaskContext, files: Sequence[str], *, have_keys: bool, have_slots: bool
    ) -> None:
        self.same = 0  # pairs
        self._context, self._files = context, files
        self._have_keys, self._have_slots = have_keys, have_slots

    def unmatched(self, blocks: Blocks) -> Iterator[Block]:
        """The records that have no identical partner. A key's two records are in one block."""
        for each in cogroup(blocks):
            if isinstance(each, Block):
                yield self._of_whole_groups(each)
            elif self._have_keys:  # a key has at most two records, so a third is an error
                yield self._of_whole_groups(Block.concatenate(islice(filter(None, each.blocks), 3)))
            else:
                yield from self._surplus(each)

    def _of_whole_groups(self, block: Block) -> Block:
        records, same, repeated = unmatched(
            block, have_keys=self._have_keys, have_slots=self._have_slots
        )
        if repeated:
            source, line = source_and_line(repeated)
            remedy = "add keys until each row has its own, or give none to compare whole rows"
            raise DataError(
                self._files[source], line, "an earlier row has the same key", remedy=remedy
            )
        self.same += same
        return records

    def _surplus(self, group: OpenGroup) -> Iterator[Block]:
        """The copies of a row that one table has more of than the other. The old rows are held
        until the new ones have been counted."""
        context, old_count, new_count = self._context, 0, 0
        name, max_size = f"{context.prefix}-old.spill", context.budget.buffer // 16
        with RecordBuffer(context.scratch, name, max_size) as olds:
            for side, records in group.by_side():
                if side == DiffSide.OLD:
                    olds.add(records)
                    old_count += records.measure().records
                else:
                    yield _past(records, old_count - new_count)
                    new_count += records.measure().records
            self.same += min(old_count, new_count)
            for records in olds.blocks() if old_count > new_count else ():
                yield _past(records, new_count)
                new_count -= records.measure().records


def _past(records: Block, count: int) -> Block:
    """All but the first `count` records, which must share one key."""
    offset = records.seek(records.first_key(), past_equal=True, limit=max(0, count))
    return records.split_at(offset)[1]
