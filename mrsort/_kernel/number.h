/* Numbers as people write them: `1,234.5`, `12,5`, `(40)`, `$5`, `7%`, `1.5 MiB`. */
#pragma once

#include "cell.h"

typedef struct {
    bool negative;
    Slice whole, fraction; /* digits */
    int64_t exponent;
} Number;

enum { FITS_POINT = 1, FITS_COMMA = 2 };

typedef struct {
    Number number;
    unsigned fits;     /* the decimal marks that it reads under, or 0 if it has no mark */
    uint8_t lone_mark; /* in `1,234`, which `number` holds as thousands */
    bool plain;        /* a sign, digits, a mark and an exponent, and no more */
    bool unambiguous; /* no code is spelled so */
    bool euro;
    int unit; /* of a size: the power of 1,024 */
} Amount;

/* A plain number, with a point as its mark. */
bool parse_number(Slice text, Number *number);

/* The digits may lie in `spare`. */
bool parse_amount(Slice text, Amount *amount, Buffer *spare);
bool parse_size(Slice text, Amount *amount, Buffer *spare);

/* The number that a line begins with, and the unit after it, as GNU sort reads them. */
bool parse_leading_number(Slice text, Amount *amount);

static inline void choose_mark(Amount *amount, uint8_t point) {
    if (amount->lone_mark == point) amount->number.exponent -= 3;
}

/* Multiplies by 1,024 to the power `unit`, from 1, exactly. The new digits lie in `spare`. */
void scale_number(Number *number, int unit, Buffer *spare);

static inline void drop_zeros(Slice *digits) {
    while (digits->size && digits->data[digits->size - 1] == '0') digits->size--;
}

static inline unsigned digit_at(const Number *number, size_t at) {
    size_t whole = number->whole.size;
    return (at < whole ? number->whole.data[at] : number->fraction.data[at - whole]) -
           (unsigned)'0';
}

static inline size_t digit_count(const Number *number) {
    return number->whole.size + number->fraction.size;
}

static inline size_t leading_zeros(const Number *number) {
    size_t count = 0;
    while (count < digit_count(number) && !digit_at(number, count)) count++;
    return count;
}

/* All the digits as an integer, if they are at most 18; and the power of ten that scales that. */
static inline int64_t coefficient(const Number *number) {
    return append_digits(append_digits(0, number->whole), number->fraction);
}

static inline int64_t ten_power(const Number *number) {
    return number->exponent - (int64_t)number->fraction.size;
}

/* Eight digits, each the value of a byte. The lowest byte is the first, and may be a zero. */
typedef struct {
    uint64_t digits;
    bool negative;
} ShortInteger;

/* Most numbers are a few digits and perhaps a minus. Their lengths and signs cannot be predicted,
 * so they are read with no branch on either. Eight bytes must be readable at the raw cell
 * `span`. */
ALWAYS_INLINE bool parse_short_integer(Slice span, ShortInteger *number) {
    if (span.size - 1 >= 8) return false;
    uint64_t word = get_le64(span.data);
    number->negative = ((uint8_t)word == '-') & (span.size > 1);
    word = ((word ^ EACH_BYTE('0')) & (UINT64_MAX << 8 * number->negative))
           << (64 - 8 * span.size);
    number->digits = word;
    return !non_digits(word);
}

/* Each two digits as their value, in 16 bits. */
static inline uint64_t digit_pairs(uint64_t digits) {
    return (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
}
