/* A record is the msgpack array [group size, key, value], where key and value are `bin` and the
 * group is that many leading bytes of the key. A block is whole records, end to end. */
#pragma once

#include "bytes.h"

enum { PACK_PAIR = 0x92, PACK_TRIPLE = 0x93, PACK_BIN8 = 0xc4, PACK_UINT32 = 0xce };

enum { SHORT_HEAD = 4 }; /* the bytes before a key, unless it or its group is long */
enum { MAX_FRAME = 16 };  /* of all that is neither key nor value */
enum { NUMBER_SIZE = 8 }; /* of a row's number, in a value that begins with it */

typedef struct {
    Slice whole, key, value;
    size_t group_size;
} Record;

static inline Slice record_group(const Record *record) {
    return (Slice){record->key.data, record->group_size};
}

/* What is known of a block once it has been made or read. */
typedef struct {
    size_t records, last_offset, key_bytes, value_bytes;
} Measure;

static inline void measure_record(Measure *measure, size_t offset, const Record *record) {
    *measure = (Measure){measure->records + 1, offset, measure->key_bytes + record->key.size,
                         measure->value_bytes + record->value.size};
}

ALWAYS_INLINE bool read_bin(Slice *rest, Slice *bin) {
    if (rest->size < 2) return false;
    size_t head = 2, size = rest->data[1];
    if (rest->data[0] != PACK_BIN8) {
        unsigned wider = rest->data[0] - (unsigned)PACK_BIN8;
        if (wider > 2) return false;
        head = 1 + 2 * wider;
        if (rest->size < head) return false;
        size = get_big_endian(rest->data + 1, head - 1);
    }
    if (rest->size - head < size) return false;
    *bin = (Slice){rest->data + head, size};
    slice_skip(rest, head + size);
    return true;
}

/* Takes the first record off `block`. False at its end, and at anything malformed, which stays. */
ALWAYS_INLINE bool record_next(Slice *block, Record *record) {
    if (block->size < 6) return false;
    const uint8_t *data = block->data;
    const size_t key_size = data[3], value_at = SHORT_HEAD + key_size + 2;
    if (__builtin_expect((get_le32(data) & 0xff80ff) == (PACK_TRIPLE | PACK_BIN8 << 16) &&
                             value_at <= block->size && data[value_at - 2] == PACK_BIN8, 1)) {
        const size_t size = value_at + data[value_at - 1];
        if (size > block->size || data[1] > key_size) return false;
        *record = (Record){{data, size}, {data + SHORT_HEAD, key_size},
                           {data + value_at, size - value_at}, data[1]};
        slice_skip(block, size);
        return true;
    }
    if (data[0] != PACK_TRIPLE) return false;
    Slice rest = slice_from(*block, 2);
    record->group_size = block->data[1];
    if (record->group_size > 0x7f) {
        if (record->group_size != PACK_UINT32) return false;
        record->group_size = get_big_endian(rest.data, 4);
        slice_skip(&rest, 4);
    }
    if (!read_bin(&rest, &record->key) || !read_bin(&rest, &record->value)) return false;
    if (record->group_size > record->key.size) return false;
    record->whole = (Slice){block->data, block->size - rest.size};
    *block = rest;
    return true;
}

ALWAYS_INLINE uint8_t *write_bin_head(uint8_t *out, size_t size) {
    if (size <= 0xff) return put_big_endian(out, PACK_BIN8 << 8 | size, 2);
    if (size <= 0xffff) return put_big_endian(out, (PACK_BIN8 + 1) << 16 | size, 3);
    return put_big_endian(out, (uint64_t)(PACK_BIN8 + 2) << 32 | size, 5);
}

ALWAYS_INLINE uint8_t *write_bin(uint8_t *out, Slice bin) {
    out = write_bin_head(out, bin.size);
    copy_slice(out, bin);
    return out + bin.size;
}

ALWAYS_INLINE uint8_t *write_head(uint8_t *out, size_t group_size, size_t key_size) {
    *out++ = PACK_TRIPLE;
    if (group_size > 0x7f) {
        *out++ = PACK_UINT32;
        out = put_big_endian(out, group_size, 4);
    } else {
        *out++ = (uint8_t)group_size;
    }
    return write_bin_head(out, key_size);
}

ALWAYS_INLINE void record_add(Buffer *block, size_t group_size, Slice key, Slice value) {
    uint8_t *out = buffer_room(block, MAX_FRAME + key.size + value.size);
    if (!out) return;
    out = write_head(out, group_size, key.size);
    copy_slice(out, key);
    block->size = (size_t)(write_bin(out + key.size, value) - block->data);
}

/* For a key that was put SHORT_HEAD bytes past the start of its record. Returns the key's end,
 * which a longer head moves. */
ALWAYS_INLINE uint8_t *frame_key(uint8_t *key, size_t size, size_t group_size) {
    uint8_t *record = key - SHORT_HEAD, head[MAX_FRAME];
    if (__builtin_expect(group_size <= 0x7f && size <= 0xff, 1)) {
        size_t front = PACK_TRIPLE | group_size << 8 | PACK_BIN8 << 16 | size << 24;
        put_le32(record, (uint32_t)front);
        return key + size;
    }
    const size_t head_size = (size_t)(write_head(head, group_size, size) - head);
    memmove(record + head_size, key, size);
    memcpy(record, head, head_size);
    return record + head_size + size;
}

/* A window is seven bytes of a key and then how many are left, up to eight, as one integer.
 * Windows order as their keys do. Equal windows mean equal keys, unless the keys go on. */
enum { WINDOW_BYTES = 7 };

static inline bool window_goes_on(uint64_t window) { return (window & 0xff) > WINDOW_BYTES; }

/* The key must lie in a record that ends at `limit` or before. */
ALWAYS_INLINE uint64_t key_window(Slice key, const uint8_t *limit) {
    uint8_t padded[8] = {0};
    if (limit - key.data < 8) key.data = memcpy(padded, key.data, key.size);
    uint64_t word = __builtin_bswap64(get_le64(key.data));
    return (word & ~(UINT64_MAX >> 8 * MIN(key.size, WINDOW_BYTES))) | MIN(key.size, 8);
}
