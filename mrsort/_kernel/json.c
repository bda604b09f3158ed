#include "json.h"

#include "cell.h"

static const char ESCAPES[] = "\"\\/bfnrt", ESCAPED[] = "\"\\/\b\f\n\r\t";

/* Of four digits, or below 0. */
static int32_t hex_value(const uint8_t *at) {
    int32_t value = 0;
    for (int count = 0; count < 4; count++) {
        const char *digit = memchr(HEX, lower_case(at[count]), 16);
        if (!digit) return -1 - count;
        value = 16 * value + (int32_t)(digit - HEX);
    }
    return value;
}

const uint8_t *skip_rest_of_string(JsonText *text, const uint8_t *at) {
    for (;; at++) {
        while (text->end - at > 8 && !string_stops(get_le64(at))) at += 8;
        while (*at >= ' ' && *at != '"' && *at != '\\') at++;
        if (*at != '\\') return *at == '"' ? at + 1 : json_fail(text, at);
        text->has_escape = true;
        if (*++at == 'u') {
            const int32_t value = hex_value(at + 1);
            if (value < 0) return json_fail(text, at - value);
            at += 4;
        } else if (!memchr(ESCAPES, *at, 8)) {
            return json_fail(text, at);
        }
    }
}

static const uint8_t *skip_word(JsonText *text, const uint8_t *at, const char *word) {
    for (; *word; at++)
        if (*at != (uint8_t)*word++) return json_fail(text, at);
    return at;
}

static inline const uint8_t *skip_digits(JsonText *text, const uint8_t *at) {
    if (!is_digit(*at)) return json_fail(text, at);
    while (is_digit(*at)) at++;
    return at;
}

const uint8_t *skip_other_value(JsonText *text, const uint8_t *at, int depth) {
    if (*at == '{' || *at == '[') {
        const bool is_object = *at == '{';
        if ((text->is_too_deep = depth >= MAX_JSON_DEPTH)) return json_fail(text, at);
        JsonChild child;
        for (at = past_empty(at); !is_closing(*at);)
            if (!(at = take_child(text, at, is_object, depth + 1, &child))) return NULL;
        return at + 1;
    }
    if (*at == 't' || *at == 'f') return skip_word(text, at, *at == 't' ? "true" : "false");
    if (*at == 'n' || *at == 'N') return skip_word(text, at, *at == 'n' ? "null" : "NaN");
    at += *at == '-';
    if (*at == 'I') return skip_word(text, at, "Infinity");
    at = *at == '0' ? at + 1 : skip_digits(text, at);
    if (at && *at == '.') at = skip_digits(text, at + 1);
    if (at && (*at | 0x20) == 'e') at = skip_digits(text, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* Half a surrogate pair is written as if it were a character, so it differs from all of those. */
static uint8_t *put_utf8(uint8_t *out, uint32_t code) {
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(more ? 0xff80u >> more | code >> 6 * more : code);
    for (int left = more; left--;) *out++ = 0x80 | (code >> 6 * left & 0x3f);
    return out;
}

Slice json_string_text(Slice string, Buffer *spare) {
    const Slice text = {string.data + 1, string.size - MIN(string.size, 2)};
    if (!slice_holds(text, '\\')) return text;
    spare->size = 0;
    uint8_t *const start = buffer_room(spare, text.size), *out = start;
    for (const uint8_t *at = text.data, *end = at + text.size; start && at < end;) {
        if (*at != '\\' || end - at < 2) {
            *out++ = *at++;
        } else if (at[1] != 'u' || end - at < 6) {
            const char *letter = memchr(ESCAPES, at[1], 8);
            *out++ = letter ? (uint8_t)ESCAPED[letter - ESCAPES] : at[1];
            at += 2;
        } else {
            uint32_t code = (uint16_t)hex_value(at + 2), low = 0;
            at += 6;
            if (code >> 10 == 0x36 && end - at >= 6 && at[0] == '\\' && at[1] == 'u')
                low = (uint16_t)hex_value(at + 2);
            if (low >> 10 == 0x37) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                at += 6;
            }
            out = put_utf8(out, code);
        }
    }
    spare->size = (size_t)(out - start);
    return buffer_slice(spare);
}

void add_json_string(Buffer *out, Slice text) {
    buffer_add_byte(out, '"');
    while (text.size) {
        size_t size = 0;
        while (size + 8 <= text.size && !string_stops(get_le64(text.data + size))) size += 8;
        while (size < text.size && !(string_stops(text.data[size]) & 0x80)) size++;
        buffer_add_slice(out, (Slice){text.data, size});
        if (size == text.size) break;
        const uint8_t byte = text.data[size];
        const char *found = memchr(ESCAPED, byte, 8);
        const char letter = found ? ESCAPES[found - ESCAPED] : 'u';
        const char escape[] = {'\\', letter, '0', '0', HEX[byte / 16], HEX[byte % 16]};
        buffer_add(out, escape, found ? 2 : 6);
        slice_skip(&text, size + 1);
    }
    buffer_add_byte(out, '"');
}

bool add_json_value(Buffer *out, Slice text, int depth) {
    uint8_t *const copy = buffer_room(out, text.size + 1);
    if (!copy) return false;
    for (size_t at = 0; at < text.size; at++)
        copy[at] = text.data[at] == '\n' ? '\r' : text.data[at]; /* which no string holds either */
    copy[text.size] = '\n';
    JsonText json = {.end = copy + text.size + 1};
    const uint8_t *end = skip_value(&json, skip_spaces(copy), depth);
    if (!end || *skip_spaces(end) != '\n') return false;
    for (size_t at = 0; at < text.size; at++) copy[at] = copy[at] == '\r' ? ' ' : copy[at];
    out->size += text.size;
    return true;
}
