/* Shrinks a sorted block: to one record for each key, or to some of each key or group. */
#pragma once

#include "record.h"

typedef enum { KEEP_FIRST, KEEP_LAST, FOLD_SUM, FOLD_MIN, FOLD_MAX, FOLD_SLOTS } FoldKind;

/* Leaves one record for each key, and sets `last` to the offset of the last one. `carried` is one
 * record that comes before the block, or none.
 * Arithmetic is on values that are a msgpack pair with a number first. Numbers that it cannot fold
 * exactly stay apart, and then the result is false. FOLD_SLOTS is for the values of slots.h. */
bool fold_block(Slice carried, Slice block, FoldKind kind, Buffer *out, size_t *last);

/* For values that are a count and then cells: the cells, and the count after them. Rows with no
 * line end are packed ones, as in arrow.h. */
size_t add_counted_rows(Slice block, Slice separator, Slice line_end, Buffer *out);

/* Keeps the first `limit` records of each group. `group` and `taken` carry over between blocks. */
void keep_top(Slice block, size_t limit, Slice *group, size_t *taken, Buffer *out);

/* Keeps the records whose key occurs more than once. `last` is the record before the block, if
 * any, and `is_kept` says whether that was. Both carry over between blocks. */
void keep_repeated(Slice block, Record *last, bool *is_kept, Buffer *out);

/* For values that begin with a row's number: that becomes the key. */
void key_by_number(Slice block, Buffer *out);
