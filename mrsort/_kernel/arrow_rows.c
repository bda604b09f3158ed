#include "arrow.h"

ALWAYS_INLINE void add_count(Buffer *out, size_t count) {
    for (; count >= 0x80; count >>= 7) buffer_add_byte(out, (uint8_t)(count | 0x80));
    buffer_add_byte(out, (uint8_t)count);
}

static void pack_cell(const Node *node, const ArrowArray *array, size_t index, Buffer *out) {
    Place place;
    if (!locate(node, array, index, &place)) {
        buffer_add_byte(out, 0);
    } else if (node->layout == LAYOUT_WORD) {
        add_packed_integer(out, get_integer(place.array->buffers[1], place.at, node->width));
    } else if (node->layout <= LAYOUT_BYTES_VIEW) {
        const Slice bytes = bytes_of(node, place);
        add_count(out, bytes.size + 1);
        buffer_add_slice(out, bytes);
    } else if (node->layout <= LAYOUT_LIST_VIEW) {
        const Extent items = extent_of(node, place);
        add_count(out, items.size + 1);
        for (size_t at = 0; at < items.size; at++)
            pack_cell(node + 1, place.array->children[0], items.start + at, out);
    } else if (node->layout == LAYOUT_STRUCT) {
        buffer_add_byte(out, 1);
        ArrowArray **child = place.array->children;
        for (const Node *each = node + 1; each < node + node->size; each += each->size)
            pack_cell(each, *child++, place.at, out);
    } else {
        buffer_add_byte(out, 1 + get_bit(place.array->buffers[1], place.at));
    }
}

/* A column of a table, and for one of words all that its loop needs. */
typedef struct {
    const Node *node;
    const ArrowArray *array;
    const uint8_t *validity, *values;
    size_t offset, width; /* which is 0 unless it has words */
} Packing;

/* Most cells are words, and which are null cannot be predicted, so that takes no branch. */
static void pack_row(const Packing *column, const Packing *end, size_t row, Buffer *out) {
    while (column < end) {
        uint8_t *const start = buffer_room(out, 9 * (size_t)(end - column)), *at = start;
        if (!start) return;
        for (; column < end && column->width; column++) {
            const size_t index = row + column->offset;
            const size_t valid = !column->validity || get_bit(column->validity, index);
            const size_t size =
                put_packed_integer(at, get_integer(column->values, index, column->width)) & -valid;
            *at = (uint8_t)size;
            at += size + !valid;
        }
        out->size += (size_t)(at - start);
        for (; column < end && !column->width; column++)
            pack_cell(column->node, column->array, row, out);
    }
}

void pack_rows(const Node *nodes, const ArrowArray *table, Buffer *out, Buffer *bounds) {
    Packing *columns = calloc(nodes->size, sizeof *columns), *end = columns;
    if ((out->failed |= !columns)) return;
    for (const Node *each = nodes + 1; each < nodes + nodes->size; each += each->size, end++) {
        const ArrowArray *array = table->children[end - columns];
        *end = (Packing){each, array, .offset = (size_t)array->offset};
        if (each->layout != LAYOUT_WORD || each->index_width) continue;
        end->validity = array->buffers[0];
        end->values = array->buffers[1];
        end->width = each->width;
    }
    buffer_add_word(bounds, 0);
    for (int64_t row = 0; row < table->length; row++) {
        pack_row(columns, end, (size_t)(row + table->offset), out);
        buffer_add_word(bounds, (uint32_t)out->size);
    }
    free(columns);
}

typedef struct {
    Slice rest;
    size_t filling;
    bool is_malformed;
} Unpacking;

ALWAYS_INLINE void add_word(Buffer *values, uint64_t word, size_t width) {
    uint8_t *room = buffer_room(values, 8);
    if (!room) return;
    put_word(room, word);
    values->size += width;
}

ALWAYS_INLINE uint64_t sign_extended(uint64_t word, size_t size) {
    const unsigned shift = (unsigned)(64 - 8 * size) % 64;
    return (uint64_t)((int64_t)(word << shift) >> shift);
}

static size_t take_count(Unpacking *from) {
    size_t count = 0;
    for (unsigned shift = 0; from->rest.size && shift < 35; shift += 7) {
        const uint8_t byte = from->rest.data[0];
        from->rest = slice_from(from->rest, 1);
        count |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return count;
    }
    from->is_malformed = true;
    return 0;
}

static void unpack_cell(const Node *node, Unpacking *from, bool is_filler, Unpacked *array);

ALWAYS_INLINE void unpack_members(const Node *node, Unpacking *from, bool is_filler,
                                  Unpacked *array) {
    for (size_t at = 1; at < node->size; at += node[at].size) {
        Unpacked *each = array + at;
        if (is_filler || node[at].layout != LAYOUT_WORD || from->rest.size < 16) {
            unpack_cell(node + at, from, is_filler, each);
            continue;
        }
        const size_t count = from->rest.data[0] % 16, size = count - (count > 0);
        const uint64_t word = sign_extended(get_word(from->rest.data + 1), size);
        add_word(&each->values, word, node[at].width);
        buffer_add_bit(&each->validity, each->length++, count);
        from->rest = slice_from(from->rest, 1 + size);
    }
}

/* A filler takes the place that a null struct or fixed list still has in its children. */
static void unpack_cell(const Node *node, Unpacking *from, bool is_filler, Unpacked *array) {
    const size_t count = is_filler ? 0 : take_count(from), layout = node->layout;
    const size_t width = layout == LAYOUT_BYTES_VIEW || layout == LAYOUT_LIST_VIEW ? 8 : node->width;
    const bool is_fixed = layout == LAYOUT_FIXED_BYTES || layout == LAYOUT_FIXED_LIST;
    size_t size = count - (count > 0);
    from->is_malformed |= (layout < LAYOUT_STRUCT && size > from->rest.size) ||
                          (layout == LAYOUT_WORD && size > 8) || (is_fixed && count && size != width);
    if (from->is_malformed) return;
    const Slice bytes = {from->rest.data, layout <= LAYOUT_BYTES_VIEW ? size : 0};
    from->rest = slice_from(from->rest, bytes.size);
    if (is_fixed && !count) from->filling += size = width;
    if (layout == LAYOUT_WORD) {
        uint8_t word[8] = {0};
        memcpy(word, bytes.data, size);
        add_word(&array->values, sign_extended(get_word(word), size), width);
    } else if (layout <= LAYOUT_BYTES_VIEW) {
        buffer_add_slice(&array->values, bytes);
        for (size_t at = bytes.size; at < size; at++) buffer_add_byte(&array->values, 0);
        if (!is_fixed) add_word(&array->offsets, array->values.size, width);
    } else if (layout <= LAYOUT_LIST_VIEW) {
        while (size--) unpack_cell(node + 1, from, !count, array + 1);
        if (!is_fixed) add_word(&array->offsets, array[1].length, width);
    } else if (layout == LAYOUT_STRUCT) {
        if (!count) from->filling += 8 * node->size;
        unpack_members(node, from, !count, array);
    } else if (layout == LAYOUT_BOOLEAN) {
        buffer_add_bit(&array->values, array->length, size);
    }
    buffer_add_bit(&array->validity, array->length++, count || (is_filler && !node->is_nullable));
}

bool unpack_rows(const Node *nodes, Slice *rows, size_t max_filling, Unpacked *arrays) {
    Unpacking from = {*rows, .is_malformed = rows->size && nodes->size < 2};
    for (size_t at = 0; at < nodes->size; at++) {
        const uint32_t layout = nodes[at].layout;
        if (layout == LAYOUT_BYTES || layout == LAYOUT_LIST)
            add_word(&arrays[at].offsets, 0, nodes[at].width);
        if (layout == LAYOUT_BYTES_VIEW || layout == LAYOUT_LIST_VIEW)
            add_word(&arrays[at].offsets, 0, 8);
    }
    for (; from.rest.size && !from.is_malformed && from.filling <= max_filling; arrays->length++)
        unpack_members(nodes, &from, false, arrays);
    *rows = from.rest;
    return !from.is_malformed;
}
