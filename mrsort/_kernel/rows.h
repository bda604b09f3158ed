/* Turns scanned rows into records: a key from some cells, and a value from the row. */
#ifndef MRSORT_ROWS_H
#define MRSORT_ROWS_H

#include "key.h"

typedef struct {
    uint32_t mark, type, flags, point;
} KeyField;

/* Neighbouring cells, to be copied into the value. `from == to` is one empty cell. */
typedef struct {
    uint32_t from, to;    /* marks */
    uint32_t first, last; /* cell numbers, for filling out a short row */
} Stretch;

enum {
    WHOLE_ROW = 1,    /* the value is the row as it came */
    REQUOTE = 2,      /* each stretch is one cell, quoted if it holds the new separator */
    BARE_LAST = 4,    /* rows of bare separators go after all others */
    SKIP_MISSING = 8, /* a row with a missing key field makes no record */
    BAD_DISTINCT = 16 /* a row with a bad key cell equals no other row */
};

typedef struct {
    const KeyField *fields;
    size_t field_count, group_fields;
    Slice key_suffix;
    const Stretch *stretches;
    size_t stretch_count;
    Slice value_prefix, value_suffix;
    uint8_t separator;
    unsigned flags;
} RecordShape;

/* For an untyped field: the first row of each kind, counting from 1, or 0. */
typedef struct {
    uint32_t number_row, text_row;
} KindsSeen;

typedef struct {
    /* Python's encodings of the hard cells, in order. An empty one means a bad cell. */
    const Slice *answers;
    size_t answer_count;
    uint64_t first_row; /* rises through the run's input, and so tells rows apart */
    Buffer *records;    /* of no use if there is any hard cell */
    Buffer hard;        /* the row and the field of each hard cell that had no answer */
    KindsSeen *seen;    /* one for each field */
} Encoding;

void encode_rows(const Table *table, const RecordShape *shape, Encoding *encoding);

#endif
