/* Finds only where rows end, which is all that cutting splits needs. */
#pragma once

#include "quoting.h"

/* Goes on from `at` to the end, or to the next comment line, whose quotes would mislead it.
 * Returns where it stopped. */
ALWAYS_INLINE size_t find_row_ends(Classifier *classify, Slice data, size_t at, Dialect dialect,
                                   BoundaryScan *found) {
    const size_t start = at;
    MaskReader reader = mask_reader(slice_from(data, start), found->state);
    for (; at < data.size; at += 64) {
        Masks masks;
        const uint64_t text = read_masks(classify, at - start, dialect, &reader, &masks);
        const uint64_t ends = masks.line_ends & ~text;
        for (uint64_t rest = dialect.comment.size ? ends : 0; rest; rest &= rest - 1) {
            const size_t next = at + (size_t)__builtin_ctzll(rest) + 1;
            if (!begins_comment(slice_from(data, next), &dialect)) continue;
            found->lines += count_bits(masks.line_ends & (rest ^ (rest - 1)));
            found->state = AT_ROW_START;
            return found->rows_end = next;
        }
        found->lines += count_bits(masks.line_ends);
        const size_t past_last = at + 64 - (size_t)__builtin_clzll(ends | 1);
        found->rows_end = ends ? past_last : found->rows_end;
    }
    if (reader.inside) found->state = IN_QUOTES;
    else found->state = found->rows_end == data.size ? AT_ROW_START : IN_PLAIN_CELL;
    return data.size;
}

/* Where every line end closes a row, those before the last need only be counted. */
ALWAYS_INLINE size_t count_early_lines(Classifier *classify, Slice data, uint8_t line_end,
                                       size_t *lines) {
    size_t at = 0, last = data.size - MIN(data.size, 64);
    while (last >= 64 && !match(classify, data.data + last, line_end)) last -= 64;
    for (; at + 64 <= last; at += 64)
        *lines += count_bits(match(classify, data.data + at, line_end));
    return at;
}

ALWAYS_INLINE BoundaryScan scan_boundaries_with(Classifier *classify, Slice data, Dialect dialect,
                                                LineState state) {
    BoundaryScan found = {.state = state};
    size_t at = 0;
    if (!dialect.multiline) dialect.quote = 0;
    if (!dialect.quote) { /* then it does not matter where cells begin */
        dialect.blanks = false;
        dialect.separator_rest.size = 0;
        dialect.spaced_quotes = SPACED_NEVER;
    }
    if (!dialect.quote && !dialect.escape) {
        dialect.comment.size = 0;
        at = count_early_lines(classify, data, dialect.line_end, &found.lines);
    }
    while (at < data.size) {
        const Slice rest = slice_from(data, at);
        const size_t line = slice_find(rest, dialect.line_end);
        if (found.state == AT_ROW_START && begins_comment(rest, &dialect) && line < rest.size) {
            found.lines++;
            found.rows_end = at += line + 1;
        } else if (is_simple(dialect) && !dialect.comment.size) {
            Dialect simple = as_simple(dialect);
            simple.comment.size = 0;
            at = find_row_ends(classify, data, at, simple, &found);
        } else {
            at = find_row_ends(classify, data, at, dialect, &found);
        }
    }
    found.row_lines = found.lines - slice_count(slice_from(data, found.rows_end), dialect.line_end);
    return found;
}
