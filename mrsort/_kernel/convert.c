#include "convert.h"

#include <math.h>
#include <stdio.h>

#include "column.h"
#include "json.h"

/* Whether the nearest double, written with as many digits, is the same number. */
static bool is_double(const Number *number, Buffer *spare) {
    size_t last = digit_count(number);
    if (last <= 15 && llabs(number->exponent) < 290) return true;
    size_t first = leading_zeros(number);
    while (first < last && !digit_at(number, last - 1)) last--;
    if (first == last || last - first > 17) return first == last;
    const double value = fabs(as_float(number, spare));
    if (value == 0 || isinf(value)) return false;
    /* The shortest spelling of a small power of two may not be its nearest. */
    int exponent;
    if (last - first == 16 && frexp(value, &exponent) == 0.5 && exponent < -20) return true;
    char printed[40];
    snprintf(printed, sizeof printed, "%.*e", (int)(last - first - 1), value);
    for (const char *at = printed; first < last; at++)
        if (is_digit((uint8_t)*at) && (unsigned)(*at - '0') != digit_at(number, first++))
            return false;
    return true;
}

/* 0 unless it is a number as JSON writes them. */
static unsigned number_type(Slice text, Buffer *spare) {
    Slice rest = text;
    const bool negative = take_byte(&rest, '-');
    const Slice whole = take_digits(&rest);
    if (!whole.size || (whole.size > 1 && whole.data[0] == '0')) return 0;
    const bool is_integer = !rest.size && !(negative && whole.data[0] == '0');
    if (is_integer && whole.size <= 15) return CELL_INTEGER;
    Number number;
    if (!parse_number(text, &number) || (peek(rest) == '.' && !number.fraction.size)) return 0;
    const bool fits = is_double(&number, spare);
    if (!is_integer) {
        const bool has_three = rest.size == 4 && number.fraction.size == 3;
        if (has_three && whole.size <= 3 && whole.data[0] != '0') return CELL_THOUSANDS;
        return fits ? CELL_FLOAT : CELL_LONG_NUMBER;
    }
    const char *limit = negative ? "9223372036854775808" : "9223372036854775807";
    if (whole.size > 19 || (whole.size == 19 && memcmp(whole.data, limit, 19) > 0))
        return CELL_LONG_NUMBER;
    return fits ? CELL_INTEGER : CELL_WIDE_INTEGER;
}

/* The size of a timestamp's UTC suffix, in the forms that pandas and DuckDB write, or 0. */
static size_t utc_mark_size(Slice text) {
    static const char *const marks[] = {"Z", "+00", "+0000", "+00:00"};
    for (size_t at = 0; at < 4 && text.size > 19; at++) {
        const size_t size = strlen(marks[at]);
        if (!memcmp(text.data + text.size - size, marks[at], size)) return size;
    }
    return 0;
}

/* 0 unless it is ISO 8601, to the microsecond at most, in UTC or in no zone. */
static unsigned date_type(Slice text) {
    static const char shape[] = "0000-00-00T00:00:00.000000";
    const size_t size = text.size - utc_mark_size(text);
    if (size != 10 && size != 19 && (size < 21 || size >= sizeof shape)) return 0;
    for (size_t at = 0; at < size; at++) {
        const uint8_t byte = text.data[at];
        if ((is_digit(byte) ? '0' : byte == ' ' ? 'T' : byte) != shape[at]) return 0;
    }
    Moment moment;
    if (size > 10 && !memcmp(text.data + 11, "24", 2)) return 0;
    if (!parse_date(text, false, &moment)) return 0;
    return size == 10 ? CELL_DATE : size < text.size ? CELL_UTC_TIMESTAMP : CELL_TIMESTAMP;
}

static unsigned text_type(Slice text, Buffer *spare) {
    unsigned type = number_type(text, spare);
    if (type || (type = date_type(text))) return type;
    if (is_word(text, "true") || is_word(text, "false")) return CELL_BOOLEAN;
    const bool is_marker = is_word(text, "na") || is_word(text, "n/a") || is_word(text, "null") ||
                           is_word(text, "nan") || is_word(text, "\\n");
    return is_marker ? CELL_MARKER : CELL_TEXT;
}

static inline bool is_nonfinite(Slice json) {
    return json.data[0] == 'N' || json.data[json.size - 1] == 'y';
}

static unsigned json_type(Slice json, Buffer *spare) {
    const uint8_t first = json.data[0];
    if (first == '"') return CELL_TEXT;
    if (first == '{' || first == '[') return first == '{' ? CELL_OBJECT : CELL_ARRAY;
    const unsigned type = is_nonfinite(json) ? CELL_FLOAT : text_type(json, spare);
    return type == CELL_THOUSANDS ? CELL_FLOAT : type;
}

/* False if it is missing. */
ALWAYS_INLINE bool read_cell(const Cells *cells, Slice span, Taking taking, Slice *text,
                             Buffer *spare) {
    *text = taking >= TAKE_WRITTEN ? span : rows_text(&cells->rows, span, spare);
    if (!span.size || taking == TAKE_NULL || (!text->size && taking != TAKE_TEXT)) return false;
    if (!cells->nulls.slots || cells->rows.dialect.is_json) return true;
    return !text_set_find(&cells->nulls, trim(*text));
}

unsigned cell_types(const Cells *cells, size_t mark, Buffer *spare) {
    const Rows *rows = &cells->rows;
    const bool is_json = rows->dialect.is_json;
    Buffer unquoted = {0};
    unsigned types = 0;
    for (size_t row = 0; row < rows->count && (is_json || types < CELL_TEXT); row++) {
        Slice span = cell_span(rows, row, mark), text;
        if (read_cell(cells, span, is_json ? TAKE_WRITTEN : TAKE_LITERAL, &text, &unquoted))
            types |= is_json ? json_type(text, spare) : text_type(text, spare);
    }
    free_spare(&unquoted, spare);
    return types;
}

static size_t add_items(Buffer *out, Slice array, Slice data) {
    JsonText text = {.end = slice_end(data)};
    JsonChild item;
    size_t count = 0;
    if (peek(array) != '[') return 0;
    for (const uint8_t *at = past_empty(array.data); !is_closing(*at); count++) {
        if (!(at = take_child(&text, at, false, 1, &item))) break;
        buffer_add_text(out, "{\"\":");
        buffer_add_slice(out, item.value);
        buffer_add_text(out, "}\n");
    }
    return count;
}

void take_column(const Cells *cells, size_t mark, Taking taking, Taken *taken) {
    const Rows *rows = &cells->rows;
    Buffer spare = {0}, *out = &taken->bytes;
    size_t items = 0;
    buffer_add_u32(&taken->bounds, 0);
    for (size_t row = 0; row < rows->count; row++) {
        Slice span = cell_span(rows, row, mark), text;
        const bool is_present = read_cell(cells, span, taking, &text, &spare);
        if (taking == TAKE_ITEMS) items += add_items(out, span, rows->data);
        else if (is_present) buffer_add_slice(out, text);
        if (taking == TAKE_OBJECT) buffer_add_text(out, is_present ? "\n" : "{}\n");
        if (is_present && taking != TAKE_LITERAL && !taken->not_utf8 && !is_utf8(text))
            taken->not_utf8 = row + 1;
        buffer_add_u32(&taken->bounds, (uint32_t)(taking == TAKE_ITEMS ? items : out->size));
        buffer_add_bit(&taken->validity, row, is_present);
    }
    free_spare(&spare, out);
}

ALWAYS_INLINE void add_value(const Cells *cells, Slice span, Taking taking, Buffer *out,
                             Buffer *spare) {
    Slice text;
    if (!read_cell(cells, span, taking, &text, spare)) buffer_add_text(out, "null");
    else if (taking == TAKE_TEXT || (taking == TAKE_FINITE && is_nonfinite(text)))
        add_json_string(out, text);
    else if (taking == TAKE_LITERAL && is_letter(text.data[0]))
        buffer_add_text(out, text.size == 4 ? "true" : "false");
    else buffer_add_slice(out, text);
}

void take_members(const Cells *cells, const Member *members, size_t count, bool open,
                  Taken *taken) {
    const Rows *rows = &cells->rows;
    Buffer spare = {0}, *out = &taken->bytes;
    buffer_add_u32(&taken->bounds, 0);
    for (size_t row = 0; row < rows->count; row++) {
        const uint32_t *words = rows_at(rows, row);
        const size_t start = out->size;
        for (const Member *member = members; member < members + count; member++) {
            const bool is_absent = rows->dialect.is_json && !words[ROW_MARKS + member->mark];
            if (is_absent && member->taking != TAKE_NULL) continue;
            buffer_add_slice(out, slice_from(member->name, open && out->size == start));
            const Slice span = rows_span(rows, words, member->mark, member->mark + 1);
            add_value(cells, span, member->taking, out, &spare);
        }
        if (open && count && out->size == start) {
            buffer_add_slice(out, slice_from(members->name, 1));
            buffer_add_text(out, "null");
        }
        if (!taken->not_utf8 && !is_utf8(slice_from(buffer_slice(out), start)))
            taken->not_utf8 = row + 1;
        buffer_add_u32(&taken->bounds, (uint32_t)out->size);
    }
    free_spare(&spare, out);
}

static inline Slice without_last_blanks(Slice text) {
    while (text.size && text.data[text.size - 1] <= ' ') text.size--;
    return text;
}

void take_open_objects(const Rows *rows, Slice filler, Taken *taken) {
    buffer_add_u32(&taken->bounds, 0);
    for (size_t row = 0; row < rows->count; row++) {
        Slice line = without_last_blanks(whole_row(rows->data, rows_at(rows, row)));
        if (line.size) line = without_last_blanks((Slice){line.data, line.size - 1});
        buffer_add_slice(&taken->bytes, line);
        if (line.size && line.data[line.size - 1] == '{') buffer_add_slice(&taken->bytes, filler);
        buffer_add_u32(&taken->bounds, (uint32_t)taken->bytes.size);
    }
}
