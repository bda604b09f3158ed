/* Encodes the commonest cells, plain numbers and ASCII text, eight bytes at a time. The bytes and
 * the class are those that `encode_cell` gives. Lengths and signs cannot be predicted, so masks
 * stand in for most branches on them.
 *
 * Each function may read PLAIN_SLACK bytes past the cell, and write as many past the cell's size.
 * It returns the size of the field, or 0 for a cell that is not of its kind. */
#pragma once

#include "key.h"

enum { PLAIN_SLACK = 40, MAX_PLAIN_NUMBER = 32 };

/* The digits of a word as four bytes of a key, each as if more followed. */
ALWAYS_INLINE uint32_t pair_bytes(uint64_t digits) {
    uint64_t pairs = digit_pairs(digits);
    pairs = (pairs | pairs >> 8) & 0x0000ffff0000ffff;
    return 2 * (uint32_t)(pairs | pairs >> 16) + 0x01010101;
}

/* `mirrored` is 0 or all ones. */
ALWAYS_INLINE uint8_t number_tag(uint32_t step, uint32_t mirrored) {
    return (uint8_t)(TAG_ZERO + ((step ^ mirrored) - mirrored));
}

ALWAYS_INLINE size_t put_short_integer(uint8_t *out, ShortInteger number, unsigned flags) {
    uint32_t zeros = (uint32_t)__builtin_ctzll(number.digits | (uint64_t)1 << 63) / 8;
    uint32_t nonzero = -(uint32_t)(number.digits != 0);
    uint32_t mirrored = -(uint32_t)(number.negative ^ (flags & DESCENDING));
    uint64_t digits = number.digits >> 8 * zeros;
    uint32_t last_pair = (63 ^ (uint32_t)__builtin_clzll(digits | 1)) / 16;
    out[0] = number_tag((SCALE_SHORT - MIN_SHORT_EXPONENT + 8 - zeros) & nonzero, mirrored);
    put_le32(out + 1, pair_bytes(digits) ^ 1u << 8 * last_pair ^ mirrored);
    return 1 + ((last_pair + 1) & nonzero);
}

/* How many digits the text begins with. */
ALWAYS_INLINE size_t count_digits(Slice text) {
    size_t at = 0;
    uint64_t others;
    while (!(others = non_digits(get_le64(text.data + at) ^ EACH_BYTE('0'))) && at + 8 < text.size)
        at += 8;
    return MIN(at + (others ? (size_t)__builtin_ctzll(others) / 8 : 8), text.size);
}

/* The first digit is not 0, and has `exponent - 1` after it before the point. */
ALWAYS_INLINE size_t put_digits(uint8_t *out, Slice digits, int exponent, uint32_t mirrored) {
    uint64_t others = 0, last_word = 0;
    size_t last_at = 0;
    for (size_t at = 0; at < digits.size; at += 8) {
        uint64_t word = (get_le64(digits.data + at) ^ EACH_BYTE('0')) & low_bytes(digits.size - at);
        put_le32(out + 1 + at / 2, pair_bytes(word) ^ mirrored);
        others |= non_digits(word);
        last_at ^= (last_at ^ at) & -(size_t)(word != 0);
        last_word = word | (last_word & -(uint64_t)(word == 0));
    }
    if (others) return 0;
    const size_t last_pair = last_at / 2 + (63 ^ (size_t)__builtin_clzll(last_word)) / 16;
    out[0] = number_tag((uint32_t)(SCALE_SHORT - MIN_SHORT_EXPONENT + exponent), mirrored);
    out[1 + last_pair] ^= 1; /* none follow */
    return 2 + last_pair;
}

/* Digits, with perhaps a minus. */
ALWAYS_INLINE size_t put_integer(uint8_t *out, Slice cell, unsigned flags) {
    const uint32_t negative = cell.data[0] == '-';
    const Slice digits = slice_from(cell, negative);
    if (digits.size - 1 >= MAX_PLAIN_NUMBER || digits.data[0] == '0') return 0;
    return put_digits(out, digits, (int)digits.size, -(negative ^ (flags & DESCENDING)));
}

/* Digits, with perhaps a minus, and perhaps a point between two of them. */
ALWAYS_INLINE size_t put_decimal(uint8_t *out, Slice cell, bool literal, const CellReader *reader,
                                 uint8_t *cell_class) {
    const uint32_t negative = cell.data[0] == '-';
    const Slice text = slice_from(cell, negative);
    if (text.size > MAX_PLAIN_NUMBER) return 0;
    const size_t whole = count_digits(text), fraction = text.size - MIN(whole + 1, text.size);
    if (!whole || (whole < text.size && (text.data[whole] != '.' || !fraction))) return 0;
    const unsigned may_be_thousands = (fraction == 3) & (whole <= 3) & (text.data[0] != '0');
    *cell_class =
        (uint8_t)(KIND_NUMBER | (fraction ? FITS_POINT : 0) | may_be_thousands * FITS_COMMA);
    if (literal) *cell_class = KIND_NUMBER;
    if (reader->actions[*cell_class] != ACTION_VALUE) return 0;
    uint8_t joined[2 * MAX_PLAIN_NUMBER + 8];
    memcpy(joined, text.data, MAX_PLAIN_NUMBER);
    memcpy(joined + whole, text.data + whole + 1, MAX_PLAIN_NUMBER);
    Slice digits = {joined, whole + fraction};
    int exponent = (int)whole;
    while (take_byte(&digits, '0')) exponent--;
    if (!digits.size || exponent < MIN_SHORT_EXPONENT) return 0;
    return put_digits(out, digits, exponent, -(negative ^ (reader->flags & DESCENDING)));
}

/* Printable ASCII with no space at its ends. */
ALWAYS_INLINE size_t put_ascii(uint8_t *out, Slice cell, unsigned flags, bool *has_digit) {
    const uint64_t inverted = -(uint64_t)(flags & DESCENDING);
    uint64_t unprintable = 0, digits = 0;
    if (cell.data[0] == ' ' || cell.data[cell.size - 1] == ' ') return 0;
    for (size_t at = 0; at < cell.size; at += 8) {
        uint64_t word = get_le64(cell.data + at), in_cell = low_bytes(cell.size - at);
        unprintable |= (word | (word - EACH_BYTE(' '))) & in_cell;
        digits |= ~non_digits(word ^ EACH_BYTE('0')) & in_cell;
        put_le64(out + 1 + at, word ^ inverted);
    }
    out[0] = TAG_TEXT;
    out[1 + cell.size] = (uint8_t)inverted;
    *has_digit = digits & EACH_BYTE(0x80);
    return unprintable & EACH_BYTE(0x80) ? 0 : 2 + cell.size;
}
