/* Borrowed and growing byte strings, which everything else is written in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* All that such a function calls is inlined, so that the slices it passes stay in registers. */
#define FLATTEN __attribute__((flatten))
/* For a hot loop that wants the registers to itself, or a rare path that would crowd one. */
#define NO_INLINE __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define EACH_BYTE(byte) (0x0101010101010101u * (byte))

typedef struct {
    const uint8_t *data;
    size_t size;
} Slice;

/* Running out of memory sets `failed` and drops the write, so callers check once, at the end. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
    bool borrowed; /* `data` is not ours to free, so growing makes a copy */
    void *owner;   /* the Python object that lent it, for binding.h */
} Buffer;

static inline Slice slice_of(const char *text) { return (Slice){(const void *)text, strlen(text)}; }

static inline Slice slice_from(Slice text, size_t start) {
    return (Slice){text.data + start, text.size - start};
}

ALWAYS_INLINE void slice_skip(Slice *text, size_t size) { *text = slice_from(*text, size); }

static inline const uint8_t *slice_end(Slice text) { return text.data + text.size; }

static inline int slice_compare(Slice a, Slice b) {
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_holds(Slice text, uint8_t byte) {
    return memchr(text.data, byte, text.size) != NULL;
}

/* The byte's first offset, or else the text's size. */
static inline size_t slice_find(Slice text, uint8_t byte) {
    const uint8_t *found = memchr(text.data, byte, text.size);
    return found ? (size_t)(found - text.data) : text.size;
}

static inline size_t slice_count(Slice text, uint8_t byte) {
    size_t count = 0;
    for (size_t at; (at = slice_find(text, byte)) < text.size; slice_skip(&text, at + 1))
        count++;
    return count;
}

/* For a prefix of a few bytes. */
static inline bool slice_begins_with(Slice text, Slice prefix) {
    size_t at = 0;
    while (at < MIN(text.size, prefix.size) && text.data[at] == prefix.data[at]) at++;
    return at == prefix.size;
}

static inline Slice buffer_slice(const Buffer *buffer) {
    return (Slice){buffer->data ? buffer->data : (const uint8_t *)"", buffer->size};
}

/* For a short row, the call to memcpy would cost more than the copy. */
ALWAYS_INLINE void copy_slice(uint8_t *out, Slice text) {
    const size_t size = text.size;
    if (size == 1) {
        *out = *text.data;
    } else if (size - 4 > 28) {
        memcpy(out, text.data, size);
    } else if (size >= 16) {
        memcpy(out, text.data, 16);
        memcpy(out + size - 16, text.data + size - 16, 16);
    } else { /* four that overlap as need be */
        const size_t second = size / 8 * 4;
        memcpy(out, text.data, 4);
        memcpy(out + second, text.data + second, 4);
        memcpy(out + size - 4 - second, text.data + size - 4 - second, 4);
        memcpy(out + size - 4, text.data + size - 4, 4);
    }
}

enum { COPY_SLACK = 16 };

/* The sizes of short cells cannot be predicted, so this takes no branch on them. It may write
 * COPY_SLACK bytes more, and reads none from `limit` on. Returns the end. */
ALWAYS_INLINE uint8_t *put_slice(uint8_t *out, Slice text, const uint8_t *limit) {
    if (text.size <= COPY_SLACK && limit - text.data >= COPY_SLACK)
        memcpy(out, text.data, COPY_SLACK);
    else copy_slice(out, text);
    return out + text.size;
}

__attribute__((cold, unused)) static uint8_t *buffer_grow(Buffer *buffer, size_t size) {
    size_t capacity = (buffer->size + size) / 2 * 3 + 256;
    uint8_t *data = realloc(buffer->borrowed ? NULL : buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    if (buffer->borrowed) memcpy(data, buffer->data, buffer->size);
    buffer->borrowed = false;
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

/* Where the next `size` bytes may be written, or NULL. The caller adds what it wrote. */
static inline uint8_t *buffer_room(Buffer *buffer, size_t size) {
    if (buffer->capacity - buffer->size <= size) return buffer_grow(buffer, size);
    return buffer->data + buffer->size;
}

static inline void buffer_add(Buffer *buffer, const void *data, size_t size) {
    uint8_t *room = buffer_room(buffer, size);
    if (!room) return;
    memcpy(room, data, size);
    buffer->size += size;
}

ALWAYS_INLINE void buffer_add_slice(Buffer *buffer, Slice text) {
    uint8_t *room = buffer_room(buffer, text.size);
    if (!room) return;
    copy_slice(room, text);
    buffer->size += text.size;
}

static inline void buffer_add_byte(Buffer *buffer, uint8_t byte) { buffer_add(buffer, &byte, 1); }

static inline void buffer_add_u32(Buffer *buffer, uint32_t word) { buffer_add(buffer, &word, 4); }

/* Appends to a bitmap that has `count` bits so far. */
ALWAYS_INLINE void buffer_add_bit(Buffer *buffer, size_t count, bool bit) {
    if (count % 8 == 0) buffer_add_byte(buffer, 0);
    if (!buffer->failed) buffer->data[count / 8] |= (uint8_t)(bit << count % 8);
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

static inline uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Writes a number in decimal at the end of `room`, padded with zeros to `min_digits`. */
ALWAYS_INLINE Slice decimal_digits(uint8_t room[20], uint64_t value, int min_digits) {
    uint8_t *first = room + 20;
    for (; value || min_digits > 0; value /= 10, min_digits--)
        *--first = (uint8_t)('0' + value % 10);
    return (Slice){first, (size_t)(room + 20 - first)};
}

ALWAYS_INLINE void buffer_add_number(Buffer *buffer, uint64_t value, int min_digits) {
    uint8_t room[20];
    buffer_add_slice(buffer, decimal_digits(room, value, min_digits));
}

ALWAYS_INLINE void buffer_add_signed(Buffer *buffer, int64_t value) {
    if (value < 0) buffer_add_byte(buffer, '-');
    buffer_add_number(buffer, magnitude(value), 1);
}

static inline void buffer_free(Buffer *buffer) {
    if (!buffer->borrowed) free(buffer->data);
    *buffer = (Buffer){0};
}

/* Frees a working buffer, and passes any failure of it on to `out`. */
static inline void free_spare(Buffer *spare, Buffer *out) {
    out->failed |= spare->failed;
    buffer_free(spare);
}

static inline uint8_t *put_big_endian(uint8_t *out, uint64_t value, int size) {
#pragma GCC unroll 8
    while (size--) *out++ = (uint8_t)(value >> 8 * size);
    return out;
}

static inline uint64_t get_big_endian(const uint8_t *in, size_t size) {
    uint64_t value = 0;
    while (size--) value = value << 8 | *in++;
    return value;
}

static inline uint64_t get_le64(const uint8_t *in) {
    uint64_t word;
    memcpy(&word, in, 8);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

static inline uint32_t get_le32(const uint8_t *in) {
    uint32_t word;
    memcpy(&word, in, 4);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap32(word);
}

static inline void put_le64(uint8_t *out, uint64_t word) {
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) word = __builtin_bswap64(word);
    memcpy(out, &word, 8);
}

static inline void put_le32(uint8_t *out, uint32_t word) {
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) word = __builtin_bswap32(word);
    memcpy(out, &word, 4);
}

/* A mask of a word's first `count` bytes. The count is not 0. */
static inline uint64_t low_bytes(size_t count) { return UINT64_MAX >> (64 - 8 * MIN(count, 8)); }

ALWAYS_INLINE int64_t sign_extended(uint64_t word, size_t size) {
    const unsigned shift = (unsigned)(64 - 8 * size) % 64;
    return (int64_t)(word << shift) >> shift;
}

/* The high bit of each byte that is above 9, and perhaps of some after the first such. */
static inline uint64_t non_digits(uint64_t values) {
    return ((values + EACH_BYTE(0x76)) | values) & EACH_BYTE(0x80);
}

/* The size of the common prefix, of which the first `known` bytes need no check. */
ALWAYS_INLINE size_t shared_size(Slice a, Slice b, size_t known) {
    size_t size = MIN(a.size, b.size), at = MIN(known, size);
    for (; at + 8 <= size; at += 8) {
        uint64_t differing = get_le64(a.data + at) ^ get_le64(b.data + at);
        if (differing) return at + (size_t)__builtin_ctzll(differing) / 8;
    }
    while (at < size && a.data[at] == b.data[at]) at++;
    return at;
}

/* Keys are mostly short, and differ at their ends, so the call to memcmp is seldom needed. */
ALWAYS_INLINE bool slice_equal(Slice a, Slice b) {
    const size_t size = a.size;
    if (size != b.size) return false;
    if (size < 8) return memcmp(a.data, b.data, size) == 0;
    if ((get_le64(a.data) ^ get_le64(b.data)) |
        (get_le64(a.data + size - 8) ^ get_le64(b.data + size - 8)))
        return false;
    return size <= 16 || memcmp(a.data + 8, b.data + 8, size - 16) == 0;
}
