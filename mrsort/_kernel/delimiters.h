/* Lists where the cells and rows of a few KB begin. Finding a cell is then one lookup, where a
 * search of the masks would branch on the lengths of the cells before it. */
#pragma once

#include "quoting.h"

enum { MAX_LISTED = 8 << 10, MAX_LISTED_ROWS = 1024 };

/* A place in the text, as three counts of what lies before it. They share a word, so that one
 * subtraction measures a row. */
typedef uint64_t Tally;

static inline Tally tally(size_t bytes, size_t separators, size_t inner_lines) {
    return bytes | separators << 16 | (uint64_t)inner_lines << 32;
}

static inline uint32_t tally_bytes(Tally counts) { return counts & 0xffff; }
static inline uint32_t tally_separators(Tally counts) { return counts >> 16 & 0xffff; }
static inline uint32_t tally_inner_lines(Tally counts) { return (uint32_t)(counts >> 32); }

typedef struct {
    uint16_t cell_starts[MAX_LISTED + 8];  /* just past each separator */
    Tally row_starts[MAX_LISTED_ROWS + 66]; /* and last, the end of the last whole row */
    size_t row_count;
} Delimiters;

typedef uint16_t Offsets __attribute__((vector_size(16)));

/* For each byte, its set bits, numbered from 1. And a row of eights, which GCC would build anew
 * at each use if it were a constant. */
static Offsets bit_numbers[256], eights;

__attribute__((constructor)) static void fill_bit_numbers(void) {
    eights += 8;
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1) bit_numbers[byte][count++] = (uint16_t)(bit + 1);
}

/* Eight are written for each byte of the mask, and the next byte's overwrite those too many. */
ALWAYS_INLINE void list_bits(uint64_t mask, Offsets base, Offsets step, uint16_t *out) {
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8, base += step) {
        uint64_t sixteen_times = (shift ? mask >> (shift - 4) : mask << 4) & 0xff0;
        Offsets offsets = *(const Offsets *)((const char *)bit_numbers + sixteen_times) + base;
        memcpy(out, &offsets, sizeof offsets);
        out += count_bits(sixteen_times);
    }
}

/* `data` begins at a row. The list may end before any row does. */
ALWAYS_INLINE void list_delimiters(Classifier *classify, Slice data, Dialect dialect,
                                   Delimiters *list) {
    const size_t stop = MIN(data.size, MAX_LISTED) / 64 * 64;
    const Offsets step = eights;
    Offsets base = {0};
    MaskReader reader = mask_reader(data, AT_ROW_START);
    Tally before = 0, *row = list->row_starts;
    *row++ = 0;
    for (size_t at = 0; at < stop; at += 64, base += step * 8) {
        Masks masks;
        if (data.size - at < 64) __builtin_unreachable();
        uint64_t inside = read_masks(classify, at, dialect, &reader, &masks);
        uint64_t ends = masks.line_ends & ~inside, inner_lines = masks.line_ends & inside;
        uint64_t separators = masks.separators & ~inside & ~ends;
        if (inner_lines && !dialect.multiline) break;
        if (separators)
            list_bits(separators, base, step, list->cell_starts + tally_separators(before));
        /* One is written even if there is none, to spare a branch where rows are long. */
        Tally *out = row;
        row += count_bits(ends);
        do {
            uint64_t through = ends ^ (ends - 1);
            *out++ = before + tally(count_bits(through), count_bits(separators & through),
                                    count_bits(inner_lines & through));
        } while (ends &= ends - 1);
        before += tally(64, count_bits(separators), count_bits(inner_lines));
        if (row > list->row_starts + MAX_LISTED_ROWS) break;
    }
    list->row_count = (size_t)(row - list->row_starts - 1);
}
