/* Combiners over a sorted block: one record for each key, or the first few of each group. */
#ifndef MRSORT_FOLD_H
#define MRSORT_FOLD_H

#include "record.h"

typedef enum { KEEP_FIRST, KEEP_LAST, FOLD_SUM, FOLD_MIN, FOLD_MAX } FoldKind;

/* Leaves one record for each key, and sets `last` to the offset of the last one. `carried` is one
 * record that comes before the block, or none.
 * Arithmetic is on values that are a msgpack pair with a number first. Numbers that it cannot fold
 * exactly stay apart, and then the result is false. */
bool fold_block(Slice carried, Slice block, FoldKind kind, Buffer *out, size_t *last);

/* For values that are a count and then cells: the cells, and the count after them. Rows with no
 * line end are packed ones, as in arrow.h. */
size_t add_counted_rows(Slice block, Slice separator, Slice line_end, Buffer *out);

/* Keeps the first `limit` records of each group. `group` and `taken` carry over between blocks. */
void keep_top(Slice block, size_t limit, Slice *group, size_t *taken, Buffer *out);

#endif
