/* Reads rows byte by byte, as the rules say, for the scanner to be held to. */
#pragma once

#include "scan.h"

enum { KEPT_STARTS = 8 };

typedef struct {
    size_t end; /* or 0 if the data ran out first */
    size_t cells, starts[KEPT_STARTS];
    size_t opening; /* of the last quote that opened a cell */
    bool is_comment, in_quotes;
} PlainRow;

static bool has_at(Slice data, size_t at, Slice text) {
    return at + text.size <= data.size &&
           (!text.size || !memcmp(data.data + at, text.data, text.size));
}

static bool has_separator_at(Slice data, size_t at, Dialect dialect) {
    return (data.data[at] == dialect.separator || data.data[at] == dialect.other_separator) &&
           has_at(data, at + 1, dialect.separator_rest);
}

/* With what it escapes, or 0. */
static size_t escape_size(Slice data, size_t at, Dialect dialect) {
    if (!dialect.escape || data.data[at] != dialect.escape) return 0;
    return dialect.crlf && has_at(data, at + 1, (Slice){(const uint8_t *)"\r\n", 2}) ? 3 : 2;
}

static bool closes_on_its_line(Slice data, size_t at, Dialect dialect) {
    const uint8_t *bytes = data.data;
    for (size_t skipped = 0; ++at < data.size && bytes[at] != dialect.line_end;) {
        if (skipped) skipped--;
        else if (escape_size(data, at, dialect)) skipped = 1;
        else if (bytes[at] != dialect.quote) continue;
        else if (at + 1 < data.size && bytes[at + 1] == dialect.quote) skipped = 1;
        else return ends_cell(slice_from(data, at + 1), &dialect);
    }
    return false;
}

static void begin_cell(PlainRow *row, size_t at) {
    if (row->cells < KEPT_STARTS) row->starts[row->cells] = at;
    row->cells++;
}

/* Quotes from `quotes_end` on are text. */
static PlainRow read_row(Slice data, size_t at, Dialect dialect, LineState state,
                         size_t quotes_end) {
    const bool begins_row = state == AT_ROW_START;
    PlainRow row = {.in_quotes = state == IN_QUOTES};
    bool may_open = begins_row, only_spaces = begins_row, has_text = !begins_row;
    row.is_comment = begins_row && dialect.comment.size && has_at(data, at, dialect.comment);
    if (row.is_comment) dialect.quote = dialect.escape = 0;
    begin_cell(&row, at);
    while (at < data.size && !row.end) {
        const uint8_t byte = data.data[at];
        const bool could_open = may_open, after_spaces = only_spaces;
        const bool is_space = dialect.blanks ? is_blank(byte) : byte == ' ';
        size_t size = escape_size(data, at, dialect);
        may_open = only_spaces = false;
        if (size) {
        } else if (dialect.quote && byte == dialect.quote && at < quotes_end) {
            const bool may_be_spaced = !dialect.separator_rest.size || row.cells == 1;
            const bool is_spaced = dialect.spaced_quotes == SPACED_ALWAYS ||
                                   (dialect.spaced_quotes == SPACED_IF_CLOSED && may_be_spaced &&
                                    closes_on_its_line(data, at, dialect));
            may_open = row.in_quotes;
            row.in_quotes = !row.in_quotes && (could_open || (after_spaces && is_spaced));
            if (row.in_quotes && (after_spaces || !could_open)) row.opening = at;
        } else if (byte == dialect.line_end && !(row.in_quotes && dialect.multiline)) {
            row.end = at + 1;
        } else if (row.in_quotes) {
        } else if (dialect.blanks && is_space) {
            const uint8_t next = at + 1 < data.size ? data.data[at + 1] : dialect.line_end;
            if (has_text && !is_blank(next) && next != dialect.line_end) begin_cell(&row, at + 1);
            may_open = only_spaces = true;
        } else if (has_separator_at(data, at, dialect)) {
            size = separator_size(&dialect);
            begin_cell(&row, at + size);
            may_open = only_spaces = true;
        } else {
            only_spaces = after_spaces && is_space;
        }
        has_text |= !is_space;
        at += size ? size : 1;
    }
    return row;
}

static PlainRow row_bytewise(Slice data, size_t at, Dialect dialect, LineState state) {
    const PlainRow row = read_row(data, at, dialect, state, SIZE_MAX);
    return row.end && row.in_quotes ? read_row(data, at, dialect, state, row.opening) : row;
}

static BoundaryScan boundaries_bytewise(Slice data, Dialect dialect, LineState state) {
    BoundaryScan found = {.state = state};
    while (found.rows_end < data.size) {
        const PlainRow row = row_bytewise(data, found.rows_end, dialect, found.state);
        if (!row.end) {
            found.state = row.in_quotes && dialect.multiline ? IN_QUOTES : IN_PLAIN_CELL;
            break;
        }
        found.rows_end = row.end;
        found.state = AT_ROW_START;
    }
    for (size_t at = 0; at < data.size; at++) {
        found.lines += data.data[at] == dialect.line_end;
        if (at < found.rows_end) found.row_lines = found.lines;
    }
    return found;
}
