#include "column.h"

#include <math.h>

#include "series.h"

static inline void read_row(const Column *column, size_t row, Value *value, Scratch *scratch) {
    const Rows *rows = &column->rows;
    const Slice span = cell_span(rows, row, column->mark);
    const Slice cell = rows_text(rows, span, &scratch->cell);
    read_value(column->reader, cell, is_literal(span, &rows->dialect), value, scratch);
}

bool classify_column(const Column *column, uint8_t *classes, uint8_t *sketch) {
    Scratch scratch = {0};
    for (size_t row = 0; row < column->rows.count; row++) {
        Value value;
        read_row(column, row, &value, &scratch);
        classes[row] = value.cell_class;
        sketch_add(sketch, value.cell_class, hash_text(value.text));
    }
    return !scratch_free(&scratch);
}

/* With no point, so that strtod reads it in any locale. */
static void format_number(const Number *number, Buffer *out) {
    int64_t exponent = ten_power(number);
    if (number->negative) buffer_add_byte(out, '-');
    buffer_add_slice(out, number->whole);
    if (number->fraction.size) buffer_add_slice(out, number->fraction);
    if (!exponent) return;
    buffer_add_byte(out, 'e');
    buffer_add_signed(out, exponent);
}

bool format_numbers(const Column *column, Buffer *out) {
    Scratch scratch = {0};
    for (size_t row = 0; row < column->rows.count; row++) {
        Value value;
        read_row(column, row, &value, &scratch);
        if (value.action >= ACTION_TEXT) buffer_add_byte(out, '0');
        else if (is_number(&value)) format_number(&value.amount.number, out);
        else if (value.kind != KIND_INFINITY) buffer_add_byte(out, '0');
        else if (value.is_nan) buffer_add_text(out, "nan");
        else buffer_add(out, value.amount.number.negative ? "-inf" : "+inf", 4);
        buffer_add_byte(out, '\n');
    }
    return !scratch_free(&scratch);
}

/* Up to 15 digits and a power of ten up to 22 are exact as doubles, so one step rounds rightly. */
double as_float(const Number *number, Buffer *spare) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t exponent = ten_power(number);
    if (digit_count(number) <= 15 && llabs(exponent) <= 22) {
        int64_t digits = coefficient(number);
        double exact = (double)(number->negative ? -digits : digits);
        return exponent < 0 ? exact / powers[-exponent] : exact * powers[exponent];
    }
    spare->size = 0;
    format_number(number, spare);
    buffer_add_byte(spare, 0);
    return spare->failed ? 0 : strtod((const char *)spare->data, NULL);
}

static inline bool as_integer(Number number, int64_t *value) {
    drop_zeros(&number.fraction);
    size_t size = digit_count(&number);
    int64_t exponent = ten_power(&number);
    uint64_t digits = 0;
    if (size > 19 || llabs(exponent) > 18) return false;
    for (size_t at = 0; at < size; at++) digits = digits * 10 + digit_at(&number, at);
    for (; exponent < 0 && digits % 10 == 0; exponent++) digits /= 10;
    for (; exponent > 0 && digits <= INT64_MAX / 10; exponent--) digits *= 10;
    if (exponent || digits > INT64_MAX) return false;
    *value = number.negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

static inline int64_t short_integer_value(ShortInteger number) {
    uint64_t pairs = digit_pairs(number.digits);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
    int64_t value = (int64_t)((fours & 0xffff) * 10000 + (fours >> 32));
    return number.negative ? -value : value;
}

static inline void store_float(int64_t *slot, double value) {
    memcpy(slot, &value, sizeof value);
}

/* The infinities are the first and the last moment that Python has. */
static inline CellOutcome convert_moment(const Value *value, int64_t *microseconds,
                                         int32_t *offset) {
    const int64_t day = (int64_t)86400 * 1000000, epoch = day_number(1970, 1, 1);
    const int64_t first = (day_number(1, 1, 1) - epoch) * day;
    const int64_t last = (day_number(9999, 12, 31) + 1 - epoch) * day - 1;
    const Moment *moment = &value->moment;
    if (value->kind == KIND_INFINITY) {
        *microseconds = value->amount.number.negative ? first : last;
        return CELL_READ;
    }
    if (value->kind <= KIND_TIME) return CELL_BAD;
    int64_t found =
        (moment->days[0] - epoch) * day + moment->seconds * 1000000 + moment->nanoseconds / 1000;
    if (found < first || found > last) return CELL_BAD;
    *microseconds = found;
    if (moment->zoned) *offset = moment->offset;
    return CELL_READ;
}

static inline CellOutcome convert_number(const Value *value, Conversion conversion, int64_t *slot,
                                         Buffer *spare) {
    const Number *number = &value->amount.number;
    if (!is_number(value) && value->kind != KIND_INFINITY) return CELL_BAD;
    if (conversion == TO_INTEGER)
        return is_number(value) && as_integer(*number, slot) ? CELL_READ : CELL_TOO_LARGE;
    store_float(slot, is_number(value)   ? as_float(number, spare)
                       : value->is_nan    ? NAN
                       : number->negative ? -INFINITY
                                          : INFINITY);
    return CELL_READ;
}

/* Converts rows from `row` on, and returns the first that is not a short integer. */
ALWAYS_INLINE size_t convert_short_integers(const Column *column, size_t row, bool to_float,
                                            int64_t *values) {
    enum { ROWS_AHEAD = 16 }; /* a job's batch is larger than the nearest caches */
    const Rows *rows = &column->rows;
    const size_t count = rows->count, stride = rows->stride;
    const size_t last_end = rows->data.size - MIN(rows->data.size, 8);
    const uint32_t *marks = rows_at(rows, row) + ROW_MARKS + column->mark;
    const uint8_t *data = rows->data.data;
    const size_t gap = separator_size(&rows->dialect);
    for (; row < count; row++, marks += stride) {
        const size_t start = marks[0], end = marks[1] - gap;
        ShortInteger small;
        if (row + ROWS_AHEAD < count) __builtin_prefetch(data + marks[ROWS_AHEAD * stride]);
        if (start >= end || end > last_end) break;
        if (!parse_short_integer((Slice){data + start, end - start}, &small)) break;
        if (to_float) store_float(&values[row], (double)short_integer_value(small));
        else values[row] = short_integer_value(small);
    }
    return row;
}

static NO_INLINE size_t short_integers(const Column *column, size_t row, Conversion conversion,
                                       int64_t *values) {
    return conversion == TO_FLOAT ? convert_short_integers(column, row, true, values)
                                  : convert_short_integers(column, row, false, values);
}

bool convert_column(const Column *column, Conversion conversion, const Converted *converted) {
    const Converted out = *converted; /* a copy cannot alias the output */
    const size_t count = column->rows.count;
    const bool may_be_short = conversion != TO_MICROSECONDS && takes_short_integers(column->reader);
    Scratch scratch = {0};
    memset(out.classes, KIND_NUMBER, count);
    memset(out.outcomes, CELL_READ, count);
    for (size_t row = 0; row < count; row++) {
        if (may_be_short) row = short_integers(column, row, conversion, out.values);
        if (row == count) break;
        int64_t *slot = &out.values[row];
        Value value;
        read_row(column, row, &value, &scratch);
        *slot = 0;
        if (conversion == TO_MICROSECONDS) out.offsets[row] = NO_OFFSET;
        CellOutcome outcome = value.action == ACTION_MISSING ? CELL_MISSING : CELL_BAD;
        if (value.action < ACTION_TEXT)
            outcome = conversion == TO_MICROSECONDS
                          ? convert_moment(&value, slot, &out.offsets[row])
                          : convert_number(&value, conversion, slot, &scratch.second);
        out.classes[row] = value.cell_class;
        out.outcomes[row] = (uint8_t)outcome;
    }
    return !scratch_free(&scratch);
}

static Slice seconds_of(const Value *value, DecimalRoom *room) {
    const Moment *moment = &value->moment;
    const int64_t midnight = value->kind == KIND_TIME ? 0 : (int64_t)moment->days[0] * 86400;
    const Slice whole = small_decimal(midnight + moment->seconds - moment->offset, 0, room);
    if (!moment->nanoseconds) return whole;
    int64_t digits = moment->nanoseconds;
    unsigned scale = 9;
    for (; digits % 10 == 0; digits /= 10) scale--;
    DecimalRoom other;
    return calculate(ADD, whole, small_decimal(digits, scale, &other), room);
}

/* False if it has too many places. */
static bool pack_value(const Value *value, DecimalRoom *room, Slice *packed) {
    *packed = (Slice){room->bytes, 0};
    if (value->action >= ACTION_TEXT || value->is_nan) return true;
    if (is_number(value)) return pack_number(&value->amount.number, room, packed);
    *packed = value->kind == KIND_INFINITY ? infinite_decimal(value->amount.number.negative, room)
                                           : seconds_of(value, room);
    return true;
}

size_t read_decimals(const Column *column, uint8_t *classes, uint8_t *sketch, Buffer *out) {
    const Rows *rows = &column->rows;
    const bool may_be_short = takes_short_integers(column->reader);
    const bool is_sketched = is_untyped(column->reader);
    Scratch scratch = {0};
    DecimalRoom room;
    size_t too_long = 0;
    for (size_t row = 0; row < rows->count && !too_long; row++) {
        const Slice span = cell_span(rows, row, column->mark);
        ShortInteger small;
        if (may_be_short && rows_have_slack(rows, span, 8) && parse_short_integer(span, &small)) {
            series_add(out, small_decimal(short_integer_value(small), 0, &room));
            classes[row] = KIND_NUMBER;
            if (is_sketched) sketch_add(sketch, KIND_NUMBER, hash_padded(span));
            continue;
        }
        Value value;
        Slice packed;
        read_row(column, row, &value, &scratch);
        if (value.action < ACTION_TEXT && is_number(&value) && value.amount.unit)
            scale_number(&value.amount.number, value.amount.unit, &scratch.second);
        if (pack_value(&value, &room, &packed)) series_add(out, packed);
        else too_long = row + 1;
        classes[row] = value.cell_class;
        if (is_sketched) sketch_add(sketch, value.cell_class, hash_text(value.text));
    }
    out->failed |= scratch_free(&scratch);
    return too_long;
}

static inline uint8_t *put_pair(uint8_t *out, uint64_t value) {
    out[0] = (uint8_t)('0' + value / 10);
    out[1] = (uint8_t)('0' + value % 10);
    return out + 2;
}

static inline uint8_t *put_clock(uint8_t *out, uint8_t before, uint64_t seconds) {
    out[0] = before;
    out[3] = out[6] = ':';
    put_pair(out + 1, seconds / 3600);
    put_pair(out + 4, seconds / 60 % 60);
    return put_pair(out + 7, seconds % 60);
}

void format_timestamps(const int64_t *values, const int32_t *offsets, size_t count, Buffer *out) {
    const uint64_t day = (uint64_t)86400 * 1000000, epoch = (uint64_t)day_number(1970, 1, 1) * day;
    uint8_t *at = buffer_room(out, count * sizeof "2020-07-13T10:55:39.123456+05:30:00");
    if (!at) return;
    for (size_t row = 0; row < count; row++) {
        const uint64_t moment = epoch + (uint64_t)values[row], fraction = moment % 1000000;
        const CalendarDate date = calendar_date((int32_t)(moment / day));
        at = put_pair(put_pair(at, date.year / 100), date.year % 100);
        *at++ = '-';
        at = put_pair(at, date.month);
        *at++ = '-';
        at = put_pair(at, date.day);
        if (offsets) {
            at = put_clock(at, 'T', moment % day / 1000000);
            *at++ = '.';
            at = put_pair(put_pair(at, fraction / 10000), fraction / 100 % 100);
            at = put_pair(at, fraction % 100);
            if (offsets[row] != NO_OFFSET)
                at = put_clock(at, offsets[row] < 0 ? '-' : '+', (uint64_t)abs(offsets[row]));
        }
        *at++ = '\n';
    }
    out->size = (size_t)(at - out->data);
}
