/* msgpack's codes, and how its values are written, each in its shortest form. */
#pragma once

#include "bytes.h"

enum { PACK_NIL = 0xc0, PACK_FALSE = 0xc2, PACK_EXT8 = 0xc7, PACK_EXT32 = 0xc9 };
enum { PACK_FLOAT64 = 0xcb, PACK_UINT8 = 0xcc, PACK_INT8 = 0xd0, PACK_INT64 = 0xd3 };
enum { PACK_STR8 = 0xd9, PACK_ARRAY16 = 0xdc, PACK_MAP16 = 0xde, EXTENSION_HEAD = 6 };
enum { EXT_OBJECT, EXT_TUPLE }; /* as in formats/pairs/codec.py */

static inline void pack_head(Buffer *out, int code, uint64_t value, int size) {
    uint8_t head[9] = {(uint8_t)code};
    put_big_endian(head + 1, value, size);
    buffer_add_slice(out, (Slice){head, (size_t)size + 1});
}

static inline void pack_integer(Buffer *out, int64_t value) {
    const uint64_t bits = value < 0 ? ~(uint64_t)value << 1 : (uint64_t)value;
    const int order = (bits > 0xff) + (bits > 0xffff) + (bits > 0xffffffff);
    if (value >= -32 && value < 128) buffer_add_byte(out, (uint8_t)value);
    else pack_head(out, (value < 0 ? PACK_INT8 : PACK_UINT8) + order, (uint64_t)value, 1 << order);
}

static inline void pack_real(Buffer *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, 8);
    pack_head(out, PACK_FLOAT64, bits, 8);
}

static inline void pack_text(Buffer *out, Slice text) {
    const int order = (text.size > 0xff) + (text.size > 0xffff);
    if (text.size < 32) buffer_add_byte(out, (uint8_t)(0xa0 + text.size));
    else pack_head(out, PACK_STR8 + order, text.size, 1 << order);
    buffer_add_slice(out, text);
}

static inline void pack_count(Buffer *out, size_t count, uint8_t short_code, int code) {
    if (count < 16) buffer_add_byte(out, (uint8_t)(short_code + count));
    else pack_head(out, code + (count > 0xffff), count, count > 0xffff ? 4 : 2);
}

static inline void pack_array_head(Buffer *out, size_t count) {
    pack_count(out, count, 0x90, PACK_ARRAY16);
}

static inline void pack_map_head(Buffer *out, size_t count) {
    pack_count(out, count, 0x80, PACK_MAP16);
}

/* Its size is not known yet, so this alone takes the longest form. Returns where it starts. */
static inline size_t begin_extension(Buffer *out, uint8_t type) {
    const size_t start = out->size;
    pack_head(out, PACK_EXT32, type, EXTENSION_HEAD - 1);
    return start;
}

static inline void end_extension(Buffer *out, size_t start) {
    if (!out->failed) put_big_endian(out->data + start + 1, out->size - start - EXTENSION_HEAD, 4);
}
