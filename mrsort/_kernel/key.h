/* The one key encoding: bytes whose order is the sort order. */
#pragma once

#include "reader.h"

/* A field's first byte. Kinds keep this order in both directions. */
enum {
    TAG_MISSING_FIRST = 0x01,
    TAG_LOWEST = 0x08,
    TAG_ZERO = 0x50, /* other numbers lie up to 0x40 on either side */
    TAG_BELOW_DATES = 0x9f,
    TAG_DATE = 0xa0,
    TAG_TIME = 0xa1,
    TAG_ABOVE_DATES = 0xa2,
    TAG_HIGHEST = 0xa8,
    TAG_NAN = 0xa9,
    TAG_TEXT = 0xb0,
    TAG_OPAQUE = 0xc0, /* then eight bytes that are made from the row's number */
    TAG_MISSING_LAST = 0xf0,
    TAG_BARE_ROW = 0xff,
};

/* A number's exponent, as its tag's distance from TAG_ZERO. */
enum { MIN_SHORT_EXPONENT = -19, MAX_SHORT_EXPONENT = 40 };
enum { SCALE_TINY = 1, SCALE_SHORT = 2, SCALE_HUGE = 62 };

static inline bool tag_is_missing(uint8_t tag) {
    return tag == TAG_MISSING_FIRST || tag == TAG_MISSING_LAST;
}

/* NaN has a place in the order, but nothing can be computed from it. */
static inline bool tag_is_void(uint8_t tag) { return tag_is_missing(tag) || tag == TAG_NAN; }

void encode_missing(Buffer *key, unsigned flags);
void encode_text(Buffer *key, Slice text, unsigned flags);
void encode_integer(Buffer *key, int64_t value, unsigned flags);

/* A plain number, `inf`, `-inf` or `nan`; or an ISO date. False if it is not one. */
bool encode_plain_number(Buffer *key, Slice text, unsigned flags);
bool encode_plain_date(Buffer *key, Slice text, unsigned flags);

/* Returns the cell's class. A bad cell is encoded as a missing one. */
uint8_t encode_cell(Buffer *key, Slice cell, bool literal, const CellReader *reader,
                    Scratch *scratch);

/* A date with a signed year, such as `+10000-01-01`. False for any other text. */
bool encode_far_date(Buffer *key, Slice text, unsigned flags);
