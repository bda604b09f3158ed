/* Recognizes empty rows, repeated headers, and rows that a stray quote has swallowed. */
#pragma once

#include "quoting.h"

static inline bool holds_only_empty_cells(Slice text, const Dialect *dialect) {
    while (text.size) {
        const uint8_t byte = text.data[0];
        if (begins_with_separator(text, dialect)) {
            slice_skip(&text, separator_size(dialect));
        } else if (byte == ' ' || byte == '\t') {
            slice_skip(&text, 1);
        } else {
            if (!byte || byte != dialect->quote || text.size < 2 || text.data[1] != byte)
                return false;
            slice_skip(&text, 2);
            if (text.size && !begins_with_separator(text, dialect)) return false;
        }
    }
    return true;
}

static inline Slice past_padding(Slice text, const Dialect *dialect) {
    while (text.size && (text.data[0] == ' ' || (dialect->blanks && is_blank(text.data[0])) ||
                         (dialect->quote && text.data[0] == dialect->quote)))
        slice_skip(&text, 1);
    return text;
}

#define BYTE_ORDER_MARK slice_of("\xef\xbb\xbf")

/* Up to the next separator, quoted or not, and without the spaces and the quotes around it. */
static Slice take_name(Slice *text, const Dialect *dialect) {
    while (text->size && (text->data[0] == ' ' || (dialect->blanks && is_blank(text->data[0]))))
        slice_skip(text, 1);
    Slice name = {text->data, 0};
    while (name.size < text->size && !begins_with_separator(slice_from(*text, name.size), dialect))
        name.size++;
    slice_skip(text, MIN(name.size + separator_size(dialect), text->size));
    while (name.size && name.data[name.size - 1] == ' ') name.size--;
    if (name.size && dialect->quote && name.data[0] == dialect->quote) slice_skip(&name, 1);
    if (name.size && dialect->quote && name.data[name.size - 1] == dialect->quote) name.size--;
    return name;
}

/* Files that were put end to end may each have a byte order mark, and quote as they like. */
static inline bool repeats_header(Slice text, Slice header, const Dialect *dialect) {
    if (slice_begins_with(text, BYTE_ORDER_MARK)) slice_skip(&text, BYTE_ORDER_MARK.size);
    const Slice start = past_padding(text, dialect), expected = past_padding(header, dialect);
    if (start.size && expected.size && start.data[0] != expected.data[0]) return false;
    while (text.size || header.size)
        if (!slice_equal(take_name(&text, dialect), take_name(&header, dialect))) return false;
    return true;
}

/* Whether each line but blank ones and comments would be a row of that width, if quotes were text.
 * Trailing separators may go past it. */
static inline bool are_lines_of_width(Slice text, size_t width, const Dialect *dialect) {
    for (;;) {
        const Slice line = {text.data, slice_find(text, dialect->line_end)};
        Slice filled = line;
        while (filled.size && is_blank(filled.data[filled.size - 1])) filled.size--;
        const bool fits = slice_count(line, dialect->separator) + 1 >= width &&
                          slice_count(filled, dialect->separator) + 1 <= width;
        if (!fits && filled.size && !begins_comment(line, dialect)) return false;
        if (line.size == text.size) return true;
        slice_skip(&text, line.size + 1);
    }
}

typedef struct {
    Fault fault;
    size_t opening;   /* of the quote that is at fault, or else of the last that holds a line end */
    bool holds_lines; /* if there is one */
} QuoteCheck;

/* For a whole row, which is the first `size` bytes of the text: whether a separator, another quote
 * or its end comes right after each closing quote. */
ALWAYS_INLINE bool closes_cleanly(Classifier *classify, Slice text, size_t size, Dialect dialect) {
    MaskReader reader = mask_reader(text, AT_ROW_START);
    uint64_t follows_closing = 0, strays = 0;
    for (size_t at = 0; at < size; at += 64) {
        Masks masks;
        const uint64_t inside = read_masks(classify, at, dialect, &reader, &masks);
        const uint64_t closing = masks.quotes & ~inside;
        const uint64_t present = UINT64_MAX >> (64 - MIN(size - at, 64));
        strays |= (closing << 1 | follows_closing) & ~(masks.quotes | masks.separators) & present;
        follows_closing = closing >> 63;
    }
    return !strays;
}

/* A quote that is never closed, or is closed lines later by one with text after it, has
 * swallowed other rows. */
static NO_INLINE QuoteCheck check_quotes(Slice row, Dialect dialect) {
    MaskReader reader = mask_reader(row, AT_ROW_START);
    QuoteCheck check = {0};
    size_t opening = 0, past_closing = SIZE_MAX;
    for (size_t at = 0; at < row.size; at += 64) {
        Masks masks;
        const uint64_t inside = read_masks(CLASSIFY_ANYWHERE, at, dialect, &reader, &masks);
        for (uint64_t rest = masks.quotes | masks.line_ends; rest; rest &= rest - 1) {
            const uint64_t bit = rest & -rest;
            const size_t offset = at + (size_t)__builtin_ctzll(rest);
            if (masks.line_ends & bit) {
                if (!is_escaped(row, offset, &dialect)) check = (QuoteCheck){0, opening, true};
            } else if (inside & bit) {
                if (offset != past_closing) opening = offset;
            } else {
                const Slice after = slice_from(row, past_closing = offset + 1);
                if (check.holds_lines && check.opening == opening && after.size &&
                    after.data[0] != dialect.quote && !ends_cell(after, &dialect))
                    return (QuoteCheck){FAULT_AFTER_QUOTE, opening, true};
            }
        }
    }
    return reader.inside ? (QuoteCheck){FAULT_OPEN_QUOTE, opening, false} : check;
}
