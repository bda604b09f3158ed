/* The one key encoding: bytes whose order is the sort order. */
#ifndef MRSORT_KEY_H
#define MRSORT_KEY_H

#include "cell.h"

typedef enum {
    AS_NUMBER,
    AS_DATE,
    AS_TEXT,
    AS_BYTES,
    AS_WHOLE_KEY, /* the cell, untouched and unterminated, so only for a key of one field */
    AS_OTHER,     /* Python encodes every cell that is not empty */
} FieldType;

enum {
    DESCENDING = 1,
    MISSING_FIRST = 2,
    FOLD_CASE = 4,
    UNTYPED = 8,    /* markers such as NA are text */
    ANY_TEXT = 16,  /* and so is all that is not a plain number */
    SPELLED = 32,   /* equal numbers and dates are told apart by their spelling */
};

/* A field's first byte. Kinds keep this order in both directions. */
enum {
    TAG_MISSING_FIRST = 0x01,
    TAG_ZERO = 0x50, /* other numbers lie up to 0x40 on either side */
    TAG_DATE = 0xa0,
    TAG_TEXT = 0xb0,
    TAG_MISSING_LAST = 0xf0,
    TAG_BARE_ROW = 0xff,
};

static inline bool tag_is_missing(uint8_t tag) {
    return tag == TAG_MISSING_FIRST || tag == TAG_MISSING_LAST;
}

void encode_missing(Buffer *key, unsigned flags);
void encode_text(Buffer *key, Slice text, unsigned flags);
void encode_integer(Buffer *key, int64_t value);

void encode_short_integer(Buffer *key, ShortInteger number, unsigned flags);

/* A plain number, `inf`, `-inf` or `nan`; an ISO date; or any bytes. False if it is not one. */
bool encode_value(Buffer *key, Slice text, FieldType type, unsigned flags);

/* False, with nothing written, for a cell that Python must encode. */
bool encode_cell(Buffer *key, Slice cell, FieldType type, unsigned flags, uint8_t point);

#endif
