#include "cell.h"

Slice unquote(Slice cell, Buffer *spare) {
    Slice rest = slice_from(cell, 1);
    spare->size = 0;
    for (const uint8_t *quote; (quote = memchr(rest.data, '"', rest.size));) {
        Slice before = {rest.data, (size_t)(quote - rest.data)};
        rest = slice_from(rest, before.size + 1);
        if (!rest.size && !spare->size) return before;
        buffer_add_slice(spare, before);
        if (!take_byte(&rest, '"')) break;
        buffer_add_byte(spare, '"');
    }
    buffer_add_slice(spare, rest);
    return buffer_slice(spare);
}

static inline bool take_two_digits(Slice *text, int most, int *value) {
    if (text->size < 2 || !is_digit(text->data[0]) || !is_digit(text->data[1])) return false;
    *value = (text->data[0] - '0') * 10 + text->data[1] - '0';
    *text = slice_from(*text, 2);
    return *value <= most;
}

static bool take_day(Slice *text, int64_t *days) {
    static const uint8_t month_days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int century, year, month, day;
    if (!take_two_digits(text, 99, &century) || !take_two_digits(text, 99, &year) ||
        !take_byte(text, '-') || !take_two_digits(text, 12, &month) || !take_byte(text, '-') ||
        !take_two_digits(text, 31, &day))
        return false;
    bool leap = (year ? year : century) % 4 == 0;
    year += 100 * century;
    if (!year || !day || day > month_days[month] + (leap & (month == 2))) return false;
    /* Counting from March puts the leap day at the end of the year. */
    year -= month < 3;
    *days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day;
    return true;
}

static bool take_time(Slice *text, Instant *instant) {
    int hour, minute, second = 0;
    if (!take_two_digits(text, 23, &hour) || !take_byte(text, ':') ||
        !take_two_digits(text, 59, &minute))
        return false;
    if (take_byte(text, ':')) {
        if (!take_two_digits(text, 59, &second)) return false;
        if (take_byte(text, '.')) {
            Slice digits = take_digits(text);
            if (!digits.size || digits.size > 9) return false;
            instant->nanoseconds = (uint32_t)append_digits(0, digits);
            for (size_t place = digits.size; place < 9; place++) instant->nanoseconds *= 10;
        }
    }
    instant->seconds += hour * 3600 + minute * 60 + second;
    if (!text->size || take_byte(text, 'Z')) return true;
    bool west = take_byte(text, '-');
    if (!(west || take_byte(text, '+')) || !take_two_digits(text, 23, &hour)) return false;
    minute = 0;
    if ((take_byte(text, ':') || text->size) && !take_two_digits(text, 59, &minute)) return false;
    instant->seconds += (west ? 60 : -60) * (hour * 60 + minute);
    return true;
}

bool parse_iso_date(Slice text, Instant *instant) {
    int64_t days;
    if (!take_day(&text, &days)) return false;
    *instant = (Instant){days * 86400, 0};
    if ((take_byte(&text, 'T') || take_byte(&text, ' ')) && !take_time(&text, instant)) return false;
    return !text.size;
}

bool is_missing_marker(Slice text) {
    static const char markers[][5] = {"na", "n/a", "null", "nan", "\\n"};
    char lowered[5] = {0};
    if (text.size < 2 || text.size > 4 || !text.data[text.size - 1]) return false;
    if (lower_case(text.data[0]) != 'n' && text.data[0] != '\\') return false;
    for (size_t at = 0; at < text.size; at++) lowered[at] = (char)lower_case(text.data[at]);
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++)
        if (memcmp(lowered, markers[i], 5) == 0) return true;
    return false;
}

bool is_ascii(Slice text) {
    uint64_t bits = 0, word;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8) memcpy(&word, text.data + at, 8), bits |= word;
    for (; at < text.size; at++) bits |= text.data[at];
    return !(bits & 0x8080808080808080);
}

static inline bool within(unsigned point, unsigned first, unsigned last) {
    return point - first <= last - first;
}

bool is_plainly_composed(Slice text) {
    if (is_ascii(text)) return true;
    for (const uint8_t *at = text.data, *end = at + text.size; at < end;) {
        if (at[0] < 0x80) {
            at++;
        } else if (at[0] >> 4 == 0xe && end - at >= 3 && at[1] >> 6 == 2 && at[2] >> 6 == 2) {
            unsigned point = (at[0] & 0xfu) << 12 | (at[1] & 0x3fu) << 6 | (at[2] & 0x3fu);
            if (!within(point, 0xac00, 0xd7a3) && /* Hangul */
                !within(point, 0x4e00, 0x9fff) && /* CJK */
                !within(point, 0x3041, 0x3096) && !within(point, 0x30a1, 0x30ff) && /* kana */
                !within(point, 0x1e00, 0x1eff) && /* Vietnamese */
                !within(point, 0x2010, 0x2027))   /* dashes and curly quotes */
                return false;
            at += 3;
        } else if (at[0] >> 5 == 6 && end - at >= 2 && at[1] >> 6 == 2) {
            unsigned point = (at[0] & 0x1fu) << 6 | (at[1] & 0x3fu);
            if (!within(point, 0xa1, 0x2ff) && !within(point, 0x38e, 0x482)) /* Latin to Cyrillic */
                return false;
            at += 2;
        } else {
            return false;
        }
    }
    return true;
}

/* Up to 15 digits and their power of ten are exact as doubles, so one division rounds rightly. */
static inline bool store_number(Number number, bool as_float, void *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    Slice fraction = number.fraction;
    while (fraction.size && fraction.data[fraction.size - 1] == '0') fraction.size--;
    if (number.exponent || number.whole.size + fraction.size > (as_float ? 15u : 18u)) return false;
    int64_t digits = append_digits(append_digits(0, number.whole), fraction);
    if (number.negative) digits = -digits;
    if (as_float) *(double *)value = (double)digits / powers[fraction.size];
    else *(int64_t *)value = digits;
    return as_float || !fraction.size;
}

static inline int64_t short_integer_value(ShortInteger number) {
    uint64_t pairs = digit_pairs(number.digits);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
    int64_t value = (int64_t)((fours & 0xffff) * 10000 + (fours >> 32));
    return (value ^ -(int64_t)number.negative) + number.negative;
}

void read_numbers(const Table *shared, size_t mark, uint8_t point, bool as_float, void *values,
                  uint8_t *outcomes) {
    const Table own = *shared, *table = &own; /* a copy cannot alias the output */
    Buffer spare = {0};
    for (size_t row = 0; row < table->rows; row++) {
        int64_t *value = (int64_t *)values + row;
        ShortInteger small;
        outcomes[row] = CELL_READ;
        if (parse_short_integer(table, table_span(table, table_row(table, row), mark, mark + 1), &small)) {
            if (as_float) *(double *)value = (double)short_integer_value(small);
            else *value = short_integer_value(small);
            continue;
        }
        Slice text = trim(table_cell(table, table_row(table, row), mark, &spare));
        Number number;
        if (parse_number(text, point, &number) && store_number(number, as_float, value)) continue;
        *value = 0;
        bool missing = (!text.size || is_missing_marker(text)) && !spare.failed;
        outcomes[row] = missing ? CELL_MISSING : CELL_HARD;
    }
    buffer_free(&spare);
}
