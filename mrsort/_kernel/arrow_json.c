/* Writes Arrow's values as JSON, which is how keys, jobs and text outputs read them. */
#include "arrow.h"
#include "date.h"
#include "json.h"

enum { DAYS_AN_ERA = 146097 }; /* of 400 years, after which the calendar repeats */

/* Rounds down, and leaves the remainder in `value`. */
static inline int64_t take_multiple(int64_t *value, int64_t unit) {
    const int64_t whole = *value / unit, rest = *value % unit;
    *value = rest < 0 ? rest + unit : rest;
    return whole - (rest < 0);
}

ALWAYS_INLINE void add_part(Buffer *out, uint8_t before, int64_t value) {
    buffer_add_byte(out, before);
    buffer_add_number(out, (uint64_t)value, 2);
}

static void add_date(Buffer *out, int64_t days) {
    const int64_t eras = take_multiple(&days, DAYS_AN_ERA);
    const CalendarDate date = calendar_date((int32_t)days + day_number(1970, 1, 1));
    const int64_t year = 400 * eras + date.year;
    if (year < 1 || year > 9999) buffer_add_byte(out, year < 0 ? '-' : '+');
    buffer_add_number(out, (uint64_t)llabs(year), 4);
    add_part(out, '-', date.month);
    add_part(out, '-', date.day);
}

static void add_fraction(Buffer *out, uint64_t value, uint32_t per_second) {
    if (!value) return;
    int digits = 9;
    for (value *= 1000000000 / per_second; value % 1000 == 0; value /= 1000) digits -= 3;
    buffer_add_byte(out, '.');
    buffer_add_number(out, value, digits);
}

/* The extremes are how DuckDB stores the infinities, but in nanoseconds they are plain times. */
static void add_moment(const Node *node, int64_t value, Buffer *out) {
    const int64_t extreme = node->width == 4 ? INT32_MAX : INT64_MAX;
    if ((value == extreme || value == -extreme) && node->per_second < 1000000000) {
        buffer_add_text(out, value < 0 ? "-infinity" : "infinity");
        return;
    }
    int64_t seconds = take_multiple(&value, node->per_second);
    if (node->spelling == SPELL_DATE) {
        add_date(out, node->width == 4 ? seconds : take_multiple(&seconds, 86400));
        return;
    }
    if (node->spelling != SPELL_TIME) {
        add_date(out, take_multiple(&seconds, 86400));
        buffer_add_byte(out, 'T');
    }
    buffer_add_number(out, (uint64_t)take_multiple(&seconds, 3600), 2);
    add_part(out, ':', seconds / 60);
    add_part(out, ':', seconds % 60);
    add_fraction(out, (uint64_t)value, node->per_second);
    if (node->spelling == SPELL_UTC_TIMESTAMP) buffer_add_byte(out, 'Z');
}

static void add_word(const Node *node, int64_t value, Buffer *out) {
    if (node->spelling == SPELL_UNSIGNED) {
        buffer_add_number(out, (uint64_t)value & low_bytes(node->width), 1);
    } else if (node->spelling == SPELL_PLAINLY) {
        buffer_add_signed(out, value);
    } else if (node->spelling == SPELL_SECONDS) {
        if (value < 0) buffer_add_byte(out, '-');
        buffer_add_number(out, magnitude(value) / node->per_second, 1);
        add_fraction(out, magnitude(value) % node->per_second, node->per_second);
    } else {
        buffer_add_byte(out, '"');
        add_moment(node, value, out);
        buffer_add_byte(out, '"');
    }
}

/* NaN and the infinities are literals only as whole cells, which an output can still quote. */
static void add_bytes(const Node *node, Slice bytes, int depth, Buffer *out) {
    if (node->spelling == SPELL_PLAINLY || node->spelling == SPELL_JSON) {
        if (node->spelling == SPELL_PLAINLY || !add_json_value(out, bytes, depth))
            add_json_string(out, bytes);
    } else if (node->spelling == SPELL_UUID) {
        for (size_t at = 0; at < bytes.size; at++) {
            if (0x551 >> at & 1) buffer_add_byte(out, at ? '-' : '"');
            buffer_add_byte(out, (uint8_t)HEX[bytes.data[at] / 16]);
            buffer_add_byte(out, (uint8_t)HEX[bytes.data[at] % 16]);
        }
        buffer_add_byte(out, '"');
    } else if (bytes.size && !is_digit(bytes.data[bytes.size - 1])) {
        const char *word = slice_holds(bytes, 'a') ? "NaN" : &"-Infinity"[bytes.data[0] != '-'];
        if (depth == 1) buffer_add_text(out, word);
        else add_json_string(out, slice_of(word));
    } else {
        buffer_add_slice(out, bytes);
        if (node->spelling == SPELL_FLOAT && !slice_holds(bytes, '.') && !slice_holds(bytes, 'e'))
            buffer_add_text(out, ".0");
    }
}

static void add_value(const Node *node, Slice names, const ArrowArray *array, size_t index,
                      int depth, Buffer *out) {
    Place place;
    if (!locate(node, array, index, &place)) {
        buffer_add_text(out, "null");
    } else if (node->layout == LAYOUT_WORD) {
        add_word(node, get_integer(place.array->buffers[1], place.at, node->width), out);
    } else if (node->layout <= LAYOUT_BYTES_VIEW) {
        add_bytes(node, bytes_of(node, place), depth, out);
    } else if (node->layout <= LAYOUT_LIST_VIEW) {
        const Extent items = extent_of(node, place);
        buffer_add_byte(out, '[');
        for (size_t at = 0; at < items.size; at++) {
            if (at) buffer_add_byte(out, ',');
            add_value(node + 1, names, place.array->children[0], items.start + at, depth + 1, out);
        }
        buffer_add_byte(out, ']');
    } else if (node->layout == LAYOUT_STRUCT) {
        ArrowArray **child = place.array->children;
        buffer_add_byte(out, '{');
        for (const Node *each = node + 1; each < node + node->size; each += each->size) {
            if (each > node + 1) buffer_add_byte(out, ',');
            buffer_add_slice(out, (Slice){names.data + each->name_start, each->name_size});
            add_value(each, names, *child++, place.at, depth + 1, out);
        }
        buffer_add_byte(out, '}');
    } else {
        buffer_add_text(out, get_bit(place.array->buffers[1], place.at) ? "true" : "false");
    }
}

void write_json_lines(const Node *nodes, Slice names, const ArrowArray *table, Buffer *out) {
    for (int64_t row = 0; row < table->length; row++) {
        add_value(nodes, names, table, (size_t)row, 0, out);
        buffer_add_byte(out, '\n');
    }
}
