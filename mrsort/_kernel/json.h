/* JSON's syntax, within one line. NaN and Infinity are numbers, as Python and DuckDB write them. */
#pragma once

#include "bytes.h"

enum { MAX_JSON_DEPTH = 500 };
static const char HEX[] = "0123456789abcdef";

/* The text ends in a line feed. No value can hold one, so it stops every loop. */
typedef struct {
    const uint8_t *end;
    const uint8_t *fault; /* the byte at which a function returned NULL */
    bool is_too_deep, has_escape;
} JsonText;

ALWAYS_INLINE const uint8_t *json_fail(JsonText *text, const uint8_t *at) {
    text->fault = at;
    return NULL;
}

ALWAYS_INLINE const uint8_t *skip_spaces(const uint8_t *at) {
    while (*at <= ' ' && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
    return at;
}

/* The high bit of the first quote, backslash or control byte, and perhaps of some after it. */
ALWAYS_INLINE uint64_t string_stops(uint64_t word) {
    const uint64_t ones = EACH_BYTE(1);
    return (((word ^ 2 * ones) - '!' * ones) | ((word ^ '\\' * ones) - ones)) & ~word & 0x80 * ones;
}

/* Each of these takes a value's first byte, and returns the one after its last. */
const uint8_t *skip_rest_of_string(JsonText *text, const uint8_t *at);
const uint8_t *skip_other_value(JsonText *text, const uint8_t *at, int depth);

ALWAYS_INLINE const uint8_t *skip_string(JsonText *text, const uint8_t *at) {
    for (at++; text->end - at >= 8; at += 8) {
        const uint64_t stops = string_stops(get_le64(at));
        if (!stops) continue;
        at += __builtin_ctzll(stops) / 8;
        if (*at == '"') return at + 1;
        break;
    }
    return skip_rest_of_string(text, at);
}

/* Short integers and null take no branch on their size. */
ALWAYS_INLINE const uint8_t *skip_value(JsonText *text, const uint8_t *at, int depth) {
    if (*at == '"') return skip_string(text, at);
    if (text->end - at > 9) {
        if (get_le32(at) == get_le32((const uint8_t *)"null")) return at + 4;
        const uint8_t *digits = at + (*at == '-');
        const uint64_t others = non_digits(get_le64(digits) ^ EACH_BYTE('0'));
        const int size = others ? __builtin_ctzll(others) / 8 : 0;
        if ((size > 0) & (digits[size] == ',') & ((*digits != '0') | (size == 1)))
            return digits + size;
    }
    return skip_other_value(text, at, depth);
}

/* A member of an object, with its quotes, or an item of an array, whose name is empty. */
typedef struct {
    Slice name, value;
} JsonChild;

/* From the opening bracket or a comma, to the next comma or the closing bracket. */
ALWAYS_INLINE const uint8_t *take_child(JsonText *text, const uint8_t *at, bool is_member,
                                        int depth, JsonChild *child) {
    const uint8_t *start = skip_spaces(at + 1);
    child->name = (Slice){start, 0};
    if (is_member) {
        if (*start != '"') return json_fail(text, start);
        if (!(at = skip_string(text, start))) return NULL;
        child->name.size = (size_t)(at - start);
        if (*at != ':' && *(at = skip_spaces(at)) != ':') return json_fail(text, at);
        start = skip_spaces(at + 1);
    }
    if (!(at = skip_value(text, start, depth))) return NULL;
    child->value = (Slice){start, (size_t)(at - start)};
    if (*at == ',' || *(at = skip_spaces(at)) == ',') return at;
    return *at == (is_member ? '}' : ']') ? at : json_fail(text, at);
}

/* Moves from an opening bracket to the closing one, if nothing lies between. */
ALWAYS_INLINE const uint8_t *past_empty(const uint8_t *at) {
    const uint8_t *next = skip_spaces(at + 1);
    return *next == *at + 2 ? next : at;
}

ALWAYS_INLINE bool is_closing(uint8_t byte) { return (byte | 0x20) == '}'; }

/* A string, with its quotes, as its text. That may lie in `spare`. */
Slice json_string_text(Slice string, Buffer *spare);
/* Writes text as a string. */
void add_json_string(Buffer *out, Slice text);
/* Copies a value onto one line. False, with nothing added, unless the text is one value. */
bool add_json_value(Buffer *out, Slice text, int depth);
