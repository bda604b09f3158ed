"""One input of `-m`, as a sorted run whose order is checked as it is read."""

from collections.abc import Callable, Iterator, Sequence

from mrsort._kernel.block import Block, Blocks, Sorter
from mrsort.keys.codec import RowEncoder
from mrsort.operations.sort.check import OrderCheck, OrderWatch
from mrsort.tables.reader import SplitReader
from mrsort.tables.records import read_records


def checked_run(
    reader: SplitReader,
    encoders: Sequence[RowEncoder],
    size: int,
    fold: Callable[[Blocks], Blocks],
) -> Iterator[Block]:
    """Yields the input's records, which must be in the order of the last encoder's keys. With two
    encoders, the first one's keys also distinguish spellings, such as 007 and 7, so each run of
    ties is sorted and folded here."""
    watch, ledger, tie = OrderWatch(reader.source, strict=False), reader.ledger, Block()
    for batch, encoded in read_records(reader, encoders, size):
        watch.add(batch, encoded[-1].records)
        OrderCheck(merging=True).add(watch)
        block = encoded[0].records
        ledger.records_emitted += batch.count
        if len(encoders) > 1 and block:
            block = _in_order(tie + block)
            ledger.records_combined += block.measure().records
            block = Block.concatenate(fold([block]))
            ledger.records_combined -= block.measure().records
            block, tie = block.split_before(watch.last)  # the next batch may add to the last
        ledger.records_spilled += block.measure().records
        yield block
    ledger.records_spilled += tie.measure().records
    yield tie


def _in_order(block: Block) -> Block:
    if block.first_disorder(None, strict=False)[0] is None:
        return block
    sorter = Sorter()
    sorter.add(block)
    return Block.concatenate(sorter.blocks(block.size))
