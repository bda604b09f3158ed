/* Reads one cell: its text, and the plain numbers and dates that need no help from Python. */
#ifndef MRSORT_CELL_H
#define MRSORT_CELL_H

#include "scan.h"

/* Rows that were scanned, and the bytes that they lie in. */
typedef struct {
    Slice data;
    const uint32_t *words;
    size_t rows, stride;
    bool quoting;
} Table;

typedef struct {
    bool negative;
    Slice whole, fraction; /* digits */
    int64_t exponent;
} Number;

typedef struct {
    int64_t seconds; /* from the day before 0000-03-01 UTC, so never negative */
    uint32_t nanoseconds;
} Instant;

static inline const uint32_t *table_row(const Table *table, size_t row) {
    return table->words + row * table->stride;
}

/* The bytes from one mark up to the separator before another. */
static inline Slice table_span(const Table *table, const uint32_t *row, size_t from, size_t to) {
    size_t end = LESSER((size_t)row[ROW_MARKS + to] - 1, table->data.size);
    size_t start = LESSER(row[ROW_MARKS + from], end);
    return (Slice){table->data.data + start, end - start};
}

/* The result may lie in `spare`, until that is used again. */
Slice unquote(Slice cell, Buffer *spare);

static inline Slice table_text(const Table *table, Slice span, Buffer *spare) {
    return table->quoting && span.size && span.data[0] == '"' ? unquote(span, spare) : span;
}

static inline Slice table_cell(const Table *table, const uint32_t *row, size_t mark, Buffer *spare) {
    return table_text(table, table_span(table, row, mark, mark + 1), spare);
}

static inline bool is_space(uint8_t byte) {
    return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r');
}

static inline Slice trim(Slice text) {
    while (text.size && is_space(text.data[0])) text = slice_from(text, 1);
    while (text.size && is_space(text.data[text.size - 1])) text.size--;
    return text;
}

static inline bool is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

static inline uint8_t lower_case(uint8_t byte) {
    return (uint8_t)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

static inline bool take_byte(Slice *text, uint8_t wanted) {
    if (!text->size || text->data[0] != wanted) return false;
    *text = slice_from(*text, 1);
    return true;
}

static inline bool take_minus(Slice *text) { return !take_byte(text, '+') && take_byte(text, '-'); }

static inline Slice take_digits(Slice *text) {
    Slice digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size])) digits.size++;
    *text = slice_from(*text, digits.size);
    return digits;
}

/* For at most 18 digits. */
static inline int64_t append_digits(int64_t value, Slice digits) {
    for (size_t at = 0; at < digits.size; at++) value = value * 10 + (digits.data[at] - '0');
    return value;
}

/* `point` is the decimal mark, or 0 to accept none. */
ALWAYS_INLINE bool parse_number(Slice text, uint8_t point, Number *number) {
    number->negative = take_minus(&text);
    number->whole = take_digits(&text);
    number->fraction = point && take_byte(&text, point) ? take_digits(&text) : (Slice){text.data, 0};
    number->exponent = 0;
    if (!number->whole.size && !number->fraction.size) return false;
    if (take_byte(&text, 'e') || take_byte(&text, 'E')) {
        bool negative = take_minus(&text);
        Slice digits = take_digits(&text);
        if (!digits.size || digits.size > 17) return false;
        number->exponent = negative ? -append_digits(0, digits) : append_digits(0, digits);
    }
    return !text.size;
}

/* Eight digits, each the value of a byte. The lowest byte is the first, and may be a zero. */
typedef struct {
    uint64_t digits;
    bool negative;
} ShortInteger;

/* Most numbers are a few digits and perhaps a minus. Their lengths and signs cannot be predicted,
 * so they are read with no branch on either. `span` is a raw cell of the table. */
ALWAYS_INLINE bool parse_short_integer(const Table *table, Slice span, ShortInteger *number) {
    if (span.size - 1 >= 8 || table->data.data + table->data.size - span.data < 8) return false;
    uint64_t word = get_word(span.data);
    number->negative = ((uint8_t)word == '-') & (span.size > 1);
    word = ((word ^ 0x3030303030303030) & (UINT64_MAX << 8 * number->negative)) << (64 - 8 * span.size);
    number->digits = word;
    return !(((word + 0x7676767676767676) | word) & 0x8080808080808080);
}

/* Each two digits as their value, in 16 bits. */
static inline uint64_t digit_pairs(uint64_t digits) {
    return (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
}

/* YYYY-MM-DD, then perhaps a time, then perhaps an offset. No offset means UTC. */
bool parse_iso_date(Slice text, Instant *instant);

/* NA, N/A, NULL, NaN or \N, in any case. */
bool is_missing_marker(Slice text);

bool is_ascii(Slice text);

/* True only if NFC leaves the text as it is and it holds none of the wider spaces. */
bool is_plainly_composed(Slice text);

typedef enum { CELL_READ, CELL_MISSING, CELL_HARD } CellOutcome;

/* Fills a value of eight bytes, and a CellOutcome of one, for each row. */
void read_numbers(const Table *table, size_t mark, uint8_t point, bool as_float, void *values,
                  uint8_t *outcomes);

#endif
