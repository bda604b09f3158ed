/* A record is the msgpack array [group size, key, value], where key and value are `bin` and the
 * group is that many leading bytes of the key. A block is whole records, end to end. */
#ifndef MRSORT_RECORD_H
#define MRSORT_RECORD_H

#include "bytes.h"

enum { PACK_PAIR = 0x92, PACK_TRIPLE = 0x93, PACK_BIN8 = 0xc4, PACK_UINT32 = 0xce };

typedef struct {
    Slice whole, key, value;
    size_t group_size;
} Record;

static inline Slice record_group(const Record *record) {
    return (Slice){record->key.data, record->group_size};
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
    *rest = slice_from(*rest, head + size);
    return true;
}

/* Takes the first record off `block`. False at its end, and at anything malformed, which stays. */
ALWAYS_INLINE bool record_next(Slice *block, Record *record) {
    if (block->size < 6 || block->data[0] != PACK_TRIPLE) return false;
    Slice rest = slice_from(*block, 2);
    record->group_size = block->data[1];
    if (record->group_size > 0x7f) {
        if (record->group_size != PACK_UINT32) return false;
        record->group_size = get_big_endian(rest.data, 4);
        rest = slice_from(rest, 4);
    }
    if (!read_bin(&rest, &record->key) || !read_bin(&rest, &record->value)) return false;
    if (record->group_size > record->key.size) return false;
    record->whole = (Slice){block->data, block->size - rest.size};
    *block = rest;
    return true;
}

ALWAYS_INLINE uint8_t *write_bin(uint8_t *out, Slice bin) {
    int wider = (bin.size > 0xff) + (bin.size > 0xffff); /* a sum, so that it takes no branch */
    *out++ = (uint8_t)(PACK_BIN8 + wider);
    out = wider ? put_big_endian(out, bin.size, 2 * wider) : put_big_endian(out, bin.size, 1);
    memcpy(out, bin.data, bin.size);
    return out + bin.size;
}

ALWAYS_INLINE void record_add(Buffer *block, size_t group_size, Slice key, Slice value) {
    uint8_t *out = buffer_room(block, 16 + key.size + value.size);
    if (!out) return;
    *out++ = PACK_TRIPLE;
    if (group_size > 0x7f) {
        *out++ = PACK_UINT32;
        out = put_big_endian(out, group_size, 4);
    } else {
        *out++ = (uint8_t)group_size;
    }
    block->size = (size_t)(write_bin(write_bin(out, key), value) - block->data);
}

/* A window is seven bytes of a key and then how many are left, up to eight, as one integer.
 * Windows order as their keys do. Equal windows mean equal keys, unless the keys go on. */
enum { WINDOW_BYTES = 7 };

static inline bool window_goes_on(uint64_t window) { return (window & 0xff) > WINDOW_BYTES; }

/* The key must lie in a record that ends at `limit` or before. */
ALWAYS_INLINE uint64_t key_window(Slice key, const uint8_t *limit) {
    uint8_t padded[8] = {0};
    if (limit - key.data < 8) key.data = memcpy(padded, key.data, key.size);
    uint64_t word = __builtin_bswap64(get_word(key.data));
    return (word & ~(UINT64_MAX >> 8 * MIN(key.size, WINDOW_BYTES))) | MIN(key.size, 8);
}

#endif
