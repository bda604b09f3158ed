/* The reduce side of a join: writes the lines for a sorted block of both inputs' records. */
#pragma once

#include "cogroup.h"

/* A right row comes as the end of a line, to follow each left row, and perhaps again as a whole
 * line, for a group in which nothing matched. */
enum { SIDE_RIGHT = 1, SIDE_LEFT, SIDE_RIGHT_ALONE };

typedef struct {
    bool write_pairs;
    bool write_matched, write_unmatched; /* left rows, each alone */
    Slice lone_end;                      /* which follows such a row */
    size_t size;                         /* of output, at which to pause */
} JoinOptions;

/* Where to resume. All zero is the start, and `group` at the block's end is the end. */
typedef struct {
    size_t group;       /* an offset in the block */
    size_t left, right; /* offsets in that group's sides */
} JoinCursor;

/* Writes the lines for a block of whole groups, and returns how many. */
size_t join_block(Slice block, const JoinOptions *options, JoinCursor *cursor, Buffer *out);

/* For keys that have one more field between their group and their side. Each left row is paired
 * with `latest`, the last right row so far, if that is of its group. Takes records off `block`. */
size_t join_as_of(Slice *block, Record *latest, const JoinOptions *options, Buffer *out);

/* For groups that end in the size of their spellings. Keeps a key of each group and side, if its
 * value is spelled in several ways, or may be, as it is the block's first or last. */
void keep_respelled(Slice block, Buffer *out);
