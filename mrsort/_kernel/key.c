/* A key is its fields, end to end. No field is a prefix of another, so comparing keys with memcmp
 * compares them field by field. Each field is a tag and then:
 *
 *   number   For 0.DIGITS x 10^E, the tag holds the sign and E. An E that does not fit follows it
 *            in eight bytes. Then comes a byte for each two digits: twice their value, plus one if
 *            more follow. A negative number is the mirror image of the positive one.
 *   date     Five bytes of seconds, as a time has too. Then a 0, or else four bytes for the
 *            nanoseconds, whose last bit says whether eight follow for the rest of a format.
 *   text     Its bytes and a 0. The bytes 0 and 1 are written 1 1 and 1 2.
 *   others   Nothing: missing cells, the infinities and NaN.
 *
 * A listed value is its rank in the list, as a number. Collated text is two texts: ICU's key, and
 * then its own. A size under GNU sort's rules is two numbers: its unit, and then its amount. A date
 * outside the years 1 to 9999 is a tag, its year as a number, and the rest as text.
 *
 * Descending order negates a number, and inverts the bytes of a date or text. The encoding is never
 * stored past a run, so it is free to change. */
#include "key.h"

static inline void finish_field(Buffer *key, uint8_t *tag, uint8_t *end, bool inverted) {
    if (inverted)
        for (uint8_t *at = tag + 1; at < end; at++) *at = (uint8_t)~*at;
    key->size = (size_t)(end - key->data);
}

/* A byte for each two digits, marked as if more followed. */
static inline uint8_t *put_pairs(uint8_t *out, Slice digits) {
    for (; digits.size >= 2; slice_skip(&digits, 2))
        *out++ = (uint8_t)(20 * (digits.data[0] - '0') + 2 * (digits.data[1] - '0') + 1);
    if (digits.size) *out++ = (uint8_t)(20 * (digits.data[0] - '0') + 1);
    return out;
}

static inline void encode_number(Buffer *key, const Number *number, unsigned flags) {
    Slice whole = number->whole, fraction = number->fraction;
    while (take_byte(&whole, '0')) continue;
    int64_t exponent = number->exponent + (int64_t)whole.size;
    while (!whole.size && take_byte(&fraction, '0')) exponent--;
    drop_zeros(&fraction);
    if (!fraction.size) drop_zeros(&whole);
    if (!whole.size && !fraction.size) {
        buffer_add_byte(key, TAG_ZERO);
        return;
    }
    uint8_t *tag = buffer_room(key, 10 + (whole.size + fraction.size) / 2);
    if (!tag) return;
    uint8_t *out = tag + 1;
    int64_t step = SCALE_SHORT + exponent - MIN_SHORT_EXPONENT;
    if (exponent < MIN_SHORT_EXPONENT || exponent > MAX_SHORT_EXPONENT) {
        step = exponent < 0 ? SCALE_TINY : SCALE_HUGE;
        out = put_big_endian(out, (uint64_t)exponent, 8);
    }
    out = put_pairs(out, whole);
    if (whole.size % 2 && fraction.size) { /* the last pair has room for a digit */
        out[-1] = (uint8_t)(out[-1] + 2 * (fraction.data[0] - '0'));
        slice_skip(&fraction, 1);
    }
    out = put_pairs(out, fraction);
    out[-1]--; /* none follow */
    bool mirrored = number->negative != !!(flags & DESCENDING);
    *tag = (uint8_t)(mirrored ? TAG_ZERO - step : TAG_ZERO + step);
    finish_field(key, tag, out, mirrored);
}

void encode_integer(Buffer *key, int64_t value, unsigned flags) {
    uint8_t room[20];
    const Slice whole = decimal_digits(room, magnitude(value), 0);
    encode_number(key, &(Number){.negative = value < 0, .whole = whole}, flags);
}

static inline void encode_moment(Buffer *key, uint8_t kind, const Moment *moment, unsigned flags) {
    uint8_t *tag = buffer_room(key, 18);
    if (!tag) return;
    *tag = kind;
    int64_t midnight = kind == TAG_TIME ? (int64_t)1 << 39 : (int64_t)moment->days[0] * 86400;
    uint8_t *out =
        put_big_endian(tag + 1, (uint64_t)(midnight + moment->seconds - moment->offset), 5);
    if (!moment->nanoseconds && !moment->rest) *out++ = 0;
    else out = put_big_endian(out, (1 << 24) + 2 * moment->nanoseconds + (moment->rest != 0), 4);
    if (moment->rest) out = put_big_endian(out, moment->rest, 8);
    finish_field(key, tag, out, flags & DESCENDING);
}

static inline void encode_infinity(Buffer *key, bool negative, unsigned flags) {
    buffer_add_byte(key, negative != !!(flags & DESCENDING) ? TAG_LOWEST : TAG_HIGHEST);
}

void encode_text(Buffer *key, Slice text, unsigned flags) {
    uint8_t *tag = buffer_room(key, 2 + 2 * text.size);
    if (!tag) return;
    uint8_t *out = tag + 1;
    size_t at = 0;
    *tag = TAG_TEXT;
    for (uint64_t word; at + 8 <= text.size; at += 8, out += 8) {
        memcpy(&word, text.data + at, 8);
        if ((word - EACH_BYTE(0x02)) & ~word & EACH_BYTE(0x80)) break; /* a 0 or a 1 */
        memcpy(out, &word, 8);
    }
    for (; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte < 2) {
            *out++ = 1;
            byte++;
        }
        *out++ = byte;
    }
    *out++ = 0;
    finish_field(key, tag, out, flags & DESCENDING);
}

void encode_missing(Buffer *key, unsigned flags) {
    buffer_add_byte(key, flags & MISSING_FIRST ? TAG_MISSING_FIRST : TAG_MISSING_LAST);
}

bool encode_plain_number(Buffer *key, Slice text, unsigned flags) {
    Number number;
    if (parse_number(text, &number)) {
        encode_number(key, &number, flags);
        return true;
    }
    bool negative = take_minus(&text);
    if (take_word(&text, "inf")) encode_infinity(key, negative, flags);
    else if (take_word(&text, "nan")) buffer_add_byte(key, TAG_NAN);
    else return false;
    return !text.size;
}

bool encode_plain_date(Buffer *key, Slice text, unsigned flags) {
    Moment moment;
    if (!parse_date(text, false, &moment) || !moment.year_first) return false;
    encode_moment(key, TAG_DATE, &moment, flags);
    return true;
}

bool encode_far_date(Buffer *key, Slice text, unsigned flags) {
    if (peek(text) != '+' && peek(text) != '-') return false;
    const bool negative = take_minus(&text);
    const Slice digits = take_digits(&text);
    if (digits.size < 4 || digits.size > 18 || text.size < 6 || peek(text) != '-') return false;
    const int64_t year = negative ? -append_digits(0, digits) : append_digits(0, digits);
    if (year > 0 && year < 10000) return false;
    buffer_add_byte(key, (year <= 0) != !!(flags & DESCENDING) ? TAG_BELOW_DATES : TAG_ABOVE_DATES);
    encode_integer(key, year, flags);
    encode_text(key, (Slice){text.data, text.size - (text.data[text.size - 1] == 'Z')}, flags);
    return true;
}

static void encode_normalized(Buffer *key, Slice text, const CellReader *reader, Scratch *scratch) {
    const Callbacks *callbacks = &reader->callbacks;
    unsigned flags = reader->flags;
    scratch->first.size = scratch->second.size = 0;
    if (flags & TAILORED_CASE) {
        callbacks->call(callbacks->context, CALLBACK_NORMAL_FORM, text, &scratch->first);
        text = buffer_slice(&scratch->first);
    } else {
        text = normal_form(text, flags & FOLD_CASE, callbacks, &scratch->first);
    }
    size_t rank = text_set_find(&reader->listed, text);
    if (reader->type == AS_NATURAL) text = natural_form(text, &scratch->second);
    if (reader->type == AS_COLLATED) {
        callbacks->call(callbacks->context, CALLBACK_COLLATION_KEY, text, &scratch->second);
        encode_text(key, buffer_slice(&scratch->second), flags);
    }
    if (rank) encode_integer(key, (int64_t)rank, flags);
    else encode_text(key, text, flags);
}

static inline void encode_amount(Buffer *key, Amount *amount, unsigned flags, Scratch *scratch) {
    Number *number = &amount->number;
    if (goes_by_unit(flags)) {
        int unit = number->negative ? -amount->unit : amount->unit;
        encode_integer(key, leading_zeros(number) == digit_count(number) ? 0 : unit, flags);
    } else if (flags & READ_SIZES && amount->unit) {
        scale_number(number, amount->unit, &scratch->second);
    }
    encode_number(key, number, flags);
}

uint8_t encode_cell(Buffer *key, Slice cell, bool literal, const CellReader *reader,
                    Scratch *scratch) {
    unsigned flags = reader->flags;
    if (reader->type == AS_WHOLE_KEY) {
        buffer_add_slice(key, cell);
        return KIND_WORD;
    }
    if (reader->type != AS_VALUE) {
        Slice text = reader->type == AS_BYTES ? cell : trim(cell);
        if ((!text.size && reader->type != AS_BYTES) || text_set_find(&reader->nulls, text)) {
            encode_missing(key, flags);
            return KIND_MISSING;
        }
        bool is_exact = reader->type == AS_BYTES;
        if (is_exact && flags & FOLD_CASE) text = upper_case_form(text, &scratch->first);
        if (is_exact) encode_text(key, text, flags);
        else encode_normalized(key, text, reader, scratch);
        return KIND_WORD;
    }
    Value value;
    read_value(reader, cell, literal, &value, scratch);
    if (value.action > ACTION_TEXT) encode_missing(key, flags);
    else if (value.action == ACTION_TEXT || value.kind < KIND_INFINITY)
        encode_normalized(key, value.text, reader, scratch);
    else if (value.is_nan) buffer_add_byte(key, TAG_NAN);
    else if (value.kind == KIND_INFINITY) encode_infinity(key, value.amount.number.negative, flags);
    else if (value.kind <= KIND_LEADING) encode_amount(key, &value.amount, flags, scratch);
    else encode_moment(key, value.kind == KIND_TIME ? TAG_TIME : TAG_DATE, &value.moment, flags);
    return value.cell_class;
}
