/* Iterates over the groups of a sorted block that holds the records of several inputs, or sides.
 * A key's last byte is its side, from 1, so each side's records lie together within a group. */
#pragma once

#include "record.h"

enum { MAX_SIDES = 3 };

typedef struct {
    Slice sides[MAX_SIDES];
} Cogroup;

static inline uint8_t record_side(const Record *record) {
    return record->key.size ? record->key.data[record->key.size - 1] : 0;
}

/* Takes the first group off `block`. False at its end, and at a record that is malformed or of no
 * side, which stays. */
bool cogroup_next(Slice *block, Cogroup *group);

/* That side's records, as a block, which may be empty. */
static inline Slice cogroup_side(const Cogroup *group, uint8_t side) {
    return group->sides[side - 1];
}
