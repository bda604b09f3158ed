/* Turns Arrow's columns into rows, and back.
 *
 * A packed row is its cells, end to end, so a join can put two together. A cell begins with a
 * count, in seven bits a byte, which is 0 for null. Otherwise it is one more than:
 *
 *   up to 8 bytes   how many of the low ones follow. The others repeat the sign.
 *   boolean         the value.
 *   other bytes     how many follow.
 *   list            how many cells follow.
 *   struct          0, and a cell follows for each member.
 *
 * A dictionary's value stands in the place of its index. */
#pragma once

#include "bytes.h"

/* As Arrow's C data interface defines it. */
typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} ArrowArray;

/* The width is that of a value, or of an offset; for a fixed list, it is the number of items. */
typedef enum {
    LAYOUT_WORD, /* of up to 8 bytes */
    LAYOUT_BYTES, LAYOUT_FIXED_BYTES, LAYOUT_BYTES_VIEW,
    LAYOUT_LIST, LAYOUT_FIXED_LIST, LAYOUT_LIST_VIEW,
    LAYOUT_STRUCT, LAYOUT_BOOLEAN, LAYOUT_NULL,
} Layout;

/* How a value is written in JSON. */
typedef enum {
    SPELL_PLAINLY, SPELL_UNSIGNED, SPELL_DECIMAL, SPELL_FLOAT, SPELL_UUID, SPELL_JSON,
    SPELL_SECONDS, SPELL_DATE, SPELL_TIME, SPELL_TIMESTAMP, SPELL_UTC_TIMESTAMP,
} Spelling;

/* An Arrow type is an array of nodes: its own, and then its children's. */
typedef struct {
    uint32_t layout, width, spelling, per_second;
    uint32_t index_width; /* if it has a dictionary */
    uint32_t is_nullable;
    uint32_t size; /* in nodes */
    uint32_t name_start, name_size; /* of its name, as in `"name":` */
} Node;

/* One value of an array. */
typedef struct {
    const ArrowArray *array;
    size_t at; /* with the array's offset */
} Place;

ALWAYS_INLINE bool get_bit(const void *bits, size_t at) {
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

ALWAYS_INLINE int64_t get_integer(const void *values, size_t at, size_t width) {
    if (width == 8) return ((const int64_t *)values)[at];
    if (width == 4) return ((const int32_t *)values)[at];
    return width == 2 ? ((const int16_t *)values)[at] : ((const int8_t *)values)[at];
}

/* Finds a value, through any dictionary. False for null. */
ALWAYS_INLINE bool locate(const Node *node, const ArrowArray *array, size_t index, Place *place) {
    *place = (Place){array, index + (size_t)array->offset};
    if (node->layout == LAYOUT_NULL) return false;
    if (array->buffers[0] && !get_bit(array->buffers[0], place->at)) return false;
    if (!node->index_width) return true;
    index = (size_t)get_integer(array->buffers[1], place->at, node->index_width) &
            low_bytes(node->index_width);
    array = array->dictionary;
    *place = (Place){array, index + (size_t)array->offset};
    return !array->buffers[0] || get_bit(array->buffers[0], place->at);
}

/* Where a list's items, or a value's bytes, lie. */
typedef struct {
    size_t start, size;
} Extent;

ALWAYS_INLINE Extent extent_of(const Node *node, Place place) {
    const size_t width = node->width;
    if (node->layout == LAYOUT_FIXED_BYTES || node->layout == LAYOUT_FIXED_LIST)
        return (Extent){place.at * width, width};
    const void **buffers = place.array->buffers;
    const int64_t start = get_integer(buffers[1], place.at, width);
    const int64_t size = node->layout == LAYOUT_LIST_VIEW
                             ? get_integer(buffers[2], place.at, width)
                             : get_integer(buffers[1], place.at + 1, width) - start;
    return (Extent){(size_t)start, (size_t)size};
}

ALWAYS_INLINE Slice bytes_of(const Node *node, Place place) {
    const void **buffers = place.array->buffers;
    if (node->layout == LAYOUT_BYTES_VIEW) {
        const uint32_t *view = (const uint32_t *)buffers[1] + 4 * place.at;
        if (view[0] <= 12) return (Slice){(const uint8_t *)(view + 1), view[0]};
        return (Slice){(const uint8_t *)buffers[2 + view[2]] + view[3], view[0]};
    }
    const Extent extent = extent_of(node, place);
    const uint8_t *data = buffers[node->layout == LAYOUT_BYTES ? 2 : 1];
    return (Slice){extent.size ? data + extent.start : (const uint8_t *)"", extent.size};
}

/* It may write nine bytes. */
ALWAYS_INLINE size_t put_packed_integer(uint8_t *out, int64_t value) {
    const size_t size = (size_t)(71 - __builtin_clrsbll(value)) / 8;
    *out = (uint8_t)(size + 1);
    put_le64(out + 1, (uint64_t)value);
    return size + 1;
}

ALWAYS_INLINE void add_packed_integer(Buffer *out, int64_t value) {
    uint8_t *room = buffer_room(out, 9);
    if (room) out->size += put_packed_integer(room, value);
}

/* `table` is a struct with no offset, whose node comes first.
 * `bounds` gets each row's offset, and then the end. */
void pack_rows(const Node *nodes, const ArrowArray *table, Buffer *out, Buffer *bounds);

/* A node's array. Views are given as the layouts that they stand for, with offsets of 8 bytes. */
typedef struct {
    size_t length;
    Buffer validity, values, offsets;
} Unpacked;

/* Takes rows off `rows`, until nulls alone have filled `max_filling` bytes. False if one is
 * malformed. */
bool unpack_rows(const Node *nodes, Slice *rows, size_t max_filling, Unpacked *arrays);

/* A line for each row of a table. */
void write_json_lines(const Node *nodes, Slice names, const ArrowArray *table, Buffer *out);
