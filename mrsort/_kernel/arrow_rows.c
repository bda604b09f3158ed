#include "arrow.h"

#include "cell.h"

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

/* A table has more columns than the processor fetches ahead. So those of words go by way
 * of a tile, which has a cache line of each. */
enum { TILE_ROWS = 8 };

typedef struct {
    size_t node;
    bool has_words;
    uint8_t validity;
    int64_t words[TILE_ROWS];
} TileColumn;

/* The last column is a sentinel, whose node is 0. */
static TileColumn *new_tile(const Node *nodes) {
    TileColumn *tile = calloc(nodes->size, sizeof *tile), *column = tile;
    for (size_t at = 1; tile && at < nodes->size; at += nodes[at].size, column++) {
        column->node = at;
        column->has_words = nodes[at].layout == LAYOUT_WORD && !nodes[at].index_width;
    }
    return tile;
}

ALWAYS_INLINE void fill_column(TileColumn *column, size_t width, const ArrowArray *array,
                               size_t first, size_t count) {
    const void *validity = array->buffers[0], *values = array->buffers[1];
    unsigned bits = validity ? 0 : 0xff;
    first += (size_t)array->offset;
    __builtin_prefetch((const uint8_t *)values + (first + 2 * TILE_ROWS) * width);
    for (size_t at = 0; validity && at < count; at++)
        bits |= (unsigned)get_bit(validity, first + at) << at;
    for (size_t at = 0; at < count; at++)
        column->words[at] = get_integer(values, first + at, width);
    column->validity = (uint8_t)bits;
}

/* Which cells are null cannot be predicted, so that takes no branch. */
static void pack_row(const Node *nodes, const ArrowArray *table, const TileColumn *tile, size_t row,
                     Buffer *out) {
    for (const TileColumn *column = tile; column->node;) {
        uint8_t *const start = buffer_room(out, 9 * (size_t)nodes->size), *at = start;
        if (!start) return;
        for (; column->has_words; column++) {
            const size_t valid = column->validity >> row % TILE_ROWS & 1;
            const size_t size = put_packed_integer(at, column->words[row % TILE_ROWS]) & -valid;
            *at = (uint8_t)size;
            at += size + !valid;
        }
        out->size += (size_t)(at - start);
        for (; column->node && !column->has_words; column++)
            pack_cell(nodes + column->node, table->children[column - tile], row, out);
    }
}

void pack_rows(const Node *nodes, const ArrowArray *table, Buffer *out, Buffer *bounds) {
    const size_t rows = (size_t)table->length;
    TileColumn *tile = new_tile(nodes);
    out->failed |= !tile;
    buffer_add_u32(bounds, 0);
    for (size_t row = 0; tile && row < rows; row++) {
        for (TileColumn *column = tile; row % TILE_ROWS == 0 && column->node; column++) {
            const size_t width = nodes[column->node].width, count = MIN(rows - row, TILE_ROWS);
            if (column->has_words)
                fill_column(column, width, table->children[column - tile], row, count);
        }
        pack_row(nodes, table, tile, row, out);
        buffer_add_u32(bounds, (uint32_t)out->size);
    }
    free(tile);
}

typedef struct {
    Slice rest;
    size_t filling;
    bool is_malformed;
} Unpacking;

ALWAYS_INLINE void add_word(Buffer *values, uint64_t word, size_t width) {
    uint8_t *room = buffer_room(values, 8);
    if (!room) return;
    put_le64(room, word);
    values->size += width;
}

static size_t take_count(Unpacking *from) {
    size_t count = 0;
    for (unsigned shift = 0; from->rest.size && shift < 35; shift += 7) {
        const uint8_t byte = from->rest.data[0];
        slice_skip(&from->rest, 1);
        count |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return count;
    }
    from->is_malformed = true;
    return 0;
}

/* A filler takes the place that a null struct or fixed list still has in its children. */
static void unpack_cell(const Node *node, Unpacking *from, bool is_filler, Unpacked *array) {
    const size_t count = is_filler ? 0 : take_count(from), layout = node->layout;
    const bool is_view = layout == LAYOUT_BYTES_VIEW || layout == LAYOUT_LIST_VIEW;
    const size_t width = is_view ? 8 : node->width;
    const bool is_fixed = layout == LAYOUT_FIXED_BYTES || layout == LAYOUT_FIXED_LIST;
    size_t size = count - (count > 0);
    from->is_malformed |= (layout < LAYOUT_STRUCT && size > from->rest.size) ||
                          (layout == LAYOUT_WORD && size > 8) ||
                          (is_fixed && count && size != width);
    if (from->is_malformed) return;
    const Slice bytes = {from->rest.data, layout <= LAYOUT_BYTES_VIEW ? size : 0};
    slice_skip(&from->rest, bytes.size);
    if (is_fixed && !count) from->filling += size = width;
    if (layout == LAYOUT_WORD) {
        uint8_t word[8] = {0};
        memcpy(word, bytes.data, size);
        add_word(&array->values, (uint64_t)sign_extended(get_le64(word), size), width);
    } else if (layout <= LAYOUT_BYTES_VIEW) {
        buffer_add_slice(&array->values, bytes);
        for (size_t at = bytes.size; at < size; at++) buffer_add_byte(&array->values, 0);
        if (!is_fixed) add_word(&array->offsets, array->values.size, width);
    } else if (layout <= LAYOUT_LIST_VIEW) {
        while (size--) unpack_cell(node + 1, from, !count, array + 1);
        if (!is_fixed) add_word(&array->offsets, array[1].length, width);
    } else if (layout == LAYOUT_STRUCT) {
        if (!count) from->filling += 8 * node->size;
        for (size_t at = 1; at < node->size; at += node[at].size)
            unpack_cell(node + at, from, !count, array + at);
    } else if (layout == LAYOUT_BOOLEAN) {
        buffer_add_bit(&array->values, array->length, size);
    }
    buffer_add_bit(&array->validity, array->length++, count || (is_filler && !node->is_nullable));
}

static void unpack_row(const Node *nodes, Unpacking *from, TileColumn *tile, Unpacked *arrays) {
    const size_t row = arrays->length++ % TILE_ROWS;
    for (TileColumn *column = tile; column->node;) {
        Slice rest = from->rest;
        for (; column->has_words; column++) {
            if ((from->is_malformed |= !rest.size)) return;
            const size_t count = rest.data[0] % 16, size = MIN(count - (count > 0), rest.size - 1);
            column->words[row] = sign_extended(first_word(slice_from(rest, 1)), size);
            column->validity |= (uint8_t)((count > 0) << row);
            slice_skip(&rest, 1 + size);
        }
        from->rest = rest;
        for (; column->node && !column->has_words; column++)
            unpack_cell(nodes + column->node, from, false, arrays + column->node);
    }
}

static void empty_tile(const Node *nodes, TileColumn *column, Unpacked *arrays) {
    for (; column->node; column++) {
        Unpacked *array = arrays + column->node;
        const size_t width = nodes[column->node].width;
        uint8_t *out = column->has_words ? buffer_room(&array->values, 8 * TILE_ROWS) : NULL;
        if (!out) continue;
        __builtin_prefetch(out + 2 * TILE_ROWS * width, 1);
        for (size_t at = 0; at < TILE_ROWS; at++)
            put_le64(out + at * width, (uint64_t)column->words[at]);
        buffer_add_byte(&array->validity, column->validity);
        array->values.size += TILE_ROWS * width;
        array->length = arrays->length;
        column->validity = 0;
    }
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
    TileColumn *tile = new_tile(nodes);
    for (bool is_over = !tile || !rows->size || from.is_malformed; !is_over;) {
        unpack_row(nodes, &from, tile, arrays);
        is_over = !from.rest.size || from.is_malformed || from.filling > max_filling;
        if (is_over || arrays->length % TILE_ROWS == 0) empty_tile(nodes, tile, arrays);
        /* The first rows show how much room the others need, which spares the copies of growth. */
        for (size_t at = 0; arrays->length == 64 * TILE_ROWS && at < nodes->size; at++) {
            const size_t times = rows->size / (rows->size - from.rest.size);
            const size_t expected = arrays[at].values.size * times;
            buffer_room(&arrays[at].values, MIN(expected, 8 * rows->size) / 4 * 3);
        }
    }
    arrays->values.failed |= !tile;
    free(tile);
    *rows = from.rest;
    return !from.is_malformed;
}
