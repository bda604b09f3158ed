/* What happens to neighbouring records of a sorted block: folding, cutting and joining. */
#ifndef MRSORT_FOLD_H
#define MRSORT_FOLD_H

#include "record.h"

typedef enum { KEEP_FIRST, KEEP_LAST, FOLD_SUM, FOLD_MIN, FOLD_MAX } FoldKind;

/* Leaves one record for each key, and sets `last` to the offset of the last one.
 * Arithmetic is on values that are a msgpack pair with a number first. Numbers that it cannot fold
 * exactly stay apart, and then the result is false. */
bool fold_block(Slice block, FoldKind kind, Buffer *out, size_t *last);

/* Keeps the first `limit` records of each group. `group` and `taken` carry over between blocks. */
void keep_top(Slice block, size_t limit, Slice *group, size_t *taken, Buffer *out);

/* A key's last byte in a join. A right row comes as the end of a line, to follow each left row,
 * and perhaps again as a whole line, for a group in which nothing matched. */
enum { SIDE_RIGHT = 1, SIDE_LEFT, SIDE_RIGHT_ALONE };

typedef struct {
    bool write_matches;
    Slice unmatched_end; /* follows a left row that has no match. Empty drops such rows */
    size_t size;         /* of output, at which to pause */
} JoinRules;

/* Offsets in the block. All zero is the start, and `group` at the block's end is the end. */
typedef struct {
    size_t group, left, right;
} JoinPlace;

/* Writes the lines for a block of whole groups, and returns how many. */
size_t join_block(Slice block, const JoinRules *rules, JoinPlace *place, Buffer *out);

/* For groups that end in the size of their spellings. Keeps a record of each key whose value is
 * spelled in several ways, or may be, as it is the block's first or last. */
void keep_respelled(Slice block, Buffer *out);

#endif
