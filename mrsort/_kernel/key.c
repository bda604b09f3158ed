/* A key is its fields, end to end. No field is a prefix of another, so comparing keys with memcmp
 * compares them field by field. Each field is a tag and then:
 *
 *   number   For 0.DIGITS x 10^E, the tag holds the sign and E. An E that does not fit follows it
 *            in eight bytes. Then comes a byte for each two digits: twice their value, plus one if
 *            more follow. A negative number is the mirror image of the positive one.
 *   date     Five bytes of seconds and four of nanoseconds.
 *   text     Its bytes and a 0. The bytes 0 and 1 are written 1 1 and 1 2.
 *   missing  Nothing.
 *
 * Descending order negates a number, and inverts the bytes of a date or text. The encoding is never
 * stored past a run, so it is free to change. */
#include "key.h"

enum { LEAST_SHORT_EXPONENT = -19, MOST_SHORT_EXPONENT = 40 };
enum { STEP_TINY = 1, STEP_SHORT = 2, STEP_HUGE = 62, STEP_INFINITE = 63, STEP_NAN = 64 };

static inline void finish_field(Buffer *key, uint8_t *tag, uint8_t *end, bool inverted) {
    if (inverted)
        for (uint8_t *at = tag + 1; at < end; at++) *at = (uint8_t)~*at;
    key->size = (size_t)(end - key->data);
}

static inline unsigned digit_at(const Number *number, size_t at) {
    size_t whole = number->whole.size;
    return (at < whole ? number->whole.data[at] : number->fraction.data[at - whole]) - (unsigned)'0';
}

static inline void encode_number(Buffer *key, const Number *number, unsigned flags) {
    size_t first = 0, end = number->whole.size + number->fraction.size;
    while (first < end && !digit_at(number, first)) first++;
    while (first < end && !digit_at(number, end - 1)) end--;
    if (first == end) {
        buffer_add_byte(key, TAG_ZERO);
        return;
    }
    uint8_t *tag = buffer_room(key, 10 + (end - first) / 2);
    if (!tag) return;
    uint8_t *out = tag + 1;
    int64_t exponent = number->exponent + (int64_t)number->whole.size - (int64_t)first;
    int64_t step = STEP_SHORT + exponent - LEAST_SHORT_EXPONENT;
    if (exponent < LEAST_SHORT_EXPONENT || exponent > MOST_SHORT_EXPONENT) {
        step = exponent < 0 ? STEP_TINY : STEP_HUGE;
        out = put_big_endian(out, (uint64_t)exponent, 8);
    }
    for (size_t at = first; at < end; at += 2) {
        unsigned pair = 10 * digit_at(number, at) + (at + 1 < end ? digit_at(number, at + 1) : 0);
        *out++ = (uint8_t)(2 * pair + (at + 2 < end));
    }
    bool mirrored = number->negative != !!(flags & DESCENDING);
    *tag = (uint8_t)(mirrored ? TAG_ZERO - step : TAG_ZERO + step);
    finish_field(key, tag, out, mirrored);
}

/* The same bytes as `encode_number` gives, with no branch on the number. */
void encode_short_integer(Buffer *key, ShortInteger number, unsigned flags) {
    uint8_t *tag = buffer_room(key, 5);
    if (!tag) return;
    int zeros = __builtin_ctzll(number.digits | (uint64_t)1 << 63) / 8, nonzero = number.digits != 0;
    uint64_t digits = number.digits >> 8 * zeros;
    int pairs = 4 - __builtin_clzll(digits | 1) / 16;
    uint64_t bytes = (2 * digit_pairs(digits) + 0x0001000100010001) ^ (uint64_t)1 << 16 * (pairs - 1);
    int mirrored = -(number.negative != !!(flags & DESCENDING));
    int step = (STEP_SHORT + 8 - zeros - LEAST_SHORT_EXPONENT) & -nonzero;
    tag[0] = (uint8_t)(TAG_ZERO + ((step ^ mirrored) - mirrored));
    for (int at = 0; at < 4; at++) tag[1 + at] = (uint8_t)(bytes >> 16 * at) ^ (uint8_t)mirrored;
    key->size += (size_t)(1 + (pairs & -nonzero));
}

void encode_integer(Buffer *key, int64_t value) {
    uint8_t digits[20], *first = digits + sizeof digits;
    for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest; rest /= 10)
        *--first = (uint8_t)('0' + rest % 10);
    Slice whole = {first, (size_t)(digits + sizeof digits - first)};
    encode_number(key, &(Number){.negative = value < 0, .whole = whole}, 0);
}

static bool encode_date(Buffer *key, Slice text, unsigned flags) {
    Instant instant;
    if (!parse_iso_date(text, &instant)) return false;
    uint8_t *tag = buffer_room(key, 10);
    if (!tag) return true;
    *tag = TAG_DATE;
    uint8_t *out = put_big_endian(tag + 1, (uint64_t)instant.seconds, 5);
    finish_field(key, tag, put_big_endian(out, instant.nanoseconds, 4), flags & DESCENDING);
    return true;
}

void encode_text(Buffer *key, Slice text, unsigned flags) {
    uint8_t *tag = buffer_room(key, 2 + 2 * text.size);
    if (!tag) return;
    uint8_t *out = tag + 1;
    size_t at = 0;
    *tag = TAG_TEXT;
    for (uint64_t word; at + 8 <= text.size; at += 8, out += 8) {
        memcpy(&word, text.data + at, 8);
        if ((word - 0x0202020202020202) & ~word & 0x8080808080808080) break; /* a 0 or a 1 */
        memcpy(out, &word, 8);
    }
    for (; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte < 2) *out++ = 1, byte++;
        *out++ = byte;
    }
    if (flags & FOLD_CASE)
        for (uint8_t *letter = tag + 1; letter < out; letter++) *letter = lower_case(*letter);
    *out++ = 0;
    finish_field(key, tag, out, flags & DESCENDING);
}

void encode_missing(Buffer *key, unsigned flags) {
    buffer_add_byte(key, flags & MISSING_FIRST ? TAG_MISSING_FIRST : TAG_MISSING_LAST);
}

bool encode_value(Buffer *key, Slice text, FieldType type, unsigned flags) {
    if (type == AS_DATE) return encode_date(key, text, flags);
    if (type != AS_NUMBER) return encode_text(key, text, flags & DESCENDING), true;
    Number number;
    if (parse_number(text, '.', &number)) return encode_number(key, &number, flags), true;
    bool mirrored = take_minus(&text) != !!(flags & DESCENDING);
    if (slice_equal(text, (Slice){(const uint8_t *)"inf", 3}))
        buffer_add_byte(key, mirrored ? TAG_ZERO - STEP_INFINITE : TAG_ZERO + STEP_INFINITE);
    else if (slice_equal(text, (Slice){(const uint8_t *)"nan", 3}))
        buffer_add_byte(key, TAG_ZERO + STEP_NAN);
    else return false;
    return true;
}

bool encode_cell(Buffer *key, Slice cell, FieldType type, unsigned flags, uint8_t point) {
    if (type == AS_WHOLE_KEY) return buffer_add_slice(key, cell), true;
    if (type == AS_BYTES) return encode_text(key, cell, flags & DESCENDING), true;
    Slice text = trim(cell);
    Number number;
    if (!text.size) return encode_missing(key, flags), true;
    if (type == AS_OTHER) return false;
    if (type == AS_NUMBER && parse_number(text, point, &number))
        return encode_number(key, &number, flags), true;
    if (type == AS_DATE && encode_date(key, text, flags)) return true;
    if (type != AS_TEXT && !(flags & ANY_TEXT)) {
        if (!is_missing_marker(text)) return false;
        if (!(flags & UNTYPED)) return encode_missing(key, flags), true;
    }
    if (!(flags & FOLD_CASE ? is_ascii(text) : is_plainly_composed(text))) return false;
    encode_text(key, text, flags);
    return true;
}
