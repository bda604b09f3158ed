/* Encodes one key column, some rows at a time. A loop over one column keeps all that it knows of
 * the column in registers, which a loop over a row's fields cannot. */
#pragma once

#include "key.h"

enum { CACHE_BITS = 8, MAX_CACHED_KEY = 48 };

/* Byte strings, end to end. One lies from `bounds[n]` to `bounds[n + 1]`. */
typedef struct {
    Buffer *bytes;
    size_t *bounds;
} Pieces;

enum { HAS_MISSING = 1, HAS_BAD = 2 };

typedef struct {
    size_t mark;
    const CellReader *reader;
    uint8_t *classes, *sketch;
    Pieces encoded;
    bool skips_bare;     /* rows, whose keys have no fields */
    bool skips_sketch;   /* for plain cells, since there is none or they can add nothing to it */
    size_t misses, hits; /* of the cache */
    size_t loop;         /* how many of its loops for plain cells have proved too narrow */
} FieldEncoder;

/* A cell that was encoded earlier in these rows. Real columns repeat themselves. */
typedef struct {
    const FieldEncoder *field;
    Slice span;
    uint32_t hash;
    uint8_t cell_class, key_size, key[MAX_CACHED_KEY];
} CacheEntry;

/* What the fields of one call share. */
typedef struct {
    const Rows *rows;
    size_t first, count; /* of the rows that are being encoded */
    uint8_t *row_flags;   /* for each of those, HAS_ flags that its fields add to */
    bool has_bad;        /* cells, in these rows or any before */
    Scratch scratch;
    CacheEntry cache[1 << CACHE_BITS];
} FieldBatch;

/* Adds a piece for each row. */
void encode_fields(FieldEncoder *field, FieldBatch *batch);
/* After that: each value's cell as text, which tells 007 from 7. Text and missing cells get
 * none. */
void encode_spellings(const FieldEncoder *field, FieldBatch *batch, Pieces spellings);
