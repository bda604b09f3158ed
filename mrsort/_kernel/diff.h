/* The reduce side of a diff. A record's value, or its first slot if it has slots, is its row as
 * text. That row's number comes before it if the tables have keys. */
#pragma once

#include "cogroup.h"
#include "slots.h"

enum { SIDE_OLD = 1, SIDE_NEW };

typedef struct {
    size_t same;    /* pairs that were left out */
    Slice repeated; /* the number of the first row with a duplicate key, where it stopped */
} Matching;

/* Drops the pairs of equal rows from a block of whole groups. Unless they `have_keys`, a group is
 * equal rows, so what stays is one side's surplus. */
Matching keep_unmatched(Slice block, bool have_keys, bool have_slots, Buffer *out);

typedef enum { UNCHANGED, REMOVED, ADDED, BEFORE, AFTER } Change;

typedef struct {
    size_t mark;
    Slice name;
} ComparedColumn;

/* For the records that were kept, and their rows: a Change for each, and a series with the names
 * of the columns in which each pair differs. Where rows have nulls, those are not empty text. */
void find_changes(Slice block, const Rows *rows, const ComparedColumn *columns, size_t count,
                  Buffer *changes, Buffer *names);
