/* Turns scanned rows into records: a key from some cells, and a value from the row. */
#pragma once

#include "key.h"

typedef struct {
    size_t mark;
    const CellReader *reader;
} KeyField;

/* Neighbouring cells, to be copied into the value. `from == to` is one empty cell. */
typedef struct {
    uint32_t from, to;    /* marks */
    uint32_t first, last; /* cell numbers, for filling out a short row */
} CellRange;

enum {
    WHOLE_ROW = 1,          /* the value is the row as it came */
    REQUOTE = 2,            /* each range is one cell, quoted if the new dialect needs that */
    BARE_LAST = 4,          /* rows of bare separators go after all others */
    SKIP_MISSING = 8,       /* a row with a missing key field makes no record */
    BAD_DISTINCT = 16,      /* a row with a bad key cell equals no other row */
    MEASURE_SPELLINGS = 32, /* a group ends in the size of its spellings, or in 0 if over 255 */
    QUOTE_STRAYS = 64,      /* under REQUOTE, a cell such as 5" is quoted, as RFC 4180 has it */
    SHUFFLED = 128,         /* a key ends in a hash of the seed and the row's number */
    NUMBERED = 256,         /* a value begins with the row's number */
    BAD_APART = 512,        /* the group is all of the key, with what BAD_DISTINCT adds */
};

typedef struct {
    KeyField *fields;
    size_t field_count, group_fields;
    size_t spelled_fields; /* in this many, an untyped value's spelling breaks ties */
    Slice key_suffix;
    const CellRange *ranges;
    size_t range_count;
    Slice value_prefix, value_suffix, separator;
    Dialect dialect; /* of the value, under REQUOTE */
    unsigned flags;
    uint64_t seed;
    /* If there are bounds, these stand for the ranges: a value's middle for each row. */
    Slice given;
    const uint32_t *given_bounds;
} RecordShape;

typedef struct {
    uint64_t first_row; /* its number. Numbers rise through the input, however that is split */
    Buffer *records;
    uint8_t *classes;  /* of each cell, field by field. They begin as KIND_MISSING */
    uint8_t *sketches; /* one for each field */
    size_t skipped;    /* rows, under SKIP_MISSING */
    bool has_bad;      /* whether any cell is bad */
    size_t unwritable; /* the first row, from 1, with a cell that REQUOTE cannot write */
    bool skips_lines;  /* a row's number goes up by its line ends, since some have several */
    size_t counted;    /* the offset up to which those are in `first_row` */
} EncodedRows;

void encode_rows(const Rows *rows, const RecordShape *shape, EncodedRows *encoded);
