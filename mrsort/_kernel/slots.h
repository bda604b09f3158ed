/* Records whose value is several slots, each of which says how it is folded with another's.
 *
 * A slot is its kind and a `bin`. One that holds an extreme has a second, with its cell's key. */
#pragma once

#include "series.h"

typedef enum {
    SLOT_VERBATIM, /* the earliest record's. The other kinds skip missing cells */
    SLOT_FIRST,
    SLOT_LAST,
    SLOT_SUM,
    SLOT_COUNT, /* a sum of 1 for each cell */
    SLOT_MIN, /* from here on, they have keys */
    SLOT_MAX,
} SlotKind;

typedef struct {
    Slice whole, value, key;
    uint8_t kind;
} Slot;

ALWAYS_INLINE bool slot_next(Slice *slots, Slot *slot) {
    if (!slots->size) return false;
    Slice rest = slice_from(*slots, 1);
    slot->kind = slots->data[0];
    slot->key = (Slice){rest.data, 0};
    if (!read_bin(&rest, &slot->value)) return false;
    if (slot->kind >= SLOT_MIN && !read_bin(&rest, &slot->key)) return false;
    slot->whole = (Slice){slots->data, slots->size - rest.size};
    *slots = rest;
    return true;
}

/* The value of slot `number`, from 0. */
static inline Slice slot_value(Slice slots, size_t number) {
    Slot slot;
    while (slot_next(&slots, &slot))
        if (!number--) return slot.value;
    return (Slice){slots.data, 0};
}

typedef struct {
    Series cells; /* whose keys, if they have any, say which are missing and what their order is */
    SlotKind kind;
} SlotSource;

/* Records whose values are to be their first slots, and a source for each other slot. */
typedef struct {
    Slice keyed;
    SlotSource *sources;
    size_t count;
} Zip;

/* Adds a record, with the next slot of each source. */
void add_zipped(Buffer *out, const Record *record, const Zip *zip);
void zip_slots(Zip zip, Buffer *out);

enum { ORDERING_SIZE = 2 };

/* For a secondary sort. Each key goes on with the number of an `ordering`, and a cell's key. */
void extend_keys(Slice keyed, Series cells, uint16_t ordering, Buffer *out);

enum { SAME_KEY, NEW_KEY, NEW_GROUP };

/* A series for each of `count` slots, and a byte for what each record is to the one before, which
 * `last` carries between blocks. Under `only_groups`, records that have an order are left out. */
void unzip_slots(Slice block, bool only_groups, Record *last, Buffer *starts, Buffer *series,
                 size_t count);

/* Folds the next slot of each source into `kept`, which it may write to. If that changes their
 * size, they go to `resized`, which is otherwise left empty. */
void fold_sources(Slice kept, const Zip *zip, Buffer *resized);

/* fold_block, for FOLD_SLOTS. */
void fold_block_by_slots(Slice carried, Slice block, Buffer *out, size_t *last);
