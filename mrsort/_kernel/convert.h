/* Takes cells from text to a format that has types. */
#pragma once

#include "text_set.h"

/* What a cell can be without a change to its value. A missing one has none of these. */
enum {
    CELL_INTEGER = 1,      /* that a double holds too */
    CELL_WIDE_INTEGER = 2, /* of 64 bits */
    CELL_FLOAT = 4,
    CELL_THOUSANDS = 8, /* a float such as 1.234 */
    CELL_BOOLEAN = 0x10,
    CELL_DATE = 0x20,
    CELL_TIMESTAMP = 0x40,
    CELL_UTC_TIMESTAMP = 0x80,
    CELL_OBJECT = 0x100,
    CELL_ARRAY = 0x200,
    CELL_LONG_NUMBER = 0x400,
    CELL_MARKER = 0x800, /* text such as NA */
    CELL_TEXT = 0x1000,
};

typedef struct {
    Rows rows;
    TextSet nulls; /* in delimited text */
} Cells;

/* The union of a column's CELL_ types. Delimited text is read only up to the first CELL_TEXT. */
unsigned cell_types(const Cells *cells, size_t mark, Buffer *spare);

/* How a cell is taken. Only as text does an empty one differ from a missing one. */
typedef enum {
    TAKE_NULL,
    TAKE_TEXT,
    TAKE_LITERAL,
    TAKE_WRITTEN, /* of JSON, as it is */
    TAKE_FINITE,  /* the same, but that NaN and the infinities are strings */
    TAKE_OBJECT,  /* as a line, which is `{}` for null */
    TAKE_ITEMS,   /* each as a line, under an empty name. The bounds count those */
} Taking;

/* A piece of `bytes` for each row, as in an Arrow array of strings. */
typedef struct {
    Buffer bytes, bounds, validity;
    size_t not_utf8; /* the first such row, from 1 */
} Taken;

void take_column(const Cells *cells, size_t mark, Taking taking, Taken *taken);

typedef struct {
    size_t mark;
    Taking taking;
    Slice name; /* as in `,"name":` */
} Member;

/* Absent members are left out. If they `open` an object, the first has no comma, and is written
 * even if it is absent, should no other be. */
void take_members(const Cells *cells, const Member *members, size_t count, bool open, Taken *taken);

/* Lines of JSON as they are, but for their closing braces. One with no member gets `filler`. */
void take_open_objects(const Rows *rows, Slice filler, Taken *taken);
