/* Finds a cell's text, and takes it apart from the front. */
#pragma once

#include "scan.h"

/* Rows that were scanned, and the bytes that they lie in. */
typedef struct {
    Slice data;
    const uint32_t *words;
    size_t count, stride;
    Dialect dialect;
} Rows;

static inline const uint32_t *rows_at(const Rows *rows, size_t index) {
    return rows->words + index * rows->stride;
}

ALWAYS_INLINE Slice whole_row(Slice data, const uint32_t *row) {
    size_t end = MIN(row[ROW_END], data.size), start = MIN(row[ROW_MARKS], end);
    return (Slice){data.data + start, end - start};
}

/* The bytes from one mark up to the separator before another. */
static inline Slice rows_span(const Rows *rows, const uint32_t *row, size_t from, size_t to) {
    size_t end = MIN(row[ROW_MARKS + to] - separator_size(&rows->dialect), rows->data.size);
    size_t start = MIN(row[ROW_MARKS + from], end);
    return (Slice){rows->data.data + start, end - start};
}

/* The cell that begins at `mark`, as it is written. */
ALWAYS_INLINE Slice cell_span(const Rows *rows, size_t row, size_t mark) {
    return rows_span(rows, rows_at(rows, row), mark, mark + 1);
}

/* Whether `size` bytes past a span may be read. */
static inline bool rows_have_slack(const Rows *rows, Slice span, size_t size) {
    return (size_t)(slice_end(rows->data) - slice_end(span)) >= size;
}

/* A cell's span has the blanks around it, all but the last before the next cell. */
static inline Slice without_blanks(Slice span, const Dialect *dialect) {
    while (span.size && is_blank(span.data[0])) slice_skip(&span, 1);
    while (span.size && is_blank(span.data[span.size - 1]) &&
           !is_escaped(span, span.size - 1, dialect))
        span.size--;
    return span;
}

/* A cell without its quotes and escapes, perhaps in `spare`. A quote that never closes is text. */
Slice cell_text(Slice span, const Dialect *dialect, Buffer *spare);

static inline bool is_null(Slice span, const Dialect *dialect) {
    return !span.size && dialect->has_nulls;
}

/* Whether it is a JSON value other than a string. Such a number is never ambiguous. */
static inline bool is_literal(Slice span, const Dialect *dialect) {
    return dialect->is_json && span.size && span.data[0] != '"';
}

/* A quick test that a cell needs no unquoting. It may miss some that need none. */
ALWAYS_INLINE bool is_own_text(Slice span, const Dialect *dialect) {
    if (!span.size) return true;
    if (span.data[0] == dialect->quote || span.data[0] == ' ') return false;
    if (dialect->escape && slice_holds(span, dialect->escape)) return false;
    return !dialect->blanks || !(is_blank(span.data[0]) || is_blank(span.data[span.size - 1]));
}

static inline Slice rows_text(const Rows *rows, Slice span, Buffer *spare) {
    return is_own_text(span, &rows->dialect) ? span : cell_text(span, &rows->dialect, spare);
}

/* The spaces that are ignored around a cell. Python strips the same ones. */
#define SPACES " \t\r\u00a0\u2009\u202f\u3000"

/* The size of one of the other SPACES at the start, or at the end; or 0. The text is not empty. */
size_t leading_wide_space(Slice text);
size_t trailing_wide_space(Slice text);

ALWAYS_INLINE bool take_space(Slice *text) {
    if (!text->size) return false;
    size_t size = text->data[0] < 0xc2 ? is_blank(text->data[0]) : leading_wide_space(*text);
    if (!size) return false;
    slice_skip(text, size);
    return true;
}

ALWAYS_INLINE Slice trim(Slice text) {
    if (text.size && (int8_t)text.data[0] > ' ' && (int8_t)text.data[text.size - 1] > ' ')
        return text;
    while (take_space(&text)) continue;
    for (size_t size = 1; size && text.size; text.size -= size) {
        uint8_t last = text.data[text.size - 1];
        size = last < 0x80 ? is_blank(last) : trailing_wide_space(text);
    }
    return text;
}

static inline bool is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

static inline uint8_t lower_case(uint8_t byte) {
    return (uint8_t)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

static inline bool is_letter(uint8_t byte) { return (uint8_t)((byte | 0x20) - 'a') < 26; }

/* The first byte, or 0. */
static inline uint8_t peek(Slice text) { return text.size ? text.data[0] : 0; }

static inline bool take_byte(Slice *text, uint8_t byte) {
    if (!text->size || text->data[0] != byte) return false;
    slice_skip(text, 1);
    return true;
}

/* `word` is in lower case, and matches any case. */
ALWAYS_INLINE bool take_word(Slice *text, const char *word) {
    size_t size = strlen(word);
    if (text->size < size) return false;
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = (uint8_t)word[at], case_bit = is_letter(byte) ? 0x20 : 0;
        if ((text->data[at] | case_bit) != byte) return false;
    }
    slice_skip(text, size);
    return true;
}

static inline bool is_word(Slice text, const char *word) {
    return take_word(&text, word) && !text.size;
}

static inline bool take_minus(Slice *text) { return !take_byte(text, '+') && take_byte(text, '-'); }

static inline Slice take_digits(Slice *text) {
    Slice digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size])) digits.size++;
    slice_skip(text, digits.size);
    return digits;
}

/* For at most 18 digits. */
static inline int64_t append_digits(int64_t value, Slice digits) {
    for (size_t at = 0; at < digits.size; at++) value = value * 10 + (digits.data[at] - '0');
    return value;
}

/* The first eight bytes, with the first as the lowest, and zeros past the end. */
ALWAYS_INLINE uint64_t first_word(Slice text) {
    const uint8_t *data = text.data;
    size_t size = text.size;
    if (size >= 8) return get_le64(data);
    if (size >= 4)
        return get_le32(data) | (uint64_t)get_le32(data + size - 4) << 8 * (size - 4);
    if (!size) return 0;
    return data[0] | (uint64_t)data[size / 2] << 8 * (size / 2) |
           (uint64_t)data[size - 1] << 8 * (size - 1);
}

/* Where `word` is among names of up to four bytes, from 1, or 0. It has no branch to mispredict. */
ALWAYS_INLINE int find_name(const char names[][4], int count, uint32_t word) {
    int found = 0;
#pragma GCC unroll 20
    for (int at = 0; at < count; at++)
        found = get_le32((const uint8_t *)names[at]) == word ? at + 1 : found;
    return found;
}
