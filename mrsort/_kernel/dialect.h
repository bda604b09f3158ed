/* How a text table is punctuated, and what that makes of the bytes at one place. */
#pragma once

#include "bytes.h"

enum { MAX_SEPARATOR = 16 }; /* bytes */

/* When a quote opens a cell, though spaces come before it. */
typedef enum { SPACED_NEVER, SPACED_IF_CLOSED, SPACED_ALWAYS } SpacedQuotes;

/* dialect.py describes the members. A quote or an escape of 0 is none. */
typedef struct {
    uint8_t separator, other_separator, line_end, quote, escape;
    bool crlf, multiline, blanks, is_lines, has_nulls, is_json;
    SpacedQuotes spaced_quotes;
    uint32_t max_cells;
    Slice separator_rest; /* after its first byte */
    Slice comment;
} Dialect;

static inline size_t separator_size(const Dialect *dialect) {
    return 1 + dialect->separator_rest.size;
}

static inline bool may_begin_separator(uint8_t byte, const Dialect *dialect) {
    return byte == dialect->separator || byte == dialect->other_separator;
}

/* The text is not empty. */
static inline bool begins_with_separator(Slice text, const Dialect *dialect) {
    return may_begin_separator(text.data[0], dialect) &&
           slice_begins_with(slice_from(text, 1), dialect->separator_rest);
}

static inline bool begins_comment(Slice text, const Dialect *dialect) {
    return dialect->comment.size && slice_begins_with(text, dialect->comment);
}

static inline bool is_blank(uint8_t byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

/* The text begins at a cell or before one. An escape takes both bytes of a CRLF. */
static inline bool is_escaped(Slice text, size_t at, const Dialect *dialect) {
    if (!dialect->escape) return false;
    if (dialect->crlf && at && text.data[at] == '\n' && text.data[at - 1] == '\r') at--;
    size_t first = at;
    while (first && text.data[first - 1] == dialect->escape) first--;
    return (at - first) % 2;
}

/* Its offset in text that follows an opening quote, or else the text's size. */
static inline size_t closing_quote(Slice text, const Dialect *dialect) {
    const uint8_t *at = text.data, *end = slice_end(text);
    for (; (at = memchr(at, dialect->quote, (size_t)(end - at))); at++) {
        if (is_escaped(text, (size_t)(at - text.data), dialect)) continue;
        if (at + 1 == end || at[1] != dialect->quote) return (size_t)(at - text.data);
        at++;
    }
    return text.size;
}

/* Whether only spaces come before the next separator or line end, as far as the text shows. */
static inline bool ends_cell(Slice text, const Dialect *dialect) {
    for (; text.size; slice_skip(&text, 1)) {
        const uint8_t byte = text.data[0];
        if (byte == dialect->line_end || byte == '\r' || begins_with_separator(text, dialect))
            return true;
        if (byte == dialect->separator && text.size < separator_size(dialect)) return true;
        if (byte != ' ') return false;
    }
    return true;
}
