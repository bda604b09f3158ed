#include "cogroup.h"

/* Takes the leading records of `block` that are of this group and side. */
static Slice take_side(Slice *block, Slice group, uint8_t side) {
    Slice taken = {block->data, 0}, ahead = *block;
    for (Record record; record_next(&ahead, &record); taken.size += record.whole.size)
        if (record_side(&record) != side || !slice_equal(record_group(&record), group)) break;
    slice_skip(block, taken.size);
    return taken;
}

bool cogroup_next(Slice *block, Cogroup *group) {
    const size_t size = block->size;
    Slice ahead = *block;
    Record first;
    if (!record_next(&ahead, &first)) return false;
    for (uint8_t side = 1; side <= MAX_SIDES; side++)
        group->sides[side - 1] = take_side(block, record_group(&first), side);
    return block->size < size;
}
