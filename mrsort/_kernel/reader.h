/* Reads the cells of one column.
 *
 * A cell's class says what it could be, whatever its column is: a word, or a date that has its day
 * first. Python counts the classes to infer the column's format, and gives each class an action:
 * read the cell as a value under some convention, as text or as missing, or make its row bad. */
#pragma once

#include "date.h"
#include "number.h"
#include "text.h"
#include "text_set.h"

/* A class is a kind, perhaps WEAK, and the conventions that the cell fits, in three bits. */
enum {
    KIND_MISSING = 0x00,
    KIND_MARKER = 0x10, /* NA, N/A, NULL, NaN or \N. The low bits say which, and if in capitals */
    KIND_WORD = 0x20,   /* none of the others. It is WEAK if it has a digit */
    KIND_INFINITY = 0x30,
    KIND_NUMBER = 0x40, /* a plain one */
    KIND_AMOUNT = 0x50,
    KIND_LEADING = 0x60, /* a line that begins with a number */
    KIND_TIME = 0x70,
    KIND_DATE = 0x80,
    KIND_YEAR_FIRST = 0x90,
    KIND_YEARLESS = 0xa0,
    KIND_FORMATTED = 0xb0, /* It is WEAK if it is a number too */
    KIND_MASK = 0xf0,
    WEAK = 0x08,      /* it may as well be a code, such as 10.100.200.123 */
    CONTINENTAL = 0x04, /* a number that fits both marks has a comma or a euro sign */
};

enum {
    ACTION_VALUE, /* plus the convention's number */
    ACTION_TEXT = ACTION_VALUE + ORDER_COUNT,
    ACTION_MISSING,
    ACTION_BAD,
    ACTION_UNFORMATTED, /* read it again, without the date format */
};

typedef enum {
    AS_VALUE, /* by its class */
    AS_TEXT,
    AS_NATURAL,
    AS_LISTED,
    AS_COLLATED,
    AS_BYTES,
    AS_WHOLE_KEY, /* the cell, untouched and unterminated, so only for a key of one field */
} FieldType;

enum {
    DESCENDING = 1,
    MISSING_FIRST = 2,
    FOLD_CASE = 4,
    TAILORED_CASE = 8, /* Python folds every text */
    READ_NUMBERS = 0x10,
    READ_SIZES = 0x20,
    READ_DATES = 0x40,
    READ_TIMES = 0x80,
    READ_LEADING = 0x100, /* as GNU sort does, a line that is not one number goes by its start */
    DATES_FIRST = 0x200,  /* these three only save time */
    TIMES_FIRST = 0x400,
    WORDS_FIRST = 0x800,
};

typedef struct {
    FieldType type;
    unsigned flags;
    uint8_t actions[256];
    DateFormat format;
    TextSet nulls, listed;
    Callbacks callbacks;
} CellReader;

/* Buffers that one call reads its cells with. */
typedef struct {
    Buffer cell, first, second;
} Scratch;

typedef struct {
    Slice text; /* trimmed */
    uint8_t cell_class;
    uint8_t kind, action; /* those that were applied, after any fallback */
    bool is_nan;          /* which only a literal can be. It has the class of an infinity */
    union {
        Amount amount; /* up to KIND_LEADING */
        Moment moment; /* whose first `days` is the chosen one */
    };
} Value;

static inline bool is_number(const Value *value) {
    return value->kind == KIND_NUMBER || value->kind == KIND_AMOUNT;
}

/* For AS_VALUE. */
void read_value(const CellReader *reader, Slice cell, bool literal, Value *value, Scratch *scratch);

static inline bool is_untyped(const CellReader *reader) {
    return reader->flags & READ_NUMBERS && reader->flags & READ_DATES;
}

/* GNU sort compares sizes by their units first. */
static inline bool goes_by_unit(unsigned flags) {
    return flags & READ_SIZES && flags & READ_LEADING;
}

/* Whether a cell of a few digits is the plain integer that it seems. */
static inline bool takes_short_integers(const CellReader *reader) {
    return reader->type == AS_VALUE && reader->actions[KIND_NUMBER] == ACTION_VALUE &&
           reader->flags & READ_NUMBERS && !goes_by_unit(reader->flags) &&
           !reader->format.step_count && !reader->nulls.slots;
}

/* A sketch shows how many distinct words, numbers, times and dates there are. Each has a quarter
 * of it, in which a cell sets the bit that its hash picks. */
enum { SKETCH_SIZE = 512 };

static inline size_t sketch_quarter(unsigned kind) {
    return (size_t)((kind >= KIND_NUMBER) + (kind >= KIND_TIME) + (kind >= KIND_DATE)) *
           (SKETCH_SIZE / 4);
}

static inline void sketch_add(uint8_t *sketch, uint8_t cell_class, uint64_t hash) {
    unsigned kind = cell_class & KIND_MASK, bit = (unsigned)(hash >> 54);
    if (kind >= KIND_NUMBER || kind == KIND_WORD)
        sketch[sketch_quarter(kind) + bit / 8] |= (uint8_t)(1 << bit % 8);
}

static inline bool sketch_is_full(const uint8_t *sketch, unsigned kind) {
    for (size_t at = 0; at < SKETCH_SIZE / 4; at += 8)
        if (~get_le64(sketch + sketch_quarter(kind) + at)) return false;
    return true;
}

/* Frees the buffers, and says whether any has failed. */
bool scratch_free(Scratch *scratch);
