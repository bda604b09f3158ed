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
    bool skips_bare;     /* since the key of a bare row has no fields */
    bool skips_sketch;   /* for plain cells, if it is absent or full */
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
    bool has_bad;        /* whether any cell so far was bad */
    Scratch scratch;
    CacheEntry cache[1 << CACHE_BITS];
} FieldBatch;

/* Adds a piece for each row. */
void encode_fields(FieldEncoder *field, FieldBatch *batch);
/* Then adds each number's or date's own text, so that 007 differs from 7. */
void encode_spellings(const FieldEncoder *field, FieldBatch *batch, Pieces spellings);
